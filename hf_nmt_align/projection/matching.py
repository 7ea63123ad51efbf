"""Find which of the source's tags and placeholders the target has kept."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass

from ..io.markup.placeholders import find_again
from ..io.markup.segment import Element, Segment

_ANNOTATIONS = ("mrk", "sm", "em", "cp", "")  # in XLIFF and TMX each side has its own. A comment has no name
_ONE_NUMBER = re.compile(r"zero|one|two|=.*")  # plural forms that may spell out their count, as in "a file"
_KEYS: tuple[Callable[[Element], object], ...] = (  # from the surest match to the loosest
    lambda element: (element.opening, element.tag.name, element.tag.id, element.closing),
    lambda element: (element.tag.name, element.tag.id),
    lambda element: element.tag.id or element,
    lambda element: element.tag.name,
)


@dataclass
class Place:
    """An element's character span in the target. `by` is the rule: links, whole, kept, renamed, position or guess."""

    start: int
    end: int
    by: str
    score: float | None = None


class Matching:
    """
    Pairs the elements of the two sides, within each branch of any ICU message.

    An element that is missing but not lost is taken out of the source's tree. Such are an annotation, one that was
    moved into or out of a branch, and one that is in `may_lack`, as it is typed or as its name and id.

    Attributes:
        twins: For each kept tag of the source, the target's.
        placeholders: The place of each kept placeholder.
    """

    def __init__(self, source: Segment, target: Segment, dialect: str | None, may_lack: Set[str] = frozenset()) -> None:
        self.twins: dict[Element, Element] = {source.root: target.root}
        self.placeholders: dict[Element, Place] = {}
        self._source, self._text = source, target.text
        self._annotations = _ANNOTATIONS if dialect in ("xliff", "tmx") else ()
        self._lookalikes: list[list[Element]] = []  # equal tags, of which the target kept only some
        self._match(source.root, target.root, set(may_lack))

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
        """Decide which of several equal tags were kept, given each one's `expected` offset in the target."""
        for group in self._lookalikes:
            offsets = {element: expected(element) for element in group}
            for twin in [self.twins.pop(element) for element in group if element in self.twins]:
                distances = {one: abs(offset - (twin.start + twin.end) / 2) for one, offset in offsets.items()}
                self.twins[nearest := min(distances, key=distances.__getitem__)] = twin
                del offsets[nearest]

    def _match(self, scope: Element, other: Element, around: set[str], counts: Mapping[str, str] | None = None) -> None:
        """`around` has the codes of the target's enclosing scopes, and `counts` their plural arguments' chosen keys."""
        own, theirs = list(_in_scope(scope)), list(_in_scope(other))
        self._match_tags([one for one in own if not one.placeholder], [one for one in theirs if not one.placeholder])
        arguments = [one for one in theirs if one.tag.role == "argument"]
        spared = self._match_placeholders([one for one in own if one.placeholder], other, arguments, counts or {})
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
                if is_annotation or one.opening in elsewhere or f"{one.tag.name} {one.tag.id}" in around:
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
        text, spared = "\0" * scope.start + self._text[scope.start : scope.end], set[Element]()
        for argument in arguments:
            text = text[: argument.start] + "\0" * (argument.end - argument.start) + text[argument.end :]
        for depth, (variable, key) in enumerate(reversed([*counts.items()])):
            count = re.compile(rf"\{{ ?{re.escape(variable)} ?(?:,[^{{}}]*)?\}}" + "|#" * (not depth))
            found = [match.span() for match in count.finditer(text)]
            numbers = [one for one in own if count.fullmatch(one.placeholder)]
            self.placeholders |= {one: Place(*span, "kept") for one, span in zip(numbers, found, strict=False)}
            spared.update(numbers[len(found) :] if found or _ONE_NUMBER.fullmatch(key) else ())
            text, own = count.sub(lambda match: "\0" * len(match[0]), text), [one for one in own if one not in numbers]
        for one, span in zip(own, find_again([one.placeholder for one in own], text), strict=True):
            if span:
                self.placeholders[one] = Place(*span, "kept" if text[slice(*span)] == one.placeholder else "renamed")
        return spared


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
