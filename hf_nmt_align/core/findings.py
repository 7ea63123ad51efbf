"""What a check of a translation can find."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .errors import require_choice

#: Each kind of finding, and what it says of its text.
KINDS = {
    "omitted": "The translation leaves this out.",
    "invented": "Nothing in the source stands for this.",
    "mistranslated": "This fills the place of a source word, but means something else.",
    "number": "The other side has another number, or none.",
    "placeholder": "This placeholder or tag was lost, added, changed or put out of order.",
    "copy": "The source was copied, not translated.",
    "language": "The text is not in the language that was named.",
}
SIDES = ("source", "target")


class Finding(NamedTuple):
    """A span of one side's text. `score` is from 0 to 1, and is 1 where a rule and not a model found it."""

    kind: str
    side: str
    start: int
    end: int
    text: str
    score: float = 1.0

    def __str__(self) -> str:
        return f"{self.kind} in the {self.side}: {self.text!r:.200}"


class Doubts(NamedTuple):
    """For each word, the probabilities that it lacks a counterpart and that it has a wrong one. (words, 2) a side."""

    source: np.ndarray
    target: np.ndarray


def parse_kinds(value: str | Collection[str]) -> frozenset[str]:
    """Read a list of kinds, or the command line's `omitted,number`, `all` or `none`."""
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else list(value)
    for name in names:
        require_choice("kind of finding", name, [*KINDS, "all", "none"])
    return frozenset(KINDS if "all" in names else KINDS.keys() & names)


def kinds_as_text(value: str | Collection[str]) -> str:
    """Return the kinds as the command line gives them, in one order."""
    return ",".join(sorted(parse_kinds(value))) or "none"
