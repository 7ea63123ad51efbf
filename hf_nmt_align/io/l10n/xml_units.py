"""
Read an XML file one unit at a time, with the offsets of every element.

It uses expat, since a tree parser tells no offsets and so could not leave the rest of a file byte for byte as it was.
Expat fetches nothing by itself, and a file that declares entities is refused.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from ...core.errors import AlignmentError
from ...core.links import Span

XML_DECLARATION = re.compile(rb"""\A\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]{1,40})""")
MAX_DEPTH = 500
MAX_UNIT_BYTES = 10_000_000

# Tools write control characters, which XML forbids even as references. One should cost only its own unit.
_FORBIDDEN = (
    r"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0{0,3}([1-8bcefBCEF]|1[0-9a-fA-F])|0{0,3}([1-8]|1[124-9]|2[0-9]|3[01]));"
)
_FORBIDDEN_TEXT, _FORBIDDEN_BYTES = re.compile(_FORBIDDEN), re.compile(_FORBIDDEN.encode())
_UNFINISHED_REFERENCE = re.compile(rb"&#?\w{0,6}\Z")
_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")


@dataclass(eq=False)
class Node:
    """An element, whose `name` has no prefix. Outside a unit it has no children, and spans only its start tag."""

    name: str
    attributes: dict[str, str]
    parent: "Node | None"
    line: int
    span: Span = 0, 0
    inner: Span = 0, 0
    children: list["Node"] = field(default_factory=list)
    unit: "Node | None" = None
    raw: bytes = b""  # a unit's own

    @property
    def content(self) -> str:
        """The markup between its tags, as it was typed."""
        return self.typed(*self.inner)

    @property
    def start_tag(self) -> str:
        return self.typed(self.span[0], self.inner[0])

    def typed(self, start: int, end: int) -> str:
        """Return a span of the file that is inside this element's unit."""
        unit = self.unit or self
        return unit.raw[start - unit.span[0] : end - unit.span[0]].decode()

    def child(self, name: str) -> "Node | None":
        return next((child for child in self.children if child.name == name), None)

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def inherited(self, *names: str) -> str | None:
        """Return the attribute of one of these names that is on this element, or on the nearest one around it."""
        node: Node | None = self
        while node and not (found := next(filter(None, map(node.attributes.get, names)), None)):
            node = node.parent
        return found if node else None


def forbidden_character(markup: str) -> str | None:
    found = _FORBIDDEN_TEXT.search(markup)
    if found and (found[1] or found[2]):
        return chr(int(found[1], 16) if found[1] else int(found[2]))
    return found[0] if found else None


def _with_whole_references(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        chunk = rest + chunk
        unfinished = _UNFINISHED_REFERENCE.search(chunk, max(len(chunk) - 8, 0))
        rest = unfinished[0] if unfinished else b""
        yield chunk[: len(chunk) - len(rest)]
    yield rest


def read_units(chunks: Iterable[bytes], name: str, roots: tuple[str, ...], units: tuple[str, ...]) -> Iterator[Node]:
    """Yield the elements that are named in `units`, from the UTF-8 `chunks` of the file `name`."""
    parser, buffer, dropped = expat.ParserCreate("utf-8"), bytearray(), 0
    path: list[Node] = []
    done: list[Node] = []
    unit: Node | None = None
    passed = 0  # nothing before this offset is needed again

    def refuse(cause: str) -> AlignmentError:
        return AlignmentError(f"{name}, line {parser.CurrentLineNumber}: {cause}.")

    def end_of_tag(start: int) -> int:
        return _TAG.match(buffer, start - dropped).end() + dropped  # type: ignore[union-attr]

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal unit, passed
        node = Node(tag.rpartition(":")[2], attributes, path[-1] if path else None, parser.CurrentLineNumber, unit=unit)
        if not path and node.name not in roots:
            raise refuse(f"expected <{roots[0]}>, but the file starts with <{tag:.60}>")
        if len(path) >= MAX_DEPTH:
            raise refuse(f"elements are nested more than {MAX_DEPTH} deep, which is the limit")
        if unit:
            path[-1].children.append(node)
        else:
            passed, unit = parser.CurrentByteIndex, node if node.name in units else None
        node.span = parser.CurrentByteIndex, end_of_tag(parser.CurrentByteIndex)
        node.inner = node.span[1], node.span[1]
        path.append(node)

    def end(tag: str) -> None:
        nonlocal unit, passed
        node = path.pop()
        if unit and buffer[node.span[1] - dropped - 2] != ord("/"):
            node.inner = node.inner[0], parser.CurrentByteIndex
            node.span = node.span[0], end_of_tag(parser.CurrentByteIndex)
        if node is unit:
            node.raw = bytes(buffer[node.span[0] - dropped : node.span[1] - dropped])
            done.append(node)
            passed, unit = node.span[1], None

    def declare(entity: str, *_: Any) -> None:
        raise refuse(f"the file declares the entity `{entity:.60}`, and entities are never loaded or expanded")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, declare
    try:
        for chunk in _with_whole_references(chunks):
            del buffer[: passed - dropped]
            buffer += chunk
            if len(buffer) > MAX_UNIT_BYTES + len(chunk) and unit:
                raise refuse(f"a unit has over {MAX_UNIT_BYTES:,} bytes, which is the limit")
            dropped = passed
            parser.Parse(_FORBIDDEN_BYTES.sub(lambda found: b"?" * len(found[0]), chunk), False)
            yield from done
            done.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise AlignmentError(f"{name}, line {error.lineno}, column {error.offset + 1}: bad XML: {cause}.") from None
    yield from done
