"""Read the text that a web page shows, block by block."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape

import regex

from .builder import Builder, require_at_most
from .document import Document, Kind, Style
from .events import Event, content_of, html_events, skip_element

MAX_TAGS = 500_000

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("title", "h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    **dict.fromkeys(("li", "dt", "dd", "option"), "item"),
    **dict.fromkeys(("td", "th"), "cell"),
}
_OTHER_BLOCKS = """
    address article aside blockquote body caption center details dialog div dl fieldset figcaption figure footer
    form head header hgroup hr html legend main menu nav ol optgroup p pre search section select summary table tbody
    tfoot thead tr ul
"""
_BLOCKS = frozenset({*_KINDS, *_OTHER_BLOCKS.split()})
_UNSEEN = frozenset({"script", "style", "template", "noscript", "noframes", "noembed", "pre", "rt", "rp", "datalist"})
_OBJECTS = frozenset({"svg", "math", "iframe", "object", "audio", "video", "canvas", "textarea"})
_CONTROLS = frozenset({"a", "button", "label"})
_VOID = frozenset({"br", "img", "input", "embed"})
_NO_MARKUP = frozenset({"meta", "link", "base", "wbr", "ruby", "rb", "picture", "source", "col", "colgroup", "area"})
_IS_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\s*(?:\[[^\[\]]{1,24}\]|\d{1,3}(?:[,–-] ?\d{1,3})*|[*†‡]+|[a-z])\s*")
_DEEPEST_NOTE = 5  # styles; to look ahead at every depth would take quadratic time
_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}\p{Pf}\"\]]")

# lxml tells no offsets, so each text carries its own through the parser, between two noncharacters.
_BEFORE_TEXT = re.compile(r">(?=\s*+[^\s<])|&#?\w{1,32};")
_OFFSET = re.compile("\ufdd0([0-9]+)\ufdd1")


def read_html(typed: str) -> Document:
    builder = Builder(typed)
    add_html(builder, typed)
    return builder.finish()


def add_html(builder: Builder, html: str, offset: int = 0, names_blocks: bool = True) -> None:
    """Add a page, or a part of one that starts at `offset` in the file. A block is named by its path."""
    require_at_most(MAX_TAGS, max(html.count("<"), html.count(">")) + html.count("&"), "tags and entities")
    html = html.replace("\r\n", " \n").replace("\ufdd0", " ")  # both keep the length
    marked = _BEFORE_TEXT.sub(lambda found: f"{found[0]}\ufdd0{offset + found.end()}\ufdd1", html)
    _Page(builder, offset, names_blocks).add(html_events(marked), "", "paragraph")


class _Page:
    def __init__(self, builder: Builder, offset: int, names_blocks: bool) -> None:
        self._builder = builder
        self._offset = offset
        self._names_blocks = names_blocks

    def add(self, events: Iterator[Event], path: str, kind: Kind, block_path: str = "") -> None:
        """Add the content of the element at `path`, up to its end. The nearest block around it has `kind`."""
        seen: Counter[str] = Counter()
        has_words = is_spaced = False
        for event in events:
            if event.kind == "end":
                return
            if event.kind == "text":
                self._add_text(event.value)
                has_words, is_spaced = has_words or bool(_OFFSET.sub("", event.value).strip()), True
                continue
            name = event.value
            # Links and buttons in a row, with no words between them, are a menu that a style sheet sets apart.
            is_in_row = name in _CONTROLS and not has_words and not _CONTROLS.isdisjoint(seen)
            if is_in_row and (name != "a" or "/nav" in path or not is_spaced):
                self._start_block(kind, block_path)
            seen[name] += 1
            own_path = f"{path}/{name}" + (f"[{seen[name]}]" if name not in ("html", "head", "body") else "")
            if name in _UNSEEN or (name not in ("html", "body") and _is_hidden(event.attributes)):
                skip_element(events)
            elif name in _BLOCKS:
                own_kind = _KINDS.get(name, kind)
                self._start_block(own_kind, own_path)
                self.add(events, own_path, own_kind, own_path)
            else:
                self._add_inline(event, events, own_path, kind, block_path)
            if name in _BLOCKS:
                self._start_block(kind, block_path)

    def _start_block(self, kind: Kind, path: str) -> None:
        self._builder.start_block(kind, path if self._names_blocks else "")

    def _add_inline(self, start: Event, events: Iterator[Event], path: str, kind: Kind, block_path: str) -> None:
        builder, name, opening = self._builder, start.value, _typed(start)
        if name in _OBJECTS:
            skip_element(events)
            builder.add_code(Style(name, f"{opening}</{name}>"), self._offset)
            return
        if name in ("sup", "a") and len(builder.styles) < _DEEPEST_NOTE:
            content = list(content_of(events))
            if self._is_note_or_anchor(name, content):
                builder.add_code(Style(name, "".join([opening, *map(_typed, content), f"</{name}>"])), self._offset)
                return
            events = iter(content)
        if name in _VOID:
            builder.add_code(Style(name, opening), self._offset)
        if name == "br":
            builder.break_line(self._offset)
        is_style = name not in _VOID and name not in _NO_MARKUP
        if is_style:
            builder.styles.append(Style(name, opening, f"</{name}>"))
        self.add(events, path, kind, block_path)
        if is_style:
            builder.styles.pop()

    def _is_note_or_anchor(self, name: str, content: list[Event]) -> bool:
        """Whether it is a footnote's mark or a heading's `¶`. Those are no words, unlike the 2 of `m<sup>2</sup>`."""
        text = _OFFSET.sub("", "".join(event.value for event in content if event.kind == "text"))
        names = {name, *(event.value for event in content if event.kind == "start")}
        if "sup" not in names:
            return text.strip() in ("¶", "#", "§", "↩", "↩︎", "↑", "^")
        follows_punctuation = bool(_PUNCTUATION.match(self._builder.last_character))
        return bool(_NOTE_MARK.fullmatch(text)) and ("a" in names or follows_punctuation or "[" in text)

    def _add_text(self, marked: str) -> None:
        *parts, last = _OFFSET.split(marked)
        for text, end in zip(parts[::2], map(int, parts[1::2]), strict=True):
            self._builder.add_text(text, self._offset, end)
            self._offset = end
        self._builder.add_text(last, self._offset)
        self._offset += len(last)


def _is_hidden(attributes: Mapping[str, str]) -> bool:
    return "hidden" in attributes or bool(_IS_HIDDEN.search(attributes.get("style", "")))


def _typed(event: Event) -> str:
    """Write an event as HTML again."""
    if event.kind == "text":
        return escape(_OFFSET.sub("", event.value), quote=False)
    if event.kind == "end":
        return f"</{event.value}>"
    attributes = (f' {name}="{escape(_OFFSET.sub("", value))}"' for name, value in event.attributes.items())
    return f"<{event.value}{''.join(attributes)}>"
