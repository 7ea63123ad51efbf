"""Read TBX, in which an entry has the terms of one concept in any number of languages."""

from collections.abc import Iterator

from ...core.errors import MissingLanguagesError, MissingTermsError
from ...core.languages import find_language
from .bilingual import BilingualFile, Unit
from .xml_units import XML_DECLARATION, Node, read_units

_REJECTED = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


class TbxFile(BilingualFile):
    dialect, declaration = "xliff", XML_DECLARATION

    def _entries(self) -> Iterator[Node]:
        return read_units(self._chunks(), self.file.name, ("tbx", "martif"), ("conceptEntry", "termEntry"))

    def _languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        if not target:
            raise MissingLanguagesError(f"To read {self.file.name}, name the languages with --src-lang and --tgt-lang.")
        return source, target

    def units(self) -> Iterator[Unit]:
        """Yield each term of the source language with each allowed one of the target's, the preferred first."""
        seen: set[str] = set()
        is_empty = True
        for entry in self._entries():
            sections = {one.attributes["xml:lang"]: one for one in entry.children if "xml:lang" in one.attributes}
            seen.update(sections)
            target = find_language(self.languages[1] or "", sections)
            others = [code for code in sections if code != target]
            source = find_language(self.languages[0], others) if self.languages[0] else _only(others)
            if not source or not target:
                continue
            targets = [term for term in _terms(sections[target]) if not _status(term).startswith(_REJECTED)]
            targets.sort(key=lambda term: not _status(term).startswith("preferred"))
            for ours in _terms(sections[source]):
                for theirs in targets:
                    is_empty = False
                    yield Unit(entry.line, entry.attributes.get("id"), ours.content, theirs.content, (0, 0), entry.span)
        if is_empty:
            wanted = " and ".join(filter(None, self.languages))
            raise MissingTermsError(
                f"{self.file.name} has no entry in {wanted}. It has: {', '.join(sorted(seen)):.300}."
            )


def _only(codes: list[str]) -> str | None:
    return codes[0] if len(codes) == 1 else None


def _terms(section: Node) -> list[Node]:
    return [node for node in section.descendants() if node.name == "term"]


def _status(term: Node) -> str:
    notes = term.parent.descendants() if term.parent else ()
    kinds = "administrativeStatus", "normativeAuthorization", "usageStatus"
    return next((note.content.strip().lower() for note in notes if note.attributes.get("type") in kinds), "")
