"""Choose the attention heads and the threshold that give the best links, from each head's score matrices."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.aer import AlignmentScore, aer_of_counts
from ...core.decode import decode, two_way_scores
from ...core.links import Link, LinkSet
from ...core.units import Unit

logger = logging.getLogger(__name__)

MAX_HEADS = 16
AGREEING_HEADS = 8
MIN_PAIRS_TO_HOLD_OUT = 6

_THRESHOLDS = (0.35, 0.3, 0.4, 0.25, 0.45, 0.2, 0.5, 0.15, 0.1)  # on a tie, the earliest wins
_CANDIDATES = 32
_MIN_GAIN = 0.05  # AER points; smaller gains are noise


@dataclass(frozen=True)
class Calibration:
    """The chosen heads and threshold. Given enough gold pairs, it also has the held-out AER before and after."""

    heads: tuple[Unit, ...]
    threshold: float
    pairs: int
    held_out_pairs: int = 0
    aer_before: float | None = None
    aer_after: float | None = None


class _Cells:
    """Holds all the pairs' matrices as one flat row for each head, so that two sums score any set of heads."""

    def __init__(self, matrices: Sequence[np.ndarray], gold: Sequence[LinkSet] = ()) -> None:
        """Each matrix is (heads, target words, source words)."""
        matrices = [np.nan_to_num(matrix) for matrix in matrices]
        totals = [matrix.sum(1, keepdims=True) + matrix.sum(2, keepdims=True) for matrix in matrices]
        self._weights, self._totals = (np.hstack([m.reshape(len(m), -1) for m in part]) for part in (matrices, totals))

        def cells(links: Iterable[Iterable[Link]]) -> np.ndarray:
            grids = [np.zeros(matrix.shape[1:], bool) for matrix in matrices]
            for grid, pair_links in zip(grids, links, strict=False):
                for i, j in pair_links:
                    grid[j, i] = True
            return np.hstack([grid.ravel() for grid in grids])

        self.sure, self.possible = cells(links.sure for links in gold), cells(links.possible for links in gold)

    def linked(self, heads: list[int], threshold: float) -> np.ndarray:
        return 2 * self._weights[heads].sum(0) > threshold * self._totals[heads].sum(0)

    def aer(self, heads: list[int], threshold: float) -> float:
        linked = self.linked(heads, threshold)
        parts = (linked, self.sure, linked & self.sure, linked & self.possible)
        return float(aer_of_counts(np.array([np.count_nonzero(part) for part in parts])))

    def best_threshold(self, heads: list[int]) -> float:
        return min(_THRESHOLDS, key=lambda threshold: self.aer(heads, threshold))

    def best_aer(self, heads: list[int]) -> float:
        return min(self.aer(heads, threshold) for threshold in _THRESHOLDS)


def calibrate_by_agreement(
    matrices: Sequence[np.ndarray], heads: Sequence[Unit], start: Sequence[Unit], threshold: float
) -> Calibration:
    """Choose heads without gold links: keep those that agree best with the current links, then repeat that once."""
    cells, chosen = _Cells(matrices), [heads.index(head) for head in start]
    for _ in range(2):
        cells.sure = cells.possible = cells.linked(chosen, threshold)
        if not cells.sure.any():
            logger.warning("The model linked nothing in these pairs, so its heads stay as they were.")
            break
        errors = [cells.aer([k], _THRESHOLDS[0]) for k in range(len(heads))]
        ranked = sorted(range(len(heads)), key=errors.__getitem__)[:AGREEING_HEADS]
        # A small model may not have that many heads that align at all.
        chosen = [k for k in ranked if 100 - errors[k] >= (100 - min(errors)) / 2]
        threshold = _threshold_without_gold([matrix[chosen].mean(0) for matrix in matrices])
    return Calibration(tuple(sorted(heads[k] for k in chosen)), threshold, len(matrices))


def _threshold_without_gold(matrices: Sequence[np.ndarray]) -> float:
    """Return the usual threshold, or for flat attention a lower one that gives as many links as `mutual-best` does."""
    wanted = sum(len(decode(matrix, "mutual-best", 0)) for matrix in matrices)
    scores = np.hstack([two_way_scores(matrix).ravel() for matrix in matrices])
    enough = (value for value in _THRESHOLDS if value <= _THRESHOLDS[0] and (scores > value).sum() >= wanted)
    return max(enough, default=min(_THRESHOLDS))


def best_threshold(matrices: Sequence[np.ndarray], gold: Sequence[LinkSet]) -> float:
    """Return the two-way threshold with the lowest AER. Each matrix is (target words, source words)."""
    return _Cells([matrix[None] for matrix in matrices], gold).best_threshold([0])


def calibrate_on_gold(
    matrices: Sequence[np.ndarray],
    gold: Sequence[LinkSet],
    heads: Sequence[Unit],
    start: Sequence[Unit],
    threshold: float,
) -> Calibration:
    """Search for the lowest AER on two thirds of the pairs. Keep `start` if the result is worse on the other third."""
    held_out = range(2, len(gold), 3) if len(gold) >= MIN_PAIRS_TO_HOLD_OUT else range(0)
    kept = [k for k in range(len(gold)) if k not in held_out]
    cells = _Cells([matrices[k] for k in kept], [gold[k] for k in kept])
    before = [heads.index(head) for head in start], threshold
    chosen = _search(cells, before[0], len(heads))
    after = chosen, cells.best_threshold(chosen)

    def held_out_aer(choice: tuple[list[int], float]) -> float:
        links = (decode(matrices[k][choice[0]].mean(0), "two-way", choice[1]) for k in held_out)
        return AlignmentScore.of(links, (gold[k] for k in held_out)).aer

    errors = []
    if held_out:
        after = min(after, before, key=held_out_aer)
        errors = [held_out_aer(before), held_out_aer(after)]
    return Calibration(tuple(sorted(heads[k] for k in after[0])), after[1], len(gold), len(held_out), *errors)


def _search(cells: _Cells, start: list[int], head_count: int) -> list[int]:
    """Begin with `start` or the best few single heads, then greedily add heads for as long as the AER falls."""
    ranked = sorted(range(head_count), key=lambda k: cells.best_aer([k]))[:_CANDIDATES]
    chosen = min([start, *(ranked[:size] for size in (1, 2, 4, 8, 12))], key=cells.best_aer)
    while len(chosen) < MAX_HEADS:
        grown = min(([*chosen, k] for k in ranked if k not in chosen), key=cells.best_aer, default=chosen)
        if cells.best_aer(grown) > cells.best_aer(chosen) - _MIN_GAIN:
            break
        chosen = grown
    return chosen
