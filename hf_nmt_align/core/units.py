"""A unit of attention: one head, read at one of two decoding steps."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

from .errors import AlignmentError


class Unit(NamedTuple):
    """An attention head, read at the step that predicts a target piece (shift 0) or takes it as input (shift 1)."""

    layer: int
    head: int
    shift: int


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def parse_heads(value: Any) -> tuple[Unit, ...] | None:
    """Read the option `heads`. `auto` gives None, which leaves the choice to the copy probe."""
    return None if is_auto(value) else parse_units(value)


def parse_units(value: Any, name: str = "heads") -> tuple[Unit, ...]:
    """Read a list of triples, or the command line's `layer:head:shift,...`. Repeats are dropped."""
    try:
        triples = [map(int, item.split(":")) for item in value.split(",")] if isinstance(value, str) else value
        units = [Unit(*triple) for triple in triples]
    except (TypeError, ValueError):
        units = []
    if not units or not all(isinstance(n, Integral) and n >= 0 and one.shift in (0, 1) for one in units for n in one):
        raise AlignmentError(
            f"`{name}` must be 'auto', or zero-based (layer, head, shift) triples with shift 0 or 1, such as "
            f"[(2, 5, 1), (4, 0, 0)] or '2:5:1,4:0:0'. Got {value!r}."
        )
    return tuple(dict.fromkeys(Unit(*map(int, unit)) for unit in units))


def format_units(units: Iterable[Unit]) -> str:
    """Write units as the command line takes them."""
    return ",".join(":".join(map(str, unit)) for unit in units)
