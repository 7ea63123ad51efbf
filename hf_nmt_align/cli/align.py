"""`nmt-align align`"""

from typing import Annotated

from typer import Option

from ..errors import AlignmentError, require_choice
from ..json_lines import json_line
from ..links.pharaoh import format_pharaoh
from .options import InputOptions, MethodOptions, ModelOptions, Output, Restart, Translate, with_option_groups
from .results import print_results


@with_option_groups
def align(
    text: InputOptions,
    model: ModelOptions,
    method: MethodOptions,
    translate: Translate = False,
    format: Annotated[str | None, Option(help="pharaoh or jsonl. [default: pharaoh; jsonl with --translate]")] = None,
    matrix: Annotated[bool, Option("--matrix", help="Add the method's word scores to each JSON line.")] = False,
    output: Output = None,
    restart: Restart = False,
) -> None:
    """Link the words of each pair. Prints one line a pair, which is empty for a bad pair."""
    format = format or ("jsonl" if translate or matrix else "pharaoh")
    require_choice("format", format, ("pharaoh", "jsonl"))
    if format == "pharaoh" and (translate or matrix):
        raise AlignmentError("Pharaoh lines cannot hold a translation or a matrix. Use --format jsonl.")
    corpus = text.corpus(need_target=not translate)
    print_results(
        text,
        corpus,
        lambda: method.load_aligner(model, text, corpus),
        lambda result: json_line(result.to_dict(matrix)) if format == "jsonl" else format_pharaoh(result.links),
        {"format": format, "matrix": matrix},
        output,
        restart,
        method.corpus,
    )
