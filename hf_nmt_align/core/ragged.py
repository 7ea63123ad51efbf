"""Rows of unequal length in one flat array, so that a whole corpus's words are handled without a Python loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the ranges from each start, end to end. [5, 2], [2, 3] -> [5, 6, 2, 3, 4]"""
    ends = lengths.cumsum()
    indices = np.repeat(starts - (ends - lengths), lengths)
    indices += np.arange(len(indices))
    return indices


@dataclass(frozen=True, eq=False)
class Ragged:
    values: np.ndarray  # (all items,), row after row
    lengths: np.ndarray  # (rows,)

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum()), lengths)

    @classmethod
    def side_by_side(cls, *parts: "Ragged") -> "Ragged":
        """Join the first rows of all the `parts` into one, then the second rows, and so on."""
        lengths = np.sum([part.lengths for part in parts], 0)
        values = np.empty(lengths.sum(), np.int64)
        starts = lengths.cumsum() - lengths
        for part in parts:
            values[runs(starts, part.lengths)] = part.values
            starts = starts + part.lengths
        return cls(values, lengths)

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Put the rows of the `parts` one after another."""
        return cls(np.concatenate([part.values for part in parts]), np.concatenate([part.lengths for part in parts]))

    @cached_property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> list[int]:
        start = self.starts[row]
        return self.values[start : start + self.lengths[row]].tolist()

    def take(self, rows: np.ndarray) -> "Ragged":
        lengths = self.lengths[rows]
        return Ragged(self.values[runs(self.starts[rows], lengths)], lengths)

    def with_values(self, values: np.ndarray) -> "Ragged":
        return Ragged(values, self.lengths)

    def positions(self) -> np.ndarray:
        """Return each item's index within its row, (all items,)."""
        return runs(np.zeros_like(self.lengths), self.lengths)

    def rows(self) -> np.ndarray:
        """Return each item's row, (all items,)."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def sums(self) -> np.ndarray:
        totals = np.concatenate([[0], self.values.cumsum()])
        return totals[self.starts + self.lengths] - totals[self.starts]

    def where(self, keep: np.ndarray) -> "Ragged":
        """Keep the items for which `keep`, (all items,), is true."""
        return Ragged(self.values[keep], self.with_values(keep).sums())

    def padded(self, fill: int) -> np.ndarray:
        """Return (rows, the longest's length), with `fill` after the end of each row."""
        is_item = np.arange(self.lengths.max(initial=0)) < self.lengths[:, None]
        table = np.full(is_item.shape, fill, np.int64)
        table[is_item] = self.values
        return table
