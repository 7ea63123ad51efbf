"""Decide where each element of a segment goes in its translation. docs/project.md states the rules."""

from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np
from icu4py.breakers import WordBreaker

from ..core.links import Link, Span
from ..core.sentences import Sentence
from ..io.markup.segment import Element, Segment
from ..io.markup.syntax import ESCAPE, PLACEHOLDER
from ..io.markup.tags import READINGS
from ..io.markup.tokens import Token
from .edges import border, elided_length, with_punctuation
from .matching import Place
from .projector import SpanProjector, words_touching
from .variables import VariablePlacer, is_variable

_SURE_SCORE = 0.85


class Placement:
    """
    Works out `places`, which maps every element of a segment to its `Place` in the target, starting from the `kept`.

    A child lies inside its parent, and siblings do not overlap. The target is counted in units, which are words or runs
    of words that no tag may split.
    """

    def __init__(
        self,
        segment: Segment,
        source: Sentence,
        target: Sentence,
        links: Mapping[Link, float],
        kept: Mapping[Element, Place],
        language: str | None = None,
    ) -> None:
        self._segment, self._source, self._source_words = segment, source, source.words
        self._text = target.text
        placeholders = segment.placeholders
        for element in placeholders:  # so that `with_punctuation` does not take their braces for punctuation
            for index in range(*self._span(element)):
                self._source_words[index] = "placeholder"
        self.places, self._kept_tags = dict(kept), {element for element in kept if not element.placeholder}
        found = [(place.start, place.end) for element, place in kept.items() if element.placeholder]
        others = [match.span() for pattern in (PLACEHOLDER, ESCAPE) for match in pattern.finditer(target.text)]
        self._units = _unbreakable_units(target, [*found, *others])
        self._words = [target.text[start:end] for start, end in self._units]
        unit_links = self._relink(target, links, placeholders)
        self._projector = SpanProjector(unit_links, len(self._units))
        self._variables = VariablePlacer(source, target.text, self._units, unit_links, language)
        self._place_children(segment.root, Place(0, len(target.text), "whole"))

    def _span(self, element: Element) -> Span:
        """Return the source words that an element covers."""
        return words_touching(self._source.offsets, element.start, element.end)

    def _relink(self, target: Sentence, links: Mapping[Link, float], placeholders: list[Element]) -> dict[Link, float]:
        """Move the links from target words to units, and link each placeholder with its copy and nothing else."""
        certain: dict[Link, float] = {}
        bound: set[int] = set()
        for element in placeholders:
            bound.update(words := range(*self._span(element)))
            if place := self.places.get(element):
                unit = words_touching(self._units, place.start, place.end)[0]
                certain |= {(i, unit): 1.0 for i in words}
        taken = {unit for _, unit in certain}
        by_score = sorted(links.items(), key=lambda link: link[1])  # so the best link to a unit is the one that stays
        moved = {(i, words_touching(self._units, *target.offsets[j])[0]): score for (i, j), score in by_score}
        others = {(i, unit): score for (i, unit), score in moved.items() if i not in bound and unit not in taken}
        return others | certain

    def _place_children(self, parent: Element, room: Place) -> None:
        """Place all that is under `parent` inside its `room`: around words if possible, and otherwise in a gap."""
        children = [child for child in parent.children if child not in self.places]
        if lost := set(children):
            self._place(children, parent, room)
        tags = [child for child in parent.children if child in self._kept_tags or child in lost]
        fixed = [tag for tag in tags if (tag.tag.attributes.get("canreorder") or "").lower() in ("no", "firstno")]
        self._keep_order(tags if self._segment.keeps_order else fixed, room)
        for child in parent.children:
            if child.children:
                self._place_children(child, self.places[child])

    def _place(self, children: list[Element], parent: Element, room: Place) -> None:
        units = words_touching(self._units, room.start, room.end)
        kept = [self.places[child] for child in parent.children if child in self._kept_tags]
        taken = [words_touching(self._units, place.start, place.end) for place in kept]
        hugs = self._hugs(children)
        wrapped = self._wrap(parent, [*(child for child in children if child.wraps), *hugs], room, taken)
        for child in wrapped:
            self._make_room_for_variables(child, room)
        for hug in hugs.keys() & wrapped.keys():
            place = self.places.pop(hug)
            for tag, offset in zip(hugs[hug], (place.start, place.end), strict=True):
                self.places[tag] = Place(offset, offset, "position", is_doubtful=place.is_doubtful)
        for child in children:
            self._cover_kept(child, room)
        gaps = np.zeros(len(self._units) + 1, dtype=bool)
        gaps[units[0] : units[1] + 1] = True
        for start, end in [*wrapped.values(), *taken]:
            gaps[max(start, units[0]) + 1 : min(end, units[1])] = False

        variables = [one for one in children if one not in self.places and is_variable(one, self._segment.text)]
        if variables:
            self.places |= self._variables.places(variables, room, gaps)

        earliest = room.start
        kept_tags = [child for child in parent.children if child in self._kept_tags]
        beside = {tag.start: self.places[tag].start for tag in kept_tags}
        beside |= {tag.end: self.places[tag].end for tag in kept_tags}
        for child in children:
            if child not in self.places:
                offset = max(earliest, min(self._offset_by_position(child, parent, room, gaps), room.end))
                if parent.start < child.start == child.end < parent.end:
                    offset = beside.get(child.start, offset)
                start, end = self._span(child)
                is_doubtful = not self._is_at_same_break(child, parent, offset, room)
                self.places[child] = Place(offset, offset, "guess" if end > start else "position", None, is_doubtful)
                earliest = offset

    def _is_at_same_break(self, child: Element, parent: Element, offset: int, room: Place) -> bool:
        """Whether a tag is at the same edge on both sides, or after as many of the same punctuation mark."""
        source, target = self._segment.text, self._text
        if not source[child.end : parent.end].strip():
            return not target[offset : room.end].strip()
        ours, theirs = source[parent.start : child.start].rstrip(), target[room.start : offset].rstrip()
        mark = ours[-1:]
        is_same_mark = mark == theirs[-1:] and not mark.isalnum()
        return is_same_mark and (not mark or ours.count(mark) == theirs.count(mark))

    def _make_room_for_variables(self, element: Element, room: Place) -> None:
        """If a lost variable is at an element's edge, widen the element over the space that it has left behind."""
        place, text = self.places[element], self._segment.text
        for child in element.children:
            if child in self.places or not is_variable(child, text):
                continue
            after, before = self._text[place.end : room.end][:2], self._text[room.start : place.start][-2:]
            place.end += child.end == element.end and after in ("  ", " .", " ,", " ")
            place.start -= child.start == element.start and before in ("  ", " ")

    def _hugs(self, children: list[Element]) -> dict[Element, tuple[Element, Element]]:
        """Find codes that enclose words as an element would, as in `the <x/>mayor<x/> came`, and join each two."""
        text, hugs, used = f" {self._segment.text} ", {}, set()
        for first, second in pairwise(children):
            are_codes = all(one.tag.name in ("x", "ph") and not one.wraps for one in (first, second))
            before, after = text[first.start : first.start + 2], text[second.start : second.start + 2]
            opens = before[1:].strip() and not before[0].isalnum()
            closes = after[:1].strip() and not after[1:].isalnum()
            if are_codes and first not in used and first.start < second.start and opens and closes:
                hugs[Element(Token("open"), "", first.start, second.start)] = first, second
                used.add(second)
        return hugs

    def _cover_kept(self, element: Element, room: Place) -> None:
        """Widen a lost element over those of its tags that the target kept."""
        inner = [self.places[one] for one in element.descendants() if one in self._kept_tags]
        if inner := [place for place in inner if room.start <= place.start and place.end <= room.end]:
            place = self.places.setdefault(element, Place(inner[0].start, inner[0].end, "position"))
            place.start = min(one.start for one in [place, *inner])
            place.end = max(one.end for one in [place, *inner])

    def _wrap(self, parent: Element, children: list[Element], room: Place, taken: list[Span]) -> dict[Element, Span]:
        """Place the children that can be wrapped around words of the target, and return the units that each one got."""
        spans = list(map(self._span, children))
        everything, units = self._span(parent), words_touching(self._units, room.start, room.end)
        if everything in spans and everything[0] < everything[1]:
            child = children[spans.index(everything)]
            start, end = room.start, room.end
            if units[0] < units[1] and any(is_variable(one, self._segment.text) for one in parent.children):
                start, end = max(start, self._units[units[0]][0]), min(end, self._units[units[1] - 1][1])
            self.places[child] = Place(start, end, "guess" if room.by == "guess" else "whole", room.score)
            return {child: units}

        free = np.zeros(len(self._units), dtype=bool)
        free[slice(*units)] = True
        for start, end in taken:
            free[start:end] = False
        projected = self._projector.project_all(spans, free)
        for start, end, _ in filter(None, projected):
            free[start:end] = False
        wrapped = {}
        for child, span, found in zip(children, spans, projected, strict=True):
            others = self._projector.targets[~self._projector.links_of(span)]
            if found and not (child.is_script and ((found.start <= others) & (others < found.end)).any()):
                spare = free.copy()
                spare[others] = False
                start, end = with_punctuation(found[:2], self._words, self._source_words, span, spare.__getitem__)
                free[start:end], wrapped[child] = False, (start, end)
                offset = self._units[start][0]
                if not self._projector.continues(span, start):
                    offset += elided_length(self._words[start], self._source_words[slice(*span)])
                # An unlinked word at an edge may belong on either side of it.
                beside = [k for k in (start - 1, end) if units[0] <= k < units[1] and self._words[k].isalnum()]
                is_doubtful = found.score < _SURE_SCORE or not np.isin(beside, others).all()
                start, end = max(offset, room.start), self._units[end - 1][1]
                self.places[child] = Place(start, end, "links", found.score, is_doubtful)
        if not wrapped or not all(child.is_block for child in wrapped):
            return wrapped
        outside = set(range(*everything)).difference(*(range(*self._span(child)) for child in wrapped))
        return wrapped if outside else self._fill(wrapped, units)

    def _fill(self, blocks: Mapping[Element, Span], units: Span) -> dict[Element, Span]:
        """Widen the blocks over the target words between and around them, for a source that has no words there."""
        order = sorted(blocks, key=blocks.__getitem__)
        borders = [border(self._words, self._units, blocks[one][1], blocks[other][0]) for one, other in pairwise(order)]
        filled = dict(zip(order, pairwise([units[0], *borders, units[1]]), strict=True))
        for block, (start, end) in filled.items():
            self.places[block].start, self.places[block].end = self._units[start][0], self._units[end - 1][1]
        return filled

    def _offset_by_position(self, child: Element, parent: Element, room: Place, gaps: np.ndarray) -> int:
        """Return the character offset for an element that wraps no target words, in the best of the allowed `gaps`."""
        span, around = self._span(child), self._span(parent)
        if child.tag.name in READINGS:
            return room.end
        if span[0] <= around[0] or span[1] >= around[1]:
            return room.start if span[0] <= around[0] else room.end
        follows_word = not self._segment.text[child.start - 1].isspace()
        best, (first, last) = self._projector.best_gaps(span, gaps).tolist(), np.flatnonzero(gaps)[[0, -1]]
        for gap in best if not follows_word else ():  # stripping a tag from between two spaces leaves them both
            if first < gap < last and self._text[self._units[gap - 1][1] : self._units[gap][0]] == "  ":
                return self._units[gap][0] - 1
        gap = best[0 if follows_word else -1]
        if gap in (first, last):  # a sibling that wraps the whole room may also hold the space at its edges
            return room.start if gap == first else room.end
        return self._units[gap - 1][1] if follows_word else self._units[gap][0]

    def _keep_order(self, children: list[Element], room: Place) -> None:
        """Empty any lost child that is out of the source's order, and move it to the nearest place that is not."""
        starts = (self.places[child].start if child in self._kept_tags else room.end for child in reversed(children))
        end = room.start
        for child, limit in zip(children, list(accumulate(starts, min))[::-1], strict=True):
            place = self.places[child]
            if child not in self._kept_tags and (place.start < end or place.end > limit):
                offset = end if place.start < end else max(end, min(place.start, limit))
                self.places[child] = Place(offset, offset, "guess")
            end = self.places[child].end


def _unbreakable_units(target: Sentence, placeholders: list[Span]) -> list[Span]:
    """Return the target spans that no tag may split: Unicode words, merged where one placeholder covers several."""
    ends = list(accumulate(map(len, WordBreaker(target.text, "und"))))
    segments = list(zip([0, *ends], ends, strict=False))
    units: list[Span] = []
    for start, end in sorted([*target.offsets, *placeholders]):
        first, last = words_touching(segments, start, end)  # a word's offsets leave out the invisible part of a segment
        start, end = segments[first][0], segments[last - 1][1]
        if units and start < units[-1][1]:
            start, end = units[-1][0], max(end, units.pop()[1])
        units.append((start, end))
    return units
