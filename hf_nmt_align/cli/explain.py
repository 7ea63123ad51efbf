"""`nmt-align explain`"""

from typing import Annotated

from typer import Option

from ..json_lines import json_line
from .options import (
    InputOptions,
    Margin,
    ModelOptions,
    OcclusionOptions,
    Output,
    Restart,
    Translate,
    with_option_groups,
)
from .results import print_results


@with_option_groups
def explain(
    text: InputOptions,
    model: ModelOptions,
    occlusion: OcclusionOptions,
    margin: Margin = None,
    translate: Translate = False,
    matrix: Annotated[bool, Option("--matrix", help="Add all source and history relevances.")] = False,
    output: Output = None,
    restart: Restart = False,
) -> None:
    """Label each target word CFS (driven by the source) or CFT (by the target's history). Prints JSON lines."""
    corpus = text.corpus(need_target=not translate)
    options = occlusion.for_pipeline(text, corpus) | {"margin": margin}
    print_results(
        text,
        corpus,
        lambda: model.load("word-contribution", text, **options)._aligner,
        lambda result: json_line(result.to_dict(matrix)),
        {"format": "explain", "matrix": matrix},
        output,
        restart,
        occlusion.corpus,
    )
