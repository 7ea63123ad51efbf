"""Split running text into sentences, reading its line breaks as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Set
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from icu4py.breakers import SentenceBreaker

from ..core.languages import iso_code

_LINE = re.compile(r"[^\r\n\f\x85\u2028\u2029]*(\r\n|[\r\n\f\x85\u2028\u2029]|\Z)")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}](?:.*[^\s\p{Cc}\p{Cf}])?", regex.DOTALL)
_ENDING = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"' ]*$")
_LIST_ITEM = re.compile(r"\s*(?:[-*•#>|]+|\d{1,3}[.)])\s")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3000-\u303f\uff00-\uff60ー]"
_WRAP_IN_WORD = regex.compile(rf"(?<={_UNSPACED})[ \t]*[\r\n]\s*|[ \t]*[\r\n]\s*(?={_UNSPACED})")
_WORD = regex.compile(r"\p{L}+")
_LAST_WORD = regex.compile(r"([\p{L}\p{N}.]+)\. *$")
_MONTHS = {"Jan", "Feb", "Mar", "Apr", "Jun", "Jul", "Aug", "Sep", "Sept", "Oct", "Nov", "Dec"}
_WRAP_WIDTHS = range(30, 133)
_DOTTED_ORDINALS = ("cs", "da", "de", "et", "fi", "hr", "hu", "no", "pl", "sk", "sl", "sr", "tr")


class Passage(NamedTuple):
    """A sentence, with its span in the document. `text` is on one line."""

    start: int
    end: int
    text: str
    starts_paragraph: bool = False

    @property
    def is_finished(self) -> bool:
        return bool(_ENDING.search(self.text[-12:]))


def on_one_line(text: str) -> str:
    return " ".join(_WRAP_IN_WORD.sub("", text).split())


def split_lines(text: str) -> list[Passage]:
    """Take each line as a sentence. A blank one is kept, with no text, so that indices stay line numbers."""
    lines = (line for line in re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text.rstrip()) if line[0])
    return [Passage(*line.span(1), on_one_line(line[1])) for line in lines]


def split_sentences(text: str, language: str | None = None) -> list[Passage]:
    passages, counts = [], Counter(_WORD.findall(text))
    # A word that is usually in lower case, and here is not, starts a sentence even after an abbreviation.
    starters = {
        word.capitalize() for word, count in counts.items() if word.islower() and count >= counts[word.capitalize()]
    }
    for start, end in _paragraphs(text):
        flat = re.sub(r"\s", " ", text[start:end])  # of the same length, so that the offsets hold
        spans = (_VISIBLE.search(flat, *span) for span in _sentence_spans(flat, iso_code(language or ""), starters))
        for k, (first, last) in enumerate(found.span() for found in spans if found):
            passages.append(
                Passage(start + first, start + last, on_one_line(text[start + first : start + last]), not k)
            )
    return passages


def _width(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(one) in "WF") for one in line)


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of paragraphs, headings and list items. A line goes on if it seems to have been wrapped."""
    lines = [(line.start(), line[0].rstrip()) for line in _LINE.finditer(text)]
    widths = [_width(line) for _, line in lines if line]
    usual = int(np.percentile(widths, 95, method="higher")) if widths else 0
    # Wrapped text has many lines that are nearly full, or at least sentences that run on to the next line.
    is_wrapped = usual in _WRAP_WIDTHS and sum(width > 0.75 * usual for width in widths) > 0.4 * len(widths)
    start = 0
    for (_, line), (offset, following) in pairwise(lines):
        word = regex.match(rf"\s*({_UNSPACED}|\S+)", following)
        goes_on = line and word and not _LIST_ITEM.match(following) and not line.startswith("#")
        if goes_on and word:
            is_full = is_wrapped and _width(line) + 1 + _width(word[1]) > 0.85 * usual
            goes_on = is_full or line[-1] in ",，、" or (word[1][0].islower() and not _ENDING.search(line[-12:]))
        if not goes_on:
            yield start, offset
            start = offset
    yield start, len(text)


@cache
def _abbreviations(language: str | None) -> frozenset[str]:
    from sacremoses.corpus import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    codes = {"en", language} & lists.available_langs.keys() if language else {"en", "de", "fr", "es"}
    words = (word for code in codes for word in lists.words(code) if "#" not in word and word[0].isalpha())
    return frozenset(word for word in words if word.isascii() or len(word) > 1) - {"etc", "No", "no", "usw"}


def _sentence_spans(paragraph: str, language: str | None, starters: Set[str]) -> Iterator[tuple[int, int]]:
    """Yield ICU's sentences, but joined again after `Dr.`, `U.S.` or an initial, and before a lowercase word."""
    start = end = 0
    for segment in SentenceBreaker(paragraph, "und"):  # ICU's own offsets count UTF-16 units
        end += len(segment)
        if end == len(paragraph) or _ends_sentence(segment, paragraph[end : end + 40], language, starters):
            yield start, end
            start = end


def _ends_sentence(segment: str, rest: str, language: str | None, starters: Set[str]) -> bool:
    word = found[1] if (found := _LAST_WORD.search(segment[-30:])) else ""
    if rest[0].islower():
        return False
    if word in _MONTHS:
        return not rest[0].isdecimal()
    if word in _abbreviations(language) and word.istitle() and len(word) > 1:  # a title, as in `Mr. Brown`
        return False
    is_short_form = word in _abbreviations(language) or regex.fullmatch(r"\p{Lu}|(?:\p{L}\.)+\p{L}", word)
    is_ordinal = word.isdecimal() and len(word) < 3 and (language in _DOTTED_ORDINALS or len(segment) < 5)
    following = found[0] if (found := _WORD.match(rest)) else ""
    return not (is_short_form or is_ordinal) or (len(following) > 1 and following in starters and len(segment) > 4)
