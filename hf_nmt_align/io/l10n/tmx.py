"""Read TMX. A unit may hold any number of languages, and two of them make the pair."""

from collections.abc import Iterator
from functools import partial

from ...core.errors import AlignmentError, MissingLanguagesError
from ...core.languages import find_language, same_language
from ..markup.segment import Conventions
from .bilingual import BilingualFile, Edit, Unit
from .xml_units import XML_DECLARATION, Node, read_units

_NEEDS_REVIEW = '<prop type="x-state">needs-review</prop>'


class TmxFile(BilingualFile):
    dialect, declaration = "tmx", XML_DECLARATION

    def _languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        found: dict[str, str] = {}
        source_in_header = ""
        for node in read_units(self._chunks(), self.file.name, ("tmx",), ("header", "tu")):
            source_in_header = source_in_header or node.attributes.get("srclang", "")
            for variant in _variants(node).values():
                found.setdefault(_language(variant).lower(), _language(variant))
        known = list(found.values())
        has = f"{self.file.name} has the languages {', '.join(known):.300}"
        for code in (source, target):
            if code and known and not find_language(code, known):
                raise AlignmentError(f"{has}, but not {code}.")
        source, target = (code and find_language(code, known) for code in (source, target))
        if not source and (named := find_language(source_in_header, known)) != target:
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
        source_code, target_code = (code or "" for code in self.languages)
        for node in read_units(self._chunks(), self.file.name, ("tmx",), ("tu",)):
            variants, id_ = _variants(node), node.attributes.get("tuid")
            exact = [variants.pop(code.lower(), None) for code in (source_code, target_code)]
            source, target = (
                one or _take_loosely(variants, code) for one, code in zip(exact, self.languages, strict=True)
            )
            if not source and not same_language(source_code, target_code):  # a merged memory has en-US and en-GB
                source = next((variants.pop(code) for code in list(variants) if same_language(code, source_code)), None)
            if source and target and (ours := source.child("seg")) and (theirs := target.child("seg")):
                yield Unit(
                    node.line,
                    id_,
                    ours.content,
                    theirs.content,
                    theirs.inner,
                    target.span if variants else node.span,  # its other translations were not judged
                    conventions=Conventions(self.dialect, self._syntax(ours.content), language=self.languages[1]),
                    whole_span=node.span,
                    review_marks=partial(_review_marks, target),
                )
            else:
                yield Unit(node.line, id_, "", "", (0, 0), node.span)


def _review_marks(variant: Node) -> list[Edit]:
    """TMX has no states, so a property says it."""
    start = variant.inner[0]
    return [] if _NEEDS_REVIEW in variant.content else [((start, start), _NEEDS_REVIEW)]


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
