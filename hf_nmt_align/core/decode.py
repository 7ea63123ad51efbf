"""Choose links from a score matrix. It is always (target words, source words), with NaN for a cell that cannot link."""

import math
from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from .errors import require_choice
from .links import NEIGHBOURS, Link

DECODERS = ("map", "mutual-best", "two-way", "threshold")


def two_way_scores(matrix: np.ndarray) -> np.ndarray:
    """Return the harmonic mean of each cell's share of its row and of its column, in [0, 1]. Negatives count as 0."""
    weights = np.fmax(matrix, 0)
    totals = weights.sum(-1, keepdims=True) + weights.sum(-2, keepdims=True)
    return np.divide(2 * weights, totals, out=np.zeros_like(weights), where=totals > 0)


def decode(matrix: np.ndarray, decoder: str, threshold: float, scores: np.ndarray | None = None) -> set[Link]:
    """
    Choose links from `matrix` with one of the `DECODERS`.

    - `map` links each target word to its best source word.
    - `mutual-best` keeps those of `map`'s links that are also the source word's best.
    - `two-way` links every cell whose `two_way_scores` value is above `threshold`, and then drops stray links.
    - `threshold` links every cell whose value in `scores` is above `threshold`. The default is the two-way scores.
    """
    require_choice("decoder", decoder, DECODERS)
    if decoder == "threshold":
        return links_where((two_way_scores(matrix) if scores is None else scores) > threshold)
    if decoder == "two-way" or not matrix.size:
        scores = two_way_scores(matrix)
        return _without_strays(links_where(scores > threshold), scores)
    linkable = ~np.isnan(matrix)
    scores = np.where(linkable, matrix, -np.inf)
    chosen = linkable & (np.arange(matrix.shape[1]) == scores.argmax(1)[:, None])
    if decoder == "mutual-best":
        chosen &= np.arange(matrix.shape[0])[:, None] == scores.argmax(0)
    return links_where(chosen)


def _without_strays(links: set[Link], scores: np.ndarray) -> set[Link]:
    """
    Drop each link that has no neighbour if one of its words scores higher elsewhere.

    Such a link usually points at a repeated word, such as a second "the" or full stop.
    """
    return {
        (i, j)
        for i, j in links
        if any((i + di, j + dj) in links for di, dj in NEIGHBOURS)
        or scores[j, i] >= max(scores[j].max(), scores[:, i].max())
    }


def links_where(chosen: np.ndarray) -> set[Link]:
    """Return the (source, target) link of each true cell in a (target words, source words) mask."""
    targets, sources = np.nonzero(chosen)
    return set(zip(sources.tolist(), targets.tolist(), strict=True))


def best_link_scores(links: Iterable[Link], scores: Iterable[float]) -> tuple[dict[int, float], ...]:
    """Return the best link score of each linked word, for the source and for the target."""
    source: dict[int, float] = {}
    target: dict[int, float] = {}
    for score, (i, j) in sorted(zip(scores, links, strict=True), key=itemgetter(0)):
        source[i] = target[j] = score
    return source, target


def pair_score(links: Iterable[Link], scores: Iterable[float], words: int) -> float:
    """Average each word's best link score over all the `words` of both sides. An unlinked word scores 0."""
    return math.fsum(score for side in best_link_scores(links, scores) for score in side.values()) / words
