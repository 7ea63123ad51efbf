"""Copy the tags of a source segment into its plain translation."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape
from typing import Any

from ...core.errors import BadPairError
from ...core.links import Link
from ...core.sentences import Sentence
from .placeholders import ESCAPE, PLACEHOLDER
from .placement import Place, Placement
from .segment import Element, Segment
from .task import Task

_LOOKS_LIKE_MARKUP = re.compile(r"</[A-Za-z0-9][\w:.-]*>|<[A-Za-z0-9][\w:.-]* ?/>|&(?:amp|lt|gt|quot|nbsp|#[0-9]+);")
_ENTITY = re.compile(r"&[A-Za-z][\w.-]*;")
_PROBLEMS = {"guess": "has no anchor in the target, and was placed by position", "renamed": "is renamed in the target"}


class MarkupTask(Task):
    def __init__(self, source: Any, target: Any, placeholders: bool = True) -> None:
        if not isinstance(source, str) or not isinstance(target, str):
            raise BadPairError("markup is raw text, so the source and the target must be strings")
        self._markup, self._segment = source, Segment.parse(source, target, placeholders)
        text, has_tags = self._segment.text, bool(self._segment.root.children)
        # A segment may be nothing but tags and placeholders, and then its translation is rightly empty.
        only_tags = has_tags and not PLACEHOLDER.sub("", text).strip()
        super().__init__(_words_of(text), _words_of(target), has_tags, may_be_empty=only_tags)

    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        root, text = self._segment.root, self.target.text
        places = Placement(self._segment, self.source, self.target, links).places
        elements = [
            {
                "tag": element.opening,
                "source_text": self.source.text[element.start : element.end].strip(),
                "text": text[places[element].start : places[element].end],
                "start": places[element].start,
                "end": places[element].end,
                "placed_by": places[element].by,
                "score": places[element].score,
            }
            for element in root.descendants()
        ]
        return {
            "source": self._markup,
            "target": "".join(_tagged(root, Place(0, len(text), "whole"), places, text)),
            "elements": elements,
            "unanchored": [element["tag"] for element in elements if element["placed_by"] in _PROBLEMS],
            "warnings": list(self._warnings(elements)),
        }

    def _warnings(self, elements: list[dict[str, Any]]) -> Iterator[str]:
        for one in elements:
            if problem := _PROBLEMS.get(one["placed_by"]):
                yield f"{one['tag']:.60} {problem}"
        for one in elements:
            if one["tag"].startswith("<ph id=") and one["placed_by"] == "links" and one["text"] != one["source_text"]:
                yield f"{one['tag']:.60} was taken to hold text, not code: {one['source_text']!r:.40} is translated"
        if unknown := set(_ENTITY.findall(self._markup)) & set(_ENTITY.findall(self.source.text)) - {"&amp;"}:
            yield f"the entity {min(unknown):.60} is not one of HTML's, so it counts as text"
        sources, targets = (set(_LOOKS_LIKE_MARKUP.findall(side.text)) for side in (self.source, self.target))
        if extra := targets - sources:
            yield f"the target holds {min(extra):.60}, which was escaped as text. Give the target without markup"
        if lost := sources - targets:
            yield f"the source holds {min(lost):.60} as text (escaped, or in CDATA), so it was not carried across"

    def problems(self, result: Mapping[str, Any]) -> list[str]:
        return result["warnings"]


def _words_of(text: str) -> Sentence:
    """Split into Unicode words, leaving out an escape's letter so that the aligner sees `Note` and not `nNote`."""
    sentence, escapes = Sentence.from_raw(text), {match.start() + 1: match.end() for match in ESCAPE.finditer(text)}
    offsets = ((escapes[start] if escapes.get(start, end) < end else start, end) for start, end in sentence.offsets)
    return replace(sentence, offsets=tuple(offsets))


def _tagged(element: Element, place: Place, places: Mapping[Element, Place], text: str) -> Iterator[str]:
    """Yield the element's part of the target `text`, escaped, with its own tags and its descendants' inserted."""
    yield element.opening
    offset = place.start
    inserted = [child for child in element.children if places[child].by not in ("kept", "renamed")]
    for child in sorted(inserted, key=lambda child: (places[child].start, places[child].end)):
        yield _escaped(text[offset : places[child].start])
        yield from _tagged(child, places[child], places, text)
        offset = places[child].end
    yield _escaped(text[offset : place.end]) + element.closing


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\r", "&#13;")  # a parser would turn a bare carriage return into a newline
