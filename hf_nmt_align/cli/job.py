"""Run a command that writes something for each pair: in windows, over all processes, and from where it last stopped."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from .. import __version__
from ..cache import digest
from ..corpus.bad_pairs import BadPairs, Warnings
from ..errors import AlignmentError, BadPairError
from ..linker import Linker
from ..models.batching import Progress
from .output import is_standard_output, open_output, progress_bar, refuse_to_overwrite, replaceable_file
from .processes import Processes
from .resume import ResumableFiles, side_files

logger = logging.getLogger(__name__)

EMPTY_LINE = "were bad and got an empty line"

_MIN_WINDOW = 32
_MIN_WINDOWS = 16


class Written(NamedTuple):
    """What one pair adds to each output, to the warnings, and to the counts of the closing message."""

    texts: Sequence[str]
    fault: BadPairError | None = None
    warnings: Sequence[str] = ()
    counts: Mapping[str, int] = {}


@dataclass
class Job:
    items: Iterable[Any]
    total: int
    linker: Linker
    work: Callable[[list[Any], Progress], list[Written]]
    input_digest: Callable[[], str]
    options: Mapping[str, object]  # all else that decides the text
    headers: Sequence[str] = ()

    @property
    def window(self) -> int:
        """The same for any number of processes, so that the batches are too, and with them every last digit."""
        return min(max(_MIN_WINDOW, math.ceil(self.total / _MIN_WINDOWS)), self.linker.window)

    def made_from(self, strict: bool) -> dict[str, str]:
        settings = {**self.linker.identity(), **self.options, "strict": strict, "release": __version__}
        return {"input": self.input_digest()} | {name: digest([value]) for name, value in settings.items()}


@dataclass
class _Streams:
    """Outputs that cannot be resumed: standard output, pipes and devices."""

    paths: Sequence[Path | None]
    hold: bool
    counts: Counter[str] = field(default_factory=Counter)
    streams: list[TextIO] = field(default_factory=list)

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            self.streams = [stack.enter_context(open_output(path, self.hold)) for path in self.paths]
            yield

    def write(self, texts: Sequence[str], counts: Counter[str]) -> None:
        for stream, text in zip(self.streams, texts, strict=False):
            stream.write(text)
            stream.flush()
        self.counts += counts


class _WatchedFiles:
    def __init__(self, names: Iterable[str | None]) -> None:
        self._stamps = {path: _stamp(path) for path in map(Path, filter(None, names)) if path.is_file()}

    def require_unchanged(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise AlignmentError(f"{path} changed during the run.")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def run_job(
    prepare: Callable[[], Job],
    inputs: Sequence[str | None],
    outputs: Sequence[Path | None],
    *,
    strict: bool,
    restart: bool,
    outcome: str = EMPTY_LINE,
) -> Counter[str]:
    """`prepare` checks the input and loads the model. The main process gets the counts of the whole input."""
    processes = Processes.launched()
    if processes.count > 1 and any(name in ("-", "/dev/stdin") or Path(name).is_fifo() for name in inputs if name):
        raise AlignmentError("Several processes cannot share standard input or a pipe. Name a file.")
    watched = _WatchedFiles(inputs)
    output = _choose_output(inputs, outputs, strict) if processes.is_main else _Streams((), False)
    with processes.tidy_when_terminated(), output.opened():
        job = prepare()
        made_from = job.made_from(strict) if processes.count > 1 or isinstance(output, ResumableFiles) else {}
        with processes.connected():
            if any(other != made_from for other in processes.share(made_from)):
                raise AlignmentError("The processes do not all have the same input, model and settings.")
            if isinstance(output, ResumableFiles):
                output.start(made_from, restart)
            bad_pairs = _work_through(job, output, processes, watched, strict)
        if processes.is_main and output.counts["pairs"] != job.total:
            raise AlignmentError(f"The input had {job.total} pairs, but it changed during the run.")
    bad_pairs.count = output.counts["bad"]
    bad_pairs.summarize(job.total, outcome)
    return output.counts


def _choose_output(
    inputs: Sequence[str | None], outputs: Sequence[Path | None], strict: bool
) -> ResumableFiles | _Streams:
    files = list(filter(None, map(replaceable_file, outputs)))
    written = [path for file in files for path in (file, *side_files(file))]
    for path in written:
        refuse_to_overwrite(path, *inputs)
    if len(set(written)) < len(written) or sum(map(is_standard_output, outputs)) > 1:
        raise AlignmentError("Two outputs have the same name.")
    if len(files) == len(outputs):
        return ResumableFiles(files)
    if replaceable_file(outputs[0]):
        logger.warning("If this run is stopped it cannot be resumed, because not all of its outputs are files.")
    return _Streams(outputs, hold=strict)


def _work_through(
    job: Job, output: ResumableFiles | _Streams, processes: Processes, watched: _WatchedFiles, strict: bool
) -> BadPairs:
    done = processes.share(output.counts["pairs"])[0]
    items, size = islice(job.items, done, None), job.window
    bad_pairs, warnings, headers = BadPairs(strict), Warnings(), () if done else job.headers
    with progress_bar(job.total, "Aligning", done, hidden=not processes.is_main) as bar:
        while turn := list(islice(items, size * processes.count)):
            watched.require_unchanged()
            own = turn[size * processes.index :][:size]
            results = [result for part in processes.share(job.work(own, bar.update)) for result in part]
            bar.update(len(turn) - len(own))
            if not processes.is_main:
                continue
            counts = Counter(pairs=len(results), bad=sum(result.fault is not None for result in results))
            for result in results:
                counts.update(result.counts)
                for message in result.warnings:
                    warnings.add(message)
                if result.fault:
                    bad_pairs.report(result.fault)
            rows = [*filter(None, [headers]), *(result.texts for result in results)]
            output.write(list(map("".join, zip(*rows, strict=True))), counts)
            headers = ()
    return bad_pairs
