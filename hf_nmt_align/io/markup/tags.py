"""
Cut a segment of HTML, XML or XLIFF into text and tags.

The standard library's HTML tokeniser does the reading. Unlike a tree parser it takes all three dialects and undeclared
prefixes, keeps every tag as it was typed, and has no means to load or expand a declared entity.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser
from itertools import accumulate
from typing import Literal

from ...core.errors import BadPairError
from .syntax import PLACEHOLDER
from .tokens import XML_DIALECTS, Token, plain_text, typed_text

READINGS = frozenset({"rt", "rp", "rtc"})  # what ruby sets above its base text

# HTML's void elements, and those whose end tag may be left out. In XML they are names like any other.
_MAY_STAND_ALONE = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
    | {"dd", "dt", "li", "option", "p", "td", "th", "tr"}
)
_CODE_HOLDERS = frozenset({"bpt", "ept", "ut", "script", "style"})
_CODE = re.compile(r"[<>{}\[\]&\\$%#@_=]|^\s*(?:[A-Z0-9]{2,}|[a-z]{2,}[A-Z]\w*|:\w+:)\s*$")
_NUMBERED_TAG = re.compile(r"(</?)([0-9]{1,4})( ?/?>)")  # as in Lingui and react-i18next
_START_OF = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}  # XLIFF's two-part codes
_ANGULAR_ID = re.compile(r"(START|CLOSE)_(\w+?)(?:_[0-9]+)?")
_TAG = re.compile(r"((?<!%)<(?!PRI)/?[A-Za-z0-9][^<>]{0,2000}>|(?<=%)</[A-Za-z0-9]+>)")  # not as in `%<PRIu64>`
_SURELY_A_TAG = re.compile(r"</.*|.*/>|<(?:br|hr|[a-z]+[0-9]+)>|<[\w:.-]+ \s*[\w-]+=.*", re.DOTALL)
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)


class _Tokeniser(HTMLParser):
    def __init__(self, is_xml: bool) -> None:
        super().__init__()
        self._is_xml = is_xml
        self.found: list[tuple[tuple[int, int], Token]] = []

    def _keep(self, token: Token) -> None:
        self.found.append((self.getpos(), token))

    def set_cdata_mode(self, elem: str, **_: bool) -> None:
        if elem in _CODE_HOLDERS and not self._is_xml:  # an XML `<title>` may hold tags, though HTML's may not
            super().set_cdata_mode(elem)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keep(Token("open", name=tag, attributes=dict(attrs), needs_partner=tag not in _MAY_STAND_ALONE))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keep(Token("lone", name=tag, attributes=dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self._keep(Token("close", name=tag))

    def handle_data(self, data: str) -> None:
        self._keep(plain_text(data))

    def handle_comment(self, data: str) -> None:
        self._keep(Token("lone"))

    handle_pi = unknown_decl = handle_comment

    def handle_decl(self, decl: str) -> None:
        raise BadPairError("has a DOCTYPE; give inline markup only. Entities are never loaded or expanded")


def read_tags(segment: str, dialect: str | None = None, translation: str = "") -> list[Token]:
    """Split a segment into tokens. Its plain `translation` helps to tell whether a `<ph>` holds code or text."""
    tokens = _tokenise_loosely(segment) if dialect == "gettext" else _tokenise(segment, dialect in XML_DIALECTS)
    return list(map(_as_two_part_code, with_code_hidden(tokens, dialect, translation)))


def with_escaped_tags(tokens: list[Token], other_side: str) -> Iterator[Token]:
    """Find the tags that XML holds as text, such as `&lt;b&gt;`. A bare one that neither side closes stays text."""
    closed = set(re.findall(r"</([\w:.-]+)>", "".join(token.text for token in tokens) + unescape(other_side)))
    for token in tokens:
        done = 0
        for found in _TAG.finditer(token.text):
            name = re.split(r"[\s/>]", found[0].lstrip("</"))[0]
            tag = tag_or_text(found[0].replace(name, "n", 1))
            if tag.name and (name in closed or _SURELY_A_TAG.fullmatch(found[0])):
                yield from [token[done : found.start()]] * (done < found.start())
                markup = "".join(token.spelling[found.start() : found.end()])
                yield replace(tag, markup=markup, name=name.lower(), pair=f"escaped {name}", needs_partner=False)
                done = found.end()
        yield from [token[done:] if done else token] * (done < len(token.text) or not done)


def is_deleted(tag: Token) -> bool:
    """Whether it holds the text that a tracked change has deleted, as Trados and memoQ mark that."""
    return tag.attributes.get("mtype") == "x-sdl-deleted" or tag.attributes.get("mq:tctype") == "del"


def tag_or_text(markup: str) -> Token:
    try:
        (tag,) = _tokenise(markup, is_xml=True)
    except ValueError:
        return plain_text(markup, str)
    return tag


def _tokenise_loosely(message: str) -> list[Token]:
    """Read a program's message, in which whatever is not a whole tag is text."""
    parts = zip(_TAG.split(message), _TAG.split(_with_lettered_names(message)), strict=True)
    tokens = []
    for index, (part, lettered) in enumerate(parts):
        if index % 2 and (tag := tag_or_text(lettered)).name:
            name = tag.name if lettered == part else part.strip("</ >")
            may_be_a_word = not tag.attributes and name not in ("br", "hr")  # as in `Usage: convert <input>`
            tokens.append(replace(tag, markup=part, name=name, needs_partner=tag.needs_partner or may_be_a_word))
        elif part:
            tokens.append(typed_text(part))
    return tokens


