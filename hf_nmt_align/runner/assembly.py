"""Run a job whose output is a whole document, such as an XLIFF file, which cannot be written pair by pair."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..files.output import open_output, replaceable_file
from ..files.text_file import StrPath
from ..formats.output_names import refuse_to_overwrite
from .job import Job, run_job

#: Writes a document, given the JSON value that the job wrote for each pair.
Assemble = Callable[[Iterator[Any], BinaryIO], None]


def run_and_assemble(
    prepare: Callable[[], Job],
    paths: Sequence[str],
    outputs: Sequence[StrPath | None],
    assemblers: Sequence[Assemble | None],
    **options: Any,
) -> dict[str, int]:
    """As `run_job`, but an output that has an assembler is made at the end, from JSON lines that are kept beside it."""
    documents = [(output, assemble) for output, assemble in zip(outputs, assemblers, strict=True) if assemble]
    with tempfile.TemporaryDirectory() as folder:

        def results_of(output: StrPath | None) -> Path:
            file = replaceable_file(output)
            return Path(f"{file}.results") if file else Path(folder, Path(output or "-").name)

        for output, _ in documents:
            refuse_to_overwrite(output, *paths)
        written = [results_of(path) if assemble else path for path, assemble in zip(outputs, assemblers, strict=True)]
        counts = run_job(prepare, paths, written, **options)
        for output, assemble in documents if counts["pairs"] else ():  # only the main process has counts
            try:
                with results_of(output).open(encoding="utf-8") as lines, open_output(output) as stream:
                    stream.flush()
                    assemble(map(json.loads, lines), stream.buffer)
            finally:
                results_of(output).unlink()
    return counts
