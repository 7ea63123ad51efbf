"""Project a span of source words onto a span of target words. Both markup and labels are placed this way."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..core.links import Link, Span

# These three were tuned on every third sentence of the markup and span sets in benchmarks/projection.py.
_WEAK_SHARE = 0.7  # at a span's edge, a link below this share of its source word's best is often an article or particle
_UNLINKED_COST = 0.3
_OUTSIDE_COST = 2.0

_LEAST_SCORE = 0.01  # a decoder may choose a link that scores 0


class Projected(NamedTuple):
    start: int
    end: int
    score: float


def words_touching(offsets: Sequence[tuple[int, int]], start: int, end: int) -> Span:
    """Return the span of words that overlap the characters from `start` to `end`, or an empty span at that place."""
    first = bisect_right(offsets, start, key=itemgetter(1))
    return first, max(first, bisect_left(offsets, end, key=itemgetter(0))) if end > start else first


class SpanProjector:
    """Projects the spans of one pair. It uses only links and their scores, so saved links give what the model would."""

    def __init__(self, links: Mapping[Link, float], target_words: int) -> None:
        self.target_words = target_words
        self.sources, self.targets = np.array(list(links), dtype=int).reshape(-1, 2).T
        self.scores = np.maximum(np.array(list(links.values()), dtype=float), _LEAST_SCORE)
        source_words = self.sources.max(initial=0) + 1
        self._shares = self.scores / _best(self.sources, self.scores, source_words)[self.sources]
        is_best = self._shares == 1
        ties = np.bincount(self.sources, is_best)[self.sources] if links else 1
        self._rewards = is_best * self.scores / ties  # a bonus for the target word of each source word's best link

    def links_of(self, span: Span) -> np.ndarray:
        """Return a mask of the links whose source word is in `span`."""
        return (span[0] <= self.sources) & (self.sources < span[1])

    def continues(self, span: Span, word: int) -> bool:
        """Whether a target word also translates the source word after `span`, as `c'est` does for "It" in "It is"."""
        return bool(((self.targets == word) & (self.sources == span[1])).any())

    def project(self, span: Span, free: np.ndarray) -> Projected | None:
        """
        Return the best run of `free` target words for a source span, or None if none of its links reaches one.

        A target word gains by a strong link to the span. It loses by a weak link, by a stronger link to a word outside
        the span, or by having no link. The score is the harmonic mean of how well each side's words are linked to the
        other's.
        """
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
        self, spans: Sequence[Span], within: np.ndarray | None = None, extents: Sequence[Span] | None = None
    ) -> list[Projected | None]:
        """
        Project several spans into the target words that the mask `within` allows. The best-scoring one chooses first.

        Two spans may overlap in the target only if their `extents` in the source are given, and overlap.
        """
        everywhere = np.ones(self.target_words, dtype=bool) if within is None else within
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
        Return the `allowed` gaps that keep the most links on the same side of the span as in the source.

        Gap k is before target word k. (target words + 1,) bool -> the indices of the best gaps, in order
        """
        sides = (self.sources < span[0]) * self.scores - (self.sources >= span[1]) * self.scores
        agreement = np.concatenate([[0], np.bincount(self.targets, sides, self.target_words).cumsum()])
        return np.flatnonzero(allowed & np.isclose(agreement, agreement[allowed].max()))


def _best(words: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Return each word's highest value, or 0 if it has none. (links,), (links,) -> (size,)"""
    best = np.zeros(size)
    np.maximum.at(best, words, values)
    return best


def _best_run(gains: np.ndarray, linked: np.ndarray, free: np.ndarray) -> Span:
    """Find the run of free words with the highest total gain that starts and ends on a linked word (Kadane's scan)."""
    best, best_total, start, total = (0, 0), -np.inf, 0, -np.inf
    ends = np.flatnonzero(linked)
    for word in range(ends[0], ends[-1] + 1):
        if linked[word] and total < 0:
            start, total = word, 0.0
        total = total + gains[word] if free[word] else -np.inf
        if linked[word] and total > best_total:
            best, best_total = (start, word + 1), total
    return best
