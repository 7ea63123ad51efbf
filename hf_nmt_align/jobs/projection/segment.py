"""Parse a tagged segment into its plain text and a tree of elements over that text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from ...core.errors import BadPairError
from .placeholders import find_placeholders
from .tags import Token, read_tags

MAX_DEPTH = 200

_SCRIPTS = frozenset({"sub", "sup"})
_BLOCKS = frozenset({"blockquote", "dd", "div", "dt", "li", "p", "td", "th", *(f"h{n}" for n in range(1, 7))})


@dataclass(eq=False)
class Element:
    """An element, with its `start` and `end` in the plain text. A lone tag or a placeholder has no `closing` tag."""

    opening: str
    start: int
    end: int = 0
    closing: str = ""
    placeholder: str = ""
    is_script: bool = False  # a superscript or subscript, which must not grow over the word that it is set on
    is_block: bool = False  # a cell, a list item or a sentence; no text belongs between two of these
    children: list["Element"] = field(default_factory=list)

    def descendants(self) -> Iterator["Element"]:
        for child in self.children:
            yield child
            yield from child.descendants()


@dataclass(frozen=True)
class Segment:
    """
    The plain text of a tagged segment, and the tree of its elements.

    `keeps_order` is set if the two halves of a code, such as `<bx/>` and `<ex/>`, could not be nested as one element.
    They then stay lone tags, and no elements may change places.
    """

    text: str
    root: Element
    keeps_order: bool = False

    @classmethod
    def parse(cls, markup: str, translation: str = "", placeholders: bool = True) -> "Segment":
        tokens = read_tags(markup, translation)
        text, path, tags = "", [Element("", 0)], list[Token]()
        for token in tokens:
            if token.kind != "text":
                tags.append(token)
                continue
            joined = text[-1:].strip() and token.text[:1].isalnum()
            _enter(tags, path, len(text))
            text += " " if joined and _parts_words(tags) else ""
            for match in find_placeholders(token.text, translation) if placeholders else ():
                start, end = (len(text) + offset for offset in match.span())
                path[-1].children.append(Element(escape(match[0], quote=False), start, end, placeholder=match[0]))
            text, tags = text + token.text, []
        _enter(tags, path, len(text))
        path[0].end = len(text)
        halves = [token.name for token in tokens if token.kind == "lone" and " " in token.name]
        return cls(text, path[0], keeps_order=len(set(halves)) < len(halves))


def _is_block(tag: Token) -> bool:
    return tag.name in _BLOCKS or tag.attributes.get("mtype") == "seg"


def _parts_words(tags: list[Token]) -> bool:
    """Return True if the tags separate words: `one<br/>two` and `one</li><li>two` are two, `<u>F</u>ile` is one."""
    kinds = {tag.kind for tag in tags}
    return "lone" in kinds or len(kinds) > 1 or any(_is_block(tag) or tag.name in _SCRIPTS for tag in tags)


def _enter(tags: list[Token], path: list[Element], offset: int) -> None:
    """Add consecutive tags to the tree at `offset`. `path` holds the elements that are open, outermost first."""
    for tag in tags:
        if tag.kind == "close":
            element = path.pop()
            element.closing, element.end = tag.markup, offset
            continue
        element = Element(tag.markup, offset, offset, is_script=tag.name in _SCRIPTS, is_block=_is_block(tag))
        path[-1].children.append(element)
        if tag.kind == "open":
            path.append(element)
            if len(path) > MAX_DEPTH + 1:
                raise BadPairError(f"the source's elements are nested more than {MAX_DEPTH} deep, which is the limit")
