"""Pair the quantities of the two sides, and report those that differ, are missing, or have changed places."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from babel import Locale

from ....core.findings import SIDES, Finding
from ....core.sentences import Sentence
from ..language import likeliest_language
from ..places import LinkedPlaces
from .agreement import Agreement, agreement, dates_of, has_same_unit, has_same_value
from .quantities import Quantity, QuantityReader
from .vocabulary import is_letter, locale_of

_IMPLY_TWO = {"ar", "he", "ja", "ko"}  # in these, "2 days" is one word, or "both" is "2 people"
_REST_OF_WORD = re.compile(r"(?:-[^\W\d]+)+|[^\W\d]")  # as in "13-year-old" and "10代"
_SURE_LINK = 0.5
_SPELT_LINK = 0.8
_MOST_QUANTITIES = 300  # of a side. Beyond that, as in a table, they are not compared

_Twins = tuple[Quantity, Quantity]


def number_findings(
    places: LinkedPlaces, sides: Sequence[Sentence], languages: Sequence[str | None], is_plural: bool = False
) -> list[Finding]:
    """`sides` have their codes blanked out. In a plural form, a small number may stand for the other's placeholder."""
    findings = _Comparison(places, [side.text for side in sides], languages).findings()
    return [one for one in findings if not (is_plural and one.text in ("0", "1", "2") and "lacks" in one.detail)]


