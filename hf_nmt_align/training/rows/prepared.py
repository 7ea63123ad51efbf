"""A dataset that is prepared once, by all the processes together, and kept on disk."""

import os
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypedDict

import datasets
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from ...core.bad_pairs import SAMPLE_SIZE
from ...core.batching import WINDOW, collecting_seldom, windows
from ...core.errors import AlignmentError
from ...core.progress import progress_bar
from ...core.ragged import Ragged
from ...core.sentences import SentencePair
from ...io.processes import Processes
from ...methods.adapting.sample import MAX_PAIRS
from ..priors.model import ModelPriors
from .examples import Example, Examples
from .preparer import Preparer, rows_at
from .tally import Tally

KEPT_FOR_JUDGING = 2300  # training pairs: enough to fit a link head, and to choose among readings

_ROWS_FOR_HELPERS = 50_000
_MOST_HELPERS = 8
_LEAST_WINDOWS = 16  # so that even a small dataset is shared among the processes, and its progress shows


class Item(TypedDict):
    """What a data loader hands to the collator."""

    input_ids: np.ndarray  # by which a sampler may sort
    example: Example
    row: Any  # the user's own, or None if the ids are ours
    index: int  # among the prepared rows


class Plan(NamedTuple):
    """How a trainer's datasets are prepared."""

    processes: Processes
    priors: ModelPriors | None  # for the rows that have no links
    needs_links: bool
    unlinked_to_end: bool


class _Window(NamedTuple):
    indices: Sequence[int]
    records: Ragged
    kept: Examples
    tally: Tally


