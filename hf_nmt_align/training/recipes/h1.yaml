# H1: the first head only, with weight 0.5.
extends: ha
output_dir: runs/h1
alignment_heads: [0]
