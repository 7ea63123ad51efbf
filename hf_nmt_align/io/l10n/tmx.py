"""Read TMX. A unit may hold any number of languages, and two of them make the pair."""

from collections.abc import Iterator

from ...core.errors import AlignmentError, MissingLanguagesError
from ...core.languages import find_language, same_language
from .bilingual import BilingualFile, Unit
from .xml_units import XML_DECLARATION, Node, read_units


class TmxFile(BilingualFile):
    dialect, declaration = "tmx", XML_DECLARATION

    def _languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        found: dict[str, str] = {}
        declared = ""
        for node in read_units(self._chunks(), self.file.name, ("tmx",), ("header", "tu")):
            declared = declared or node.attributes.get("srclang", "")
            for variant in _variants(node).values():
                found.setdefault(_language(variant).lower(), _language(variant))
        known = list(found.values())
        has = f"{self.file.name} has the languages {', '.join(known):.300}"
        for code in (source, target):
            if code and known and not find_language(code, known):
                raise AlignmentError(f"{has}, but not {code}.")
        source, target = (code and find_language(code, known) for code in (source, target))
        if not source and (named := find_language(declared, known)) != target:
            source = named
        source = source or next((code for code in known if code != target), None)
        others = [code for code in known if code != source]
        others = [code for code in others if not same_language(code, source or "")] or others
        if not target and any(not _covers(others[0], code) for code in others):
            raise MissingLanguagesError(
                f"{has}. Choose two with --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python)."
            )
        return source, target or next(iter(others), None)

    def units(self) -> Iterator[Unit]:
        for node in read_units(self._chunks(), self.file.name, ("tmx",), ("tu",)):
            variants, id_ = _variants(node), node.attributes.get("tuid")
            exact = [variants.pop((code or "").lower(), None) for code in self.languages]
            source, target = (
                one or _take_loosely(variants, code) for one, code in zip(exact, self.languages, strict=True)
            )
            if source and target and (ours := source.child("seg")) and (theirs := target.child("seg")):
                span = target.span if variants else node.span  # its other translations were not judged
                yield Unit(node.line, id_, ours.content, theirs.content, theirs.inner, span)
            else:
                yield Unit(node.line, id_, "", "", (0, 0), node.span)


def _language(variant: Node) -> str:
    return variant.attributes.get("xml:lang") or variant.attributes.get("lang") or ""  # the second is TMX 1.1's


def _variants(unit: Node) -> dict[str, Node]:
    """Return the first `<tuv>` of each language, by its lowercase code."""
    found: dict[str, Node] = {}
    for child in unit.children:
        if child.name == "tuv" and _language(child):
            found.setdefault(_language(child).lower(), child)
    return found


def _covers(one: str, other: str) -> bool:
    """Whether two codes may mean the same, as `de` and `de-DE` do in a merged memory. `de-AT` and `de-DE` do not."""
    return all(
        a == b for a, b in zip(*(code.lower().replace("_", "-").split("-") for code in (one, other)), strict=False)
    )


def _take_loosely(variants: dict[str, Node], code: str | None) -> Node | None:
    return next((variants.pop(other) for other in list(variants) if code and _covers(code, other)), None)