class PreparedRows(Dataset[Item]):
    """
    The rows of a dataset that can be trained on. Empty pairs of text are left out, and any other fault is raised.

    Attributes:
        dataset: The user's.
        for_collator: The same, perhaps without the columns that the user's collator must not get.
        kept: The pairs themselves: of a training set a sample, and otherwise all.
        tally: What was found in all the rows.
        lengths: Each row's longer side.
        has_made_priors: Whether any row lacked links, and got priors.
    """

    def __init__(self, dataset: Any, preparer: Preparer, plan: Plan) -> None:
        self.dataset = self.for_collator = dataset
        self.preparer = preparer.suited_to(rows_at(_plain(dataset), range(min(len(dataset), SAMPLE_SIZE))))
        # Priors are slow, so every row is checked before any is made.
        self._prepare(plan._replace(priors=None), "Preparing")
        if not len(self):
            raise AlignmentError(f"The {preparer.name} has no pair with words on both sides.")
        if preparer.is_for_training:
            self.tally.require_known_pieces(self.preparer, quietly=not plan.processes.is_main)
        self.has_made_priors = bool(plan.priors and self.tally.counts["without priors"])
        if self.has_made_priors:
            if preparer.is_for_training and plan.priors and plan.priors.can_learn:
                plan.priors.learn_from(self._pairs_to_learn_from, plan.processes)
            self._prepare(plan, "Making priors")
        if plan.needs_links:
            self.tally.require_links(preparer.name)
        if plan.processes.is_main:
            self.tally.warn(self.preparer, len(dataset), plan.needs_links)

    def _pairs_to_learn_from(self) -> Iterator[SentencePair]:
        """An aligner takes only a sample, so the rest of a huge dataset is not even read."""
        total = len(self.dataset)
        for indices in windows(range(0, total, total // MAX_PAIRS + 1)):
            if examples := self.preparer.read(self._rows(indices)):
                yield from examples.pairs

    def _rows(self, indices: Sequence[int]) -> dict[int, Any]:
        return dict(zip(indices, rows_at(_plain(self.dataset), indices), strict=True))

    def _prepare(self, plan: Plan, description: str) -> None:
        self.tally = Tally()
        indices, sizes, lengths, kept = [], [], [], []
        with collecting_seldom(), tempfile.TemporaryFile() as file:  # its map in memory outlives it
            for window in self._windows(plan, description):
                records = window.records
                file.write(records.values.tobytes())
                indices.append(np.array(window.indices, np.int32))
                sizes.append(records.lengths.astype(np.int32))
                lengths.append(np.maximum(records.values[records.starts], records.values[records.starts + 1]))
                kept.append(window.kept)
                self.tally.add(window.tally)
            if kept:
                file.flush()
                self._records = Ragged(np.memmap(file, np.int32, "r").view(np.ndarray), np.concatenate(sizes))
                self._indices, self.lengths = np.concatenate(indices), np.concatenate(lengths)
                self.kept = Examples.joined(kept)

    def _windows(self, plan: Plan, description: str) -> Iterator[_Window]:
        """Prepare the rows in turns, in which each process takes a window. So none waits for longer than one takes."""
        total, processes = len(self.dataset), plan.processes
        size = min(WINDOW, -(-total // (_LEAST_WINDOWS if plan.priors else processes.count)))
        parts = [range(start, min(start + size, total)) for start in range(0, total, size)]
        to_keep = set(random.Random(0).sample(range(total), min(total, KEPT_FOR_JUDGING)))
        helpers = 0 if plan.priors else _helpers(total, processes)
        # A loader is a pool of processes that keeps their results in order, and reads only a little ahead.
        own_windows = iter(
            DataLoader(
                parts[processes.index :: processes.count],  # type: ignore[arg-type]
                batch_size=None,
                collate_fn=partial(self._window, plan=plan, to_keep=to_keep),
                num_workers=helpers,
                multiprocessing_context="fork" if helpers else None,
                generator=torch.Generator(),  # or it would draw one of training's random numbers
            )
        )
        with progress_bar(total, f"{description}, {self.preparer.name}", hidden=not processes.is_main) as bar:
            if plan.priors:
                bar.refresh()  # even in a log file, since this may take hours
            for turn in windows(parts, processes.count):
                for window in processes.share(next(own_windows, None)):
                    if isinstance(window, AlignmentError):
                        raise window
                    if window:
                        yield window
                bar.update(sum(map(len, turn)))

    def _window(self, indices: range, plan: Plan, to_keep: set[int]) -> _Window | AlignmentError | None:
        """An error is returned, so that it reaches every process as it is."""
        try:
            examples = self.preparer.read(self._rows(indices), plan.priors)
        except AlignmentError as error:
            return error
        if not examples:
            return None
        records, kept = examples.records(plan.unlinked_to_end), examples
        if self.preparer.is_for_training:
            kept = examples.take([row for row, index in enumerate(examples.indices) if index in to_keep])
        records = records.with_values(records.values.astype(np.int32))
        return _Window(examples.indices, records, kept, Tally.of(examples, self.preparer))

    @property
    def has_id_columns(self) -> bool:
        return isinstance(self.dataset, datasets.Dataset) and "input_ids" in self.dataset.column_names

    def __len__(self) -> int:
        return self.tally.counts["pairs"]

    def __getitem__(self, index: int) -> Item:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[Item]:
        rows = [None] * len(indices)
        if not self.preparer.tokenises:
            rows = rows_at(self.for_collator, self._indices[indices].tolist())
        return items_of(self._records, indices, rows)


def _helpers(rows: int, processes: Processes) -> int:
    """Return how many copies of this process should read the rows. Only Linux forks safely, without pickling them."""
    if rows < _ROWS_FOR_HELPERS or sys.platform != "linux":
        return 0
    cores = min(_MOST_HELPERS, len(os.sched_getaffinity(0)) // processes.count)
    return cores if cores > 1 else 0


def items_of(records: Ragged, indices: Sequence[int], rows: Sequence[Any]) -> list[Item]:
    items = []
    for index, row in zip(indices, rows, strict=True):
        start = records.starts[index]
        example = Example.of(records.values[start : start + records.lengths[index]])
        items.append(Item(input_ids=example.input_ids, example=example, row=row, index=index))
    return items


def _plain(dataset: Any) -> Any:
    """Undo a format such as `torch`, which may hide the links. A transform may be what makes the ids, so it stays."""
    has_format = isinstance(dataset, datasets.Dataset) and dataset.format["type"] not in (None, "custom")
    return dataset.with_format(None) if has_format else dataset
