"""The ways in which the translation of a sentence plainly goes wrong."""

import re
from collections.abc import Sequence

from ..core.alignment import Alignment
from .stand_ins import StandIn

LOOPS = "the translation repeats itself"
IS_CUT = "the translation was cut off"
IS_UNLINKED = "most of the source has no link in the translation"
IS_A_COPY = "the source was copied, not translated"
HAS_UNKNOWN = "the translation has a character that the model cannot write"
LOST_A_STAND_IN = "a placeholder was lost by the model, and was placed by the links"

_LOOP = re.compile(r"(?s)(.{1,7}?)\1{4,}|(.{8,100}?)\2{2,}")
_LEAST_WORDS = 4  # with fewer, one odd link would decide
_LEAST_LINKED = 0.5


def faults_of(alignment: Alignment, is_cut: bool, stand_ins: Sequence[StandIn], unknown: str | None) -> list[str]:
    """`unknown` is how the model writes its unknown piece."""
    source, target = alignment.pair.source.text, alignment.pair.translation.text
    checks = {
        LOOPS: _loops(target) and not _loops(source),
        IS_CUT: is_cut,
        IS_UNLINKED: _is_unlinked(alignment),
        IS_A_COPY: target == source and sum(map(str.islower, alignment.source_words)) >= _LEAST_WORDS - 1,
        HAS_UNKNOWN: unknown is not None and unknown in target,
        LOST_A_STAND_IN: lost_a_stand_in(target, stand_ins),
    }
    return [fault for fault, is_found in checks.items() if is_found]


def lost_a_stand_in(target: str, stand_ins: Sequence[StandIn]) -> bool:
    """One that is there twice is as good as lost."""
    return any(len(stand_in.spans_in(target)) != 1 for stand_in in stand_ins)


def _loops(text: str) -> bool:
    """A row of dots or a round number is no loop."""
    return any(character.isalpha() for found in _LOOP.finditer(f"{text} ") for character in found[1] or found[2])


def linked_share(alignment: Alignment) -> float:
    """Return the share of the source's words that have a link. Punctuation does not count."""
    words = _real_words(alignment.source_words)
    return len(words & {i for i, _ in alignment.links}) / max(len(words), 1)


def _real_words(words: Sequence[str]) -> set[int]:
    return {k for k, word in enumerate(words) if any(map(str.isalnum, word))}


def _is_unlinked(alignment: Alignment) -> bool:
    is_long = len(_real_words(alignment.source_words)) >= _LEAST_WORDS
    return not _real_words(alignment.target_words) or (is_long and linked_share(alignment) < _LEAST_LINKED)
