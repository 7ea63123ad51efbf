"""
Choose links from scores, which are (..., target words, source words), with NaN for a cell that cannot link.

The same code serves one NumPy matrix, and a padded batch of torch's on any device.
"""

import math
import sys
from collections.abc import Iterable
from operator import itemgetter
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .errors import require_choice
from .links import Link

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", np.ndarray, "Tensor")

DECODERS = ("map", "mutual-best", "two-way", "threshold")
UNLINKED = -1.0


def library_of(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def two_way_scores(matrix: Array) -> Array:
    """Return the harmonic mean of each cell's share of its row and of its column, in [0, 1]. Negatives count as 0."""
    library = library_of(matrix)
    weights = library.nan_to_num(matrix).clip(min=0)
    totals = weights.sum(-1)[..., None] + weights.sum(-2)[..., None, :]
    return 2 * weights / library.where(totals > 0, totals, 1)


def link_scores(matrix: Array, holds_scores: bool) -> Array:
    """Return the score, from 0 to 1, that a link would have in each cell. Some methods' matrices hold just that."""
    return library_of(matrix).nan_to_num(matrix) if holds_scores else two_way_scores(matrix)


def choose_links(matrix: Array, decoder: str, threshold: float, holds_scores: bool = False) -> Array:
    """
    Return the `link_scores` of the cells that one of the `DECODERS` links, and `UNLINKED` in the others.

    - `map` links each target word to its best source word.
    - `mutual-best` keeps those of `map`'s links that are also the source word's best.
    - `two-way` links every cell whose `two_way_scores` value is above `threshold`, and then drops stray links.
    - `threshold` links every cell whose link score is above `threshold`.
    """
    require_choice("decoder", decoder, DECODERS)
    scores = link_scores(matrix, holds_scores)
    if decoder == "threshold" or 0 in matrix.shape:
        chosen = scores > threshold
    elif decoder == "two-way":
        shares = two_way_scores(matrix) if holds_scores else scores
        chosen = _without_strays(shares > threshold, shares)
    else:
        chosen = _best_of_rows(matrix, is_mutual=decoder == "mutual-best")
    return library_of(matrix).where(chosen, scores, UNLINKED)


def _best_of_rows(matrix: Array, is_mutual: bool) -> Array:
    library = library_of(matrix)
    linkable = ~library.isnan(matrix)
    comparable = library.where(linkable, matrix, -math.inf)
    targets, sources = (library.arange(size, device=matrix.device) for size in matrix.shape[-2:])
    chosen = linkable & (sources == comparable.argmax(-1)[..., None])
    if is_mutual:
        chosen &= targets[:, None] == comparable.argmax(-2)[..., None, :]
    return chosen


def _without_strays(chosen: Array, scores: Array) -> Array:
    """
    Drop each link that has no neighbour if one of its words scores higher elsewhere.

    Such a link usually points at a repeated word, such as a second "the" or full stop.
    """
    library = library_of(scores)
    has_neighbour = library.zeros_like(chosen)
    has_neighbour[..., 1:] |= chosen[..., :-1]
    has_neighbour[..., :-1] |= chosen[..., 1:]
    in_row = chosen | has_neighbour
    has_neighbour[..., 1:, :] |= in_row[..., :-1, :]
    has_neighbour[..., :-1, :] |= in_row[..., 1:, :]
    rivals = library.maximum(library.amax(scores, -1)[..., None], library.amax(scores, -2)[..., None, :])
    return chosen & (has_neighbour | (scores >= rivals))


def decode(matrix: np.ndarray, decoder: str, threshold: float) -> set[Link]:
    """Return the links that `choose_links` finds in one pair's matrix."""
    return links_where(choose_links(matrix, decoder, threshold) != UNLINKED)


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
