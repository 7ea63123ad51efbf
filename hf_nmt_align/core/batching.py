"""Group sentence pairs into batches of similar length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

T = TypeVar("T")

WINDOW = 2048  # how many pairs are sorted by length together
CPU_TOKENS = 2048
ACCELERATOR_TOKENS = 16384

_COST_OF_A_PASS = 1 / 24  # the overhead of one more forward pass, as a share of a full batch


def windows(items: Iterable[T], first: int = WINDOW) -> Iterator[list[T]]:
    """Yield lists that double in size from `first` items to `WINDOW`, so that a slow stream gives results soon."""
    items, size = iter(items), first
    while window := list(islice(items, size)):
        yield window
        size = min(2 * size, WINDOW)


def length_batches(lengths: Sequence[tuple[int, int]], max_tokens: int) -> Iterator[list[int]]:
    """
    Yield batches of indices, grouping pairs of similar (source, target) length.

    A batch has at most `max_tokens`, counting both sides and their padding, except that a longer pair goes alone. The
    longest come first, so a job that cannot fit in memory fails at once.
    """
    batch: list[int] = []
    widest = (0, 0)
    for index in sorted(range(len(lengths)), key=lambda k: (max(lengths[k]), lengths[k]), reverse=True):
        source, target = lengths[index]
        widest = max(widest[0], source), max(widest[1], target)
        if batch and (len(batch) + 1) * sum(widest) > max_tokens:
            yield batch
            batch, widest = [], (source, target)
        batch.append(index)
    if batch:
        yield batch


def tight_batches(lengths: Sequence[tuple[int, int]], max_tokens: int) -> list[list[int]]:
    """
    Group pairs as `length_batches` does, but into batches of uneven size that have about half the padding.

    No one sort order suits both sides. So the pairs are split in two recursively, each time by the length of whichever
    side saves more padding.
    """
    sides = np.array(lengths, dtype=int).reshape(-1, 2)

    def padded_sizes(order: np.ndarray) -> np.ndarray:
        """Return the padded size of a batch of the first pair, of the first two, and so on."""
        return np.maximum.accumulate(sides[order]).sum(1) * np.arange(1, len(order) + 1)

    def split(group: np.ndarray) -> list[list[int]]:
        if len(group) < 2:
            return [group.tolist()] * len(group)
        cuts, margin = [], len(group) // 4
        for keys in (sides[group].T, sides[group].T[::-1]):
            order = group[np.lexsort(keys)]
            sizes = padded_sizes(order)[:-1] + padded_sizes(order[::-1])[-2::-1]
            cut = margin + int(sizes[margin : len(sizes) - margin].argmin())
            cuts.append((sizes[cut], order[: cut + 1], order[cut + 1 :]))
        size, shorter, longer = min(cuts, key=lambda option: option[0])
        whole = padded_sizes(group)[-1]
        if whole <= max_tokens and whole - size < max_tokens * _COST_OF_A_PASS:
            return [group.tolist()]
        return split(longer) + split(shorter)

    return split(np.arange(len(sides)))
