"""Notice where two parallel files slip out of step, as they do when one of them lacks a line."""

from collections.abc import Callable, Sequence
from itertools import groupby
from statistics import mean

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
        # One pair in a slip may score well by chance.
        scores = [one.score for one in found]
        is_poor = [
            score < _POOR or max([*scores[max(k - 1, 0) : k], *scores[k + 1 : k + 2], 0]) < _POOR > score - 0.2
            for k, score in enumerate(scores)
        ]
        for poor, run in groupby(zip(is_poor, found, strict=True), key=lambda one: one[0]):
            pairs = [*self._poor_end, *(one.pair for _, one in run)]
            self._poor_end, self._is_reported = pairs[: 2 * _RUN] * poor, self._is_reported and poor
            if poor and len(pairs) >= _RUN and tries and not self._is_reported:
                tries, shift = tries - 1, _shift_of(pairs[: 2 * _RUN], align)
                self._is_reported = True
                if shift and not warning:
                    way = f"{abs(shift)} line(s) {'further down' if shift > 0 else 'further up'}"
                    warning = (
                        f"{pairs[0].origin}: the two sides slip out of step here. A source's translation is {way}. "
                        "`nmt-align sentences --lines` can pair them again."
                    )
        return warning


def _shift_of(pairs: Sequence[SentencePair], align: Callable[[Sequence[Item]], Sequence[object]]) -> int | None:
    for shift in _SHIFTS:
        rows = [k for k in range(len(pairs)) if 0 <= k + shift < len(pairs)][-3:]
        moved = align([SentencePair(pairs[k].source, pairs[k + shift].target) for k in rows])
        if mean(getattr(one, "score", 0) for one in moved) > _GOOD:
            return shift
    return None
