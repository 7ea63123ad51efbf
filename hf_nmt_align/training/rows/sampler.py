"""Cut a dataset into batches under a token budget."""

import random
from collections.abc import Iterator, Sequence

from torch.utils.data import Sampler

from ...core.batching import length_batches


class TokenBudgetSampler(Sampler[list[int]]):
    """
    Batches pairs of similar length, as fairseq does: their number times the longest side is at most `max_tokens`.

    Every epoch has the same number of batches, and its order depends only on the seed, so a run can be resumed.
    The sampler does not shard, because accelerate hands whole batches to the processes.
    """

    def __init__(self, lengths: Sequence[int], max_tokens: int, seed: int) -> None:
        """`lengths` has each pair's longer side."""
        self.lengths, self.max_tokens, self.seed = lengths, max_tokens, seed
        self.epoch = 0
        self._size = sum(1 for _ in self)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        generator = random.Random(f"{self.seed}:{self.epoch}")
        order = generator.sample(range(len(self.lengths)), len(self.lengths))
        longest_sides = [(self.lengths[index], 0) for index in order]
        batches = [[order[k] for k in batch] for batch in length_batches(longest_sides, self.max_tokens)]
        generator.shuffle(batches)
        return iter(batches)

    def __len__(self) -> int:
        return self._size
