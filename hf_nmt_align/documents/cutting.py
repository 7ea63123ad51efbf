"""Let each document's sentences choose where the other's fragments are cut, and join the rest into sentences."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise, product

import numpy as np

from ..models.model import Model
from .anchors import anchors
from .comparison import Comparison, Shape
from .fragments import joined
from .pairing import Group, best_groups, course_of, matches_near, vectors_of
from .splitting import Passage
from .weights import CUTS_BY_SPELLING, CUTS_BY_VECTORS, CUTS_WITH_WORDS

_MOST_FRAGMENTS = 24  # in one sentence
_MOST_SHAPES = 120
_FEW_FRAGMENTS = 0.02  # a smaller share of them, as in a Thai quotation, is not worth a search

_Sides = Sequence[Sequence[Passage]]


def sentences_of(
    sides: _Sides, texts: Sequence[str], model: Model, max_tokens: int | None = None
) -> list[list[Passage]]:
    """Return both sides as whole sentences. Their spans are in `texts`."""
    counts = [sum(one.bond is not None for one in side) for side in sides]
    if sum(counts) <= _FEW_FRAGMENTS * sum(map(len, sides)):
        return [_joined(side, text, _likely_starts(side)) for side, text in zip(sides, texts, strict=True)]
    if counts[0] > counts[1]:  # the search is tuned for fragments in the target
        return sentences_of(sides[::-1], texts[::-1], model, max_tokens)[::-1]
    groups = _groups(sides, model, max_tokens)
    return [_joined(sides[k], texts[k], _chosen_starts(sides[k], groups, k)) for k in range(2)]


def _groups(sides: _Sides, model: Model, max_tokens: int | None) -> list[Group]:
    comparison, course = compare_fragments(sides, vectors_of(sides, model, max_tokens))
    if "encoder" not in model.backbones:
        return best_groups(comparison, CUTS_BY_SPELLING, course)
    groups = best_groups(comparison, CUTS_BY_VECTORS, course)
    course = course_of(groups)
    comparison = replace(comparison.in_step(course), matches=matches_near(groups, sides, model))
    return best_groups(comparison, CUTS_WITH_WORDS, course)


def compare_fragments(sides: _Sides, vectors: Sequence[np.ndarray]) -> tuple[Comparison, list[tuple[int, int]]]:
    """Return the comparison and its rough course. Fragments are too short to mark a course, so runs of them do."""
    count = min(map(len, sides))
    starts = [_even_starts(side, count) for side in sides]
    pooled = []
    for side, own, firsts in zip(sides, vectors, starts, strict=True):
        sums = np.add.reduceat(own * np.array([len(one.text) for one in side])[:, None] ** 0.6, firsts)
        pooled.append(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9))
    course = [(starts[0][i], starts[1][j]) for i, j in anchors(*pooled)]
    comparison = Comparison.of(sides, vectors, []).in_step(course)
    return replace(comparison, shapes=_shapes(sides)), course


def _even_starts(side: Sequence[Passage], count: int) -> list[int]:
    """Return the first index of each of about so many runs, which cross no sure cut."""
    enough = 0.8 * sum(len(one.text) for one in side) / count
    starts, length = [], 0
    for index, passage in enumerate(side):
        if passage.bond is None or length >= enough:
            starts.append(index)
            length = 0
        length += len(passage.text)
    return starts


def _shapes(sides: _Sides) -> list[Shape]:
    most = []
    for side in sides:
        sure = [k for k, one in enumerate(side) if one.bond is None]
        most.append(min(max(b - a for a, b in pairwise([*sure, len(side)])) + 2, _MOST_FRAGMENTS))
    # If both sides are long, the one with more fragments keeps more room.
    while most[0] * most[1] > _MOST_SHAPES:
        room = [size / len(side) for size, side in zip(most, sides, strict=True)]
        most[room.index(max(room))] -= 1
    return list(product(range(1, most[0] + 1), range(1, most[1] + 1)))


def _likely_starts(side: Sequence[Passage]) -> set[int]:
    return {k for k, one in enumerate(side) if one.bond is None or one.bond < 0}


def _chosen_starts(side: Sequence[Passage], groups: Sequence[Group], which: int) -> set[int]:
    """A sentence starts with each group. Among fragments that have no counterpart, their bonds have to decide."""
    starts, likely = {k for k, one in enumerate(side) if one.bond is None}, _likely_starts(side)
    own = ((bool(group.source and group.target), (group.source, group.target)[which]) for group in groups)
    for is_paired, stretch in groupby((one for one in own if one[1]), lambda one: one[0]):
        firsts = [indices.start for _, indices in stretch]
        starts |= set(firsts) if is_paired else {firsts[0], *likely.intersection(firsts)}
    return starts


def _joined(side: Sequence[Passage], text: str, starts: set[int]) -> list[Passage]:
    edges = pairwise([*sorted(starts | {0}), len(side)])
    return [joined(side[a:b], text) if b > a + 1 else side[a]._replace(bond=None) for a, b in edges]
