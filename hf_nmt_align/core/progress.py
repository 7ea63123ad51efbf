"""Progress bars, which go to standard error."""

import sys
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

#: Is called with the number of pairs that have just been finished.
Progress = Callable[[int], object]


def progress_bar(total: int, description: str, done: int = 0, hidden: bool = False, unit: str = "pairs") -> Any:
    """Count pairs in a bar. Outside a terminal, print a line every 30 seconds instead, as suits a log file."""
    log = {"mininterval": 30, "delay": 30, "bar_format": "{desc}: {n}/{total}{unit}, {remaining} to go\n"}
    pace = {"smoothing": 0.05} | ({"mininterval": 0.2} if sys.stderr.isatty() else log)
    return tqdm(total=total, initial=done, desc=description, unit=f" {unit}", disable=hidden, **pace)
