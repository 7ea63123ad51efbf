"""Where a run's text goes: into files that can be resumed or, failing that, into streams."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from ..core.errors import AlignmentError
from .output import is_standard_output, open_output, replaceable_file
from .resume import Assemble, ResumableFiles, side_files, write_document
from .text_file import StrPath

logger = logging.getLogger(__name__)


@dataclass
class Streams:
    """Outputs that cannot be resumed: standard output, pipes and devices."""

    paths: Sequence[StrPath | None]
    assemblers: Sequence[Assemble | None]
    hold: bool
    counts: Counter[str] = field(default_factory=Counter)
    streams: list[TextIO] = field(default_factory=list)
    waiting: list[Sequence[str]] = field(default_factory=list)  # until a pair is good, the run may yet fail

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            self.streams = [
                stack.enter_context(self._opened(*output)) for output in zip(self.paths, self.assemblers, strict=True)
            ]
            yield

    @contextmanager
    def _opened(self, path: StrPath | None, assemble: Assemble | None) -> Iterator[TextIO]:
        if assemble is None:
            with open_output(path, self.hold) as stream:
                yield stream
            return
        with open_output(path) as stream, tempfile.TemporaryFile("w+", encoding="utf-8") as lines:
            yield lines
            lines.seek(0)
            write_document(lines, assemble, stream)

    def write(self, texts: Sequence[str], counts: Counter[str]) -> None:
        self.counts += counts
        self.waiting.append(texts)
        if self.counts["bad"] < self.counts["pairs"]:
            for stream, *parts in zip(self.streams, *self.waiting, strict=False):
                stream.writelines(parts)
                stream.flush()
            self.waiting = []


Destination = ResumableFiles | Streams


def choose_destination(
    paths: Sequence[StrPath | None], assemblers: Sequence[Assemble | None], hold: bool
) -> tuple[Destination, list[Path]]:
    """Return the destination and every path that it will write. With `hold`, a failed run prints nothing."""
    files = list(filter(None, map(replaceable_file, paths)))
    written = [path for file in files for path in (file, *side_files(file))]
    if len(set(written)) < len(written) or sum(map(is_standard_output, paths)) > 1:
        raise AlignmentError("Two outputs have the same name.")
    if files and len(files) == len(paths):
        return ResumableFiles(files, assemblers), written
    if files and replaceable_file(paths[0]):
        logger.warning("If this run is stopped it cannot be resumed, because not all of its outputs are files.")
    return Streams(paths, assemblers, hold), written
