"""Bring two subtitle files to one clock. They may be made for other cuts of a film, or for another frame rate."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

_NEIGHBOURS = 9
_LEAST_SLACK = 0.7  # seconds
_UNKNOWN_SLACK = 3.0


def in_step(source: np.ndarray, target: np.ndarray, course: Sequence[tuple[int, int]]) -> tuple[np.ndarray, float]:
    """
    Return the source's times on the target's clock, and by how many seconds true partners then still differ.

    The times have the shape (sentences, 2). `course` has the (source, target) indices of some true partners.
    """
    if len(course) < 3:
        return source, _UNKNOWN_SLACK
    rows, columns = np.array(course).T
    delays = target[columns, 0] - source[rows, 0]
    # A median follows a drift and a jump alike, and a few wrong partners do not move it.
    smooth = median_filter(delays, _NEIGHBOURS, mode="reflect")
    slack = max(_LEAST_SLACK, 2 * float(np.percentile(abs(delays - smooth), 70)))
    return source + np.interp(np.arange(len(source)), rows, smooth)[:, None], slack
