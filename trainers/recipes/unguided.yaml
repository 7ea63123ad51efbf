# No guidance: plain training, for comparison.
extends: ha.yaml
output_dir: runs/unguided
alignment_weight: 0
