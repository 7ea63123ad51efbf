"""The commands that print one line for each pair of a corpus."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..alignment import Alignment
from ..corpus.corpus import Corpus
from ..errors import BadPairError
from ..models.batching import Progress
from .job import Job, Written, run_job
from .options import InputOptions, check_then_load


def print_results(
    text: InputOptions,
    corpus: Corpus,
    load_aligner: Callable[[], Any],
    to_line: Callable[[Alignment], str],
    line_options: Mapping[str, object],
    output: Path | None,
    restart: bool,
    *other_inputs: str | None,
) -> None:
    """`line_options` are those that `to_line` depends on."""

    def prepare() -> Job:
        total, aligner = check_then_load(corpus, text.strict, load_aligner)

        def work(items: list[Any], progress: Progress) -> list[Written]:
            return [
                Written(["\n"], result) if isinstance(result, BadPairError) else Written([to_line(result) + "\n"])
                for result in aligner.align(items, progress)
            ]

        return Job(corpus, total, aligner, work, corpus.digest, line_options)

    run_job(prepare, [text.input, text.target, *other_inputs], [output], strict=text.strict, restart=restart)
