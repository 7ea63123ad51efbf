"""Align a whole file, and write one line for each pair."""

import logging
from typing import Any

from ..core.alignment import Alignment
from ..core.errors import AlignmentError, BadPairError, require_choice
from ..core.pharaoh import format_pharaoh
from ..core.progress import Progress
from ..io.corpus import Corpus, as_corpus
from ..io.json_lines import json_line
from ..io.table import format_named_by
from ..io.text_file import StrPath
from .linking import with_aligner
from .running import Job, Written, run_job

logger = logging.getLogger(__name__)


def align_file(
    pairs: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Any,
    format: str | None = None,
    return_matrix: bool = False,
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Link the words of every pair in a file, as `nmt-align align` and `explain` do. A stopped run can be resumed.

    Memory does not grow with the file. Under `accelerate launch`, the processes that call this share the work.

    Args:
        pairs: A `Corpus`, or the path of one that needs no options.
        output: The file to write, or None for standard output. If an earlier run on it was stopped, this one goes on.
        align: An `Aligner` or a pipeline. Or a function that loads one, which is called once the input is checked.
        format: `pharaoh` for lines such as `0-0 1-2`, or `jsonl` for whole results. The default is `pharaoh`, unless
            there are labels, matrices or translations to write.
        return_matrix: Add the method's raw scores to each JSON line.
        strict: Raise a bad pair. If False, warn and write an empty line, so that the lines stay in step.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, and how many of them were `bad`.

    Example:
        >>> align_file("examples/en-fr.txt", "en-fr.links", align=Aligner.load())
        {'pairs': 6, 'bad': 0}
    """
    corpus = as_corpus(pairs)
    needs_json = return_matrix or not corpus.need_target
    require_choice("format", format or "jsonl", ("pharaoh", "jsonl"))
    if format == "pharaoh" and needs_json:
        raise AlignmentError("Pharaoh lines cannot hold a translation or a matrix. The format must be jsonl.")

    def prepare() -> Job:
        checked, aligner = with_aligner(corpus, align, strict)
        chosen = format or ("jsonl" if needs_json or aligner.explains else "pharaoh")
        if not format and chosen == "pharaoh" and format_named_by(output) == "jsonl":
            logger.warning("%s will hold Pharaoh lines, despite its name. For JSON lines, give --format jsonl.", output)

        def work(items: list[Any], progress: Progress) -> list[Written]:
            results = zip(aligner.align_window(items, progress), items, strict=True)
            return [_written(result, getattr(item, "unit", {}), chosen, return_matrix) for result, item in results]

        options = {"format": chosen, "labels": aligner.explains, "matrix": return_matrix}
        return Job(checked, checked, aligner, work, options)

    return run_job(prepare, corpus.paths, [output], strict=strict, restart=restart)


def _written(result: Alignment | BadPairError, unit: dict[str, Any], format: str, return_matrix: bool) -> Written:
    if isinstance(result, BadPairError):
        return Written(["\n"], result)
    if format == "pharaoh":
        return Written([format_pharaoh(result.links) + "\n"])
    return Written([json_line({**unit, **result.to_dict(return_matrix)}) + "\n"])
