"""Batches that shrink when the device runs out of memory."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import torch

from ..corpus.bad_pairs import BadPairs
from ..errors import BadPairError, OutOfMemoryPairError
from .batch import EncodedPair
from .batching import Progress, tight_batches

logger = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass
class TokenBudget:
    """With `many_rows_a_pair`, as in occlusion, even one pair needs less memory under a smaller budget."""

    tokens: int
    many_rows_a_pair: bool = False

    def map(
        self,
        function: Callable[[list[EncodedPair]], Sequence[T]],
        pairs: Sequence[EncodedPair],
        progress: Progress | None = None,
        share: float = 1,
    ) -> list[T | BadPairError]:
        """Apply `function` to batches of a `share` of the budget, and give its results in the order of `pairs`."""
        results: dict[int, T | BadPairError] = {}
        tokens_at_start = self.tokens
        while waiting := [index for index in range(len(pairs)) if index not in results]:
            for rows in tight_batches([pairs[index].lengths for index in waiting], int(share * self.tokens)):
                indices = [waiting[row] for row in rows]
                batch = [pairs[index] for index in indices]
                done: Sequence[T | BadPairError] | None = None
                with suppress(torch.OutOfMemoryError):  # once out of this block, the failed pass's tensors are free
                    done = function(batch)
                if done is None and (half := self._half_of(batch, share)):
                    logger.warning("The device ran out of memory. Going on with batches of %d tokens.", half)
                    self.tokens = half
                    break
                if done is None:
                    self.tokens = tokens_at_start  # the fault was this pair's, and the others need not pay for it
                    origin = batch[0].pair.origin
                    done = [OutOfMemoryPairError("the device has too little memory for this pair", origin)]
                results.update(zip(indices, done, strict=True))
                if progress:
                    progress(len(batch))
        return [results[index] for index in range(len(pairs))]

    def map_all(
        self,
        function: Callable[[list[EncodedPair]], Sequence[T]],
        pairs: Sequence[EncodedPair],
        progress: Progress | None = None,
    ) -> list[T]:
        """As `map`, but a pair that does not fit alone is raised."""
        return list(BadPairs(strict=True).skip(self.map(function, pairs, progress)))

    def _half_of(self, failed: list[EncodedPair], share: float) -> int | None:
        """The budget to try next, or None if the batch was down to one pair in one row."""
        row = sum(map(max, zip(*(pair.lengths for pair in failed), strict=True)))
        if self.many_rows_a_pair and self.tokens >= 2 * row:
            return self.tokens // 2
        return int(len(failed) * row / share) // 2 if len(failed) > 1 else None
