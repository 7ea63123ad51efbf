# What changes in a from-scratch recipe to fit one CPU core. Name it after that one: `nmt-align train best cpu`.
architecture: transformer-cpu.json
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
