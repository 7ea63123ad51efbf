"""Read a text's numerals with what stands around them: a sign, a unit, a currency or a time of day."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

import regex
from babel import Locale

from ....core.links import Span
from .measures import currency_signs, unit_names
from .numerals import Numeral, NumeralReader, with_ascii_digits
from .vocabulary import day_periods, hour_word, is_letter, minus_word, month_names

_IDIOM = re.compile(r"\b24[/x×]7\b")
# A dash after a word or a number is a hyphen, or joins a range, as in "3 -5" and `3天-5天`.
_MINUS = regex.compile(r"(?<![\p{Latin}\p{Cyrillic}\p{Greek}\d%°)\].,-]|[\d%] |\d\p{L}{1,2})[-−–]$|(?<=\D,)[-−–]$")
_CENTS = re.compile(r"(?i)p\b(?!\.m)| ?(?:¢|pence|c[eé]nt(?:s?\b|avo|im|esim)|цент)")
_POWER = regex.compile(r"(?<=\b[ck]m|\bm|\bft)[23]\b")
_BEFORE_UNIT = re.compile(r"[ \xa0\u202f-]?(?:de |d['’]|di |of |个|個|か|ヶ|多)?")
_MINUTES = re.compile(r"[:h.]([0-5][0-9])(?::[0-5][0-9])?(?![0-9])")
_ONE_WORD = re.compile(r"\s?[^\W\d]{1,7}\s")
_RANGE = re.compile(r"\s?(?:[-–—~～/]|[^\s\d,.;]{1,4})\s?")
_MAY_BE_SEVERAL = re.compile(r"\d\d?\.(?:\d\d(?!\d)|\d\.)|\d+\s\d{3}|\d/")  # as the time 17.30, or the date 6.5.
_TENTHS = "折割成"  # 8折 is 80% of the price, and so 20% off
_BUDDHIST_ERA = 543


@dataclass(eq=False)
class Quantity:
    """
    Attributes:
        span: That of the numeral.
        extent: The span with any currency, unit and time of day.
        values: Each that it may have.
        variants: Others by which a translation may rightly give it, as "6 Uhr" does "6 pm".
        units: Each that its unit or currency may be.
        implied_units: Those of the number after it, which it may share, as in "2 to 3 miles".
        role: `hour`, `minute`, `day` or `month`, if it is known to be one.
        is_exact_hour: Whether it is an hour whose half of the day is named.
        is_optional: Whether a translation needs no counterpart, as for the zeros of 8:00.
        parts: The numbers of a date, a time or a version, which a translation may write apart.
    """

    span: Span
    extent: Span
    values: Set[Decimal]
    numeral: Numeral
    variants: Set[Decimal] = frozenset()
    units: Set[str] = frozenset()
    implied_units: Set[str] = frozenset()
    role: str = ""
    is_exact_hour: bool = False
    is_optional: bool = False
    parts: list["Quantity"] = field(default_factory=list)


class QuantityReader:
    """`locale` is the text's, if it is known. The words are those of `spoken`, which may be a guess."""

    def __init__(self, text: str, locale: Locale | None, spoken: Locale) -> None:
        text = _IDIOM.sub("    ", with_ascii_digits(text))
        self._text = _POWER.sub(lambda power: "²" if power[0] == "2" else "³", text)
        self._locale, self._spoken = locale, spoken

    def quantities(self) -> list[Quantity]:
        found = list(map(self._quantity, NumeralReader(self._text, self._locale, self._spoken).numerals()))
        for first, second in pairwise(found):
            if _RANGE.fullmatch(self._text, first.extent[1], second.extent[0]):
                _read_as_range(first, second)
        return found

    def _quantity(self, numeral: Numeral) -> Quantity:
        span = numeral.start, numeral.end
        quantity = Quantity(span, span, numeral.values, numeral)
        self._read_unit(quantity)
        self._read_sign(quantity)
        self._read_hour(quantity)
        typed = self._text[slice(*span)]
        self._read_role(quantity, typed)
        if _CENTS.match(self._text, numeral.end):
            quantity.variants = {value / 100 for value in quantity.values}
        if numeral.unscaled and numeral.end - numeral.scale_start < 3 and typed[-1].isascii():
            self._read_as_symbol(quantity)
        if re.fullmatch(r"(19|20)\d0|1\d00", typed):  # the 1990s are the 90s of the 20th century
            quantity.variants = {Decimal(typed[2:]), Decimal(typed[:2]) + 1}
        if re.fullmatch(r"\d\d", typed) and re.search(r"[A-Z'’]$", self._text[: numeral.start][-1:]):  # FY19
            quantity.variants = {*quantity.variants, Decimal(f"19{typed}"), Decimal(f"20{typed}")}
        if self._spoken.language == "th" and re.fullmatch(r"2[3-6]\d\d", typed):
            quantity.variants = {Decimal(typed) - _BUDDHIST_ERA}
        if typed == "00" and self._text[: numeral.start].endswith((":", "h")):
            quantity.is_optional = True
        if not numeral.is_spelt and (not numeral.values or _MAY_BE_SEVERAL.match(self._text, numeral.start)):
            quantity.parts = list(self._parts(span))
        return quantity

    def _read_role(self, quantity: Quantity, typed: str) -> None:
        start, end = quantity.span
        if typed.lower() in month_names(self._spoken).meanings:
            quantity.role = "month"
        elif re.fullmatch(r"\d:[0-5]\d", self._text[max(start - 2, 0) : end]):
            quantity.role = "minute"
        elif re.match(r":[0-5]\d", self._text[end : end + 3]):
            quantity.role = "hour"
        word = hour_word(self._spoken)
        is_time = quantity.role == "hour" or (word and self._text[end : end + 6].lstrip().startswith(word))
        if is_time and typed.isdecimal() and 12 < int(typed) <= 24:  # "17 Uhr" is the 5 of "from 9 to 5"
            quantity.variants, quantity.is_exact_hour = {Decimal(typed) - 12}, True

    def _parts(self, span: Span) -> Iterator[Quantity]:
        for digits in re.compile("[0-9]{1,60}").finditer(self._text, *span):
            values = {Decimal(digits[0])}
            part = Quantity(digits.span(), span, values, Numeral(*digits.span(), values), is_optional=digits[0] == "00")
            if digits.start() == span[0]:
                self._read_hour(part)
            if len(digits[0]) == 2 and digits.end() == span[1]:  # a year
                part.variants = {Decimal(century + digits[0]) for century in ("19", "20")}
            yield part

    def _read_unit(self, quantity: Quantity) -> None:
        text, (start, end) = self._text, quantity.span
        sign = currency_signs(self._spoken).ending_at(text, start - text[:start].endswith((" ", "\xa0")))
        # In "5 € 10 €", the sign before 10 belongs to 5.
        if sign and not text[: sign[0]].rstrip()[-1:].isdigit():
            quantity.units, quantity.extent = sign[1], (sign[0], end)
        elif text[end : end + 1] and text[end] in _TENTHS and all(value < 100 for value in quantity.values):
            shares = {value * 10 if value < 10 else value for value in quantity.values}
            quantity.variants = {*quantity.values, *(100 - share for share in shares)}
            quantity.values, quantity.extent = shares, (start, end + 1)
        elif unit := self._unit_after(end):
            quantity.units, quantity.extent = unit[1], (start, unit[0])

    def _unit_after(self, end: int) -> tuple[int, Set[str]] | None:
        names = unit_names(self._spoken)
        after_space = end + self._text.startswith((" ", "\xa0", "\u202f"), end)
        after_word = _BEFORE_UNIT.match(self._text, end).end()  # type: ignore[union-attr]
        found = names.starting_at(self._text, after_space) or names.starting_at(self._text, after_word)
        # The s of "1990s" is no second, and nor is the l of "l'an" a litre.
        is_part_of_word = found and (self._text[end : found[0]] == "s" or self._text.startswith(("'", "’"), found[0]))
        if not found or is_part_of_word:
            return None
        # Only its case tells `mW` from `MW`.
        other_prefix = "mega" if self._text[after_space] == "m" else "milli"
        return found[0], {unit for unit in found[1] if not unit.startswith(other_prefix)} or found[1]

    def _read_as_symbol(self, quantity: Quantity) -> None:
        """The m of `5 m` may be a million or a metre."""
        numeral = quantity.numeral
        if not quantity.units:
            quantity.values = {*quantity.values, *numeral.unscaled}
            if unit := unit_names(self._spoken).starting_at(self._text, numeral.scale_start):
                quantity.units, quantity.extent = unit[1], (numeral.start, unit[0])

    def _read_sign(self, quantity: Quantity) -> None:
        before = self._text[: quantity.extent[0]]
        sign = _MINUS.search(before[-5:])
        word = minus_word(self._spoken)
        is_spelt = (
            word and before[-20:].rstrip().lower().endswith(word) and not is_letter(before.rstrip()[: -len(word)][-1:])
        )
        if sign and not quantity.numeral.is_spelt:
            quantity.values = {-value for value in quantity.values}
            start = quantity.extent[0] - 1
            quantity.span = quantity.span if quantity.extent[0] < quantity.span[0] else (start, quantity.span[1])
            quantity.extent = start, quantity.extent[1]
        elif is_spelt:  # in French, the same word means "less"
            quantity.variants = {-value for value in quantity.values}

    def _read_hour(self, quantity: Quantity) -> None:
        text, (start, end) = self._text, quantity.span
        hours = {value for value in quantity.values if value in range(1, 13)}
        if not hours or text[:start].endswith(":") or quantity.units - {"hour"}:
            return
        minutes = _MINUTES.match(text, end)
        end = minutes.end() if minutes else end
        periods, word = day_periods(self._spoken), _ONE_WORD.match(text, end)
        before = periods.ending_at(text, len(text[:start].rstrip()))
        after = periods.starting_at(text, end + text.startswith(" ", end))
        if word and not (before or after):  # "6 Uhr morgens"
            after = periods.starting_at(text, word.end())
        halves = {half for found in (before, after) if found for half in found[1]}
        if halves:
            quantity.extent = before[0] if before else start, after[0] if after else end
        by_half = {"am": {hour % 12 for hour in hours}, "pm": {hour % 12 + 12 for hour in hours}}
        if len(halves) == 1:
            quantity.values, quantity.variants, quantity.is_exact_hour = by_half[halves.pop()], hours, True
        elif halves or minutes:
            quantity.variants = by_half["am"] | by_half["pm"]
        if quantity.variants or quantity.is_exact_hour:
            quantity.units = frozenset()


def _read_as_range(first: Quantity, second: Quantity) -> None:
    """The first of "2 to 3 million miles" shares the rest with the second, and the second of "2017-18" its century."""
    first.implied_units = second.units
    if second.numeral.unscaled and not first.numeral.unscaled:
        factors = {value / plain for value in second.values for plain in second.numeral.unscaled if plain}
        first.variants = {*first.variants, *(value * factor for value in first.values for factor in factors)}
    if second.is_exact_hour and not first.is_exact_hour:
        first.variants = {*first.variants, *(value + 12 for value in first.values)}
    for year in (value for value in first.values if 1000 < value < 2200):
        second.variants = {*second.variants, *(year // 100 * 100 + value for value in second.values if value < 100)}
