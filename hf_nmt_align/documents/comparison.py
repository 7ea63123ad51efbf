"""Describe every group of sentences that two stretches of text could form, by the features that `weights` scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.lib.stride_tricks import sliding_window_view

from .splitting import Passage
from .timing import in_step

Shape = tuple[int, int]  # the number of sentences on each side
Features = dict[str, Any]  # each is a number, or an array by the group's first source and first target

_LONGEST = 6
_SHAPES = tuple((a, b) for a, b in product(range(1, _LONGEST + 1), repeat=2) if a + b <= _LONGEST + 1)
_USUAL_CHANCE = 0.25
_QUOTE = r"[\p{Pi}\p{Pf}\"'„「」『』]"
_QUESTION = r"(?:[?？؟\u037e]|\p{Greek}\W?;)\W*$"
_KINDS = ("heading", "item", "cell")
_MARKS = [regex.compile(pattern) for pattern in (f"^{_QUOTE}", f"{_QUOTE}\\W?$", _QUESTION, r"[!！]\W*$")]


class _Side(NamedTuple):
    vectors: np.ndarray  # (sentences, width)
    lengths: np.ndarray  # in characters of the wordier language
    breaks: np.ndarray  # (sentences, breaks): what divides each from the one before, as `_BREAKS` names it
    marks: np.ndarray  # (sentences, 5): whether it opens a paragraph or a quote, closes one, asks, exclaims
    kinds: np.ndarray  # (sentences, kinds): whether its block is of each of `_KINDS`
    times: np.ndarray  # (sentences, 2): its start and end, or zeros

    @classmethod
    def of(cls, passages: Sequence[Passage], vectors: np.ndarray, scale: float) -> "_Side":
        # Where nearly every sentence has a line of its own, a line break says nothing.
        opens = np.array([one.starts_paragraph for one in passages])
        opens &= opens.mean() < 0.8
        breaks = [_breaks(passages[k - 1], one, opens[k]) for k, one in enumerate(passages)]
        edges = (f"{one.text[:1]} {one.text[-6:]}" for one in passages)
        marks = [[opens[k], *(bool(mark.search(edge)) for mark in _MARKS)] for k, edge in enumerate(edges)]
        lengths = [scale * len(one.text) for one in passages]
        kinds = [[one.kind == kind for kind in _KINDS] for one in passages]
        times = [one.time or (0, 0) for one in passages]
        return cls(vectors, *(np.array(values, np.float32) for values in (lengths, breaks, marks, kinds, times)))

    def part(self, span: slice) -> "_Side":
        return _Side(*(array[span] for array in self))

    def runs(self, size: int) -> "_Side":
        """Describe each run of so many sentences as if it were one. Its `breaks` count those inside it."""
        vectors, count = _sums(self.vectors * self.lengths[:, None] ** 0.6, size), len(self.lengths) - size + 1
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        breaks = _sums(self.breaks, size) - self.breaks[:count]
        marks = np.hstack([self.marks[:count, :2], self.marks[size - 1 :, 2:]])
        times = np.hstack([self.times[:count, :1], self.times[size - 1 :, 1:]])
        return _Side(vectors, _sums(self.lengths, size), breaks, marks, self.kinds[:count], times)


_BREAKS = ("full stops inside", "paragraphs inside", "blocks inside", "sure cuts inside", "bonds inside")


def _breaks(before: Passage, passage: Passage, opens_paragraph: bool) -> tuple[float, ...]:
    opens_block = passage.starts_paragraph and passage.kind not in ("", "cue")
    block_edges = opens_block * (1 + ("heading" in (before.kind, passage.kind)))  # a heading is set further apart
    return before.is_finished, opens_paragraph, block_edges, passage.bond is None, passage.bond or 0


def _runs(values: np.ndarray, size: int, axis: int = 0) -> np.ndarray:
    """Return every run of `size` along an axis, which becomes `size` - 1 shorter. The runs are a new last axis."""
    return sliding_window_view(values, size, axis)


def _sums(values: np.ndarray, size: int, axis: int = 0) -> np.ndarray:
    return _runs(values, size, axis).sum(-1)


@dataclass(frozen=True)
class Comparison:
    """
    All that the search knows of two documents.

    Attributes:
        chance: The cosine of sentences that are unrelated.
        matches: Any `word_matches`.
        completeness: From 0 to 1, how little the translation seems to leave out or add.
        shapes: Those that a group with both sides may have.
        slack: In subtitles, by how many seconds the times of a true group usually differ.
    """

    source: _Side
    target: _Side
    chance: float
    matches: Any = None
    completeness: float = 0.0
    shapes: Sequence[Shape] = _SHAPES
    slack: float | None = None

    @classmethod
    def of(
        cls, sides: Sequence[Sequence[Passage]], vectors: Sequence[np.ndarray], anchors: list[tuple[int, int]]
    ) -> "Comparison":
        # A missing chapter would falsify the ratio of the whole lengths.
        ratios = [len(sides[0][i].text) / len(sides[1][j].text) for i, j in anchors]
        totals = [sum(len(one.text) for one in side) for side in sides]
        ratio = float(np.median(ratios)) if len(ratios) >= 5 else totals[0] / totals[1]
        samples = [one[:: len(one) // 200 + 1] for one in vectors]
        chance = min(float(np.median(samples[0] @ samples[1].T)), 0.9 if min(map(len, sides)) > 5 else _USUAL_CHANCE)
        source, target = (
            _Side.of(sides[0], vectors[0], max(1, 1 / ratio)),
            _Side.of(sides[1], vectors[1], max(1, ratio)),
        )
        if not (source.kinds.any() and target.kinds.any()):  # plain text does not say what its headings are
            source, target = (side._replace(kinds=0 * side.kinds) for side in (source, target))
        return cls(source, target, chance).in_step(anchors)

    def in_step(self, course: Sequence[tuple[int, int]]) -> "Comparison":
        """Set the source's clock by the target's, given (source, target) indices of sentences that start together."""
        if not (self.source.times.any() and self.target.times.any()):
            return self
        times, slack = in_step(self.source.times, self.target.times, course)
        return replace(self, source=self.source._replace(times=times), slack=slack)

    def lengths_of(self, sources: range, targets: range) -> tuple[float, float]:
        return self.source.lengths[sources].sum(), self.target.lengths[targets].sum()

    def features(self, rows: slice, columns: slice) -> Iterator[tuple[Shape, Features]]:
        """Yield each shape of group that fits among these sentences, with the features of every such group."""
        source, target = self.source.part(rows), self.target.part(columns)
        for shape, side in (((1, 0), source), ((0, 1), target)):
            length = np.log1p(side.lengths / 20).clip(max=2)
            alone = {"alone": 1, "length alone": length, "alone though complete": self.completeness}
            yield shape, alone | {"bond alone": side.breaks[:, -1]}
        cosines = self._above_chance(source.vectors @ target.vectors.T)
        source_runs, target_runs = cache(source.runs), cache(target.runs)
        matches = {} if self.matches is None else _match_features(self.matches[rows, columns].toarray())
        for a, b in ((a, b) for a, b in self.shapes if a <= len(source.lengths) and b <= len(target.lengths)):
            own, other = source_runs(a), target_runs(b)
            whole = self._above_chance(own.vectors @ other.vectors.T)
            members = _runs(_runs(cosines, b, 1).max(-1), a, 0), _runs(_runs(cosines, a, 0).max(-1), b, 1)
            lengths = own.lengths[:, None], other.lengths
            found = {
                "group": 1,
                "one to one": a == b == 1,
                "more sentences": a + b - 2,
                "more on both sides": min(a, b) - 1,
                "cosine": whole,
                "cosine of more": whole * (a + b - 2),
                "members": members[0].sum(-1) + members[1].sum(-1),
                "weakest member": np.minimum(members[0].min(-1), members[1].min(-1)),
                "length": (abs(lengths[0] - lengths[1]) / np.sqrt(sum(lengths) + 20) / 3).clip(max=4),
                "marks alike": own.marks @ other.marks.T,
                "kinds differ": (own.kinds[:, None] != other.kinds).any(-1),
                **{name: own.breaks[:, k, None] + other.breaks[:, k] for k, name in enumerate(_BREAKS)},
            }
            if self.slack:
                # Each of the two ends counts for the group if it is within the slack, and against it if far off.
                apart = abs(own.times[:, None] - other.times) / self.slack
                found["in time"] = (1 - apart.clip(max=4)).sum(-1) / 2
            yield (a, b), found | {name: _sums(_sums(cells, a, 0), b, 1) for name, cells in matches.items()}

    def _above_chance(self, cosines: np.ndarray) -> np.ndarray:
        return (cosines - self.chance) / (1 - self.chance)


def _match_features(counts: np.ndarray) -> dict[str, np.ndarray]:
    """From the counts of matching pieces between sentences, (sources, targets). A group sums its cells of each."""
    shares = counts / (counts.sum(1, keepdims=True) + 1), counts / (counts.sum(0) + 1)
    clear = shares[0] ** 2 + shares[1] ** 2
    return {"shares": shares[0] + shares[1], "clear shares": clear, "matches": np.log1p(counts**2 / 4)}
