# This recipe ships in the package, as hf_nmt_align/training/recipes/l1.yaml.
extends: l1
