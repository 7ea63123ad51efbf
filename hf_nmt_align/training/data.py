"""Check a dataset before the first step, and cut it into batches under a token budget."""

import logging
import random
from collections.abc import Iterator, Sequence, Sized
from contextlib import suppress
from typing import Any

from torch.utils.data import Dataset, Sampler

from ..core.batching import length_batches, windows
from ..core.errors import AlignmentError, EmptyPairError
from ..core.sentences import SentencePair
from ..models.encoded import Encoded
from .collator import DataCollatorForAlignment

logger = logging.getLogger(__name__)


class CheckedRows(Dataset[Any]):
    """The rows of a dataset that can be trained on. Empty pairs are left out, and any other fault is raised."""

    def __init__(self, dataset: Any, collator: DataCollatorForAlignment, name: str, need_links: bool) -> None:
        self.dataset: Any = dataset
        self._collator = collator
        if not isinstance(dataset, Sized):
            raise AlignmentError(f"The {name} must have a length, because every row is checked before the first step.")
        self.indices: list[int] = []
        self.lengths: list[list[int]] = []
        has_column, linked, cut_links = False, 0, 0
        for window in windows(self._pairs(name)):
            indices, pairs = zip(*window, strict=True)
            encoded, cut = collator.encode(pairs)
            for _, refusal in encoded.in_subwords():
                raise refusal
            self.indices += indices
            self.lengths += encoded.lengths.tolist()
            cut_links += cut
            has_column |= any(pair.silver is not None for pair in pairs)
            linked += sum(bool(pair.silver) for pair in pairs)
        if not self.indices:
            raise AlignmentError(f"The {name} has no pair with words on both sides.")
        if need_links and not linked:
            fault = "only empty lists of `silver_links`" if has_column else "no `silver_links` column"
            raise AlignmentError(f"The {name} has {fault}. Use `add_silver_links`, or set `alignment_weight=0`.")
        if need_links and linked < len(self):
            logger.warning(
                "%d of the %d pairs of the %s have no links, so nothing guides them.",
                len(self) - linked,
                len(self),
                name,
            )
        if skipped := len(dataset) - len(self.indices):
            logger.warning("Skipped %d empty pairs of the %s.", skipped, name)
        if cut_links:
            logger.warning("Truncation to %d tokens dropped %d links of the %s.", collator.max_length, cut_links, name)

    def _pairs(self, name: str) -> Iterator[tuple[int, SentencePair]]:
        for index, row in enumerate(self.dataset):
            with suppress(EmptyPairError):
                yield index, self._collator.read(row, f"{name}, row {index}")

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: int) -> Any:
        return self.dataset[self.indices[index]]

    def sample(self, most: int | None = None) -> list[SentencePair]:
        """Return evenly spaced rows: at `most` so many, or else all."""
        step = len(self) // most + 1 if most else 1
        return [self._collator.read(self[index]) for index in range(0, len(self), step)]

    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        """Encode pairs as the model sees them in training, which may be truncated."""
        return self._collator.encode(pairs)[0]


class TokenBudgetSampler(Sampler[list[int]]):
    """
    Batches pairs of similar length, as fairseq does: their number times the longest side is at most `max_tokens`.

    Every epoch has the same number of batches, and its order depends only on the seed, so a run can be resumed.
    The sampler does not shard, because accelerate hands whole batches to the processes.
    """

    def __init__(self, lengths: Sequence[Sequence[int]], max_tokens: int, seed: int) -> None:
        self.lengths, self.max_tokens, self.seed = lengths, max_tokens, seed
        self.epoch = 0
        self._size = sum(1 for _ in self)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        generator = random.Random(f"{self.seed}:{self.epoch}")
        order = generator.sample(range(len(self.lengths)), len(self.lengths))
        longest_sides = [(max(self.lengths[index]), 0) for index in order]
        batches = [[order[k] for k in batch] for batch in length_batches(longest_sides, self.max_tokens)]
        generator.shuffle(batches)
        return iter(batches)

    def __len__(self) -> int:
        return self._size
