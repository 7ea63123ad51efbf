"""Find which of the source's tags and placeholders the target has kept."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import TypeVar

from ..core.links import Span
from ..core.plurals import serves_one_number
from ..io.markup.placeholders import Slot, find_again, has_hole, slots_of
from ..io.markup.segment import Conventions, Element, Segment
from ..io.markup.tokens import FILE_DIALECTS, XML_DIALECTS

_ANNOTATIONS = ("mrk", "sm", "em", "cp", "")  # in XLIFF and TMX each side has its own. A comment has no name


def _name_unless_distinct(element: Element) -> object:
    """XLIFF 2 lets a target add copies of codes. A copy stands for no other code, and none for one that must stay."""
    attributes = element.tag.attributes
    return element if "copyof" in attributes or attributes.get("candelete") == "no" else element.tag.name


_KEYS: tuple[Callable[[Element], object], ...] = (  # from the surest match to the loosest
    lambda element: (element.opening, element.tag.name, element.tag.id, element.closing),
    lambda element: (element.tag.name, element.tag.id),
    lambda element: element.tag.id or element,
    _name_unless_distinct,
)


@dataclass
class Place:
    """
    An element's character span in the target.

    Attributes:
        by: The rule: links, whole, kept, renamed, position or guess.
        is_doubtful: Whether a place that is no mere guess should yet be looked at.
        space_before: Whether the element must bring a space of its own. So too `space_after`.
    """

    start: int
    end: int
    by: str
    score: float | None = None
    is_doubtful: bool = False
    space_before: bool = False
    space_after: bool = False


Counterpart = TypeVar("Counterpart", Element, Place)


class Matching:
    """
    Pairs the elements of the two sides, within each branch of any ICU message.

    An element that is missing but not lost is taken out of the source's tree. Such are an annotation, one that was
    moved into or out of a branch, and one that the `conventions` let it lack.

    Attributes:
        twins: For each kept tag of the source, the target's.
        placeholders: The place of each kept placeholder.
    """

    def __init__(self, source: Segment, target: Segment, conventions: Conventions) -> None:
        self.twins: dict[Element, Element] = {source.root: target.root}
        self.placeholders: dict[Element, Place] = {}
        self._source, self._conventions = source, conventions
        self._text = _blanked(target.text, target.quoted)
        self._annotations = _ANNOTATIONS if conventions.dialect in XML_DIALECTS else ()
        self._lookalikes: list[list[Element]] = []  # equal codes, of which the target kept only some
        self._match(source.root, target.root, set(conventions.may_lack))

    @property
    def lost(self) -> list[Element]:
        return [
            one for one in self._source.root.descendants() if one not in self.twins and one not in self.placeholders
        ]

    def places(self) -> dict[Element, Place]:
        """Return the place of everything that was kept."""
        tags = {
            one: Place(
                twin.start, twin.end, "renamed" if one.tag.id and twin.tag.id not in ("", one.tag.id) else "kept"
            )
            for one, twin in self.twins.items()
        }
        return tags | self.placeholders

    def settle(self, expected: Callable[[Element], float]) -> None:
        """Decide which of several equal codes were kept, given each one's `expected` offset in the target."""
        lost = set(self.lost)
        for group in (group for group in self._lookalikes if not lost.isdisjoint(group)):
            offsets = {element: expected(element) for element in group}
            _reassign(self.twins, offsets)
            _reassign(self.placeholders, offsets)

    def _match(self, scope: Element, other: Element, around: set[str], counts: Mapping[str, str] | None = None) -> None:
        """`around` has the codes of the target's enclosing scopes, and `counts` their plural arguments' chosen keys."""
        own, theirs = list(_in_scope(scope)), list(_in_scope(other))
        self._match_tags([one for one in own if not one.placeholder], [one for one in theirs if not one.placeholder])
        arguments = [one for one in theirs if one.tag.role == "argument"]
        spared = self._match_placeholders([one for one in own if one.placeholder], other, arguments, counts or {})
        spared |= self._shown_by_plurals(own, other, arguments, counts or {})
        elsewhere = around | {one.opening for argument in arguments for one in argument.descendants()}
        for one in own:
            if one.tag.role == "argument":
                variable, kind = one.tag.id.split()
                for branch, twin in zip(one.children, self.twins[one].children, strict=True):
                    self.twins[branch] = twin
                    inside = {**(counts or {}), variable: branch.tag.id} if kind != "select" else counts
                    self._match(branch, twin, around | {code.opening for code in theirs}, inside)
            elif one not in self.twins and one not in self.placeholders:
                is_annotation = one.tag.name in self._annotations and not one.placeholder
                is_copy = "copyof" in one.tag.attributes
                if is_annotation or is_copy or one.opening in elsewhere or f"{one.tag.name} {one.tag.id}" in around:
                    spared.add(one)
        emptied = {one for one in own if one.wraps and one in self.twins and not self.twins[one].wraps}
        for parent in [*reversed(own), scope]:
            parent.children = [one for child in parent.children for one in _without(child, spared, emptied)]

    def _match_tags(self, own: list[Element], theirs: list[Element]) -> None:
        for key in _KEYS:
            spare, alike = defaultdict[object, deque[Element]](deque), defaultdict[object, list[Element]](list)
            for element in theirs:
                if key is not _KEYS[2] or element.tag.name not in self._annotations:
                    spare[key(element)].append(element)
            for element in own:
                alike[key(element)].append(element)
                if spare[key(element)]:
                    self.twins[element] = spare[key(element)].popleft()
            for group in alike.values():
                if group[0] in self.twins and group[-1] not in self.twins and group[0].tag.role != "argument":
                    self._lookalikes += [group] * (key is _KEYS[0] and len(group) <= 100)
            taken = {self.twins[element] for element in own if element in self.twins}
            own, theirs = [one for one in own if one not in self.twins], [one for one in theirs if one not in taken]

    def _match_placeholders(
        self, own: list[Element], scope: Element, arguments: list[Element], counts: Mapping[str, str]
    ) -> set[Element]:
        """Find the placeholders in the `scope`'s own text. Return those that stand for a count which it may omit."""
        text = _blanked(self._text[: scope.end], [(0, scope.start), *((one.start, one.end) for one in arguments)])
        spared = set[Element]()
        for depth, (variable, key) in enumerate(reversed([*counts.items()])):
            count = re.compile(rf"\{{ ?{re.escape(variable)} ?(?:,[^{{}}]*)?\}}" + "|#" * (not depth))
            found = [match.span() for match in count.finditer(text)]
            numbers = [one for one in own if count.fullmatch(one.placeholder)]
            self.placeholders |= {one: Place(*span, "kept") for one, span in zip(numbers, found, strict=False)}
            spared.update(numbers[len(found) :] if found or serves_one_number(key, self._conventions.language) else ())
            text, own = count.sub(lambda match: "\0" * len(match[0]), text), [one for one in own if one not in numbers]
        typed = [one.placeholder for one in own]
        for one, again in zip(own, find_again(typed, self._source.text, text, self._conventions.syntax), strict=True):
            if again:
                self.placeholders[one] = Place(*again.span, "kept" if again.is_same else "renamed")
        return spared | self._sort_out_equals(own, slots_of(typed))

    def _shown_by_plurals(
        self, own: list[Element], scope: Element, arguments: list[Element], counts: Mapping[str, str]
    ) -> set[Element]:
        """Return the lost codes for which the target has a plural of its own, or that Angular's "one" may spell out."""
        lost = [one for one in own if one not in self.twins and one not in self.placeholders]
        variables = {"{" + argument.tag.id.split()[0] for argument in arguments}
        spared = {one for one in lost if one.placeholder and slots_of([one.placeholder])[0].key in variables}
        values = [one for one in own if one.tag.id.startswith("INTERPOLATION")]
        is_for_one = any(serves_one_number(key, self._conventions.language) for key in counts.values())
        if is_for_one and len(values) == 1 and not has_hole(self._text[scope.start : scope.end], ""):
            spared.update(one for one in values if one in lost)
        return spared

    def _sort_out_equals(self, own: list[Element], slots: list[Slot]) -> set[Element]:
        """Note the lookalikes among placeholders. Return the lost ones whose value the target shows in any case."""
        alike = defaultdict[str, list[Element]](list)
        for one in own:
            alike[one.placeholder].append(one)
        for text, group in alike.items():
            kept = [self.placeholders[one] for one in group if one in self.placeholders]
            if 0 < len(kept) < len(group) <= 100 and all(self._text[one.start : one.end] == text for one in kept):
                self._lookalikes.append(group)
        if self._conventions.dialect not in FILE_DIALECTS:
            return set()
        shown = {slot for one, slot in zip(own, slots, strict=True) if one in self.placeholders}
        return {one for one, slot in zip(own, slots, strict=True) if slot in shown and one not in self.placeholders}


def _blanked(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + "\0" * (end - start) + text[end:]
    return text


def _reassign(kept: dict[Element, Counterpart], expected: Mapping[Element, float]) -> None:
    """Give each counterpart of these equal elements to the one that is expected nearest to it."""
    offsets = dict(expected)
    for counterpart in [kept.pop(element) for element in expected if element in kept]:
        distances = {one: abs(offset - (counterpart.start + counterpart.end) / 2) for one, offset in offsets.items()}
        nearest = min(distances, key=distances.__getitem__)
        kept[nearest] = counterpart
        del offsets[nearest]


def _in_scope(parent: Element) -> Iterator[Element]:
    """Yield the descendants, but not those inside an ICU argument."""
    for child in parent.children:
        yield child
        if child.tag.role != "argument":
            yield from _in_scope(child)


def _without(element: Element, spared: Set[Element], emptied: Set[Element]) -> list[Element]:
    """Return what takes an element's place in the tree. The children of one that goes, or can hold none, move up."""
    if element not in spared and element not in emptied:
        return [element]
    children, element.children = element.children, []
    return [element] * (element in emptied) + children
