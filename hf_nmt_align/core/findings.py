"""What a check of a translation can find."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import require_choice

#: Each kind of finding, and what it says of its text.
KINDS = {
    "omitted": "The translation leaves this out.",
    "invented": "Nothing in the source stands for this.",
    "mistranslated": "This fills the place of a source word, but means something else.",
    "number": "In this place the other side has another number, unit, currency or time, or none.",
    "placeholder": "This placeholder or tag was lost, added, changed or put in another's place.",
    "term": "The glossary has another translation for this.",
    "inconsistent": "The same source is translated in another way elsewhere.",
    "punctuation": "The two sides end in different marks.",
    "encoding": "These characters were decoded wrongly.",
    "copy": "The source was copied, not translated.",
    "language": "The text is not in the language that was named.",
}
WORD_KINDS = ("omitted", "invented", "mistranslated")  # those that a model finds, and not a rule
SEVERITIES = ("minor", "major", "critical")
SIDES = ("source", "target")


class Finding(NamedTuple):
    """A span of one side's text. `score` is from 0 to 1, and is 1 where a rule and not a model found it."""

    kind: str
    side: str
    start: int
    end: int
    text: str
    score: float = 1.0
    severity: str = "major"
    detail: str = ""

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Finding":
        """Read one of a result's `findings`, which may also say where it is."""
        return cls(**{name: record[name] for name in cls._fields if name in record})

    def __str__(self) -> str:
        return f"{self.kind} in the {self.side}: {self.text!r:.200}" + f"; {self.detail}" * bool(self.detail)


class Doubts(NamedTuple):
    """
    What a judge makes of each word, as (words, 3) a side.

    These are the probabilities that it lacks a counterpart, that it has a wrong one, and that it reverses the meaning.
    """

    source: np.ndarray
    target: np.ndarray


def is_at_least(severity: str, least: str) -> bool:
    return SEVERITIES.index(severity) >= SEVERITIES.index(least)


def rank(findings: Sequence[Finding], doubt: float) -> float:
    """
    Return a number from 0 to under 4 by which to sort pairs, the worst highest.

    Its whole part is the worst severity. The rest grows with the findings of that severity, and with `doubt`.
    """
    worst = max((SEVERITIES.index(one.severity) + 1 for one in findings), default=0)
    weight = sum(one.score for one in findings if SEVERITIES.index(one.severity) + 1 == worst) + doubt
    return worst + weight / (weight + 1)


def parse_kinds(value: str | Collection[str]) -> frozenset[str]:
    """Read a list of kinds, or the command line's `omitted,number`, `all` or `none`."""
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else list(value)
    for name in names:
        require_choice("kind of finding", name, [*KINDS, "all", "none"])
    return frozenset(KINDS if "all" in names else KINDS.keys() & names)


def kinds_as_text(value: str | Collection[str]) -> str:
    """Return the kinds as the command line gives them, in one order."""
    return ",".join(sorted(parse_kinds(value))) or "none"
