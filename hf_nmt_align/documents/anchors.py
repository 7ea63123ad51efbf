"""Find the rough course of two documents through each other, so that the exact search needs only a narrow band."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

_ROWS_AT_ONCE = 256
_RUN = 3  # a sentence is compared together with its neighbours, which a repeated `Yes.` cannot fool
_LEAST_LEAD = 0.15


def anchors(source: np.ndarray, target: np.ndarray) -> list[tuple[int, int]]:
    """Return (source, target) indices, rising on both sides, of sentences that clearly go together."""
    best_of_column, positions = np.full(len(target), -9.0), np.arange(len(target)) / len(target)
    candidates: list[tuple[int, int, float]] = []
    for first in range(0, len(source), _ROWS_AT_ONCE):
        cosines = np.pad(source[max(first - 1, 0) : first + _ROWS_AT_ONCE + 1] @ target.T, ((not first, 1), (1, 1)))
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(source)))
        own = cosines[1 : len(rows) + 1, 1:-1]
        scores = own + (cosines[: len(rows), :-2] + cosines[2 : len(rows) + 2, 2:]) / _RUN
        scores -= 0.02 * abs(rows[:, None] / len(source) - positions)  # of equal passages, the nearest wins
        best_of_column = np.maximum(best_of_column, scores.max(0))
        columns = scores.argmax(1)
        is_clear = own[rows - first, columns] - own.mean(1) > _LEAST_LEAD
        candidates += zip(rows[is_clear], columns[is_clear], scores.max(1)[is_clear], strict=True)
    found = [(int(row), int(column)) for row, column, score in candidates if score >= best_of_column[column]]
    chain = _longest_rising(found)
    # A chance match inside a missing chapter has no companion.
    is_close = [False, *(max(b[0] - a[0], b[1] - a[1]) <= 8 for a, b in pairwise(chain)), False]
    return [anchor for k, anchor in enumerate(chain) if is_close[k] or is_close[k + 1]]


def _longest_rising(points: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the longest run of points, which are sorted by row, whose columns rise too (patience sorting)."""
    ends: list[int] = []  # for each length, the point that ends such a run at the lowest column
    before = []
    for k, (_, column) in enumerate(points):
        length = bisect_left(ends, column, key=lambda end: points[end][1])
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [k]
    chain, k = [], ends[-1] if ends else -1
    while k >= 0:
        chain.append(points[k])
        k = before[k]
    return chain[::-1]


def waypoints(points: list[tuple[int, int]], end: tuple[int, int], step: int) -> Iterator[tuple[int, int]]:
    """Yield some of the `points`, at least `step` sentences apart, and then `end`. A gap is crossed in a line."""
    last = 0, 0
    for before, point in pairwise([last, *points, end]):
        parts = min(point[0] - before[0], point[1] - before[1]) // (4 * step) + 1
        for row, column in np.linspace(before, point, parts + 1).astype(int)[1:].tolist():
            if min(row - last[0], column - last[1]) >= step and (row, column) != end:
                yield (last := (row, column))
    yield end
