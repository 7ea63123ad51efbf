"""`nmt-align align`"""

from dataclasses import asdict
from functools import partial
from typing import Annotated

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..errors import AlignmentError, BadPairError, require_choice
from ..links.pharaoh import format_pharaoh
from ..settings import AlignmentSettings
from .options import InputOptions, MethodOptions, ModelOptions, Output, check_then_load, with_option_groups
from .output import json_line, open_output, progress_bar, refuse_to_overwrite


@with_option_groups
def align(
    text: InputOptions,
    model: ModelOptions,
    method: MethodOptions,
    unigram_corpus: Annotated[str | None, Option(help="The text that --samples draws from. [default: INPUT]")] = None,
    translate: Annotated[bool, Option("--translate", help="INPUT holds only sources: translate, then align.")] = False,
    format: Annotated[str | None, Option(help="pharaoh or jsonl. [default: pharaoh; jsonl with --translate]")] = None,
    matrix: Annotated[bool, Option("--matrix", help="Add the method's word scores to each JSON line.")] = False,
    output: Output = None,
) -> None:
    """Link the words of each pair. Prints one line a pair, which is empty for a bad pair."""
    format = format or ("jsonl" if translate or matrix else "pharaoh")
    require_choice("format", format, ("pharaoh", "jsonl"))
    if format == "pharaoh" and (translate or matrix):
        raise AlignmentError("Pharaoh lines cannot hold a translation or a matrix. Use --format jsonl.")
    AlignmentSettings(**{name: value for name, value in asdict(method).items() if value is not None})  # fail early
    refuse_to_overwrite(output, text.input, text.target)
    corpus = text.corpus(need_target=not translate)
    load = partial(model.load, "word-alignment", text, unigram_corpus=unigram_corpus or corpus, **asdict(method))
    with open_output(output, hold=text.strict) as stream:
        total, pipe = check_then_load(corpus, text.strict, load)
        bad_pairs = BadPairs(text.strict)
        with progress_bar(total, "Aligning") as bar:
            for result in pipe._stream(corpus, bar.update):
                if isinstance(result, BadPairError):
                    bad_pairs.report(result)
                    print(file=stream)
                else:
                    line = json_line(result.to_dict(matrix)) if format == "jsonl" else format_pharaoh(result.links)
                    print(line, file=stream)
        bad_pairs.summarize(total, "were bad and got an empty line")
