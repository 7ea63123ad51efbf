"""`nmt-align train`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from ..json_lines import json_line


def train(context: Context, recipe: Annotated[Path, Argument(metavar="RECIPE.yaml [--key value]...")]) -> None:
    """
    Train a translation model with prior alignments, and print its scores.

    Any option of the recipe can be overridden; docs/training.md lists them. A killed run resumes when it is started
    again. For several GPUs, use `accelerate launch trainers/train.py` with the same arguments.
    """
    from ..training.run import run_recipe

    with redirect_stdout(sys.stderr):  # the trainer prints its log
        scores = run_recipe(recipe, context.args)
    if scores:
        print(json_line(scores))
