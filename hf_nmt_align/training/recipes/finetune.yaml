# Guide a checkpoint that already translates. Add --model, --train and, unless the model knows them, the languages.
output_dir: runs/finetune
alignment_shift: true # for a layer that you name, or a model in which no head aligns yet
alignment_weight: 0.5
alignment_smoothing: 0.1
alignment_unlinked_to_end: true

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
