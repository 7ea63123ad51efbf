# No guidance: plain training, for comparison.
extends: ha
output_dir: runs/unguided
alignment_weight: 0
