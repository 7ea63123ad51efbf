"""Notice where two parallel files slip out of step, as they do when one of them lacks a line."""

from collections.abc import Callable, Sequence
from statistics import mean

import numpy as np

from ..core.alignment import Alignment
from ..core.errors import BadPairError
from ..core.sentences import Item, SentencePair

_POOR, _GOOD = 0.45, 0.6  # a pair's score
_RUN = 5
_SHIFTS = (1, -1, 2, -2, 3, -3)
_TRIES = 2  # in a window, so that a noisy corpus is not much slower


class SlipWatch:
    """Follows a corpus, and looks for a run of poor pairs whose sources fit the targets of other lines."""

    def __init__(self) -> None:
        self._poor_end: list[SentencePair] = []  # the pairs of a run that may go on in the next window
        self._is_reported = False

    def first_in(
        self, results: Sequence[Alignment | BadPairError], align: Callable[[Sequence[Item]], Sequence[object]]
    ) -> str | None:
        """Return a warning if a slip starts among these results."""
        found = [one for one in results if isinstance(one, Alignment) and not one.groups]
        if len(results) < _RUN:  # separate calls need not be neighbours
            return None
        warning, tries = None, _TRIES
        is_poor = _poor_among(np.array([result.score for result in found]))
        edges = np.flatnonzero(np.diff(is_poor, prepend=False, append=False)).tolist()
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            if start:  # a good pair has ended the run before
                self._poor_end, self._is_reported = [], False
            self._poor_end = [*self._poor_end, *(result.pair for result in found[start:stop])][: 2 * _RUN]
            if len(self._poor_end) >= _RUN and tries and not self._is_reported:
                tries, self._is_reported = tries - 1, True
                shift = _shift_of(self._poor_end, align)
                if shift and not warning:
                    way = f"{abs(shift)} line(s) {'further down' if shift > 0 else 'further up'}"
                    warning = (
                        f"{self._poor_end[0].origin}: the two sides slip out of step here. A source's translation is "
                        f"{way}. `nmt-align sentences --lines` can pair them again."
                    )
        if found and not is_poor[-1]:
            self._poor_end, self._is_reported = [], False
        return warning


def _poor_among(scores: np.ndarray) -> np.ndarray:
    """Mark the poor pairs. One pair in a slip may score fairly well by chance, so its neighbours count too."""
    around = np.pad(scores, 1)
    neighbours_are_poor = np.maximum(around[:-2], around[2:]) < _POOR
    return (scores < _POOR) | (neighbours_are_poor & (scores < _POOR + 0.2))


def _shift_of(pairs: Sequence[SentencePair], align: Callable[[Sequence[Item]], Sequence[object]]) -> int | None:
    for shift in _SHIFTS:
        rows = [k for k in range(len(pairs)) if 0 <= k + shift < len(pairs)][-3:]
        moved = align([SentencePair(pairs[k].source, pairs[k + shift].target) for k in rows])
        if mean(getattr(one, "score", 0) for one in moved) > _GOOD:
            return shift
    return None
