# HA: all heads of the penultimate layer, with weight 0.5. The other from-scratch recipes extend this one.
# "Heavyweight Statistical Alignment to Guide Neural Translation", Comput. Intell. Neurosci. 2022, 6856567.
# Two things are not in the paper: gradients are clipped to norm 1, and a run stops once its dev loss stalls.
# To train without them, add --max_grad_norm 0 --early_stopping_patience null.
output_dir: runs/ha
alignment_weight: 0.5
alignment_smoothing: 0.1

architecture: transformer-6x512.json
tokenizer_type: word
vocab_size: 64000
truecase: true
max_words: 80

silver_aligner: fast_align
silver_heuristic: grow-diag
lemmatize: true

max_steps: 10000
max_batch_tokens: 3200
learning_rate: 2e-4
lr_scheduler_type: inverse_sqrt
warmup_steps: 4000 # the paper names none; this is fairseq's default
adam_beta1: 0.9
adam_beta2: 0.98
label_smoothing_factor: 0.1

eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
early_stopping_patience: 5
per_device_eval_batch_size: 32
generation_num_beams: 5
logging_steps: 100
