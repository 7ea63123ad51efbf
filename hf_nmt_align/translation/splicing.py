"""Edit a translation by its links, where the model could not be brought to write what it must."""

from collections.abc import Sequence

import numpy as np
import regex

from ..core.alignment import Alignment
from ..core.links import Span
from ..projection.edges import elided_length
from ..projection.projector import SpanProjector, words_touching
from .stand_ins import StandIn

_UNSPACED_END = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff60][\"'”’)]*$")


def gap_between(before: str, source_gap: str) -> str:
    """Return what follows a translated sentence. Chinese and Japanese put no space there, and other languages do."""
    if source_gap not in ("", " "):
        return source_gap
    return "" if not before or _UNSPACED_END.search(before[-8:]) else " "


def spliced(alignment: Alignment, wanted: Sequence[tuple[Span, str]], fixed: Sequence[Span] = ()) -> str:
    """
    Return the target with each `wanted` text in place of the words that are linked to its span of the source.

    One with no such words is inserted. The target's `fixed` spans stay. All spans are in characters.
    """
    source, target = alignment.pair.source, alignment.pair.translation
    free = np.array([any(map(str.isalnum, word)) or word == "-" for word in target.words], bool)
    gaps = np.ones(len(target) + 1, bool)
    for span in fixed:
        first, last = words_touching(target.offsets, *span)
        free[first:last] = gaps[first + 1 : last] = False
    projector = SpanProjector(alignment.scored_links, len(target))
    spans = [words_touching(source.offsets, *span) for span, _ in wanted]
    found = projector.project_all(spans, free)
    for first, last, _ in filter(None, found):
        gaps[first + 1 : last] = False

    edits = []
    for (_, text), span, place in zip(wanted, spans, found, strict=True):
        if place:
            start = target.offsets[place.start][0] + elided_length(target.words[place.start], [text])
            edits.append((start, target.offsets[place.end - 1][1], text))
        else:
            gap = _best_gap(projector, span, gaps, len(source))
            offset = target.offsets[gap - 1][1] if gap else 0
            edits.append((offset, offset, text))
    result = target.text
    for start, end, text in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        result = _replaced(result, start, end, text)
    return result


def _best_gap(projector: SpanProjector, span: Span, allowed: np.ndarray, source_words: int) -> int:
    """Of the gaps that suit the links, take the one that is as far into the target as the span is into the source."""
    expected = span[0] / max(source_words - (span[1] - span[0]), 1) * (len(allowed) - 1)
    return min(projector.best_gaps(span, allowed).tolist(), key=lambda gap: abs(gap - expected))


def _replaced(text: str, start: int, end: int, new: str) -> str:
    before, after = text[:start], text[end:]
    if start == end and before and not before[-1].isspace():
        new = gap_between(before, " ") + new
    if after[:1].isalnum():
        new += gap_between(after[:1], " ")
    return before + new + after


def with_stand_ins_restored(alignment: Alignment, stand_ins: Sequence[StandIn]) -> str:
    """Return the target with each stand-in exactly once."""
    source, target = alignment.pair.source.text, alignment.pair.translation.text
    lost = [(one.spans_in(source)[0], one.name) for one in stand_ins if not one.spans_in(target)]
    text = spliced(alignment, lost, [span for one in stand_ins for span in one.spans_in(target)])
    for stand_in in stand_ins:
        for start, end in reversed(stand_in.spans_in(text)[1:]):
            text = text[:start].removesuffix(" ") + text[end:]
    return text
