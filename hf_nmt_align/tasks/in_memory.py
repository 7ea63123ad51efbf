"""Run a task on pairs in Python: one, a list, a stream, a dataset or a `Corpus`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.bad_pairs import BadPairs
from ..core.batching import FIRST_WINDOW_OF_STREAM, windows
from ..core.errors import BadPairError
from ..core.progress import progress_bar
from ..io.arrow import choose_split
from ..io.corpus import Corpus
from ..io.inputs import can_be_read_again
from ..io.results import in_kind, is_from_datasets
from .linking import Align
from .task import Result, Task


def run_on_pairs(task: Task, pairs: Any, align: Align, strict: bool = True) -> Any:
    """
    Return a result for a pair, a list for a list, a dataset for a dataset, and an iterator for anything else.

    Unless `strict`, a bad pair is not raised. It gets the task's `blank`, and every result has an `error`.
    """
    _start(task, pairs, align, strict)
    bad_pairs, blank = BadPairs(strict), task.blank()

    has_splits = is_from_datasets(pairs) and isinstance(pairs, dict)
    if has_splits:  # they are one corpus
        splits = [split.with_format(None) for split in pairs.values()]
        task.features = splits[0].features if splits else {}
        task.adapt(splits)

    def run(part: Any, features: Mapping[str, Any]) -> Iterator[Result]:
        task.features = features
        return bad_pairs.marked(_results(task, part, strict, adapts=not has_splits), blank)

    return in_kind(task.pairs, run, task.columns, bad_pairs.blank(blank))


def each_result(task: Task, pairs: Any, align: Align, strict: bool) -> Iterator[Result | None]:
    """Return what `Task.assemble` would read: each pair's result, or None for a bad pair."""
    if is_from_datasets(pairs) and isinstance(pairs, dict):
        pairs = choose_split(pairs, None, "The dataset")
    _start(task, pairs, align, strict)
    return _good_or_none(task, strict)


def _good_or_none(task: Task, strict: bool) -> Iterator[Result | None]:
    bad_pairs, total = BadPairs(strict), 0
    for result in bad_pairs.reported(_results(task, task.pairs, strict), "were left out"):
        total += 1
        yield None if isinstance(result, BadPairError) else result
    if total:
        bad_pairs.require_some_good(total)


def _start(task: Task, pairs: Any, align: Align, strict: bool) -> None:
    task.pairs = task.with_words(pairs) if isinstance(pairs, Corpus) and align is not None else pairs
    task.start(align, strict)


def _results(task: Task, pairs: Any, strict: bool, adapts: bool = True) -> Iterator[Result | BadPairError]:
    if isinstance(pairs, str) and not os.path.isfile(pairs):  # noqa: PTH113 (`Path` raises for a long sentence)
        pairs = {"source": pairs}  # to be translated
    items = task.read(pairs)
    if strict and isinstance(pairs, list):  # so that a malformed pair is raised before any work is done
        items = list(BadPairs(strict).skip(items))
    if adapts:
        task.adapt([pairs])
    return _window_by_window(task, pairs, items)


def _window_by_window(task: Task, pairs: Any, items: Iterable[Any]) -> Iterator[Result | BadPairError]:
    is_corpus = isinstance(pairs, Corpus)
    first = None if can_be_read_again(pairs) else FIRST_WINDOW_OF_STREAM
    with progress_bar(task.total() if is_corpus else 0, task.activity, hidden=not is_corpus) as bar:
        for window in windows(items, task.linker.window, first):
            yield from task.results(window, bar.update)
