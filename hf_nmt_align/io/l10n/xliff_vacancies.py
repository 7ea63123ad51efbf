"""Find the segments of an XLIFF unit that await a translation, and say how to write one that a machine made."""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import quoteattr

from .bilingual import Edit, Vacancy
from .xml_units import Node

NOT_STARTED = ("new", "needs-translation", "initial")  # tools fill such a target with a copy of the source

_FINISHED = ("final", "signed-off")  # such a target is empty on purpose
_MARKS_OF_TARGET = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}  # XLIFF 1.x
_MARKS_OF_SEGMENT = {"state": "translated", "subState": "nmt-align:mt"}  # XLIFF 2.x
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_NAME = re.compile(r"<([^\s/>]+)")


def holders_of(unit: Node) -> list[Node]:
    """Return the elements that hold a source and its target."""
    return [unit] if unit.name == "trans-unit" else [one for one in unit.children if one.name == "segment"]


def marked_segments(side: Node | None) -> dict[str | None, Node]:
    """Return the sentences that XLIFF 1.2 marks within a source or a target, by their `mid`."""
    found: dict[str | None, Node] = {}
    for child in side.children if side else ():
        is_segment = child.name == "mrk" and child.attributes.get("mtype") == "seg"
        found |= {child.attributes.get("mid"): child} if is_segment else marked_segments(child)
    return found


def vacancies_in(unit: Node, language: str | None) -> Iterator[Vacancy]:
    is_version_1 = unit.name == "trans-unit"
    for holder in holders_of(unit):
        source, target = holder.child("seg-source") or holder.child("source"), holder.child("target")
        state = (target or holder).inherited("state")
        if not source or not source.content.strip() or source.inherited("translate") == "no" or state in _FINISHED:
            continue
        marks = _naming_the_language(unit, language)
        if not is_version_1:
            marks.append(retagged(holder, _MARKS_OF_SEGMENT))
        copies = (source.content, (holder.child("source") or source).content) if state in NOT_STARTED else ()
        if not target or not target.content.strip() or target.content in copies:
            yield _vacancy(unit, source, target, _MARKS_OF_TARGET if is_version_1 else {}, marks)
            continue
        sentences = marked_segments(source)
        for mid, sentence in marked_segments(target).items():
            if mid in sentences and sentences[mid].content.strip() and not sentence.content.strip():
                yield _vacancy(unit, sentences[mid], sentence, {}, [*marks, retagged(target, _MARKS_OF_TARGET)])


def _vacancy(
    unit: Node, source: Node, target: Node | None, attributes: Mapping[str, str], marks: list[Edit]
) -> Vacancy:
    if target:
        span, start_tag = target.span, _with_attributes(target.start_tag, attributes)
        indent = ""
    else:  # a new element, which is set as the source is
        prefix = _name_in(source.start_tag).removesuffix(source.name)
        spacing = {key: value for key, value in source.attributes.items() if key == "xml:space"}
        span, start_tag = (source.span[1],) * 2, _with_attributes(f"<{prefix}target>", {**spacing, **attributes})
        before = source.typed(unit.span[0], source.span[0])
        indent = re.sub(r"(?s).*?(\r?\n[ \t]*)?\Z", r"\1", before, count=1)

    def typed(translation: str) -> str:
        return f"{indent}{start_tag}{translation}</{_name_in(start_tag)}>"

    return Vacancy(source.line, unit.attributes.get("id"), source.content, span, typed, marks)


def _name_in(start_tag: str) -> str:
    return _NAME.findall(start_tag)[0]


def _with_attributes(start_tag: str, attributes: Mapping[str, str]) -> str:
    """Set some attributes. The tag of an empty element becomes one that needs an end tag."""
    kept = _ATTRIBUTE.sub(lambda found: "" if found[1] in attributes else found[0], start_tag)
    added = "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())
    return kept.removesuffix(">").removesuffix("/").rstrip() + added + ">"


def retagged(node: Node, attributes: Mapping[str, str]) -> Edit:
    return (node.span[0], node.inner[0]), _with_attributes(node.start_tag, attributes)


def _naming_the_language(unit: Node, language: str | None) -> list[Edit]:
    """A file that was extracted for any language names none, but one with targets must."""
    element, attribute = ("file", "target-language") if unit.name == "trans-unit" else ("xliff", "trgLang")
    node: Node | None = unit
    while node and node.name != element:
        node = node.parent
    if not node or not language or attribute in node.attributes:
        return []
    end = node.span[1] - 1
    return [((end, end), f" {attribute}={quoteattr(language.replace('_', '-'))}")]