def _tokenise(segment: str, is_xml: bool) -> list[Token]:
    tokeniser, end_mark = _Tokeniser(is_xml), "<end/>"  # an unfinished tag or comment swallows the mark
    try:
        tokeniser.feed(_with_lettered_names(segment) + end_mark)
    except BadPairError:
        raise
    except (AssertionError, ValueError):  # raised for an unknown `<![`, and for a character number of 5,000 digits
        raise BadPairError("has a malformed `<![` section or character reference") from None
    lines = [0, *accumulate(len(line) + 1 for line in segment.split("\n"))]
    starts = [lines[line - 1] + column for (line, column), _ in tokeniser.found]
    if not starts or starts[-1] != len(segment):
        raise BadPairError("ends inside a tag, comment or script. As text, `<` is written `&lt;`")
    tokens = []
    for (_, token), start, end in zip(tokeniser.found, starts, starts[1:], strict=False):
        if cdata := _CDATA.fullmatch(segment, start, end):
            token = plain_text(cdata[1].replace("\r\n", "\n"))
        elif token.kind == "text" and is_xml:
            token = typed_text(segment[start:end])
        elif token.name and (numbered := _NUMBERED_TAG.fullmatch(segment, start, end)):
            token = replace(token, name=numbered[2])
        elif token.kind == "lone" and not token.name and not segment.startswith(("<!--", "<?"), start):
            raise BadPairError(f"has {segment[start:end]:.60}, which is not an inline tag with an ASCII name")
        name = token.name.rpartition(":")[2] if is_xml else token.name
        tokens.append(replace(token, markup=segment[start:end], name=name))
    return tokens


def _with_lettered_names(segment: str) -> str:
    """Rename tags like `<1>` to `<n>`, since the tokeniser needs a letter. A `<1>` that nothing closes stays text."""
    closed = {number for start, number, _ in _NUMBERED_TAG.findall(segment) if start == "</"}

    def lettered(tag: re.Match[str]) -> str:
        return tag[1] + "n" * len(tag[2]) + tag[3] if tag[2] in closed or "/" in tag[3] else tag[0]

    return _NUMBERED_TAG.sub(lettered, segment)


def with_code_hidden(tokens: list[Token], dialect: str | None, translation: str = "") -> Iterator[Token]:
    """Collapse each element that holds code or a reading, such as `<bpt id="1">&lt;b&gt;</bpt>`, into one lone tag."""
    ends: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.setdefault(token.name, []).append(index)
            if token.name in READINGS and tokens[index + 1 : index + 2] and tokens[index + 1].kind == "text":
                ends[index] = index + 1  # HTML lets the end tag be left out
        elif token.kind == "close" and opened.get(token.name):
            ends[opened[token.name].pop()] = index
    index = 0
    while index < len(tokens):
        token, end = tokens[index], ends.get(index, index)
        if end > index and _holds_code(token, tokens[index + 1].text, dialect, translation):
            markup = "".join(part.markup or "".join(part.spelling) for part in tokens[index : end + 1])
            yield replace(token, kind="lone", markup=markup)
            index = end
        else:
            yield token
        index += 1


def _holds_code(tag: Token, content: str, dialect: str | None, translation: str) -> bool:
    if is_deleted(tag):
        return True
    if tag.name != "ph":
        return tag.name in _CODE_HOLDERS | READINGS or (tag.name == "it" and "pos" in tag.attributes)
    # A `<ph>` is code in XLIFF and TMX, but a phrase in DITA.
    if dialect == "dita" or (PLACEHOLDER.fullmatch(content) and content in translation):
        return False
    if dialect == "tmx" or tag.attributes.keys() & {"x", "type"} or (dialect == "xliff" and tag.attributes):
        return True
    is_xliff = "id" in tag.attributes or content.startswith(("{\\", "<"))  # the last two are RTF and HTML in TMX
    return bool(is_xliff and _CODE.search(PLACEHOLDER.sub("", content))) and content not in translation


def _as_two_part_code(token: Token) -> Token:
    """
    Turn half of a two-part code, such as `<bx id="1"/>` or `<ex id="1"/>`, into an opening or closing tag.

    The halves wrap text as an element does, but neither needs its partner, which may be in another segment.
    """
    if token.kind == "lone" and (half := _ANGULAR_ID.fullmatch(token.attributes.get("id") or "")):
        kind: Literal["open", "close"] = "open" if half[1] == "START" else "close"
        return replace(token, kind=kind, pair=f"{token.name} {half[2]}", needs_partner=False)
    start = _START_OF.get(token.name, token.name)
    if token.kind != "lone" or start not in _START_OF.values():
        return token
    key = next(filter(None, map(token.attributes.get, ("startref", "rid", "i", "id"))), "")
    return replace(token, kind="open" if start == token.name else "close", pair=f"{start} {key}", needs_partner=False)
