"""Put the tags and placeholders of a source segment into its translation, where that has lost them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...core.errors import BadPairError
from ...core.links import Link
from ...io.markup.segment import Conventions, Element, parse_pair
from ...io.markup.syntax import NO_PLACEHOLDERS, PLACEHOLDER, USUAL
from ...io.markup.tokens import FILE_DIALECTS, FORGIVING
from ...projection import mending
from ...projection.emphasis import write_markdown
from ...projection.faults import CodeFault, critical_faults
from ...projection.grafting import Grafting
from ...projection.matching import Matching, Place
from ...projection.placement import Placement
from ...projection.projector import words_touching
from .projection import Projection

_LOOKS_LIKE_MARKUP = re.compile(r"</[A-Za-z0-9][\w:.-]*>|<[A-Za-z0-9][\w:.-]* ?/>|&(?:amp|lt|gt|quot|nbsp|#[0-9]+);")
_OTHER_MARKUP = {
    "Markdown, which needs --kind markdown": re.compile(
        r"(?<![\w*])(\*\*?|__|~~|`)(?=[^\s*])[^*`\n]{1,200}?(?<=\S)\1(?![\w*])|\]\([^\s()]{1,2000}[ )]"
    ),
    "a subtitle or BBCode tag, which is not carried": re.compile(r"\{\\\w[^{}]{0,200}\}|\[/[A-Za-z]{1,10}\]"),
}
_ENTITY = re.compile(r"&[A-Za-z][\w.-]*;")
_PROBLEMS = {"guess": "has no anchor in the target, and was placed by position", "renamed": "is renamed in the target"}


def conventions_of(placeholders: bool, dialect: str | None) -> Conventions:
    """Return what the user's options say."""
    return Conventions(dialect, USUAL if placeholders else NO_PLACEHOLDERS)


