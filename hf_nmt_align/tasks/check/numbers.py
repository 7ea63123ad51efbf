"""Compare the numbers of a pair by their values, however each language writes them."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import regex
from babel import Locale, localedata
from babel.numbers import get_decimal_symbol

from ...core.alignment import Alignment
from ...core.findings import SIDES, Finding
from ...core.languages import iso_code
from ...core.sentences import Sentence

_NUMBER = regex.compile(r"\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3}(?!\d))+(?:[.,٫]\d+)?|\d+(?:[.,٫٬]\d+)*")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(\D)\d{2,3})?(?:\D\d{2,3})*(?<=\D\d{3})")
_CLOCK = re.compile(r"(?i)(?:[:.]\d\d)? ?[ap]\.? ?m\b")
_MINUS = re.compile(r"(?:^|[\s(])[-−]$")
_MOST_DIGITS = 60
_SCALE_LOCALES = "en de fr es it pt nl pl ru tr ar hi vi th zh zh_Hant ja ko"
_MORE_SCALES = {"m": 6, "mn": 6, "bn": 9, "k": 3, "lakh": 5, "crore": 7, "千": 3, "千万": 7, "百万": 6, "천": 3}


class Number(NamedTuple):
    start: int
    end: int
    readings: frozenset[Decimal]  # every value that it may stand for
    parts: frozenset[Decimal]  # the values of its runs of digits, if it may be a time or a date
    words: range


@cache
def _scales(language: str | None) -> tuple[re.Pattern[str], dict[str, set[int]]]:
    """Return a pattern for the words, such as `million` or `万`, that multiply a number, and their powers of ten."""
    powers = {word: {power} for word, power in _MORE_SCALES.items()}
    for code in [language, "en"] if language and localedata.exists(language) else _SCALE_LOCALES.split():
        for plural_forms in Locale.parse(code).compact_decimal_formats.values():
            for size, form in (row for sizes in plural_forms.values() for row in sizes.items()):
                if word := re.sub(r"[0'.\s]", "", form.pattern).lower():
                    powers.setdefault(word, set()).add(len(size) - form.pattern.count("0"))
    words = sorted(powers, key=len, reverse=True)
    # A long word may be inflected, and a letter must stand alone.
    pattern = "|".join(re.escape(word) + "(?![a-z])" * (word.isascii() and len(word) < 4) for word in words)
    return re.compile(rf"(?i)\s?(?:de )?({pattern})"), powers


def _values(digits: str, language: str | None) -> set[Decimal]:
    """Read `1,500` by the language's rules if it is known, and otherwise both ways."""
    plain, values = re.sub(r"\D", "", digits), set()
    whole, mark, fraction = re.fullmatch(r"(.*?)(?:([.,٫])(\d+))?", digits).groups("")  # type: ignore[union-attr]
    if digits == plain or _GROUPED.fullmatch(digits):
        values.add(Decimal(plain))
    is_usual = not (language and localedata.exists(language)) or mark in (get_decimal_symbol(language), "٫")
    if mark and mark not in whole and (whole.isdecimal() or _GROUPED.fullmatch(whole)) and (is_usual or not values):
        values.add(Decimal(re.sub(r"\D", "", whole) + "." + fraction))
    return values


def numbers_in(sentence: Sentence, language: str | None) -> Iterator[Number]:
    text, (scale_word, powers) = sentence.text, _scales(language)
    for match in _NUMBER.finditer(text):
        digits = "".join(str(unicodedata.decimal(one, one)) for one in match[0][:_MOST_DIGITS]).rstrip(".,٫٬")
        values, runs = _values(digits, language), re.findall(r"\d+", digits)
        is_time_or_date = not values or re.fullmatch(r"\d\d?\.\d\d|.* .*", digits)
        parts = set(map(Decimal, runs)) if is_time_or_date else set()
        if scale := scale_word.match(text, match.end()):
            scaled = {value.scaleb(power) for value in values for power in powers.get(scale[1].lower(), ())}
            values = scaled | (values if len(scale[1]) < 3 and scale[1].isascii() else set())  # `5 m` may be a length
        elif _CLOCK.match(text, match.end()) and int(runs[0]) <= 12:
            values |= {value + 12 for value in values}
        elif re.fullmatch(r"(19|20)\d0", digits):  # the 1990s are the 90s
            parts = {Decimal(digits[2:])}
        if _MINUS.search(text, max(0, match.start() - 2), match.start()) and match.start() > 1:
            values = {-value for value in values}
        first = bisect_right(sentence.offsets, match.start(), key=itemgetter(1))
        words = range(first, bisect_left(sentence.offsets, match.end(), key=itemgetter(0)))
        yield Number(match.start(), match.end(), frozenset(values), frozenset(parts), words)


def _without_twin(own: list[Number], others: list[Number], text: str, other_text: str) -> list[Number]:
    """Return the numbers whose value is nowhere among the `others`."""
    known = set[Decimal]().union(*(one.readings | one.parts for one in others), [Decimal(0)] * (":00" in text))
    # Chinese, Japanese and Korean write 15,000 as 1万5000.
    for start in range(len(others)):
        total = Decimal(0)
        for before, one in zip([None, *others[start : start + 2]], others[start : start + 3], strict=False):
            if not one.readings or (
                before and not re.fullmatch(r"[万億亿千百만억천] ?", other_text[before.end : one.start])
            ):
                break
            known.add(total := total + max(one.readings))
    typed = {other_text[one.start : one.end] for one in others if not one.readings or one.parts}
    return [
        one
        for one in own
        if not (one.readings & known or (one.parts and one.parts - {0} <= known) or text[one.start : one.end] in typed)
    ]


def number_findings(alignment: Alignment, languages: list[str | None], masked: list[Sentence]) -> list[Finding]:
    """
    Report a number that has become another, or that has no counterpart at all.

    One that is linked to a word is left alone, as that word may spell it out. `masked` has the sides without codes.
    """
    numbers = [list(numbers_in(side, iso_code(code or ""))) for side, code in zip(masked, languages, strict=True)]
    if not any(numbers):
        return []
    texts = [side.text for side in masked]
    odd = [_without_twin(numbers[k], numbers[1 - k], texts[k], texts[1 - k]) for k in (0, 1)]
    findings = []
    for k, side in enumerate(SIDES):
        odd_words = frozenset[int]().union(*(one.words for one in odd[1 - k]))
        linked = defaultdict[int, set[int]](set)
        for link in alignment.links:
            linked[link[k]].add(link[1 - k])
        for number in odd[k]:
            partners = {partner for word in number.words for partner in linked[word]}
            if not partners or partners & odd_words:
                findings.append(Finding("number", side, number.start, number.end, texts[k][number.start : number.end]))
    return findings
