"""Find the placeholders and tags that a translation has lost, added, renamed or broken."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from ..core.errors import BadPairError
from ..core.plurals import CATEGORIES
from ..io.markup import icu
from ..io.markup.placeholders import is_unnumbered, mixes_numbering, slots_of
from ..io.markup.segment import Conventions, Element, Segment, parse_pair
from .matching import Matching
from .variables import is_variable

_REAL_TAG = re.compile("<[^<>]*>")
_MAY_HAVE_CODES = re.compile(r"[<{}%$~]|&lt;")


class CodeFault(NamedTuple):
    """
    Attributes:
        side: 0 if the code is the source's, and 1 if it is the target's.
        code: As it was typed. It is empty if the fault is the whole target's.
        offset: About where it is in that side's plain text.
        severity: `critical` if a program may fail or show a wrong value, and `major` if it loses some formatting.
    """

    side: int
    code: str
    offset: int
    cause: str
    severity: str = "critical"


def code_faults(source: str, target: str, conventions: Conventions) -> list[CodeFault]:
    """Both sides are markup. A source that is itself broken gives nothing to compare with."""
    faults = list(_line_end_faults(source, target, conventions))
    if source == target or not _MAY_HAVE_CODES.search(source + target):
        return faults
    try:
        ours, theirs, lacking = parse_pair(source, target, conventions)
    except BadPairError as error:
        return faults if "source" in error.cause else [CodeFault(1, "", 0, error.cause)]
    if refusal := _refusal_by_icu(source, theirs.text, conventions):
        return [CodeFault(1, "", 0, f"ICU refuses the message ({refusal})")]

    faults += [CodeFault(0, argument.split()[0], 0, "the target lacks this argument") for argument in sorted(lacking)]
    if icu.has_branches(source):
        faults += _misnamed_branches(Segment.parse(source, conventions.dialect), theirs)
    formatted = (source, target) if conventions.dialect == "gettext" else _as_formatted(ours, theirs)
    cause = "an apostrophe in the target quotes it" if theirs.quoted else "the target lacks it"
    faults += [fault for _, fault in _unmatched(0, ours, theirs, conventions, cause)]
    faults += _added(source, target, conventions)
    if not icu.has_branches(source + target) and not any(fault.severity == "critical" for fault in faults):
        faults += _misfits(formatted[0], formatted[1], conventions)
    return list(dict.fromkeys(faults))


def critical_faults(source: str, target: str, conventions: Conventions) -> list[CodeFault]:
    return [fault for fault in code_faults(source, target, conventions) if fault.severity == "critical"]


def _added(source: str, target: str, conventions: Conventions) -> Iterator[CodeFault]:
    try:
        theirs, ours, _ = parse_pair(target, source, conventions)
    except BadPairError:
        return
    # Any branch may show a value that the message has, and so may a target whose source quotes it.
    known = f"{source}#" if ours.quoted or icu.has_branches(source) else ""
    for element, fault in _unmatched(1, theirs, ours, conventions, "the source lacks it"):
        if not (element.placeholder and element.placeholder in known):
            yield fault


def _as_formatted(*sides: Segment) -> tuple[str, ...]:
    """Return what a program will format: the text, and the placeholders in escaped tags and in codes."""
    codes = [[one for one in side.root.descendants() if one.tag.name == "ph" and not one.wraps] for side in sides]
    has_content = all(one.opening.endswith("</ph>") for own in codes for one in own) and len(set(map(len, codes))) == 1
    texts = []
    for side, own in zip(sides, codes, strict=True):
        parts, done = [], 0
        for element in side.root.descendants():
            if element.tag.pair.startswith("escaped") or (has_content and element in own):
                parts += [side.text[done : element.start], unescape(_REAL_TAG.sub(" ", element.opening))]
                done = element.start
        texts.append("".join(parts) + side.text[done:])
    return tuple(texts)


def _misnamed_branches(source: Segment, target: Segment) -> Iterator[CodeFault]:
    """Yield the keys that were translated, so that their branches are never chosen."""
    known = defaultdict[str, set[str]](set)
    for argument in (one for one in source.root.descendants() if one.tag.role == "argument"):
        known[argument.tag.id].update(branch.tag.id for branch in argument.children)
    for argument in (one for one in target.root.descendants() if one.tag.role == "argument"):
        keys = [branch.tag.id for branch in argument.children]
        if argument.tag.id.endswith(" select"):  # a language may add a gender of its own
            odd = set(keys) - known[argument.tag.id] if known[argument.tag.id] - set(keys) else set()
        else:
            odd = {key for key in keys if key not in (*CATEGORIES, "other") and not key.startswith("=")}
        yield from (CodeFault(1, key, argument.start, "no value chooses this branch") for key in sorted(odd))


def _unmatched(
    side: int, own: Segment, other: Segment, conventions: Conventions, cause: str
) -> Iterator[tuple[Element, CodeFault]]:
    matching = Matching(own, other, conventions)
    renamed = [one for one, place in matching.places().items() if place.by == "renamed"]
    for element in matching.lost + renamed:
        if not element.opening or element.opening in conventions.may_lack:
            continue
        if element in renamed and element.tag.attributes.keys() & {"href", "src"}:
            fault = CodeFault(side, element.opening, element.start, "the other side has another address", "minor")
        else:
            severity = "critical" if is_variable(element, own.text) else "major"
            fault = CodeFault(side, element.opening, element.start, cause, severity)
        yield element, fault


def _refusal_by_icu(source: str, target: str, conventions: Conventions) -> str | None:
    is_icu = conventions.syntax.quoting or icu.has_branches(source + target)
    if not is_icu or conventions.syntax.is_empty or icu.is_angulars(source):
        return None
    refusal = icu.refusal(target)
    return None if not refusal or icu.refusal(Segment.parse(source, conventions.dialect).text) else refusal


def _misfits(source: str, target: str, conventions: Conventions) -> Iterator[CodeFault]:
    """Compare the values that the two messages take, as `msgfmt -c` does."""
    found = [list(conventions.syntax.find(own, other)) for own, other in ((source, target), (target, source))]
    typed = [[match[0] for match in matches] for matches in found]
    if mixes_numbering(typed[1]) and not mixes_numbering(typed[0]):
        cause = "others have numbers, so it needs one too"
        yield from (CodeFault(1, match[0], match.start(), cause) for match in found[1] if is_unnumbered(match[0]))
        return
    is_hidden = any(target.count(one) > typed[1].count(one) for one in typed[0]) and not conventions.syntax.is_strict
    if conventions.syntax.quoting or is_hidden:
        return  # some are quoted, or have neighbours that hide them from the usual pattern
    slots = list(map(slots_of, typed))
    for side, cause in ((1, "it would be filled with another value"), (0, "the target lacks it")):
        odd = [match for match, slot in zip(found[side], slots[side], strict=True) if slot not in slots[1 - side]]
        if odd := [match for match in odd if match[0] not in conventions.may_lack]:
            yield from (CodeFault(side, match[0], match.start(), cause) for match in odd)
            return


def _line_end_faults(source: str, target: str, conventions: Conventions) -> Iterator[CodeFault]:
    for edge, is_at in (("start", str.startswith), ("end", str.endswith)) if conventions.checks_line_ends else ():
        if is_at(source, "\n") != is_at(target, "\n"):
            side = int(is_at(target, "\n"))
            offset = 0 if edge == "start" else len((source, target)[side]) - 1
            yield CodeFault(side, "\n", offset, f"gettext needs both sides or neither to {edge} with a line break")
