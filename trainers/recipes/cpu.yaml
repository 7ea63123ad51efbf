# This recipe ships in the package, as hf_nmt_align/training/recipes/cpu.yaml.
extends: cpu
