"""Find the numerals of a text, in digits, in words or in both, and work out their values."""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, product

import regex
from babel import Locale
from babel.numbers import get_decimal_symbol

from .vocabulary import is_letter, number_words, runs_on, scale_words

_DIGITS = re.compile(
    r"[0-9]{1,4}([/-])[0-9]{1,2}\1[0-9]{1,4}(?![0-9])"  # a date
    r"|(?<![/0-9])(?:1/[2348]|2/3|3/4)(?![/0-9]|[.,][0-9])"
    r"|[0-9]{1,3}(?:[ \u00a0\u202f\u2009'’][0-9]{3}(?![0-9]))+(?:[.,٫][0-9]+)?"
    r"|[0-9]+(?:[.,٫٬][0-9]+)*"
    r"|(?<![\w.,])\.[0-9]+"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([^\d/-])\d{2,3}(?:\1\d{2,3})*)(?<=\D\d{3})")
_OTHER_DIGIT = regex.compile(r"[\d--[0-9]]", regex.VERSION1)
_START = regex.compile(
    r"[0-9]+|[¼½¾⅓⅔⅛]|\.(?=[0-9])|[\p{Han}\p{Thai}]|[\p{L}--[\p{Han}\p{Thai}]][\p{L}\p{M}--[\p{Han}]]*", regex.VERSION1
)
_JOINT = re.compile(r"(?:-|[ \xa0]{0,2})(?:(?:and|und|y|e|et|de|a) |und|零)?")
_FRACTIONS = "¼½¾⅓⅔⅛"
_MOST_DIGITS = 60
_MOST_READINGS = 8
_TWO_MARKS = {"es", "ar", "fa"}  # without a region, these may have either decimal mark


@dataclass
class Numeral:
    """
    Attributes:
        values: Each that it may have. One such as `1.2.3` has none.
        unscaled: The values without a last word such as "million", which starts at `scale_start`.
    """

    start: int
    end: int
    values: Set[Decimal]
    is_spelt: bool = False
    unscaled: Set[Decimal] = frozenset()
    scale_start: int = 0


def with_ascii_digits(text: str) -> str:
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), text)


def _fraction(character: str) -> Decimal:
    return Decimal(str(round(unicodedata.numeric(character), 2)))


def values_of(digits: str, locale: Locale | None) -> set[Decimal]:
    """Read `1,500` by the locale's rules or, if it is not known, both ways. Only one way can read `2.5` or `1 500`."""
    digits = digits[:_MOST_DIGITS].rstrip(".,٫٬")
    if digits.isdecimal():
        return {Decimal(digits)}
    if re.fullmatch(r"\d/\d", digits):
        return {round(Decimal(digits[0]) / Decimal(digits[2]), 2)}
    whole, mark, fraction = re.fullmatch(r"(.*?)(?:([.,٫])(\d+))?", digits).groups("")  # type: ignore[union-attr]
    as_groups = {Decimal(re.sub(r"\D", "", digits))} if _GROUPED.fullmatch(digits) else set()
    has_fraction = mark and mark not in whole and (not whole or whole.isdecimal() or _GROUPED.fullmatch(whole))
    as_fraction = {Decimal(re.sub(r"\D", "", whole) + "." + fraction)} if has_fraction else set()
    is_settled = locale and (locale.territory or locale.language not in _TWO_MARKS)
    if as_groups and as_fraction and is_settled:
        return as_fraction if mark == get_decimal_symbol(locale) else as_groups
    return as_groups | as_fraction


@dataclass
class _Atom:
    """A run of digits, a number's word, or a word that multiplies what comes before it."""

    start: int
    end: int
    values: Set[Decimal]
    is_spelt: bool = True
    is_scale: bool = False


