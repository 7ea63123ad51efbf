"""Group sentence pairs into batches of similar length."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter
from typing import TypeVar

import numpy as np

T = TypeVar("T")

WINDOW = 2048  # how many pairs are sorted by length together, unless the batches are large
FIRST_WINDOW_OF_STREAM = 16  # a stream may be slow, and its reader waiting

_OBJECTS_OF_A_WINDOW = 500_000
_COST_OF_A_PASS = 1 / 24  # the overhead of one more forward pass, as a share of a full batch


def windows(items: Iterable[T], size: int = WINDOW, first: int | None = None) -> Iterator[list[T]]:
    """Yield lists of `size` items. With `first`, they start so short and double, so a slow stream yields soon."""
    items, length = iter(items), min(first or size, size)
    while window := list(islice(items, length)):
        yield window
        length = min(2 * length, size)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """A window's objects have no cycles, and die together. Searching them for garbage took a quarter of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_OF_A_WINDOW), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def length_batches(lengths: Sequence[Sequence[int]], max_tokens: int) -> Iterator[list[int]]:
    """
    Yield batches of indices, grouping pairs of similar (source, target) length.

    A batch has at most `max_tokens`, counting both sides and their padding, except that a longer pair goes alone. The
    longest come first, so a task that cannot fit in memory fails at once.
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


def tight_batches(lengths: np.ndarray, max_tokens: int) -> list[np.ndarray]:
    """
    Group pairs as `length_batches` does, but into batches of uneven size that have about half the padding.

    No one sort order suits both sides. So the pairs are split in two recursively, each time by the length of whichever
    side saves more padding. `lengths` is (pairs, 2).
    """
    sources, targets = lengths.T

    def padded_sizes(order: np.ndarray) -> np.ndarray:
        """Return the padded size of a batch of the first pair, of the first two, and so on."""
        widths = np.maximum.accumulate(sources[order]) + np.maximum.accumulate(targets[order])
        return widths * np.arange(1, len(order) + 1)

    def best_cut(order: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        """Return the padded size of the best two parts, and those parts. Neither is under a quarter of the whole."""
        sizes = padded_sizes(order)[:-1] + padded_sizes(order[::-1])[-2::-1]
        margin = len(order) // 4
        sizes = sizes[margin : len(sizes) - margin]
        best = np.flatnonzero(sizes == sizes.min())
        cut = margin + best[len(best) // 2] + 1
        return sizes.min(), order[:cut], order[cut:]

    def split(by_source: np.ndarray, by_target: np.ndarray) -> list[np.ndarray]:
        """Split a group, which is given in both orders."""
        if len(by_source) < 2:
            return [by_source] * len(by_source)
        size, shorter, longer = min(best_cut(by_source), best_cut(by_target), key=itemgetter(0))
        whole = len(by_source) * (sources[by_source[-1]] + targets[by_target[-1]])
        if whole <= max_tokens and whole - size < max_tokens * _COST_OF_A_PASS:
            return [by_source]
        is_longer[shorter], is_longer[longer] = False, True
        first, second = is_longer[by_source], is_longer[by_target]
        return split(by_source[first], by_target[second]) + split(by_source[~first], by_target[~second])

    is_longer = np.zeros(len(lengths), bool)
    return split(np.lexsort((targets, sources)), np.lexsort((sources, targets)))
