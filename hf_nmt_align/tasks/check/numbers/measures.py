"""Units and currencies: their names from CLDR, and their sizes from Pint."""

import re
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from babel import Locale
from babel.numbers import get_currency_name, get_currency_symbol
from babel.units import format_unit

from .vocabulary import Names, runs_on

if TYPE_CHECKING:
    import pint

_UNITS = """
    length-kilometer length-meter length-centimeter length-millimeter length-micrometer length-mile length-yard
    length-foot length-inch length-nautical-mile mass-tonne mass-ton mass-kilogram mass-gram mass-milligram
    mass-microgram mass-pound mass-ounce mass-stone volume-liter volume-deciliter volume-centiliter volume-milliliter
    volume-gallon volume-pint volume-cup volume-fluid-ounce volume-cubic-meter area-square-kilometer area-square-meter
    area-hectare area-acre area-square-mile area-square-foot speed-kilometer-per-hour speed-mile-per-hour
    speed-meter-per-second speed-knot duration-century duration-decade duration-year duration-month duration-week
    duration-day duration-hour duration-minute duration-second duration-millisecond temperature-celsius
    temperature-fahrenheit digital-byte digital-kilobyte digital-megabyte digital-gigabyte digital-terabyte
    digital-kilobit digital-megabit digital-gigabit power-milliwatt
    pressure-bar pressure-hectopascal pressure-pound-force-per-square-inch power-watt power-kilowatt power-megawatt
    power-horsepower energy-kilocalorie energy-kilojoule energy-kilowatt-hour electric-volt electric-ampere
    electric-milliampere frequency-hertz frequency-kilohertz frequency-megahertz frequency-gigahertz concentr-percent
    concentr-permille
"""
_CURRENCIES = "USD EUR GBP JPY CNY CHF CAD AUD NZD HKD INR KRW RUB BRL MXN SEK NOK DKK PLN CZK TRY UAH ILS THB VND"
_MORE_NAMES = {
    "kilo": "kilogram",
    "kilos": "kilogram",
    "lbs": "pound",
    "mcg": "microgram",
    "µg": "microgram",
    "kph": "kilometer-per-hour",
    "％": "percent",
    **{f"{prefix[0]}iB": f"{prefix}byte" for prefix in ("kilo", "mega", "giga", "tera")},
    **{f"{prefix[0]}{rate}": f"{prefix}bit" for prefix in ("kilo", "mega", "giga") for rate in ("bps", "bit")},
    "ºC": "celsius",
    "℃": "celsius",
    "ºF": "fahrenheit",
    "℉": "fahrenheit",
}
# What translators convert into each other.
_METRIC = {
    "mile": ("kilometer",),
    "yard": ("meter",),
    "foot": ("meter",),
    "inch": ("centimeter", "millimeter"),
    "pound": ("kilogram",),
    "mile-per-hour": ("kilometer-per-hour",),
    "fahrenheit": ("celsius",),
}
_WORDS_TOO = {"in", "a", "A", "c", "st", "pt", "bar", "'", '"', "′", "″", "#"}
_SAMPLES = 1, 2, 3, 5, 11, 1.5  # so that each plural form comes up
_DIGITS = re.compile(r".*\d\s*")


def is_currency(unit: str) -> bool:
    return unit.isupper()


def usual_counterparts(units: Set[str]) -> set[str]:
    """Return the metric units for imperial ones, and the other way round."""
    metric = {other for unit in units for other in _METRIC.get(unit, ())}
    return metric | {unit for unit, others in _METRIC.items() if units & set(others)}


def _names_of(unit: str, locale: Locale, lengths: tuple[str, ...]) -> set[str]:
    written = {format_unit(number, unit, length, locale=locale) for number in _SAMPLES for length in lengths}  # type: ignore[arg-type]
    names = {_DIGITS.sub("", text) for text in written}
    # Without its dot, a Thai abbreviation would be the start of any word.
    return {name if runs_on(name[:1]) else name.rstrip(".") for name in names}


def _unit_names(locale: Locale) -> Iterator[tuple[str, str]]:
    locales = [locale, Locale("en"), Locale("en", "GB")]
    for unit in _UNITS.split():
        own = unit.partition("-")[2]
        for name in set().union(*(_names_of(unit, one, ("long", "short")) for one in locales)) - _WORDS_TOO:
            yield name, own
            if own.endswith("-per-hour"):  # "miles an hour" is read only as far as its first word
                yield name, own.partition("-")[0]
            if own == "pound":
                yield name, "GBP"
            if own in ("ton", "tonne"):  # which few languages tell apart
                yield from ((name, "ton"), (name, "tonne"))
    for name in set().union(*(_names_of("angle-degree", one, ("long", "narrow")) for one in locales)):
        yield from ((name, "celsius"), (name, "fahrenheit"))
    yield from _MORE_NAMES.items()


def _currency_signs(locale: Locale) -> Iterator[tuple[str, str]]:
    for code in _CURRENCIES.split():
        signs = {get_currency_symbol(code, one) for one in (locale, Locale("en"))}
        # `$` alone may be `CA$`.
        bare = {sign[-1] for sign in signs if not sign[-1].isalpha() and sign[-1] != "."}
        yield from ((sign, code) for sign in {code, *signs, *bare} - {"TRY"})


def _currency_names(locale: Locale) -> Iterator[tuple[str, str]]:
    """A text says "dollars" for CLDR's "US dollars", so each word of a name stands for it."""
    for code in _CURRENCIES.split():
        for name in {get_currency_name(code, count, locale) for count in (None, *_SAMPLES)}:
            yield name, code
            yield from ((word, code) for word in re.split("[ -]", name) if len(word) > 3)


@lru_cache(maxsize=64)
def currency_signs(locale: Locale) -> Names[str]:
    """Those that may stand before an amount."""
    return Names(_currency_signs(locale))


@lru_cache(maxsize=64)
def unit_names(locale: Locale) -> Names[str]:
    """A name means CLDR's units, such as `mile`, or currencies, such as `GBP`. "Pounds" means both."""
    return Names([*_unit_names(locale), *_currency_signs(locale), *_currency_names(locale)], inflects=True)


@cache
def _registry() -> "pint.UnitRegistry":
    import pint  # which takes most of a second, and most files never need it

    return pint.UnitRegistry()


def _in_pint(unit: str) -> str:
    name = re.sub(r"square-(\w+)", r"\1**2", re.sub(r"cubic-(\w+)", r"\1**3", unit))
    return name.replace("pound-force", "force_pound").replace("-per-", "/").replace("-", "_")


@cache
def _conversion(unit: str, other: str) -> tuple[float, float] | None:
    """Return the factor and the offset that turn one unit into another, unless that measures something else."""
    if is_currency(unit) or is_currency(other) or unit.endswith(("byte", "bit")) != other.endswith(("byte", "bit")):
        return None
    zero, one = (_registry().Quantity(value, _in_pint(unit)) for value in (0, 1))
    if not one.is_compatible_with(_in_pint(other)):
        return None
    offset = float(zero.to(_in_pint(other)).magnitude)
    return float(one.to(_in_pint(other)).magnitude) - offset, offset


def converted(value: float, unit: str, other: str) -> list[float]:
    """Return each value that it may have in the `other` unit. Degrees may be a temperature, or a difference."""
    conversion = _conversion(unit, other)
    return [value * conversion[0] + conversion[1], value * conversion[0]] if conversion else []
