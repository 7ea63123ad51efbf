"""Run pairs in batches, and shrink the batches when the device runs out of memory."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..core.bad_pairs import BadPairs
from ..core.batching import WINDOW, length_batches, tight_batches
from ..core.errors import BadPairError, OutOfMemoryPairError
from ..core.progress import Progress
from ..core.sentences import Item
from ..models.encoded import Encode, Encoded, encode_items
from ..models.export_format import is_exported
from ..models.model import Model

logger = logging.getLogger(__name__)

T = TypeVar("T")

#: Starts the work on a batch, and returns its pairs' results. They are read only once the next batch has been started,
#: so if it returns a generator, the host never waits for an idle device.
Start = Callable[[Encoded], Iterable[T]]

_CPU_TOKENS = 2048
_ACCELERATOR_TOKENS = 16384
_ACCELERATOR_TOKENS_OF_ENCODER = 65536  # it is small, and each of its many kernels takes time to launch
_LARGEST_WINDOW = 16384
_TOKENS_A_PAIR = 64


@dataclass
class TokenBudget:
    """
    The number of tokens that a batch may hold, which is halved whenever the device runs out of memory.

    Set `many_rows_a_pair` if a pair is expanded into many rows, as in occlusion. A smaller budget then helps even a
    batch of one pair. Set `fills_batches` if a pass costs far more than some padding, as it does in CTranslate2.
    """

    tokens: int
    many_rows_a_pair: bool = False
    fills_batches: bool = False

    @classmethod
    def usual(cls, model: Model) -> "TokenBudget":
        if model.backbones and is_exported(model.main.model.config):
            return cls(_ACCELERATOR_TOKENS, fills_batches=True)
        if model.device is None or model.device.type == "cpu":
            return cls(_CPU_TOKENS)
        return cls(_ACCELERATOR_TOKENS if "translator" in model.backbones else _ACCELERATOR_TOKENS_OF_ENCODER)

    @property
    def least_window(self) -> int:
        """About as many pairs as fill one batch."""
        return min(max(self.tokens, _CPU_TOKENS) // _TOKENS_A_PAIR, _LARGEST_WINDOW)

    @property
    def window(self) -> int:
        """How many pairs to sort into batches together. A task saves its work after each, so a slow window is short."""
        return self.least_window if self.many_rows_a_pair else min(max(self.tokens, WINDOW), _LARGEST_WINDOW)

    def map(
        self, encode: Encode, start: Start[T], items: Sequence[Item], progress: Progress | None = None, share: float = 1
    ) -> list[T | BadPairError]:
        """
        Work through batches that fill a `share` of the budget, and return a result for each item, in order.

        A bad item is passed through, and a pair that does not fit even alone gives an `OutOfMemoryPairError`.
        """
        encoded, indices, checked = encode_items(encode, items)
        results: list[Any] = list(checked)
        if progress:
            progress(len(items) - len(indices))
        for rows, outcomes in _one_behind(self._started(encoded, start, share) if encoded else ()):
            for row, outcome in zip(rows.tolist(), outcomes, strict=True):
                results[indices[row]] = outcome
            if progress:
                progress(len(rows))
        return results

    def map_all(
        self, encode: Encode, start: Start[T], items: Sequence[Item], progress: Progress | None = None
    ) -> list[T]:
        """Do as `map` does, but raise any bad pair."""
        return list(BadPairs(strict=True).skip(self.map(encode, start, items, progress)))

    def _started(
        self, encoded: Encoded, start: Start[T], share: float
    ) -> Iterator[tuple[np.ndarray, Iterable[object]]]:
        """Start each batch in turn, and yield its rows with their results."""
        lengths, tokens_at_first = encoded.lengths, self.tokens
        waiting = self._batches(lengths, int(share * self.tokens))
        while waiting:
            rows = waiting.pop(0)
            outcomes: Iterable[object] | None = None
            try:
                outcomes = start(encoded.take(rows))
            except RuntimeError as error:  # retry outside this block, which keeps the failed pass's tensors alive
                if not _is_out_of_memory(error):
                    raise
            if outcomes is not None:
                yield rows, outcomes
            elif half := self._half_of(lengths[rows], share):
                logger.warning("The device ran out of memory. Going on with batches of %d tokens.", half)
                self.tokens, left = half, np.concatenate([rows, *waiting])
                waiting = [left[batch] for batch in self._batches(lengths[left], int(share * half))]
            else:
                self.tokens = tokens_at_first  # only this pair was too big, so the others get the budget back
                origin = encoded.pairs[rows[0]].origin
                yield rows, [OutOfMemoryPairError("the device has too little memory for this pair", origin)]

    def _batches(self, lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
        if self.fills_batches:
            return [np.array(rows) for rows in length_batches(lengths.tolist(), tokens)]
        return tight_batches(lengths, tokens)

    def _half_of(self, failed: np.ndarray, share: float) -> int | None:
        """Return the budget to try after a batch of these lengths, or None if it was down to one pair in one row."""
        row = int(failed.max(0).sum())
        if self.many_rows_a_pair and self.tokens >= 2 * row:
            return self.tokens // 2
        return int(len(failed) * row / share) // 2 if len(failed) > 1 else None


def _one_behind(values: Iterable[T]) -> Iterator[T]:
    """Yield each value only once the next has been made."""
    held: list[T] = []
    for value in values:
        yield from held
        held = [value]
    yield from held


def _is_out_of_memory(error: RuntimeError) -> bool:
    """CUDA has an error class for this, but Apple's MPS and the CPU only say so in their messages."""
    from accelerate.utils.memory import should_reduce_batch_size
    from torch import OutOfMemoryError

    return isinstance(error, OutOfMemoryError) or should_reduce_batch_size(error)
