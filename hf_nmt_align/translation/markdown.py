"""Cut a Markdown document. Its paragraphs, headings and table cells are translated, and the rest is copied."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from ..core.errors import BadPairError
from .cutting import Part, cut, with_markup_changed

_FRONT_MATTER = re.compile(r"(?s)(---|\+\+\+)[ \t]*\r?\n\s*[\w#\"'\[].*?\n\1[ \t]*(?:\r?\n|\Z)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CELL_BORDER = re.compile(r"((?<!\\)\|)")
# Whole lines that only extensions understand: admonitions, containers, mathematics and MDX's imports.
_DIRECTIVE = re.compile(r"(?ms)(^[ \t]*(?:\$\$.*?\$\$|(?:!!!|\?\?\?|:::|///|import [^\n]* from |export const )[^\n]*))")
_HEADING_END = re.compile(r"((?<![ \t])[ \t]++#+\s*$|\r?\n[ \t>]*[=-]+\s*$)")
_SHORT_LINK = re.compile(r"(?<![\]\\!])\[([^\[\]]{1,999})\](?:\[\]|(?![\[(]))")


def cut_document(text: str) -> Iterator[Part]:
    if front_matter := _FRONT_MATTER.match(text):
        yield front_matter[0]
        text = text[front_matter.end() :]
    found: dict[str, dict[str, object]] = {}
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text, found)
    labels = list(found.get("references", ()))
    lines, done = _LINE.findall(text), 0
    for token in tokens:
        if token.type not in ("paragraph_open", "heading_open", "tr_open", "html_block") or not token.map:
            continue
        first, last = token.map
        yield "".join(lines[done:first])
        yield from _cut_block("".join(lines[first:last]), token.type, labels)
        done = last
    yield "".join(lines[done:])


def _cut_block(block: str, kind: str, labels: list[str]) -> Iterator[Part]:
    if kind == "html_block" and not block.lstrip().startswith(">"):  # only Markdown's reader knows a quotation's marks
        yield from _cut_html(block)
        return
    borders = {"tr_open": _CELL_BORDER, "heading_open": _HEADING_END}.get(kind, _DIRECTIVE)
    for index, piece in enumerate(borders.split(block)):
        content = piece.strip() if kind == "tr_open" else piece.rstrip()
        if index % 2 or not content:
            yield piece
            continue
        before, _, after = piece.partition(content)
        yield before
        yield from _with_labels_kept(content, labels)
        yield after


def _cut_html(block: str) -> list[Part]:
    """A block of HTML often opens an element that a later one closes, and must then be read loosely."""
    try:
        return list(cut(block, "markup"))
    except BadPairError:
        return [block] if block.lstrip().startswith(("<!--", "<pre", "<script", "<style")) else list(cut(block, "text"))


def _with_labels_kept(paragraph: str, labels: list[str]) -> Iterator[Part]:
    """In a link such as `[text]`, the text is also the label of its address, and so cannot change."""
    marks: dict[str, str] = {}

    def hidden(link: re.Match[str]) -> str:
        if normalizeReference(link[1]) not in labels:
            return link[0]
        mark = "{{label-" + str(len(marks)) + "}}"  # a template's tag, which is kept
        marks[mark] = link[0]
        return mark

    def restored(markup: str) -> str:
        return re.sub(r"\{\{label-\d+\}\}", lambda mark: marks.get(mark[0], mark[0]), markup)

    for part in cut(_SHORT_LINK.sub(hidden, paragraph), "markdown"):
        yield restored(part) if isinstance(part, str) else with_markup_changed(part, restored)
