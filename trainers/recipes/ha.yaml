# This recipe ships in the package, as hf_nmt_align/training/recipes/ha.yaml.
extends: ha
