"""The types for links and spans, and for a pair's sure and possible links."""

from collections.abc import Iterable
from typing import NamedTuple

#: Zero-based (source word, target word).
Link = tuple[int, int]

#: (start, end), where the end is excluded, as in a slice.
Span = tuple[int, int]

NEIGHBOURS = [(di, dj) for di in (-1, 0, 1) for dj in (-1, 0, 1) if di or dj]


class LinkSet(NamedTuple):
    """One pair's links. `possible` includes `sure`, and the two are usually equal except in gold links."""

    sure: frozenset[Link]
    possible: frozenset[Link]

    @classmethod
    def of(cls, sure: Iterable[Link] = (), possible: Iterable[Link] = ()) -> "LinkSet":
        sure = frozenset(sure)
        return cls(sure, sure.union(possible) if possible else sure)

    def swapped(self) -> "LinkSet":
        return LinkSet(swap(self.sure), swap(self.possible))


NO_LINKS = LinkSet.of()


def swap(links: Iterable[Link]) -> frozenset[Link]:
    return frozenset((j, i) for i, j in links)
