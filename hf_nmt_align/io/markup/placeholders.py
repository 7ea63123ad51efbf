"""Tell which value a placeholder takes, and find a message's placeholders again in its translation."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from ...core.links import Span
from .syntax import Syntax

_COUNT = re.compile(r"%.*[diu]$|%L?n$|(?i:.*((?<!ac)(?<!dis)count(?!ry)|num|\bn\b))")
_PRINTF = re.compile(
    r"%(?:(?P<number>[0-9]+)\$|\((?P<name>.*)\)|\[(?P<index>[0-9]+)\])?(?P<size>[-+ #',.*$0-9I]*)"
    r"(?P<length>hh|ll|[hlLqjzZt])?(?P<conversion>[A-Za-z@]|<PRI\w+>|@\w+@)"
)
_FIELD = re.compile(r"\{(?P<name>[\w.-]*)(?P<format>[!:,].*)?\}")
_KIND_OF_FIELD = re.compile(",[a-z]+")
_HOLE = re.compile(r"^ |  | [.,]| $")
_ALIKE = {letter: group[0] for group in ("di", "uoxX", "feEFgGaA", "sr") for letter in group}


class Slot(NamedTuple):
    """The value that a placeholder takes, by its name or number, and the type that the value must have."""

    key: str
    type: str = ""


class Found(NamedTuple):
    span: Span
    is_same: bool  # otherwise it only stands in the place of the placeholder that was looked for


def _slot(placeholder: str) -> Slot:
    """An unnumbered placeholder's key is only its mark."""
    if (printf := _PRINTF.fullmatch(placeholder)) and placeholder not in ("%n", "%Ln"):
        key = printf["number"] or printf["name"] or printf["index"] or ""
        conversion = _ALIKE.get(printf["conversion"], printf["conversion"])
        return Slot(f"%{key}", "*" * printf["size"].count("*") + (printf["length"] or "") + conversion)
    compact = placeholder.replace(" ", "")
    if field := _FIELD.fullmatch(compact):
        # A translation may give a date or a number its own style.
        kind = _KIND_OF_FIELD.match(field["format"] or "")
        return Slot("{" + field["name"], kind[0] if kind else "" if field["name"] else field["format"] or "")
    return Slot("$" + compact.strip("${}") if compact.startswith("$") else f"={compact}")


def is_unnumbered(placeholder: str) -> bool:
    """Whether it takes the next value in turn, as `%s` does, and so cannot be moved past another."""
    return _slot(placeholder).key in ("%", "{")


def slots_of(placeholders: Sequence[str]) -> list[Slot]:
    """Return what each placeholder of a message takes. The second `%s` takes what `%2$s` does."""
    slots, next_number = [], {"%": 1, "{": 0}
    for key, type in map(_slot, placeholders):
        if key in next_number:
            next_number[key] += type.count("*")  # a star takes a value too
            slots.append(Slot(f"{key}{next_number[key]}", type))
            next_number[key] += 1
        else:
            slots.append(Slot(key, type))
    return slots


def mixes_numbering(placeholders: Sequence[str]) -> bool:
    """Whether some placeholders have a number and others of their sort have none, which no formatter takes."""
    keys = {_slot(one).key for one in placeholders}
    return any(key[1:].isdigit() and key[0] in keys for key in keys)


def numbered(placeholder: str, slot: Slot) -> str:
    """Write an unnumbered placeholder with the number of its `slot`."""
    return slot.key + "$" * (placeholder[0] == "%") + placeholder[1:]


def is_count(placeholder: str) -> bool:
    """Whether it seems to stand for a whole number, as `%d` and `{count}` do."""
    return bool(_COUNT.match(placeholder))


def counts_in(singular: str, plural: str, syntax: Syntax) -> set[str]:
    """Return the placeholders of a message's plural that may stand for its count."""
    of_singular, of_plural = (list(syntax.find(one, one)) for one in (singular, plural))
    counts = {match[0] for match in of_plural if is_count(match[0]) or len(of_plural) == 1}
    counts |= {match[0] for match in of_plural} - {match[0] for match in of_singular}
    # In "%1 file in %2", it is the last one before the two differ.
    same = next((k for k, (a, b) in enumerate(zip(singular, plural, strict=False)) if a != b), len(singular))
    before = [match[0] for match in of_plural if match.end() <= same < len(plural)]
    return counts or set(before[-1:])


def has_hole(target: str, source: str) -> bool:
    """Whether the target has a space too many, as if a placeholder had been cut out."""
    return bool(_HOLE.search(target)) and not _HOLE.search(source)


def find_again(placeholders: Sequence[str], source: str, target: str, syntax: Syntax) -> list[Found | None]:
    """
    Return where each of the `source`'s placeholders is in `target`, or None for one that is not there.

    One with a name or a number is matched by that, and others in order, as a format string fills them. Failing that, it
    takes any placeholder that is left over, since translators turn `{language}` into `{Sprache}`.
    """
    spare = defaultdict[Slot, deque[Span]](deque)
    for start, end in _spans_in(source, target, placeholders, syntax):
        spare[_slot(target[start:end])].append((start, end))

    slots = slots_of(placeholders)
    places = [spare[slot].popleft() if spare[slot] else None for slot in slots]
    for k, slot in enumerate(slots):
        unnumbered = spare[Slot(slot.key[0], slot.type)]
        if not places[k] and slot.key[1:].isdigit() and unnumbered:
            places[k] = unnumbered.popleft()

    left_over = deque(sorted(span for slot, spans in spare.items() if slot not in slots for span in spans))
    renamed = [Found(left_over.popleft(), False) if left_over and not place else None for place in places]
    return [Found(place, True) if place else other for place, other in zip(places, renamed, strict=True)]


def _spans_in(source: str, target: str, wanted: Sequence[str], syntax: Syntax) -> list[Span]:
    spans = [match.span() for match in syntax.find(target, source)]
    if syntax.is_strict or syntax.is_empty:
        return spans
    # `%s` may have gained neighbours that hide it from the usual pattern, as in "%sten".
    seen = [target[start:end] for start, end in spans]
    if hidden := sorted({text for text in set(wanted) if seen.count(text) < wanted.count(text)}, key=len, reverse=True):
        rest = syntax.pattern.sub(lambda match: "\0" * len(match[0]), target)
        spans += [match.span() for match in re.finditer("|".join(map(re.escape, hidden)), rest)]
    return sorted(spans)
