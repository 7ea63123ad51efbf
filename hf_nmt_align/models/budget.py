"""Run pairs in batches, and shrink the batches when the device runs out of memory."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..core.bad_pairs import BadPairs
from ..core.batching import tight_batches
from ..core.errors import BadPairError, OutOfMemoryPairError
from ..core.progress import Progress
from .pieces import EncodedPair

logger = logging.getLogger(__name__)

T = TypeVar("T")
_OnBatch = Callable[[list[EncodedPair]], Sequence[T]]


@dataclass
class TokenBudget:
    """
    The number of tokens that a batch may hold, which is halved whenever the device runs out of memory.

    Set `many_rows_a_pair` if a pair is expanded into many rows, as in occlusion. A smaller budget then helps even a
    batch of one pair.
    """

    tokens: int
    many_rows_a_pair: bool = False

    def map(
        self,
        function: _OnBatch[T],
        items: Sequence[EncodedPair | BadPairError],
        progress: Progress | None = None,
        share: float = 1,
    ) -> list[T | BadPairError]:
        """
        Apply `function` to batches that fill a `share` of the budget, and return a result for each item, in order.

        A bad item is passed through, and a pair that does not fit even alone gives an `OutOfMemoryPairError`.
        """
        results: dict[int, T | BadPairError] = {k: bad for k, bad in enumerate(items) if isinstance(bad, BadPairError)}
        pairs = {index: item for index, item in enumerate(items) if isinstance(item, EncodedPair)}
        if progress:
            progress(len(results))
        tokens_at_start = self.tokens
        while waiting := [index for index in pairs if index not in results]:
            for rows in tight_batches([pairs[index].lengths for index in waiting], int(share * self.tokens)):
                indices = [waiting[row] for row in rows]
                batch = [pairs[index] for index in indices]
                done: Sequence[T | BadPairError] | None = None
                try:
                    done = function(batch)
                except RuntimeError as error:  # retry outside this block, which keeps the failed pass's tensors alive
                    if not _is_out_of_memory(error):
                        raise
                if done is None and (half := self._half_of(batch, share)):
                    logger.warning("The device ran out of memory. Going on with batches of %d tokens.", half)
                    self.tokens = half
                    break
                if done is None:
                    self.tokens = tokens_at_start  # only this pair was too big, so the others get the budget back
                    origin = batch[0].pair.origin
                    done = [OutOfMemoryPairError("the device has too little memory for this pair", origin)]
                results.update(zip(indices, done, strict=True))
                if progress:
                    progress(len(batch))
        return [results[index] for index in range(len(items))]

    def map_all(self, function: _OnBatch[T], pairs: Sequence[EncodedPair], progress: Progress | None = None) -> list[T]:
        """Do as `map` does, but raise the error for a pair that does not fit even alone."""
        return list(BadPairs(strict=True).skip(self.map(function, pairs, progress)))

    def _half_of(self, failed: list[EncodedPair], share: float) -> int | None:
        """Return the budget to try after the `failed` batch, or None if it was already down to one pair in one row."""
        row = sum(map(max, zip(*(pair.lengths for pair in failed), strict=True)))
        if self.many_rows_a_pair and self.tokens >= 2 * row:
            return self.tokens // 2
        return int(len(failed) * row / share) // 2 if len(failed) > 1 else None


def _is_out_of_memory(error: RuntimeError) -> bool:
    """CUDA has an error class for this, but Apple's MPS and the CPU only say so in their messages."""
    from accelerate.utils.memory import should_reduce_batch_size
    from torch import OutOfMemoryError

    return isinstance(error, OutOfMemoryError) or should_reduce_batch_size(error)
