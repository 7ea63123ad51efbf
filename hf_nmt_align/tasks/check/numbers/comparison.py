"""Pair the quantities of the two sides, and report those that differ, are missing, or have changed places."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from ....core.findings import Finding
from ....core.sentences import Sentence
from ..places import LinkedPlaces
from .agreement import Agreement, agreement, dates_of, has_same_unit, has_same_value, name_parts_of_date
from .missing import is_missing, severity_of_missing
from .quantities import Quantity
from .side import Side
from .vocabulary import is_letter

_BEFORE_LABEL = re.compile(
    r"(?i)(?:\b(?:v|ver|versi\w+|верси\w+|section|chapter|article|rule|release|build)|§|#)\.? ?$"
)
_SURE_LINK = 0.5
_MOST_QUANTITIES = 300  # of a side. Beyond that, as in a table, they are not compared

_Twins = tuple[Quantity, Quantity]  # the source's, and the target's


def number_findings(
    places: LinkedPlaces, sides: Sequence[Sentence], languages: Sequence[str | None], is_plural: bool = False
) -> list[Finding]:
    """`sides` have their codes blanked out. In a plural form, a small number may stand for the other's placeholder."""
    source, target = (Side(number, sides[number].text, languages[number]) for number in (0, 1))
    if not 0 < max(len(source.quantities), len(target.quantities)) <= _MOST_QUANTITIES:
        return []
    return list(_Comparison(source, target, places).findings(may_lack={0, 1, 2} if is_plural else set()))


