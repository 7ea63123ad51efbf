"""Write a target as Markdown, whose marks work only in some places, unlike tags."""

from collections.abc import Mapping

from ..io.markup.markdown import EMPHASIS
from ..io.markup.segment import Element, Segment


def write_markdown(target: Segment, grafts: Mapping[Element, Element], source_text: str) -> str:
    """
    Write the target with the elements that were grafted into it, so that a Markdown parser finds them all.

    `_` does nothing inside a word, and `**` nothing between a letter and a bracket, as often happens in Chinese. Such
    emphasis is written with `*` or, failing that, as HTML.
    """
    emphasis = []
    for element, graft in grafts.items():
        text = target.text[graft.start : graft.end]
        if graft.tag.role == "code" and (not text.strip() or graft.opening == "<" or graft.children):
            code = source_text[element.start : element.end]  # an address cannot be translated, and code cannot be empty
            graft.opening, graft.closing = graft.opening + code + graft.closing, ""
        elif graft.closing in ("]", "][]") and text != (label := source_text[element.start : element.end]):
            graft.closing = f"][{label}]"  # the source's text was also the label of the address
        elif graft.tag.name in EMPHASIS and graft.opening[0] != "<":
            if text.strip() or graft.children:
                _leave_out_spaces(graft, text)
                emphasis.append(graft)
            else:
                graft.opening = graft.closing = ""
    written, wanted = target.markup(), _count(target)
    for spell in (lambda name: (EMPHASIS[name],) * 2, lambda name: (f"<{name}>", f"</{name}>")):
        if not emphasis or _count(Segment.parse(written, "markdown", "target")) == wanted:
            break
        for graft in emphasis:
            graft.opening, graft.closing = spell(graft.tag.name)
        written = target.markup()
    return written


def _leave_out_spaces(element: Element, text: str) -> None:
    start, end = element.end - len(text.lstrip()), element.start + len(text.rstrip())
    element.start = min([start, *(child.start for child in element.children)])
    element.end = max([end, *(child.end for child in element.children)])


def _count(segment: Segment) -> int:
    """Count the elements of emphasis."""
    return sum(element.tag.name in EMPHASIS and bool(element.opening) for element in segment.root.descendants())