class _Comparison:
    def __init__(self, places: LinkedPlaces, texts: Sequence[str], languages: Sequence[str | None]) -> None:
        self._places, self._texts = places, texts
        self._locales = list(map(locale_of, languages))
        self._spoken = [
            locale or locale_of(likeliest_language(text)) or Locale("en")
            for locale, text in zip(self._locales, texts, strict=True)
        ]
        readers = map(QuantityReader, texts, self._locales, self._spoken)
        self._all = [reader.quantities() for reader in readers]
        is_too_many = max(map(len, self._all)) > _MOST_QUANTITIES
        self.unpaired = [[] if is_too_many else list(own) for own in self._all]

    def findings(self) -> Iterator[Finding]:
        twins = self._pair(self._is_same_as_typed)
        twins += self._pair(self._is_equal)
        for pair in self._pair(lambda one, other: len(one.parts) == len(other.parts) > 2):
            yield from self._differing(pair, "critical")
        self._take_apart()
        self._pair(self._is_equal)
        self._pair(lambda one, other: self._is_linked(one, other) and agreement(one, other) == Agreement.FULL)
        self._pair(lambda one, other: one.units and other.units and agreement(one, other) == Agreement.FULL)

        for pair in self._pair(self._stands_for) + self._pair(self._are_both_stranded):
            yield from self._differing(pair, "minor" if agreement(*pair) == Agreement.ROUGH else "critical")
        for side, unpaired in enumerate(self.unpaired):
            yield from (self._missing(side, one) for one in unpaired if self._is_missing(side, one))
        in_digits = [pair for pair in twins if not all(one.numeral.is_spelt or one.is_optional for one in pair)]
        spans = [(one.span, other.span) for one, other in in_digits]
        for first, second in self._places.swaps(spans):
            (one, in_its_place), (other, its_twin) = in_digits[first], in_digits[second]
            if not has_same_value(one, other):
                yield from self._differing((one, its_twin), "critical")
                yield from self._differing((other, in_its_place), "critical")

    def _pair(self, belong_together: Callable[[Quantity, Quantity], object]) -> list[_Twins]:
        """Take pairs out of the unpaired. Those in digits choose first, and then those whose places agree best."""

        def priority(pair: _Twins) -> tuple[int, float]:
            spans = pair[0].span, pair[1].span
            return sum(one.numeral.is_spelt for one in pair), -self._places.link(*spans) - self._places.likeness(*spans)

        pairs = []
        candidates = [(one, other) for one, other in product(*self.unpaired) if belong_together(one, other)]
        for one, other in sorted(candidates, key=priority):
            if one in self.unpaired[0] and other in self.unpaired[1]:
                self.unpaired[0].remove(one)
                self.unpaired[1].remove(other)
                pairs.append((one, other))
        return pairs

    def _take_apart(self) -> None:
        """A date or a time that has no twin may be several numbers on the other side."""
        for own in (*self.unpaired, *self._all):
            own[:] = [part for one in own for part in (one.parts if self._may_be_apart(one) else [one])]

    def _may_be_apart(self, quantity: Quantity) -> bool:
        side = int(quantity in self._all[1])
        others = {value for other in self._all[1 - side] for one in (other, *other.parts) for value in one.values}
        is_given = [bool((part.values | part.variants) & others) or part.is_optional for part in quantity.parts]
        return bool(quantity.parts) and (all(is_given) or (any(is_given) and not quantity.values))

    # When two quantities belong together

    def _is_same_as_typed(self, one: Quantity, other: Quantity) -> bool:
        if not (one.parts and other.parts) or one.values or other.values:
            return False
        dates = dates_of(one, self._locales[0]), dates_of(other, self._locales[1])
        if all(dates) and "." not in self._text(0, one):  # with dots, it may be a version
            return bool(dates[0] & dates[1])
        numbers = [[part.numeral.values for part in own.parts] for own in (one, other)]
        return numbers[0] == numbers[1] or bool(dates[0] & dates[1])

    def _is_equal(self, one: Quantity, other: Quantity) -> bool:
        return has_same_unit(one, other) and (has_same_value(one, other) or self._has_unknown_scale(one, other))

    def _has_unknown_scale(self, *pair: Quantity) -> bool:
        """Whether one has a word such as "million", whose translation is a form that CLDR does not list."""
        for side, (own, other) in enumerate((pair, pair[::-1])):
            if own.numeral.unscaled & other.values and not other.numeral.unscaled:
                partners = self._places.partners(side, (own.numeral.scale_start, own.numeral.end))
                return any(is_letter(self._texts[1 - side][start]) for start, _ in partners)
        return False

    def _is_linked(self, one: Quantity, other: Quantity) -> bool:
        return self._places.link(one.span, other.span) > _SURE_LINK

    def _stands_for(self, one: Quantity, other: Quantity) -> bool:
        """Whether one fills the place of the other, though they differ."""
        if one.is_optional or other.is_optional:
            return False
        if not (one.numeral.is_spelt or other.numeral.is_spelt):
            return self._is_linked(one, other) or self._places.likeness(one.span, other.span) > 1
        # A word may be an article, or only the part of a number that could be read.
        are_words = one.numeral.is_spelt and other.numeral.is_spelt
        if are_words and not all(self._is_plain_count(own) for own in (one, other)):
            return False
        is_given = any(not own.numeral.is_spelt and self._is_given(side, own) for side, own in enumerate((one, other)))
        is_alone = self._places.links_only_to(0, one.span, other.extent)
        return self._is_linked(one, other) and is_alone and not is_given

    @staticmethod
    def _is_plain_count(quantity: Quantity) -> bool:
        return 1 < min(quantity.values) < 100 or bool(quantity.numeral.unscaled)

    def _are_both_stranded(self, one: Quantity, other: Quantity) -> bool:
        return all(
            self._is_missing(side, own) and not self._is_given(side, own) for side, own in enumerate((one, other))
        )

    # A quantity by itself

    def _is_given(self, side: int, quantity: Quantity) -> bool:
        """Whether the other side has the value anywhere. It need not repeat one."""
        others = (other for other in self._all[1 - side] if not other.numeral.is_spelt)
        return any(has_same_value(quantity, other) for other in others)

    def _is_missing(self, side: int, quantity: Quantity) -> bool:
        if quantity.numeral.is_spelt or quantity.is_optional:
            return False
        if self._is_given(side, quantity):  # said once for two places, or lost in one of them
            return not self._places.partners(side, quantity.extent)
        # "10 miles (16 km)" says one thing twice.
        others = (other for other in self._all[side] + self._all[1 - side] if other is not quantity and other.units)
        if quantity.units and any(other.units != quantity.units and agreement(quantity, other) for other in others):
            return False
        # A word that is linked to nothing else may say it, as "a dozen" does.
        rest = _REST_OF_WORD.match(self._texts[side], quantity.span[1])
        within = quantity.extent[0], max(quantity.extent[1], rest.end() if rest else 0)
        partners = self._places.own_partners(side, within, quantity.span)
        words = [span for span in partners if re.match(r"[^\W\d]", self._texts[1 - side][span[0]])]
        scores = [self._places.link(*(quantity.span, span)[:: 1 - 2 * side]) for span in words]
        return max(scores, default=0) < _SPELT_LINK

    def _text(self, side: int, quantity: Quantity) -> str:
        return self._texts[side][slice(*quantity.span)]

    def _finding(self, side: int, quantity: Quantity, severity: str, detail: str) -> Finding:
        return Finding("number", SIDES[side], *quantity.span, self._text(side, quantity), 1.0, severity, detail)

    def _differing(self, pair: _Twins, severity: str) -> Iterator[Finding]:
        for side, (own, other) in enumerate((pair, pair[::-1])):
            counterpart = self._texts[1 - side][slice(*other.extent)]
            detail = f"in its place the {SIDES[1 - side]} has {counterpart!r:.60}"
            if self._text(side, own) == self._text(1 - side, other) and other.values - own.values:
                detail += f", which there means {min(other.values).normalize():f}"
            yield self._finding(side, own, severity, detail)

    def _missing(self, side: int, quantity: Quantity) -> Finding:
        implied = {1, 2} if _IMPLY_TWO & {locale.language for locale in self._spoken} else {1}
        is_part_of_name = is_letter(self._texts[side][: quantity.span[0]].removesuffix("-")[-1:])
        severity = (
            "minor" if quantity.values & implied or is_part_of_name or self._is_given(side, quantity) else "major"
        )
        return self._finding(side, quantity, severity, f"the {SIDES[1 - side]} lacks it")
