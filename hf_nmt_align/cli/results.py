"""The loop of the commands that print one line a pair."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..corpus.bad_pairs import BadPairs
from ..corpus.corpus import Corpus
from ..errors import BadPairError
from .options import InputOptions, check_then_load
from .output import open_output, progress_bar, refuse_to_overwrite


def print_results(
    text: InputOptions,
    corpus: Corpus,
    load_aligner: Callable[[], Any],
    to_line: Callable[[Any], str],
    output: Path | None,
    *other_inputs: str | None,
) -> None:
    refuse_to_overwrite(output, text.input, text.target, *other_inputs)
    with open_output(output, hold=text.strict) as stream:
        total, aligner = check_then_load(corpus, text.strict, load_aligner)
        bad_pairs = BadPairs(text.strict)
        with progress_bar(total, "Aligning") as bar:
            for result in aligner.stream(corpus, bar.update):
                if isinstance(result, BadPairError):
                    bad_pairs.report(result)
                print("" if isinstance(result, BadPairError) else to_line(result), file=stream)
        bad_pairs.summarize(total, "were bad and got an empty line")
