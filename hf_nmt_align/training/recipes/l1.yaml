# L1: the first head only, with weight 0.05.
extends: h1
output_dir: runs/l1
alignment_weight: 0.05
