"""Split running text into sentences, reading its line breaks as people write them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from icu4py.breakers import SentenceBreaker, WordBreaker

from ..core.languages import iso_code
from ..core.layout import LINE, is_finished, lines_in, on_one_line, width_of, wrap_width
from ..core.links import Span

_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}](?:.*[^\s\p{Cc}\p{Cf}])?", regex.DOTALL)
_LIST_ITEM = re.compile(r"\s*(?:[-*•#>|]+|\d{1,3}[.)])\s")
_FIRST_WORD = regex.compile(r"\s*([\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff60]|\S+)")
_WORD = regex.compile(r"\p{L}+")
_LAST_WORD = regex.compile(r"([\p{L}\p{N}.]+)\. *$")
_MONTHS = {"Jan", "Feb", "Mar", "Apr", "Jun", "Jul", "Aug", "Sep", "Sept", "Oct", "Nov", "Dec"}
_BEFORE_NUMBERS = _MONTHS | {"No", "Nr", "Art", "Abs", "Vol", "Bd", "Ch", "Kap", "Fig", "Abb", "Tab", "p", "pp", "ca"}
_DOTTED_ORDINALS = ("cs", "da", "de", "et", "fi", "hr", "hu", "no", "pl", "sk", "sl", "sr", "tr")
_GREEK = regex.compile(r"\p{Greek}{3}")
_THAI_BEFORE_DOT = regex.compile(r"\p{Thai}+(?=\. *$)")
_WIDE_STOP = regex.compile(r"[。！？｡][\p{Pe}\p{Pf}\"' ]*$")
_OPENING_MARKS = regex.compile(r"[\p{Ps}\p{Pi}]+$")
_NOTE = re.compile(r"(?:\[[^\[\]]{1,24}\])+(?: +|$)")
_QUOTATIVE = re.compile(
    "(?:と(?!ころ|ても|ともに|りあえず|にかく|はいえ|きどき|うとう|もかく|なり)|って|など|[をがはのにもで][、 ]|を)"
)
_INSIDE_TITLE = re.compile(r"《[^《》]*》?$|[！？][）』]$")
# Ends that ICU does not know: Greek's question mark, and a Chinese or Japanese speech that trails off.
_OTHER_END = regex.compile(
    r"(?:;(?<=\p{Greek}[^;]{0,30};)|\u037e)[\p{Pe}\p{Pf}\"]* +"
    r"|(?:……|——)[”」] *(?=[\p{Han}“「])|[\p{Han}\p{Hiragana}]」(?=「)"
)


class Passage(NamedTuple):
    """
    A sentence, with its span in the document.

    Attributes:
        text: It is on one line.
        kind: That of its block, in a format that has blocks.
        time: When it starts and ends, in subtitles.
        bond: Set if it may be only the next part of the sentence before it. These are the log-odds of that.
    """

    start: int
    end: int
    text: str
    starts_paragraph: bool = False
    kind: str = ""
    time: tuple[float, float] | None = None
    bond: float | None = None

    @property
    def is_finished(self) -> bool:
        return is_finished(self.text)


def passage_at(text: str, start: int, end: int) -> Passage | None:
    """Return a span of the text without the blanks at its ends, or None if it has nothing else."""
    found = _VISIBLE.search(text, start, end)
    return Passage(found.start(), found.end(), on_one_line(found[0])) if found else None


def split_lines(text: str) -> list[Passage]:
    """Take each line as a sentence. A blank one is kept, with no text, so that indices stay line numbers."""
    lines = (line for line in re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text.rstrip()) if line[0])
    return [Passage(*line.span(1), on_one_line(line[1])) for line in lines]


def split_sentences(text: str, language: str | None = None, paragraphs: Iterable[Span] | None = None) -> list[Passage]:
    """No sentence crosses the edge of one of the `paragraphs`. By default the text's layout shows where those are."""
    language, starters = iso_code(language or ""), sentence_starters(text)
    language = language or ("el" if _GREEK.search(text) else None)
    passages: list[Passage] = []
    for start, end in wrapped_paragraphs(text, wrap_width(lines_in(text))) if paragraphs is None else paragraphs:
        flat = re.sub(r"\s", " ", text[start:end])  # of the same length, so that the offsets hold
        cuts = [0, *_sentence_ends(flat, language, starters), len(flat)]
        own = filter(None, (passage_at(text, start + first, start + last) for first, last in pairwise(cuts)))
        passages += (one._replace(starts_paragraph=not k) for k, one in enumerate(own))
    return passages


