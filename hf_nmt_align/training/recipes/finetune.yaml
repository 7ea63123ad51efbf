# Guide a checkpoint that already translates. Add --model, --train and, unless the model knows them, the languages.
output_dir: runs/finetune
alignment_units: auto # a short run can sharpen the heads that already align, but cannot teach others to
alignment_shift: true # used only if you name a layer or heads instead
alignment_weight: 0.5
alignment_smoothing: 0.1
alignment_unlinked_to_end: true
max_length: 256

silver_aligner: auto
hold_out: 200
link_head: true

num_train_epochs: 1
max_batch_tokens: 2000
learning_rate: 1e-4
warmup_steps: 0.05

eval_strategy: steps
eval_steps: 0.25
save_steps: 0.25
save_total_limit: 2
load_best_model_at_end: true
logging_steps: 20
