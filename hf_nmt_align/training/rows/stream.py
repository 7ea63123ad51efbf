"""A training set that is prepared as it streams past. Each process prepares only its own batches."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

from ...core.bad_pairs import SAMPLE_SIZE
from ...core.batching import WINDOW, windows
from ...core.errors import AlignmentError
from .examples import Examples
from .prepared import KEPT_FOR_JUDGING, Item, Plan, items_of
from .preparer import Preparer
from .sampler import TokenBudgetSampler
from .tally import Tally

_ROWS_AT_ONCE = 256  # an aligner needs about this many to fill its own batches
_ROWS_TO_LEARN_FROM = 10_000  # by the aligner of the priors. Training waits for that, and they are held in memory

Rows = dict[int, Any]  # by their place in the stream


class PreparedStream(IterableDataset[dict[str, Any]]):
    """
    Yields collated batches. Every process gets as many, and together they are those that one process would get.

    Attributes:
        dataset: The user's.
        collate: Turns items into a batch. It must be set before the stream is read.
        kept: A sample of the pairs that this process has seen.
        tally: What was found in them.
        has_made_priors: Whether the first rows lacked links, and so get priors.
    """

    collate: Callable[[list[Item]], dict[str, Any]]

    def __init__(
        self,
        dataset: Any,
        preparer: Preparer,
        plan: Plan,
        batch_size: int,
        max_batch_tokens: int | None = None,
        workers: int = 0,
    ) -> None:
        self.dataset, self.batch_size = dataset, batch_size
        self._plan, self._max_batch_tokens = plan, max_batch_tokens
        # With its own generator, this loader leaves the random numbers of training as they would be without it.
        self._loader = DataLoader(
            dataset, batch_size, collate_fn=list, num_workers=workers, generator=torch.Generator()
        )

        # A stream may be readable only once, so the rows that are looked at now are put back.
        self.set_epoch(0)
        rows = chain.from_iterable(self._loader)
        first_rows = list(islice(rows, WINDOW if max_batch_tokens else max(SAMPLE_SIZE, batch_size)))
        self.preparer = preparer.suited_to(first_rows)
        first = self.preparer.read(dict(enumerate(first_rows)))
        if not first:
            raise AlignmentError(f"The {preparer.name} starts with {len(first_rows)} empty pairs.")
        self._first = self.kept = first
        self.tally = Tally.of(first, self.preparer)
        self.tally.require_known_pieces(self.preparer, quietly=not plan.processes.is_main)
        self.has_made_priors = bool(plan.priors and self.tally.counts["without priors"])
        if plan.needs_links and not self.has_made_priors:
            self.tally.require_links(preparer.name)
        self._filler_row = first_rows[first.indices[0]]
        self._seen, self._random = 0, random.Random(0)
        if self.has_made_priors and plan.priors and plan.priors.can_learn:
            first_rows += islice(rows, max(0, _ROWS_TO_LEARN_FROM - len(first_rows)))
            examples = self.preparer.read(dict(enumerate(first_rows))) or first
            plan.priors.learn_from(lambda: examples.pairs, plan.processes)
        self._begun: Iterator[Any] | None = chain(first_rows, rows)

    def __len__(self) -> int:
        """Count this process's batches. As for any stream, a `TypeError` says that this is not known."""
        if self._max_batch_tokens:
            raise TypeError("A stream that is batched by tokens has no length.")
        return math.ceil(len(self._loader) / self._plan.processes.count)

    def set_epoch(self, epoch: int) -> None:
        if epoch:
            self._begun = None
        if hasattr(self.dataset, "set_epoch"):
            self.dataset.set_epoch(epoch)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rows, self._begun = self._begun or chain.from_iterable(self._loader), None
        processes, rows_read = self._plan.processes, 0
        turns = windows(self._batches(enumerate(rows)), processes.count)
        own_batches = (turn[processes.index] if processes.index < len(turn) else {} for turn in turns)
        tally = Tally()
        try:
            for batches in windows(own_batches, max(1, _ROWS_AT_ONCE // self.batch_size)):
                rows_read += sum(map(len, batches))
                items = self._items({index: row for batch in batches for index, row in batch.items()}, tally)
                for batch in batches:
                    yield self._collated([items[index] for index in batch if index in items])
        finally:  # training seldom reads a stream to its end
            tally.warn(self.preparer, rows_read, self._plan.needs_links)

    def _batches(self, rows: Iterator[tuple[int, Any]]) -> Iterator[Rows]:
        if not self._max_batch_tokens:
            yield from map(dict, windows(rows, self.batch_size))
            return
        for seed, window in zip(count(), map(dict, windows(rows))):
            if examples := self.preparer.read(window):
                lengths = examples.encoded.lengths.max(1).tolist()
                for batch in TokenBudgetSampler(lengths, self._max_batch_tokens, seed):
                    yield {examples.indices[row]: window[examples.indices[row]] for row in batch}

    def _items(self, rows: Rows, tally: Tally) -> Mapping[int, Item]:
        examples = self.preparer.read(rows, self._plan.priors) if rows else None
        if not examples:
            return {}
        found = Tally.of(examples, self.preparer)
        tally.add(found)
        self.tally.add(found)
        self._keep_some(examples)
        return dict(zip(examples.indices, self._items_of(examples, [rows[k] for k in examples.indices]), strict=True))

    def _items_of(self, examples: Examples, rows: Sequence[Any]) -> list[Item]:
        own_rows = [None] * len(rows) if self.preparer.tokenises else rows
        return items_of(examples.records(self._plan.unlinked_to_end), range(len(rows)), own_rows)

    def _keep_some(self, examples: Examples) -> None:
        """Add to the sample, so that every pair seen so far is as likely to be in it."""
        slots = list(range(len(self.kept))) if self._seen else []
        for row in range(len(self.kept), len(self.kept) + len(examples)):
            self._seen += 1
            if len(slots) < KEPT_FOR_JUDGING:
                slots.append(row)
            elif (slot := self._random.randrange(self._seen)) < KEPT_FOR_JUDGING:
                slots[slot] = row
        self.kept = Examples.joined([self.kept, examples]).take(slots)

    def _collated(self, items: list[Item]) -> dict[str, Any]:
        if items:
            return self.collate(items)
        # Every process must take part in every update. One that has no rows runs another, which counts for nothing.
        batch = self.collate(self._items_of(self._first.take([0]), [self._filler_row]))
        if "links" in batch:
            batch["links"].zero_()
        return batch | {"is_filler": True}
