"""`accelerate launch trainers/train.py RECIPE [--key value]...` is `nmt-align train` on several processes."""

import sys

from hf_nmt_align.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
