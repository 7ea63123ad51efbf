model: model
train: pairs.txt
dev: pairs.txt
test: pairs.txt
max_steps: 2
optim: sgd
learning_rate: 0.01
alignment_layer: 1
alignment_heads: [0, 2]
alignment_shift: true
generation_max_length: 4
use_cpu: true
