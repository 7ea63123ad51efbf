"""Decide whether a number that has no counterpart in digits is really missing, and how much that matters."""

import re
from itertools import product

from ..places import LinkedPlaces
from .agreement import agreement
from .measures import converted, unit_names
from .quantities import Quantity
from .side import Side
from .vocabulary import is_letter

_IMPLY_TWO = {"ar", "he", "ja", "ko"}  # in these, "2 days" is one word, or "both" is "2 people"
_REST_OF_WORD = re.compile(r"(?:-[^\W\d]+)+|[^\W\d]|")  # as in "13-year-old" and `10代`
_SPELT_LINK = 0.8


def is_missing(quantity: Quantity, own: Side, other: Side, places: LinkedPlaces) -> bool:
    if quantity.numeral.is_spelt or quantity.is_optional:
        return False
    if other.gives(quantity):  # it is said once for two places, or was lost in one of them
        return not places.partners(own.number, quantity.extent)
    if _is_said_in_another_unit(quantity, [*own.quantities, *other.quantities]):
        return False
    return not (_is_a_bare_unit(quantity, own, other, places) or _is_a_word(quantity, own, other, places))


def severity_of_missing(quantity: Quantity, own: Side, other: Side) -> str:
    implied = {1, 2} if _IMPLY_TWO & {own.spoken.language, other.spoken.language} else {1}
    is_part_of_name = is_letter(own.text[: quantity.span[0]].removesuffix("-")[-1:])
    return "minor" if quantity.values & implied or is_part_of_name or other.gives(quantity) else "major"


def _is_said_in_another_unit(quantity: Quantity, others: list[Quantity]) -> bool:
    """As in "10 miles (16 km)"."""
    measures = (other for other in others if quantity.units and other.units and other.units != quantity.units)
    return any(agreement(quantity, other) for other in measures)


def _is_a_bare_unit(quantity: Quantity, own: Side, other: Side, places: LinkedPlaces) -> bool:
    """As "the last 7 days" is "last week"."""
    partners = places.partners(own.number, quantity.extent)
    names = filter(None, (unit_names(other.spoken).starting_at(other.text, start) for start, _ in partners))
    units = {unit for _, meanings in names for unit in meanings} - set(quantity.units)
    choices = product(quantity.values, quantity.units, units)
    return any(abs(size - 1) < 0.03 for value, *pair in choices for size in converted(float(value), *pair))


def _is_a_word(quantity: Quantity, own: Side, other: Side, places: LinkedPlaces) -> bool:
    """A word that is linked to the number and to nothing else may say it, as "dozen" does."""
    end_of_word = _REST_OF_WORD.match(own.text, quantity.span[1]).end()  # type: ignore[union-attr]
    within = quantity.extent[0], max(quantity.extent[1], end_of_word)
    months = [one.span for one in other.quantities if one.role == "month"]
    for partner in places.own_partners(own.number, within, quantity.span):
        source, target = (partner, quantity.span) if own.number else (quantity.span, partner)
        if other.text[partner[0]].isalpha() and partner not in months and places.link(source, target) >= _SPELT_LINK:
            return True
    return False
