"""`python -m hf_nmt_align`, which is how `accelerate launch -m` starts the command."""

from .cli.main import main

main()
