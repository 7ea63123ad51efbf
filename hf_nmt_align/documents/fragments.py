"""
Split a document wherever a sentence may end.

Thai has no full stop, and the end of a subtitle may or may not be that of a sentence. Such a place starts a fragment,
whose `bond` says how likely it is to go on from the one before. The translation then decides, in `cutting.py`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex

from ..core.layout import is_finished, width_of
from ..core.links import Span
from ..io.documents.document import Document
from . import thai
from .splitting import Passage, passage_at, sentence_starters, split_sentences, wrapped_paragraphs

_BLANKS = re.compile(r"\s+")
_CANNOT_START = regex.compile(r"[\p{M}\p{Pe}\p{Pf}\p{Terminal_Punctuation}ๆໆะาำ]")
_CANNOT_END = regex.compile(r"[\p{Ps}\p{Pi},，、،:เแโใไ]")
_GAP_IN_CHINESE = regex.compile(r"(?<=\S{8}[\p{Han}\p{Hiragana}”」]) +(?=[\p{Han}“「]\S{8})")
_FIRST_WORD = regex.compile(r"\W*(\w*)")
_PAUSE = 1.5  # seconds
_SHORT = 10  # characters
_STEP = 1.5  # what each sign that a sentence goes on adds to the log-odds of that


def split_document(document: Document, language: str | None) -> list[Passage]:
    """Return the document's sentences, or their fragments, each with its block's kind and its time."""
    paragraphs = _paragraphs(document) if document.blocks else wrapped_paragraphs(document.text, document.width)
    sentences = split_sentences(document.text, language, paragraphs)
    bonds = _Bonds(document)
    fragments = (one for sentence in sentences for one in _fragments(document.text, sentence, bonds))
    if not document.blocks:
        return [_after_blank_line(one, document.text) for one in fragments]
    return [one._replace(kind=document.block_at(one.start).kind, time=_time_of(one, document)) for one in fragments]


def _after_blank_line(passage: Passage, text: str) -> Passage:
    """In plain text only a blank line is as sure a sign as another format's block."""
    if not passage.starts_paragraph or passage.text[0].islower():
        return passage
    before = text[max(passage.start - 40, 0) : passage.start]
    blanks = before[len(before.rstrip()) :]
    return passage._replace(kind="paragraph") if blanks.count("\n") > 1 else passage


def _paragraphs(document: Document) -> Iterator[Span]:
    """A line break within a block, as in an address or a verse, ends a sentence unless that plainly goes on."""
    text, start = document.text, 0
    for found in re.finditer(r"\n+", text):
        plainly_goes_on = text[found.start() - 1] in ",，、،" or text[found.end()].islower()
        if len(found[0]) > 1 or not (plainly_goes_on or document.block_at(found.end()).time):
            yield start, found.start()
            start = found.end()
    yield start, len(text)


def _time_of(passage: Passage, document: Document) -> tuple[float, float] | None:
    start, end = document.time_at(passage.start), document.time_at(passage.end, is_end=True)
    return None if start is None or end is None else (start, end)


def _fragments(text: str, sentence: Passage, bonds: "_Bonds") -> Iterator[Passage]:
    is_unmarked = 2 * len(thai.UNMARKED_LETTER.findall(sentence.text)) > len(sentence.text)
    if not (is_unmarked or bonds.has_cues or _GAP_IN_CHINESE.search(sentence.text)):
        yield sentence
        return
    cuts: dict[int, float | None] = {sentence.start: None}
    for blanks in _BLANKS.finditer(text, sentence.start, sentence.end):
        if (bond := bonds.at(*blanks.span(), is_unmarked)) is not None:
            cuts[blanks.end()] = bond
    for start, end in pairwise([*cuts, sentence.end]):
        if fragment := passage_at(text, start, end):
            starts_paragraph = sentence.starts_paragraph and start == sentence.start
            yield fragment._replace(starts_paragraph=starts_paragraph, bond=cuts[start])


class _Bonds:
    """Judges the blanks inside what the marks alone make one sentence."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.has_cues = document.block_at(0).time is not None
        cues = document.text.split("\n") if self.has_cues else []
        cues = list(filter(None, cues))
        self._is_punctuated = sum(map(is_finished, cues)) > 0.15 * len(cues)
        self._full_width = float(np.percentile(list(map(width_of, cues)), 90)) if cues else 0.0
        self._starters = sentence_starters(document.text) if cues else set()

    def at(self, start: int, end: int, is_unmarked: bool) -> float | None:
        """Return the bond across these blanks, or None if the sentence surely goes on."""
        text = self._document.text
        before, after = text[max(start - thai.CONTEXT, 0) : start], text[end : end + thai.CONTEXT]
        if _CANNOT_START.match(after) or (is_unmarked and thai.cannot_end(before)):
            return None
        if _CANNOT_END.match(before[-1]) and (self._is_punctuated or is_unmarked):
            return None
        is_line_end = text[start:end].strip(" \t\xa0") != ""
        if self.has_cues and is_line_end:
            return self._between_cues(start, end)
        if is_unmarked:  # a line may be wrapped anywhere, and a subtitle mostly ends with its sentence
            return thai.bond_across_space(before, after) + _STEP * (is_line_end or self.has_cues)
        # Chinese has no spaces, so a lone one may stand for a full stop.
        return -_STEP if _GAP_IN_CHINESE.match(text, start) else None

    def _between_cues(self, start: int, end: int) -> float | None:
        document, text = self._document, self._document.text
        cue = text[document.block_at(start - 1).start : start]
        word = _FIRST_WORD.match(text, end)[1]
        if self._is_punctuated and word[:1].islower():
            return None
        pause = (document.time_at(end) or 0) - (document.time_at(start, is_end=True) or 0)
        if word in self._starters or pause > _PAUSE:
            return -_STEP
        last_word = cue.rpartition(" ")[2]
        ends_in_small_word = last_word.islower() and len(last_word) <= 3
        is_full = width_of(cue) + min(width_of(word), _SHORT) > 0.9 * self._full_width
        return _STEP * (self._is_punctuated / 2 + is_full + 2 * ends_in_small_word)


def joined(fragments: Sequence[Passage], text: str) -> Passage:
    """Return the sentence that some fragments of the `text` make."""
    first, last = fragments[0], fragments[-1]
    whole = passage_at(text, first.start, last.end) or first
    time = (first.time[0], last.time[1]) if first.time and last.time else None
    return first._replace(end=last.end, text=whole.text, time=time, bond=None)
