# Our best from scratch, for links and for BLEU on a small corpus. Unlike HA, it has subwords, better priors, more
# guided heads, a higher rate and far more regularisation.
extends: ha
output_dir: runs/best

# These follow Araabi and Monz (2020), who tuned a Transformer for 40,000 pairs.
architecture: low-resource.json
tokenizer_type: subword
vocab_size: 12000
truecase: false
word_dropout: 0.1
label_smoothing_factor: 0.5

learning_rate: 7e-4
lr_scheduler_type: linear
warmup_steps: 1000
bf16: auto

silver_aligner: auto
silver_heuristic: null
lemmatize: false
hold_out: 500
link_head: true

# HA's heads help to predict a word. Those of the first layer see the word itself, and so give better links.
alignment_units: "-2:*:0,0:*:1"
alignment_weight: 1 # the two groups share it, so each gets HA's 0.5
alignment_unlinked_to_end: true

# A small model that sees each pair only a few times gains nothing from that regularisation.
with_cpu:
  architecture: low-resource-cpu
  vocab_size: 4000
  word_dropout: 0
  label_smoothing_factor: 0.1
  max_words: 80
  max_steps: 9000
  learning_rate: 3e-3
  weight_decay: 0.05
