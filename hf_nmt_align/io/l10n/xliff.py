"""Read XLIFF 1.x and 2.x. Each segment of a unit is a pair."""

from collections.abc import Iterator

from .bilingual import BilingualFile, Unit, Vacancy
from .xliff_vacancies import NOT_STARTED, holders_of, marked_segments, vacancies_in
from .xml_units import XML_DECLARATION, Node, read_units


class XliffFile(BilingualFile):
    dialect, declaration = "xliff", XML_DECLARATION

    def _nodes(self) -> Iterator[Node]:
        return read_units(self._chunks(), self.file.name, ("xliff",), ("trans-unit", "unit"))

    def _languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        found = {own: None for node in self._nodes() if all(own := _languages_of(node))}
        if len({(str(one).lower(), str(other).lower()) for one, other in found}) > 1:
            message = "%s has several pairs of languages: %.200s. All are read."
            self.file.warn_once(message, self.file.name, ", ".join(f"{one} to {other}" for one, other in found))
            return source, target
        first = next(self._nodes(), None)
        return self._fitted((source, target), next(iter(found), _languages_of(first) if first else (None, None)))

    def units(self) -> Iterator[Unit]:
        for node in self._nodes():
            segments, id_ = list(_segments(node)), node.attributes.get("id")
            targets = (one for one in node.descendants() if one.name == "target" and one.parent and _is_own(one.parent))
            # A translator may move a code to another segment of its unit.
            codes = {_code(code) for target in targets for code in target.descendants()} if segments[1:] else set()
            languages = own if all(own := _languages_of(node)) else None
            for source, target in segments:
                state = target and target.inherited("state")
                is_copy = target and state in NOT_STARTED and target.content == source.content
                if not target or is_copy or source.inherited("translate") == "no":
                    yield Unit(source.line, id_, source.content, "", (0, 0), node.span)
                else:
                    sides = source.content, target.content
                    yield Unit(source.line, id_, *sides, target.inner, node.span, languages, may_lack=codes)

    def vacancies(self) -> Iterator[Vacancy]:
        for node in self._nodes():
            yield from vacancies_in(node, self.languages[1])


def _is_own(parent: Node) -> bool:
    """Whether an element holds the unit's own text, and not a suggestion from a translation memory."""
    return parent.name in ("trans-unit", "segment", "ignorable")


def _code(node: Node) -> str:
    return f"{node.name} {next(filter(None, map(node.attributes.get, ('id', 'startRef', 'rid'))), '')}"


def _segments(unit: Node) -> Iterator[tuple[Node, Node | None]]:
    for holder in holders_of(unit):
        source, target = holder.child("source"), holder.child("target")
        sources, targets = marked_segments(holder.child("seg-source")), marked_segments(target)
        if sources and targets:
            order = {mid: node.span[0] for mid, node in targets.items()}  # changes are written in the file's order
            yield from ((sources[mid], targets.get(mid)) for mid in sorted(sources, key=lambda mid: order.get(mid, 0)))
        elif source:
            yield source, target


def _languages_of(unit: Node) -> tuple[str | None, str | None]:
    source, target = (unit.child(side) or unit for side in ("source", "target"))
    return (
        unit.inherited("source-language", "srcLang") or source.attributes.get("xml:lang"),
        unit.inherited("target-language", "trgLang") or target.attributes.get("xml:lang"),
    )
