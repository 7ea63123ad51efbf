"""Make a repaired target one that its format accepts."""

import re
from collections.abc import Mapping
from html import unescape
from itertools import count

from ..core.bad_pairs import caught
from ..core.errors import BadPairError
from ..io.markup import icu
from ..io.markup.placeholders import is_unnumbered, mixes_numbering, numbered, slots_of
from ..io.markup.segment import Conventions, Element, Segment, parse_pair
from .matching import Place

_PAIR_NUMBER = re.compile(r"""(\si\s*=\s*["'])([^"']*)""")
_CDATA = re.compile(r"(\s*)<!\[CDATA\[(?:(?!\]\]>).)*\]\]>(\s*)", re.DOTALL)


def mend_placeholders(
    source: Segment,
    target: Segment,
    grafts: Mapping[Element, Element],
    places: Mapping[Element, Place],
    conventions: Conventions,
) -> None:
    """Give each renamed placeholder its name back, and see that each unnumbered one gets its own value."""
    standing = {(one.start, one.end): one for one in target.placeholders}
    twins = {}
    for one in source.placeholders:
        if twin := grafts.get(one) or standing.get((places[one].start, places[one].end)):
            twins[one] = twin
            if places[one].by == "renamed":
                twin.opening = twin.placeholder = one.opening

    in_turn = [one for one in source.placeholders if is_unnumbered(one.placeholder)]
    if not in_turn or any(one not in twins for one in in_turn) or source.syntax:
        return
    rank = {element: k for k, element in enumerate(target.placeholders)}
    as_they_stand = sorted(in_turn, key=lambda one: rank[twins[one]])
    is_mixed = mixes_numbering([twins[one].placeholder for one in in_turn])
    if not is_mixed and (as_they_stand == in_turn or not is_unnumbered(twins[in_turn[0]].placeholder)):
        return
    slots = slots_of([one.placeholder for one in in_turn])
    can_number = conventions.syntax.can_number or is_mixed or all(one.placeholder[0] == "{" for one in in_turn)
    if can_number and not any("*" in slot.type for slot in slots):
        for one, slot in zip(in_turn, slots, strict=True):
            twins[one].opening = numbered(one.opening, slot)
            places[one].is_doubtful |= one not in grafts and not is_mixed
    elif grafts.keys() & in_turn:  # the order cannot change, so each place takes the value whose turn it is
        for one, wanted in zip(as_they_stand, in_turn, strict=True):
            twins[one].opening = wanted.opening
            places[one].is_doubtful = True


def add_spaces(grafts: Mapping[Element, Element], places: Mapping[Element, Place]) -> None:
    for element, graft in grafts.items():
        graft.opening = " " * places[element].space_before + graft.opening
        if graft.wraps:
            graft.closing += " " * places[element].space_after
        else:
            graft.opening += " " * places[element].space_after


def renumber_pairs(target: Segment, grafts: Mapping[Element, Element]) -> None:
    """In TMX, each side numbers its `<bpt>` for itself, and no two may have the same `i`."""
    added = list(grafts.values())
    own = (one.tag.attributes.get("i") for one in target.root.descendants() if one not in added)
    taken = set(filter(None, own))
    used = taken | {one.tag.attributes.get("i") for one in added}
    free = (str(number) for number in count(1) if str(number) not in used)
    new: dict[str, str] = {}
    for graft in added:
        if graft.tag.name in ("bpt", "ept") and (old := graft.tag.attributes.get("i")) in taken:
            number = new.get(old) or new.setdefault(old, next(free))
            graft.opening = _PAIR_NUMBER.sub(rf"\g<1>{number}", graft.opening, count=1)
            graft.closing = _PAIR_NUMBER.sub(rf"\g<1>{number}", graft.closing, count=1)


def unquoted(source: str, target: str, conventions: Conventions) -> str:
    """In ICU, the apostrophe of `d'{name}` starts a quote. Unless the source too quotes something, double it."""
    is_icu = conventions.syntax.quoting or icu.has_branches(source)
    doubled = (
        icu.with_apostrophes_doubled(target, conventions.syntax.quoting)
        if is_icu and not icu.is_angulars(source)
        else target
    )
    if doubled == target:
        return target
    as_it_is, mended = (caught(parse_pair, source, text, conventions) for text in (target, doubled))
    if isinstance(mended, BadPairError) or mended[0].quoted:
        return target
    return doubled if isinstance(as_it_is, BadPairError) or as_it_is[1].quoted else target


def with_line_ends_of(source: str, target: str) -> str:
    """gettext needs both sides or neither to start with a line break, and to end with one."""
    if source.startswith("\n") != target.startswith("\n"):
        target = "\n" + target if source.startswith("\n") else target.lstrip("\n")
    if source.endswith("\n") != target.endswith("\n"):
        target = target + "\n" if source.endswith("\n") else target.rstrip("\n")
    return target


def escaped_like(original: str, repaired: str) -> str:
    """If a target was one CDATA section, make it one again, unless it now holds real elements."""
    section = _CDATA.fullmatch(original)
    if not section or "<" in repaired or "]]>" in unescape(repaired):
        return repaired
    inner = repaired.removeprefix(section[1]).removesuffix(section[2])
    return f"{section[1]}<![CDATA[{unescape(inner)}]]>{section[2]}"
