# The first paper's depth series, for `nmt-align study`: unguided Transformers of width 512 that differ only in depth.
#   for n in 1 2 3 4 5 6; do
#     nmt-align train depth --layers $n --output_dir runs/depth-$n --train ... --dev ...
#   done
extends: unguided
output_dir: runs/depth
tokenizer_type: subword
vocab_size: 32000
truecase: false
max_words: null
max_length: 256
adam_epsilon: 1e-9
generation_num_beams: 4
