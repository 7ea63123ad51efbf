"""Run a task from file to file: in windows, over all processes, and from where it last stopped."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .. import __version__
from ..core.bad_pairs import NO_GOOD_PAIR, BadPairs, Warnings
from ..core.batching import collecting_seldom
from ..core.errors import AlignmentError, BadPairError
from ..core.progress import progress_bar
from ..core.recorded_warnings import recorded_warnings
from ..io.cache import digest
from ..io.corpus import Corpus, as_corpus
from ..io.destinations import Destination, choose_destination
from ..io.output_names import refuse_to_overwrite
from ..io.processes import Processes
from ..io.resume import ResumableFiles
from ..io.text_file import StrPath
from .linking import Align
from .task import Output, Result, Task

_MIN_WINDOWS = 16


class _Written(NamedTuple):
    """What one item adds to each output, to the warnings, and to the totals. Processes exchange these."""

    texts: Sequence[str]
    fault: BadPairError | None = None
    warnings: Sequence[str] = ()
    counts: Mapping[str, int] = {}


def run_on_file(
    task: Task,
    pairs: Corpus | StrPath,
    output: StrPath | None,
    align: Align,
    *,
    format: str | None = None,
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Return the number of `pairs`, how many were `bad`, and the task's own totals. Only the main process has those.

    The cheap refusals come first: the outputs' names, another run on them, faulty input, and only then the model.
    """
    processes, corpus = Processes.launched(), as_corpus(pairs)
    task.pairs = corpus
    inputs = _Inputs(processes)
    inputs.add(task.inputs())
    refuse_to_overwrite(output, *task.inputs())
    outputs = task.outputs(output, format)
    own = outputs if processes.is_main else []
    destination, written = choose_destination([one.path for one in own], [one.assemble for one in own], hold=strict)
    inputs.protect_from(written)

    with destination.opened():
        with recorded_warnings(task.warned):
            if align is not None:
                task.pairs = task.with_words(corpus)
            task.start(align, strict)
        inputs.add(task.linker.paths)
        inputs.protect_from(written)
        is_resumable = isinstance(destination, ResumableFiles)
        made_from = _made_from(task) if is_resumable or processes.count > 1 else {}
        with processes.connected():
            if any(other != made_from for other in processes.share(made_from)):
                raise AlignmentError("The processes do not all have the same input, model and settings.")
            if isinstance(destination, ResumableFiles):
                destination.start(made_from, restart, strict)
            with recorded_warnings(task.warned):
                task.adapt([task.pairs], processes)
            with collecting_seldom():
                bad_pairs = _work_through(task, outputs, destination, processes, inputs, strict)
        if processes.is_main:
            _require_whole(destination.counts, task.total())

    totals = {name: destination.counts[name] for name in ("pairs", "bad", *task.counted)}
    bad_pairs.count = totals["bad"]
    bad_pairs.summarize(task.total(), task.fate_of_bad_pairs())
    if processes.is_main:
        task.report(totals)
    return totals


class _Inputs:
    """The files that a run reads. No output may replace one, and none may change during the run."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._names: list[str] = []
        self._stamps: dict[Path, tuple[int, int]] = {}

    def add(self, names: Sequence[str]) -> None:
        if self._processes.count > 1 and any(name in ("-", "/dev/stdin") or Path(name).is_fifo() for name in names):
            raise AlignmentError("Several processes cannot share standard input or a pipe. Name a file.")
        self._names += names
        self._stamps = {path: _stamp(path) for path in map(Path, names) if path.is_file()} | self._stamps

    def protect_from(self, written: Sequence[Path]) -> None:
        for path in written:
            refuse_to_overwrite(path, *self._names)

    def require_unchanged(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise AlignmentError(f"{path} changed during the run.")


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _made_from(task: Task) -> dict[str, str]:
    settings = {**task.linker.identity(), **task.options(), "command": type(task).__name__, "release": __version__}
    return {"input": task.digest()} | {name: digest([value]) for name, value in settings.items()}


def _require_whole(counts: Counter[str], total: int) -> None:
    if counts["pairs"] != total:
        raise AlignmentError(f"The input had {total} pairs, but it changed during the run.")
    if counts["bad"] == total > 0:
        raise AlignmentError(NO_GOOD_PAIR)


def _window(task: Task) -> int:
    """The same for any number of processes, so that the batches are too, and with them every last digit."""
    if task.window:
        return task.window
    if task.unit != "pairs":
        return 1
    share = math.ceil(task.total() / _MIN_WINDOWS)
    return min(max(task.linker.least_window, share), task.linker.window)


def _work_through(
    task: Task, outputs: list[Output], destination: Destination, processes: Processes, inputs: _Inputs, strict: bool
) -> BadPairs:
    """In each turn every process takes a window, and the main one writes them all."""
    done, size = processes.share((destination.counts["pairs"], _window(task)))[0]  # their devices may differ
    items = islice(task.read(task.pairs), done, None)
    headers = ["" if done else output.header() for output in outputs]
    bad_pairs, warnings = BadPairs(strict), Warnings()
    is_hidden = not processes.is_main or (task.total() == 1 and task.unit != "pairs")

    with progress_bar(task.total(), task.activity, done, is_hidden, task.unit) as bar:
        while turn := list(islice(items, size * processes.count)):
            inputs.require_unchanged()
            window = turn[size * processes.index :][:size]
            with recorded_warnings(task.warned):
                results = zip(window, task.results(window, bar.update), strict=True)
            shares = processes.share([_written(task, outputs, item, result) for item, result in results])
            bar.update(len(turn) - len(window))
            if not processes.is_main:
                continue
            written = [one for share in shares for one in share]
            counts = _reported(written, bad_pairs, warnings)
            texts = [header + "".join(one.texts[k] for one in written) for k, header in enumerate(headers)]
            destination.write(texts, counts)
            headers = [""] * len(outputs)
    return bad_pairs


def _written(task: Task, outputs: list[Output], item: Any, result: Result | BadPairError) -> _Written:
    if isinstance(result, BadPairError):
        return _Written([output.text(item, None) for output in outputs], result)
    texts = [output.text(item, result) for output in outputs]
    return _Written(texts, None, task.warnings(item, result), task.counts(result))


def _reported(written: list[_Written], bad_pairs: BadPairs, warnings: Warnings) -> Counter[str]:
    """Report the faults and warnings, and return the counts."""
    counts = Counter(pairs=len(written))
    for one in written:
        if one.counts:
            counts.update(one.counts)
        for message in one.warnings:
            warnings.add(message)
        if one.fault:
            counts["bad"] += 1
            bad_pairs.report(one.fault)
    return counts
