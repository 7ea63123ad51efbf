"""Read XLIFF 1.x and 2.x. Each segment of a unit is a pair."""

import re
from collections.abc import Iterator
from functools import partial

from ...core.plurals import serves_one_number
from ..markup.placeholders import has_hole, is_count
from ..markup.segment import Conventions
from ..markup.syntax import Syntax
from .bilingual import BilingualFile, Edit, Unit, Vacancy
from .xliff_vacancies import NOT_STARTED, holders_of, marked_segments, retagged, vacancies_in
from .xml_units import XML_DECLARATION, Node, read_units

_APPROVED = ("final", "signed-off", "reviewed")
# A tool leaves its mark in the name of the file that it extracted from.
_FORMAT_OF_ORIGINAL = {
    "by-apple": re.compile(r"\.(?:strings|stringsdict|xcstrings|storyboard|xib)$"),
    "by-qt": re.compile(r"\.(?:ui|qml|cpp)$"),
    "icu": re.compile(r"\+intl-icu|\.arb$"),
}
# Xcode, Android and i18next have a unit for each plural form, and name it in the id.
_PLURAL_FORM = re.compile(r"[./\[_:#](zero|one|two|few|many)(?::dict/:string|\]|)$")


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
                    is_approved = state in _APPROVED or node.attributes.get("approved") == "yes"
                    syntax, language = self._syntax_of(node, source), (languages or self.languages)[1]
                    form = found[1] if (found := _PLURAL_FORM.search(id_ or "")) else None
                    may_lack = (
                        codes
                        | _spelt_out(form, source, target, syntax, language)
                        | _deleted(source, target, is_approved)
                    )
                    yield Unit(
                        source.line,
                        id_,
                        source.content,
                        target.content,
                        target.inner,
                        node.span,
                        languages,
                        context=form,
                        conventions=Conventions(self.dialect, syntax, may_lack, language),
                        is_approved=is_approved,
                        review_marks=partial(_review_marks, node, target),
                    )

    def _syntax_of(self, unit: Node, source: Node) -> Syntax:
        original = unit.inherited("original") or ""
        formats = [name for name, ending in _FORMAT_OF_ORIGINAL.items() if ending.search(original)]
        return self._syntax(source.content, formats=formats)

    def vacancies(self) -> Iterator[Vacancy]:
        for node in self._nodes():
            yield from vacancies_in(node, self.languages[1])


def _spelt_out(form: str | None, source: Node, target: Node, syntax: Syntax, language: str | None) -> set[str]:
    """Return the counts that the unit may spell out, if it is a plural form such as "one photo"."""
    if not (form and serves_one_number(form, language)) or has_hole(target.content, source.content):
        return set()
    found = [match[0] for match in syntax.find(source.content, source.content)]
    is_surely_plural = "by-apple" in syntax.formats  # `step_one` is no plural form
    return {one for one in found if is_count(one) or (is_surely_plural and len(found) == 1)}


def _deleted(source: Node, target: Node, is_approved: bool) -> set[str]:
    """
    Return the codes of XLIFF 2 that a translator may have deleted on purpose.

    Any code may be deleted unless it says otherwise. But that is believed only of an approved target that has other
    codes, and of a code that does not say what it stands for.
    """
    is_believed = (
        is_approved and target.parent is not None and target.parent.name == "segment" and bool(target.children)
    )
    codes = set()
    for node in source.descendants():
        is_bare = not any(name.startswith(("equiv", "disp")) for name in node.attributes)
        if node.attributes.get("canDelete", "yes" if is_believed and is_bare else "no") == "yes":
            codes.add(_code(node))
    return codes


def _review_marks(unit: Node, target: Node) -> list[Edit]:
    while target.name != "target" and target.parent:  # it may be one sentence of the target
        target = target.parent
    if unit.name != "trans-unit" and target.parent:  # XLIFF 2, in which any other state says that the work is done
        return [retagged(target.parent, {"state": "initial", "subState": "nmt-align:needs-review"})]
    withdrawn = [retagged(unit, {"approved": "no"})] * (unit.attributes.get("approved") == "yes")
    return [*withdrawn, retagged(target, {"state": "needs-review-translation"})]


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
