"""From a run of source words to a run of target words. Tags and labels both go through here."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ...core.links import Link, Span

# Chosen on every third sentence of the markup and span sets in benchmarks/projection.py.
_WEAK_SHARE = 0.7  # a link below this share of its source word's best is, at the edge, mostly an article or particle
_UNLINKED_COST = 0.3
_OUTSIDE_COST = 2.0

_LEAST_SCORE = 0.01  # a decoder may choose a link that scores 0


class Projected(NamedTuple):
    start: int
    end: int
    score: float


def words_touching(offsets: Sequence[tuple[int, int]], start: int, end: int) -> Span:
    """The words that have a character between `start` and `end`. If none has, an empty span in the right place."""
    first = bisect_right(offsets, start, key=itemgetter(1))
    return first, max(first, bisect_left(offsets, end, key=itemgetter(0))) if end > start else first


class SpanProjector:
    """Works from the chosen links and their scores alone, so saved links give what the model would."""

    def __init__(self, links: Mapping[Link, float], target_words: int) -> None:
        self.target_words = target_words
        self.sources, self.targets = np.array(list(links), dtype=int).reshape(-1, 2).T
        self.scores = np.maximum(np.array(list(links.values()), dtype=float), _LEAST_SCORE)
        source_words = self.sources.max(initial=0) + 1
        self._shares = self.scores / _best(self.sources, self.scores, source_words)[self.sources]
        is_best = self._shares == 1
        ties = np.bincount(self.sources, is_best)[self.sources] if links else 1
        self._rewards = is_best * self.scores / ties  # for holding a source word's best link

    def links_of(self, span: Span) -> np.ndarray:
        """A mask over the links."""
        return (span[0] <= self.sources) & (self.sources < span[1])

    def project(self, span: Span, free: np.ndarray) -> Projected | None:
        """The best run among the `free` target words, or None if no link of the span reaches one."""
        own, size = self.links_of(span), self.target_words
        if not free[self.targets[own]].any():
            return None
        inside, outside = (_best(self.targets[mask], self.scores[mask], size) for mask in (own, ~own))
        share = _best(self.targets[own], self._shares[own], size)
        gains = inside * (share - _WEAK_SHARE) / (1 - _WEAK_SHARE)
        gains += np.bincount(self.targets[own], self._rewards[own], size)
        gains -= _OUTSIDE_COST * np.maximum(outside - inside, 0) + _UNLINKED_COST * (inside + outside == 0)
        start, end = _best_run(gains, inside > 0, free)

        kept = own & (start <= self.targets) & (self.targets < end)
        recall = _best(self.sources[kept] - span[0], self.scores[kept], span[1] - span[0]).mean()
        precision = inside[start:end].mean()
        return Projected(start, end, float(2 * recall * precision / (recall + precision)))

    def project_all(
        self, spans: Sequence[Span], within: Span | None = None, extents: Sequence[Span] | None = None
    ) -> list[Projected | None]:
        """
        The best-scoring span chooses first, and the others take the best of what is left.

        Two may overlap in the target only if their `extents` in the source are given, and overlap.
        """
        everywhere = np.zeros(self.target_words, dtype=bool)
        everywhere[slice(*within) if within else slice(None)] = True
        wishes = {k: wish for k, span in enumerate(spans) if (wish := self.project(span, everywhere))}
        placed: dict[int, Projected] = {}
        for k in sorted(wishes, key=lambda k: -wishes[k].score):
            free = everywhere.copy()
            for other, (start, end, _) in placed.items():
                if extents is None or extents[other][1] <= extents[k][0] or extents[k][1] <= extents[other][0]:
                    free[start:end] = False
            if found := self.project(spans[k], free):
                placed[k] = found
        return [placed.get(k) for k in range(len(spans))]

    def best_gaps(self, span: Span, allowed: np.ndarray) -> np.ndarray:
        """
        The `allowed` gaps that leave the most links on their own side of the span. Gap k is before target word k.

        (target words + 1,) bool -> the gaps, in order
        """
        sides = (self.sources < span[0]) * self.scores - (self.sources >= span[1]) * self.scores
        agreement = np.concatenate([[0], np.bincount(self.targets, sides, self.target_words).cumsum()])
        return np.flatnonzero(allowed & np.isclose(agreement, agreement[allowed].max()))


def _best(words: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Each word's highest value, or 0. (links,), (links,) -> (size,)"""
    best = np.zeros(size)
    np.maximum.at(best, words, values)
    return best


def _best_run(gains: np.ndarray, linked: np.ndarray, free: np.ndarray) -> Span:
    """The run of free words with the highest sum that starts and ends on a linked word (Kadane's scan)."""
    best, best_total, start, total = (0, 0), -np.inf, 0, -np.inf
    ends = np.flatnonzero(linked)
    for word in range(ends[0], ends[-1] + 1):
        if linked[word] and total < 0:
            start, total = word, 0.0
        total = total + gains[word] if free[word] else -np.inf
        if linked[word] and total > best_total:
            best, best_total = (start, word + 1), total
    return best