class MarkupProjection(Projection):
    def __init__(self, source: Any, target: Any, conventions: Conventions) -> None:
        if not isinstance(source, str) or not isinstance(target, str):
            raise BadPairError("markup is raw text, so the source and the target must be strings")
        dialect = conventions.dialect
        self._given, self._conventions, self._dialect = (source, target), conventions, dialect
        self._is_repair = dialect in FILE_DIALECTS
        self._unrepaired: list[CodeFault] = []  # what `result` finds still broken
        self._target = mending.unquoted(source, target, conventions) if self._is_repair else target
        self._ours, self._theirs, self._lacking = parse_pair(source, self._target, conventions)
        # A segment may be nothing but tags and placeholders, and then its translation is rightly empty.
        only_tags = bool(self._ours.root.children) and not PLACEHOLDER.sub("", self._ours.text).strip()
        self._matching = Matching(self._ours, self._theirs, conventions)
        self._is_plain, self._lost = dialect in (None, "dita"), self._matching.lost
        for tag in (tag for one in self._lost for tag in (one.opening, one.closing) if dialect in FORGIVING):
            if tag.startswith("<") and tag in self._theirs.text and tag not in self._ours.text:
                raise BadPairError(f"the target has {tag:.60} without its partner")
        super().__init__(self._ours.sentence(), self._theirs.sentence(), bool(self._lost), may_be_empty=only_tags)

    def parts(self) -> list[tuple[list[int], list[int]]]:
        """Align each branch of an ICU message with its twin, beside the words around them."""
        twins, parts = self._matching.twins, []
        for branch in (one for one in self._ours.root.descendants() if one.tag.role == "branch"):
            sides = (self._ours, self.source, branch), (self._theirs, self.target, twins[branch])
            hidden = [_beside(side.root, chosen) for side, _, chosen in sides]
            source, target = (
                [k for k, (start, _) in enumerate(words.offsets) if not any(b.start <= start < b.end for b in others)]
                for (_, words, _), others in zip(sides, hidden, strict=True)
            )
            parts += [(source, target)] * ((source, target) not in parts)
        return parts

    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        self._matching.settle(lambda element: self._expected_offset(element, links))
        places = self._matching.places()
        if self._lost:
            places = Placement(self._ours, self.source, self.target, links, places, self._conventions.language).places
        tagged = self._written(places)
        shown = [element for element in self._ours.root.descendants() if element.opening]
        elements = [self._described(element, places[element]) for element in shown]
        warnings = list(self._warnings(elements))
        if self._is_repair:
            self._unrepaired = critical_faults(self._given[0], tagged, self._conventions)
            warnings += self._reasons_to_review(shown, places)
        return {
            "source": self._given[0],
            "target": tagged,
            "elements": elements,
            "unanchored": [element["tag"] for element in elements if element["placed_by"] in _PROBLEMS],
            "warnings": warnings,
        }

    def _written(self, places: Mapping[Element, Place]) -> str:
        """Return the target with all that it had lost."""
        source, conventions = self._given[0], self._conventions
        unchanged = self._theirs.markup()
        grafts = Grafting(self._ours.root, self._matching.twins, places).grafts
        if self._is_repair:
            mending.mend_placeholders(self._ours, self._theirs, grafts, places, conventions)
        if self._dialect == "tmx":
            mending.renumber_pairs(self._theirs, grafts)
        # Only a localisation file's tags are known to stand for words.
        spaced = {one: graft for one, graft in grafts.items() if self._is_repair or _holds_placeholder(one)}
        mending.add_spaces(spaced, places)
        if self._dialect == "markdown":
            return write_markdown(self._theirs, grafts, self._ours.text)
        tagged = self._theirs.markup()
        if not self._is_repair:
            return tagged
        # What has not changed stays as it was typed.
        tagged = self._target if tagged == unchanged else mending.escaped_like(self._target, tagged)
        tagged = mending.unquoted(source, tagged, conventions)
        return mending.with_line_ends_of(source, tagged) if conventions.checks_line_ends else tagged

    def _reasons_to_review(self, shown: list[Element], places: Mapping[Element, Place]) -> Iterator[str]:
        for element in shown:
            if places[element].is_doubtful and places[element].by not in _PROBLEMS:
                yield f"{element.opening:.60} may not be in the right place"
        if self._target != self._given[1] and "like-icu" in self._conventions.syntax.formats:
            yield "an apostrophe was doubled, as other messages of the file are ICU's"
        for fault in self._unrepaired:
            yield f"{fault.code or 'the message'!r:.60} could not be repaired: {fault.cause}"

    def _expected_offset(self, element: Element, links: Mapping[Link, float]) -> float:
        """Return the middle of the target words that translate an element, or the words beside a lone tag."""
        start, end = words_touching(self.source.offsets, element.start, element.end)
        words = range(start, end) or range(start - 1, start + 1)
        offsets = [self.target.offsets[j] for i, j in links if i in words]
        return (
            float(np.mean(offsets)) if offsets else element.start * len(self.target.text) / max(self._ours.root.end, 1)
        )

    def _described(self, element: Element, place: Place) -> dict[str, Any]:
        return {
            "tag": element.opening,
            "source_text": self.source.text[element.start : element.end].strip(),
            "text": self.target.text[place.start : place.end],
            "start": place.start,
            "end": place.end,
            "placed_by": place.by,
            "score": place.score,
        }

    def _warnings(self, elements: list[dict[str, Any]]) -> Iterator[str]:
        for one in elements:
            name = f"{one['tag']:.60}" if one["tag"][0] in "<{%$#" else f"{one['tag']}{one['source_text']}"[:60]
            if problem := _PROBLEMS.get(one["placed_by"]):
                yield f"{name} {problem}"
            elif one["placed_by"] == "links" and one["text"] != one["source_text"]:
                if one["tag"].startswith("<ph id=") and self._dialect is None:
                    yield f"{name} was taken to hold text, not code: {one['source_text']!r:.40} is translated"
                elif one["tag"].startswith("`"):
                    yield f"the code {one['source_text']!r:.40} is {one['text']!r:.40} in the target"
        for argument in sorted(self._lacking):
            yield f"the target lacks the ICU argument {{{argument.replace(' ', ', ')}}}"
        if self._is_plain:
            yield from _unread_markup(self._given[0], self.source.text, self.target.text)

    def problems(self, result: Mapping[str, Any]) -> list[str]:
        return result["warnings"]


def _holds_placeholder(element: Element) -> bool:
    return any(one.placeholder for one in (element, *element.descendants()))


def _unread_markup(markup: str, source: str, target: str) -> Iterator[str]:
    """Warn of what looks like markup, but was read as text."""
    if unknown := set(_ENTITY.findall(markup)) & set(_ENTITY.findall(source)) - {"&amp;"}:
        yield f"the entity {min(unknown):.60} is not one of HTML's, so it counts as text"
    sources, targets = (set(_LOOKS_LIKE_MARKUP.findall(side)) for side in (source, target))
    if extra := targets - sources:
        yield f"the target holds {min(extra):.60}, which was escaped as text. Give it without markup, or name a dialect"
    if lost := sources - targets:
        yield f"the source holds {min(lost):.60} as text (escaped, or in CDATA), so it was not carried across"
    for kind, pattern in _OTHER_MARKUP.items():
        if (found := pattern.search(source)) and not pattern.search(target):
            yield f"the source holds {found[0]:.60}, which looks like {kind}"


def _beside(parent: Element, chosen: Element) -> list[Element]:
    """Return the branches that are not shown when `chosen` is. Any other argument shows its last branch."""
    hidden = []
    for child in parent.children:
        shown = [child]
        if child.tag.role == "argument":
            shown = [one for one in child.children if one is chosen or chosen in one.descendants()] or child.children[
                -1:
            ]
            hidden += [one for one in child.children if one not in shown]
        hidden += _beside(shown[0], chosen)
    return hidden
