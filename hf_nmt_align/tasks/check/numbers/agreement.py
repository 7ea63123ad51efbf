"""Whether two quantities say the same."""

from collections.abc import Iterator
from decimal import Decimal
from enum import IntEnum
from itertools import product

from babel import Locale

from .measures import converted, is_currency, usual_counterparts
from .quantities import Quantity

_EXACT_ENOUGH = 0.02
_CLOSE = 0.1


class Agreement(IntEnum):
    NONE = 0
    ROUGH = 1  # rounded, or changed into another currency at a rate that nobody can check
    FULL = 2


def has_same_value(one: Quantity, other: Quantity) -> bool:
    if one.role and other.role and one.role != other.role:
        return False
    if one.is_exact_hour and other.is_exact_hour:
        return bool(one.values & other.values)
    return bool(one.values & (other.values | other.variants) or one.variants & other.values)


def has_same_unit(one: Quantity, other: Quantity) -> bool:
    """A unit that is not named, or not known, may be any."""
    return not (one.units and other.units) or bool(one.units & other.units)


def agreement(one: Quantity, other: Quantity) -> Agreement:
    is_same_unit = has_same_unit(one, other)
    if is_same_unit and has_same_value(one, other):
        return Agreement.FULL
    if any(map(is_currency, one.units)) and any(map(is_currency, other.units)) and not is_same_unit:
        return Agreement.NONE if has_same_value(one, other) else Agreement.ROUGH
    best = max(_conversions(one, other), default=Agreement.NONE)
    is_rounded = is_same_unit and (_is_rounded(one, other) or _is_rounded(other, one))
    return max(best, Agreement.ROUGH) if is_rounded else best


def _step(value: Decimal) -> float:
    """Return the worth of the last digit that is not a trailing zero."""
    return 10.0 ** int(value.normalize().as_tuple().exponent)


def _conversions(one: Quantity, other: Quantity) -> Iterator[Agreement]:
    ours, theirs = one.units or one.implied_units, other.units or other.implied_units
    are_both_named = bool(ours and theirs)
    ours, theirs = ours or usual_counterparts(theirs), theirs or usual_counterparts(ours)
    for unit, other_unit, value, other_value in product(ours, theirs, one.values, other.values):
        for expected in converted(float(value), unit, other_unit) if unit != other_unit else ():
            error, size = abs(expected - float(other_value)), abs(expected)
            is_rounded = error <= min(_step(other_value) / 2, max(_CLOSE * size, 0.5 * (size > 2)))
            is_rounded |= unit in ("celsius", "fahrenheit") and error < 1
            if (is_rounded or error <= _EXACT_ENOUGH * size) and are_both_named:
                yield Agreement.FULL
            elif (is_rounded or error <= _CLOSE * size) and value != other_value:
                yield Agreement.ROUGH


def _is_rounded(short: Quantity, long: Quantity) -> bool:
    """As "1.2 million" is 1,234,567."""
    pairs = product(short.values, long.values) if short.numeral.unscaled and not long.numeral.unscaled else ()
    return any(abs(float(value - exact)) < min(_step(value) / 2, _CLOSE * abs(float(value))) for value, exact in pairs)


def name_parts_of_date(quantity: Quantity, locale: Locale | None) -> None:
    """If it is a date that can be read in only one way, say which part is the month, and which the day."""
    dates = dates_of(quantity, locale)
    if len(dates) == 1:
        ((_, month, day),) = dates
        for part in quantity.parts[1:] if max(quantity.parts[0].values) > 31 else quantity.parts[:2]:
            part.role = "" if month == day else "month" if month in part.numeral.values else "day"


def dates_of(quantity: Quantity, locale: Locale | None) -> set[tuple[int, int, int]]:
    """Return each (year of the century, month, day) that digits such as 03/04/2020 may stand for."""
    if len(quantity.parts) != 3:
        return set()
    first, second, third = (int(min(part.numeral.values)) for part in quantity.parts)
    widths = [part.span[1] - part.span[0] for part in quantity.parts]
    readings = {"y": (first, second, third)} if widths[0] == 4 else {}
    if widths[0] <= 2 and widths[2] in (2, 4):
        readings = {"d": (third, second, first), "M": (third, first, second)}
    dates = {key: (year % 100, month, day) for key, (year, month, day) in readings.items() if month <= 12 and day <= 31}
    # Without a region, English may put either first.
    is_settled = locale and (locale.territory or locale.language != "en")
    usual = locale.date_formats["short"].pattern[0] if locale and is_settled else ""
    return {dates[usual]} if usual in dates else set(dates.values())
