# This recipe ships in the package, as hf_nmt_align/training/recipes/h1.yaml.
extends: h1
