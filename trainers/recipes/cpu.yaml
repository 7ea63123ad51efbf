# What changes in a from-scratch recipe to fit one CPU core. Add it to one: `extends: [l1.yaml, cpu.yaml]`.
architecture: ../../hub_configs/transformer-cpu/config.json
vocab_size: 6000
truecase: false
lowercase: true
max_words: 40
max_steps: 4000
max_batch_tokens: 800
learning_rate: 2e-3
lr_scheduler_type: linear
warmup_steps: 400
use_cpu: true