def sentence_starters(text: str) -> set[str]:
    """Return the words that are usually in lower case, with a capital. Written so, they start a sentence."""
    counts = Counter(_WORD.findall(text))
    usually_lower = (word for word, count in counts.items() if word.islower() and count >= counts[word.capitalize()])
    return set(map(str.capitalize, usually_lower))


def wrapped_paragraphs(text: str, width: int | None) -> Iterator[Span]:
    """Yield the spans of paragraphs, headings and list items. A line goes on if it seems to have been wrapped."""
    lines = [(line.start(), line[0].rstrip()) for line in LINE.finditer(text)]
    start = 0
    for (_, line), (offset, following) in pairwise(lines):
        if not _goes_on(line, following, width):
            yield start, offset
            start = offset
    yield start, len(text)


def _goes_on(line: str, following: str, width: int | None) -> bool:
    word = _FIRST_WORD.match(following)
    if not (line and word) or _LIST_ITEM.match(following) or line.startswith("#"):
        return False
    is_full = width is not None and width_of(line) + 1 + width_of(word[1]) > 0.85 * width
    return is_full or line[-1] in ",，、،" or (word[1][0].islower() and not is_finished(line))


@cache
def _abbreviations(language: str | None) -> frozenset[str]:
    from sacremoses.corpus import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    codes = {"en", language} & lists.available_langs.keys() if language else {"en", "de", "fr", "es"}
    words = (word for code in codes for word in lists.words(code) if "#" not in word and word[0].isalpha())
    kept = (word for word in words if word.isascii() or len(word) > 1 or language == "el")  # its `κ.` is `Mr`
    return frozenset(kept) - {"etc", "No", "no", "usw"}


def _sentence_ends(paragraph: str, language: str | None, starters: Set[str]) -> Iterator[int]:
    """Yield ICU's ends and a few more, but none after `Dr.`, `U.S.` or an initial, or before a lowercase word."""
    ends = set(accumulate(map(len, SentenceBreaker(paragraph, "und"))))  # ICU's own offsets count UTF-16 units
    ends |= {found.end() for found in _OTHER_END.finditer(paragraph)}
    start = quotes = counted = 0
    for end in sorted(ends - {len(paragraph)}):
        quotes += paragraph.count('"', counted, end)
        counted = end
        end = _before_opening_marks(paragraph, end, is_in_quotes=quotes % 2 == 1)
        before, rest = paragraph[max(start, end - 40) : end], paragraph[end : end + 40]
        if before and rest and _ends_sentence(before, rest, language, starters):
            yield end
            start = end


def _before_opening_marks(paragraph: str, end: int, is_in_quotes: bool) -> int:
    """Where no space follows a full stop, ICU gives it the quote that opens the next sentence. Take that back."""
    if is_in_quotes and paragraph[end - 1] == '"':
        return end - 1
    if marks := _OPENING_MARKS.search(paragraph[max(end - 5, 0) : end]):
        end -= len(marks[0])
    note = _NOTE.match(paragraph, end) if paragraph[end - 1] != " " else None  # as in `end.[1] Next`
    return note.end() if note else end


def _ends_sentence(before: str, rest: str, language: str | None, starters: Set[str]) -> bool:
    if _WIDE_STOP.search(before) or before.endswith("》"):
        is_quoted = before[-1] in "」』）”！？" and _QUOTATIVE.match(rest)  # as in `「はい。」と言った`
        return not (is_quoted or _INSIDE_TITLE.search(before))
    if rest[0].islower():
        return False
    if thai := _THAI_BEFORE_DOT.search(before):  # Thai keeps its dots for short forms, such as `พ.ศ.`
        return len(list(WordBreaker(thai[0], "und"))[-1]) > 3 and before.endswith(" ")
    word = found[1] if (found := _LAST_WORD.search(before)) else ""
    if word in _BEFORE_NUMBERS and rest[0].isdecimal():
        return False
    if word in _MONTHS:
        return True
    if before.strip() == f"{word}." and word.lower() in _abbreviations(language):  # as in `Vgl. Müller`
        return False
    if word in _abbreviations(language) and word.istitle() and len(word) > 1:  # a title, as in `Mr. Brown`
        return False
    is_short_form = word in _abbreviations(language) or regex.fullmatch(r"\p{Lu}|(?:\p{L}\.)+\p{L}", word)
    is_ordinal = word.isdecimal() and len(word) < 3 and (language in _DOTTED_ORDINALS or len(before) < 5)
    following = found[0] if (found := _WORD.match(rest)) else ""
    return not (is_short_form or is_ordinal) or (len(following) > 1 and following in starters and len(before) > 4)