class _Comparison:
    """Pairs are taken out of the sides' `unpaired`, from the surest sort to the loosest."""

    def __init__(self, source: Side, target: Side, places: LinkedPlaces) -> None:
        self._source, self._target, self._places = source, target, places
        self._both_ways = (source, target), (target, source)

    def findings(self, may_lack: set[int]) -> Iterator[Finding]:
        twins = self._pair(self._is_same_label) + self._pair(self._is_same_date_or_version) + self._pair(self._is_equal)
        differing = self._pair(lambda one, other: len(one.parts) == len(other.parts) > 2)
        self._take_apart()
        self._pair(self._is_equal)
        self._pair(lambda one, other: self._is_linked(one, other) and agreement(one, other) == Agreement.FULL)
        self._pair(lambda one, other: one.units and other.units and agreement(one, other) == Agreement.FULL)
        differing += self._pair(self._stands_for)

        missing = [
            (quantity, own, other)
            for own, other in self._both_ways
            for quantity in own.unpaired
            if is_missing(quantity, own, other, self._places) and may_lack.isdisjoint(quantity.values)
        ]
        # If each side has a number that the other lacks, one was changed into the other.
        stranded = {quantity for quantity, _, other in missing if not other.gives(quantity)}
        differing += self._pair(lambda one, other: one in stranded and other in stranded)

        for pair in differing:
            yield from self._differing(pair, "minor" if agreement(*pair) == Agreement.ROUGH else "critical")
        for quantity, own, other in missing:
            if quantity in own.unpaired:
                yield own.finding(quantity, severity_of_missing(quantity, own, other), f"the {other.name} lacks it")
        for pair in self._in_each_others_place(twins):
            yield from self._differing(pair, "critical")

    def _pair(self, belong_together: Callable[[Quantity, Quantity], object]) -> list[_Twins]:
        """Those in digits choose first, and then those whose places agree best."""

        def priority(pair: _Twins) -> tuple[int, float]:
            spans = pair[0].span, pair[1].span
            return sum(one.numeral.is_spelt for one in pair), -self._places.link(*spans) - self._places.likeness(*spans)

        ours, theirs = self._source.unpaired, self._target.unpaired
        candidates = [(one, other) for one, other in product(ours, theirs) if belong_together(one, other)]
        pairs = []
        for one, other in sorted(candidates, key=priority):
            if one in ours and other in theirs:
                ours.remove(one)
                theirs.remove(other)
                pairs.append((one, other))
        return pairs

    def _take_apart(self) -> None:
        """A date or a time that has no twin may be several numbers on the other side."""
        apart = {one for own, other in self._both_ways for one in own.unpaired if _may_be_apart(one, other)}
        for side in (self._source, self._target):
            for quantity in apart.intersection(side.unpaired):
                name_parts_of_date(quantity, side.locale)
            for own in (side.unpaired, side.quantities):
                own[:] = [part for one in own for part in (one.parts if one in apart else [one])]

    def _in_each_others_place(self, twins: list[_Twins]) -> Iterator[_Twins]:
        twins = list(filter(_can_be_swapped, twins))
        for first, second in self._places.swaps([(one.span, other.span) for one, other in twins]):
            if not has_same_value(twins[first][0], twins[second][0]):
                yield twins[first][0], twins[second][1]
                yield twins[second][0], twins[first][1]

    def _differing(self, pair: _Twins, severity: str) -> Iterator[Finding]:
        for (own, other), (quantity, counterpart) in zip(self._both_ways, (pair, pair[::-1]), strict=True):
            detail = f"in its place the {other.name} has {other.text[slice(*counterpart.extent)]!r:.60}"
            if own.typed(quantity) == other.typed(counterpart) and counterpart.values - quantity.values:
                detail += f", which there means {min(counterpart.values).normalize():f}"
            yield own.finding(quantity, severity, detail)

    # When a quantity of the source and one of the target belong together

    def _is_same_label(self, one: Quantity, other: Quantity) -> bool:
        """The 1.104 of a version is no amount, and so no locale's rules apply to it."""
        if self._source.typed(one) != self._target.typed(other):
            return False
        sides = (self._source, one.span[0]), (self._target, other.span[0])
        return any(_BEFORE_LABEL.search(side.text[max(start - 12, 0) : start]) for side, start in sides)

    def _is_same_date_or_version(self, one: Quantity, other: Quantity) -> bool:
        if not (one.parts and other.parts) or one.values or other.values:
            return False
        ours, theirs = dates_of(one, self._source.locale), dates_of(other, self._target.locale)
        is_surely_a_date = ours and theirs and "." not in self._source.typed(one)
        has_same_parts = [part.numeral.values for part in one.parts] == [part.numeral.values for part in other.parts]
        return bool(ours & theirs) or (has_same_parts and not is_surely_a_date)

    def _is_equal(self, one: Quantity, other: Quantity) -> bool:
        return has_same_unit(one, other) and (has_same_value(one, other) or self._has_unknown_scale(one, other))

    def _has_unknown_scale(self, *pair: Quantity) -> bool:
        """Whether one has a word such as "million", whose translation is a form that CLDR does not list."""
        for (own, other), (scaled, plain) in zip(self._both_ways, (pair, pair[::-1]), strict=True):
            if scaled.numeral.unscaled & plain.values and not plain.numeral.unscaled:
                partners = self._places.partners(own.number, (scaled.numeral.scale_start, scaled.numeral.end))
                return any(is_letter(other.text[start]) for start, _ in partners)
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
        if one.numeral.is_spelt and other.numeral.is_spelt:
            may_differ = _is_plain_count(one) and _is_plain_count(other)
        else:
            may_differ = not (self._source.gives(other) if one.numeral.is_spelt else self._target.gives(one))
        return may_differ and self._is_linked(one, other) and self._places.links_only_to(one.span, other.extent)


def _may_be_apart(quantity: Quantity, other: Side) -> bool:
    values = {value for own in other.quantities for one in (own, *own.parts) for value in one.values}
    are_given = [bool((part.values | part.variants) & values) or part.is_optional for part in quantity.parts]
    return any(are_given) and (all(are_given) or not quantity.values)


def _is_plain_count(quantity: Quantity) -> bool:
    return 1 < min(quantity.values) < 100 or bool(quantity.numeral.unscaled)


def _can_be_swapped(pair: _Twins) -> bool:
    """A word for "one" is more often an article, or a part of another word."""
    words = [one for one in pair if one.numeral.is_spelt or one.is_optional]
    return len(words) < 2 and not any(word.values == {1} for word in words)
