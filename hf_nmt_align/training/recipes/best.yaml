# Our best from scratch, for links and for BLEU. It is HA with better priors, subwords, and more guided heads.
extends: ha
output_dir: runs/best
tokenizer_type: subword
vocab_size: 16000
truecase: false

silver_aligner: auto
silver_heuristic: null
lemmatize: false
hold_out: 500
link_head: true

# HA's heads help to predict a word. Those of the first layer see the word itself, and so give better links.
alignment_units: "-2:*:0,0:*:1"
alignment_weight: 1 # the two groups share it, so each gets HA's 0.5
alignment_unlinked_to_end: true
