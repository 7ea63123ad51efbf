# This recipe ships in the package, as hf_nmt_align/training/recipes/finetune.yaml.
extends: finetune