class NumeralReader:
    """`locale` is the text's, if it is known. The words are those of `spoken`, which may be a guess."""

    def __init__(self, text: str, locale: Locale | None, spoken: Locale) -> None:
        self._text, self._locale = text, locale
        self._words, self._scales = number_words(spoken), scale_words(locale)

    def numerals(self) -> Iterator[Numeral]:
        done = 0
        for word in _START.finditer(self._text):
            if word.start() >= done and (atoms := self._atoms_from(word.start())):
                yield self._numeral(atoms)
                done = atoms[-1].end

    def _atom(self, start: int, follows: _Atom | None) -> _Atom | None:
        text = self._text
        if digits := _DIGITS.match(text, start):
            values, end = values_of(digits[0], self._locale), digits.end()
            if fraction := re.match(f" ?([{_FRACTIONS}])", text[end : end + 2]):
                part = _fraction(fraction[1])
                values, end = {value + part for value in values}, end + fraction.end()
            return _Atom(start, end, values, is_spelt=False)
        if text[start : start + 1] in set(_FRACTIONS):
            return _Atom(start, start + 1, {_fraction(text[start])}, is_spelt=False)
        # German joins the words of a number, so a word may go on after one.
        word = self._words.starting_at(text, start, is_whole=False)
        scale = self._scales.starting_at(text, start, is_whole=bool(follows and not follows.is_spelt))
        # An abbreviation, such as `k`, multiplies only digits.
        if scale and (not follows or follows.is_spelt) and scale[0] - start < 3 and not runs_on(text[start]):
            scale = None
        if scale and (not word or scale[0] >= word[0]):
            return _Atom(start, scale[0], {Decimal(10) ** power for power in scale[1]}, is_scale=True)
        if not word:
            return None
        is_hundreds = word[1] == {100} and follows is not None and 0 < max(follows.values, default=0) < 100
        return _Atom(start, word[0], set(map(Decimal, word[1])), is_scale=is_hundreds)

    def _atoms_from(self, start: int) -> list[_Atom]:
        """Return the longest run of atoms that is one number, and ends where a word does."""
        atoms: list[_Atom] = []
        while atom := self._atom(start, atoms[-1] if atoms else None):
            if atoms and not self._goes_on(atoms, atom):
                break
            atoms.append(atom)
            start = atom.end
            if self._text.startswith("零", start) or not self._atom(start, atom):
                start = _JOINT.match(self._text, start).end()  # type: ignore[union-attr]
        while atoms and atoms[-1].is_spelt and all(map(is_letter, self._text[atoms[-1].end - 1 :][:2].ljust(2))):
            atoms.pop()
        return atoms

    def _goes_on(self, atoms: list[_Atom], atom: _Atom) -> bool:
        last = atoms[-1]
        if not (atom.values and last.values) or len(atoms) > 12:
            return False
        if atom.is_scale:
            # Japanese leaves out the "one" of a hundred.
            return not last.is_scale or max(atom.values) > max(last.values) or runs_on(self._text[atom.start])
        if not atom.is_spelt and not (last.is_scale and runs_on(self._text[last.start])):  # as in 1万5000
            return False
        is_round = last.is_scale or (last.is_spelt and min(last.values) % 100 == 0)
        return is_round and max(atom.values) < min(last.values)

    def _numeral(self, atoms: list[_Atom]) -> Numeral:
        numeral = Numeral(atoms[0].start, atoms[-1].end, _totals(atoms), atoms[0].is_spelt)
        if atoms[1:] and atoms[-1].is_scale:
            numeral.unscaled, numeral.scale_start = _totals(atoms[:-1]), atoms[-1].start
        return numeral


def _totals(atoms: list[_Atom]) -> set[Decimal]:
    totals = set()
    for values in islice(product(*(sorted(atom.values) for atom in atoms)), _MOST_READINGS):
        terms: list[Decimal] = []
        follows_scale = False
        for atom, value in zip(atoms, values, strict=True):
            if atom.is_scale:  # it multiplies all the smaller terms before it
                factor = terms.pop() if terms and (terms[-1] < value or not follows_scale) else Decimal(1)
                while terms and terms[-1] < value:
                    factor += terms.pop()
                value *= factor
            terms.append(value)
            follows_scale = atom.is_scale
        totals.add(sum(terms, Decimal(0)))
    return totals
