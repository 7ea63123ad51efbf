"""Insert the lost elements into the target's own tree, which stays well formed wherever they were placed."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import replace

from ..io.markup.segment import Element
from .matching import Place


class Grafting:
    """
    Adds each element that is not kept at its place. `grafts` maps the source's elements to those that were added.

    A place that cuts through an element of the target is widened over it, and is updated.
    """

    def __init__(self, root: Element, twins: Mapping[Element, Element], places: Mapping[Element, Place]) -> None:
        self.grafts: dict[Element, Element] = {}
        self._twins, self._places = twins, places
        self._order = {element: rank for rank, element in enumerate([root, *root.descendants()])}
        self._ranks = {twin: self._order[element] for element, twin in twins.items()}  # of the target's elements
        self._graft_children(root, twins[root])

    def _graft_children(self, parent: Element, host: Element) -> None:
        for child in parent.children:
            if child not in self._twins and self._places[child].by not in ("kept", "renamed"):
                self.grafts[child] = self._insert(child, host, self._places[child])
            if child.children:
                self._graft_children(child, self._twins.get(child) or self.grafts[child])

    def _insert(self, element: Element, host: Element, place: Place) -> Element:
        start, end = (min(max(offset, host.start), host.end) for offset in (place.start, place.end))
        while inner := self._holder(host, start, end):
            host = inner
        siblings, rank = host.children, self._order[element]
        if start == end and (cut := next((one for one in _near(host, start, end) if one.start < end < one.end), None)):
            start = end = cut.start if start - cut.start < cut.end - end else cut.end
        own = {self._twins.get(one) for one in element.descendants()}
        first = bisect_left(siblings, start, key=lambda one: one.end)
        near = list(enumerate(_near(host, start, end), first))
        inside = [k for k, one in near if (one.start < end and start < one.end) or one in own]
        if inside:
            first, last = inside[0], inside[-1] + 1
            start, end = min(start, siblings[first].start), max(end, siblings[last - 1].end)
        else:  # among tags at the same offset, the source's order holds
            before = (one.start < start or (one.end == start < end) for _, one in near)
            ties = (one.start == one.end == start == end and self._ranks.get(one, 0) < rank for _, one in near)
            first = last = first + sum(before) + sum(ties)
        graft = replace(element, start=start, end=end, children=siblings[first:last])
        siblings[first:last], self._ranks[graft] = [graft], rank
        place.start, place.end = start, end
        return graft

    def _holder(self, host: Element, start: int, end: int) -> Element | None:
        """Return the child of `host` that only the target has, and that holds the span."""
        for one in _near(host, start, end):
            holds = one.start <= start and end <= one.end if start < end else one.start < start < one.end
            if holds and one.wraps and not one.tag.role and one not in self._ranks:
                return one
        return None


def _near(host: Element, start: int, end: int) -> list[Element]:
    """Return the children that overlap or touch a span."""
    first = bisect_left(host.children, start, key=lambda one: one.end)
    return host.children[first : bisect_right(host.children, end, key=lambda one: one.start)]
