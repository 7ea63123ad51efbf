"""Run a job that writes something for each pair: in windows, over all processes, and from where it last stopped."""

import gc
import logging
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TextIO

from .. import __version__
from ..core.bad_pairs import NO_GOOD_PAIR, BadPairs, Warnings
from ..core.errors import AlignmentError, BadPairError
from ..core.progress import Progress, progress_bar
from ..io.cache import digest
from ..io.output import is_standard_output, open_output, replaceable_file
from ..io.output_names import refuse_to_overwrite
from ..io.processes import Processes
from ..io.resume import Assemble, ResumableFiles, side_files, write_document
from ..io.text_file import StrPath
from ..linker import Linker

logger = logging.getLogger(__name__)

EMPTY_LINE = "got an empty line"

_MIN_WINDOWS = 16
_OBJECTS_OF_A_WINDOW = 500_000


class Written(NamedTuple):
    """What one pair adds to each output, to the warnings, and to the counts of the closing message."""

    texts: Sequence[str]
    fault: BadPairError | None = None
    warnings: Sequence[str] = ()
    counts: Mapping[str, int] = {}


class Source(Protocol):
    """A checked input."""

    @property
    def total(self) -> int: ...

    def digest(self) -> str: ...


@dataclass
class Job:
    """`work` turns a window of the `items`, one for each pair of `source`, into what is written for each."""

    source: Source
    items: Iterable[Any]
    linker: Linker
    work: Callable[[list[Any], Progress], list[Written]]
    options: Mapping[str, object]  # all else that decides the text
    headers: Sequence[str] = ()
    unit: str = "pairs"  # any larger unit is saved one at a time

    @property
    def window(self) -> int:
        """The same for any number of processes, so that the batches are too, and with them every last digit."""
        if self.unit != "pairs":
            return 1
        return min(max(self.linker.least_window, math.ceil(self.source.total / _MIN_WINDOWS)), self.linker.window)

    def made_from(self) -> dict[str, str]:
        settings = {**self.linker.identity(), **self.options, "release": __version__}
        return {"input": self.source.digest()} | {name: digest([value]) for name, value in settings.items()}


@dataclass
class _Streams:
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


class _Inputs:
    """The files that a run reads. No output may replace one, and none may change during the run."""

    def __init__(self, processes: Processes, written: Sequence[Path]) -> None:
        self._processes, self._written, self._stamps = processes, written, dict[Path, tuple[int, int]]()

    def add(self, names: Sequence[str]) -> None:
        if self._processes.count > 1 and any(name in ("-", "/dev/stdin") or Path(name).is_fifo() for name in names):
            raise AlignmentError("Several processes cannot share standard input or a pipe. Name a file.")
        for path in self._written:
            refuse_to_overwrite(path, *names)
        self._stamps = {path: _stamp(path) for path in map(Path, names) if path.is_file()} | self._stamps

    def require_unchanged(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise AlignmentError(f"{path} changed during the run.")


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def run_job(
    prepare: Callable[[], Job],
    paths: Sequence[str],
    outputs: Sequence[StrPath | None],
    *,
    strict: bool,
    restart: bool,
    outcome: str = EMPTY_LINE,
    assemblers: Sequence[Assemble | None] = (),
) -> dict[str, int]:
    """
    Run a job, and return its counts. Under a launcher only the main process has those.

    `prepare` checks the input files, named by `paths`, and loads the model. It is called once the `outputs` are known
    to be usable. `outcome` tells the user what became of the bad pairs. An output that has one of the `assemblers` is
    a whole document, which is made at the end from the JSON lines that the job wrote for it.
    """
    processes = Processes.launched()
    if not processes.is_main:
        outputs = assemblers = ()
    output, written = _choose_output(outputs, assemblers or [None] * len(outputs), strict)
    (inputs := _Inputs(processes, written)).add(paths)
    with output.opened():
        job = prepare()
        inputs.add(job.linker.paths)
        made_from = job.made_from() if processes.count > 1 or isinstance(output, ResumableFiles) else {}
        with processes.connected():
            if any(other != made_from for other in processes.share(made_from)):
                raise AlignmentError("The processes do not all have the same input, model and settings.")
            if isinstance(output, ResumableFiles):
                output.start(made_from, restart, strict)
            with _collecting_seldom():
                bad_pairs = _work_through(job, output, processes, inputs, strict)
        if processes.is_main and output.counts["pairs"] != job.source.total:
            raise AlignmentError(f"The input had {job.source.total} pairs, but it changed during the run.")
        if processes.is_main and output.counts["bad"] == job.source.total:
            raise AlignmentError(NO_GOOD_PAIR)
    bad_pairs.count = output.counts["bad"]
    bad_pairs.summarize(job.source.total, outcome)
    return {"pairs": 0, "bad": 0} | {name: count for name, count in output.counts.items() if name != "finished"}


def _choose_output(
    outputs: Sequence[StrPath | None], assemblers: Sequence[Assemble | None], strict: bool
) -> tuple[ResumableFiles | _Streams, list[Path]]:
    """Return the outputs as resumable files if they can be that, and the paths that will be written."""
    files = list(filter(None, map(replaceable_file, outputs)))
    written = [path for file in files for path in (file, *side_files(file))]
    if len(set(written)) < len(written) or sum(map(is_standard_output, outputs)) > 1:
        raise AlignmentError("Two outputs have the same name.")
    if files and len(files) == len(outputs):
        return ResumableFiles(files, assemblers), written
    if files and replaceable_file(outputs[0]):
        logger.warning("If this run is stopped it cannot be resumed, because not all of its outputs are files.")
    return _Streams(outputs, assemblers, hold=strict), written


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A window's objects have no cycles, and die together. Searching them for garbage took a quarter of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_OF_A_WINDOW), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _work_through(
    job: Job, output: ResumableFiles | _Streams, processes: Processes, inputs: _Inputs, strict: bool
) -> BadPairs:
    done, size = processes.share((output.counts["pairs"], job.window))[0]  # their devices, and so windows, may differ
    items = islice(job.items, done, None)
    bad_pairs, warnings, headers = BadPairs(strict), Warnings(), () if done else job.headers
    is_hidden = not processes.is_main or (job.source.total == 1 and job.unit != "pairs")
    with progress_bar(job.source.total, "Aligning", done, is_hidden, job.unit) as bar:
        while turn := list(islice(items, size * processes.count)):
            inputs.require_unchanged()
            own = turn[size * processes.index :][:size]
            results = [result for part in processes.share(job.work(own, bar.update)) for result in part]
            bar.update(len(turn) - len(own))
            if not processes.is_main:
                continue
            counts = Counter(pairs=len(results), bad=sum(result.fault is not None for result in results))
            for result in results:
                if result.counts:
                    counts.update(result.counts)
                for message in result.warnings:
                    warnings.add(message)
                if result.fault:
                    bad_pairs.report(result.fault)
            rows = [*filter(None, [headers]), *(result.texts for result in results)]
            output.write(list(map("".join, zip(*rows, strict=True))), counts)
            headers = ()
    return bad_pairs
