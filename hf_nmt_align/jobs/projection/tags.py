"""
Cut a segment of HTML, XML or XLIFF into text and tags, and pair the tags up.

The standard library's HTML tokeniser does the reading. Unlike a tree parser it takes all three dialects and undeclared
prefixes, keeps every tag as it was typed, and has no means to load or expand a declared entity.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from itertools import accumulate
from typing import Literal

from ...core.errors import BadPairError
from ...core.sentences import MAX_CHARACTERS
from .placeholders import PLACEHOLDER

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
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)


@dataclass(frozen=True)
class Token:
    """A tag or a run of text. `markup` is as typed, and `text` is what a reader sees. A `lone` tag has no partner."""

    kind: Literal["text", "open", "close", "lone"]
    markup: str = ""
    text: str = ""
    name: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    needs_partner: bool = True


class _Tokeniser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[tuple[int, int], Token]] = []

    def _keep(self, token: Token) -> None:
        self.found.append((self.getpos(), token))

    def set_cdata_mode(self, elem: str, **_: bool) -> None:
        if elem in _CODE_HOLDERS:  # an XML `<title>` may hold tags, though HTML's may not
            super().set_cdata_mode(elem)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keep(Token("open", name=tag, attributes=dict(attrs), needs_partner=tag not in _MAY_STAND_ALONE))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keep(Token("lone", name=tag, attributes=dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self._keep(Token("close", name=tag))

    def handle_data(self, data: str) -> None:
        self._keep(Token("text", text=data))

    def handle_comment(self, data: str) -> None:
        self._keep(Token("lone"))

    handle_pi = unknown_decl = handle_comment

    def handle_decl(self, decl: str) -> None:
        raise BadPairError("the source has a DOCTYPE; give inline markup only. Entities are never loaded or expanded")


def read_tags(segment: str, translation: str = "") -> list[Token]:
    """Split a segment into tokens, in which every `open` has a properly nested `close`."""
    if len(segment) > MAX_CHARACTERS:
        raise BadPairError(f"the source has {len(segment):,} characters; the limit is {MAX_CHARACTERS:,}")
    return _paired(list(map(_as_two_part_code, _with_code_hidden(_tokenise(segment), translation))))


def _tokenise(segment: str) -> list[Token]:
    tokeniser, end_mark = _Tokeniser(), "<end/>"  # an unfinished tag or comment shows itself by swallowing the mark
    try:
        tokeniser.feed(_with_lettered_names(segment) + end_mark)
    except BadPairError:
        raise
    except (AssertionError, ValueError):  # raised for an unknown `<![`, and for a character number of 5,000 digits
        raise BadPairError("the source has a malformed `<![` section or character reference") from None
    lines = [0, *accumulate(len(line) + 1 for line in segment.split("\n"))]
    starts = [lines[line - 1] + column for (line, column), _ in tokeniser.found]
    if not starts or starts[-1] != len(segment):
        raise BadPairError("the source ends inside a tag, comment or script. As text, `<` is written `&lt;`")
    tokens = []
    for (_, token), start, end in zip(tokeniser.found, starts, starts[1:], strict=False):
        if cdata := _CDATA.fullmatch(segment, start, end):
            token = Token("text", text=cdata[1])
        elif token.name and (numbered := _NUMBERED_TAG.fullmatch(segment, start, end)):
            token = replace(token, name=numbered[2])
        elif token.kind == "lone" and not token.name and not segment.startswith(("<!--", "<?"), start):
            raise BadPairError(f"in the source, {segment[start:end]:.60} is not an inline tag with an ASCII name")
        tokens.append(replace(token, markup=segment[start:end]))
    return tokens


def _with_lettered_names(segment: str) -> str:
    """Rename tags like `<1>` to `<n>`, since the tokeniser needs a letter. A `<1>` that nothing closes stays text."""
    closed = {number for start, number, _ in _NUMBERED_TAG.findall(segment) if start == "</"}

    def lettered(tag: re.Match[str]) -> str:
        return tag[1] + "n" * len(tag[2]) + tag[3] if tag[2] in closed or "/" in tag[3] else tag[0]

    return _NUMBERED_TAG.sub(lettered, segment)


def _with_code_hidden(tokens: list[Token], translation: str) -> Iterator[Token]:
    """Collapse each element that holds code, such as `<bpt id="1">&lt;b&gt;</bpt>`, into one lone tag."""
    ends, next_close = {}, {}
    for index, token in reversed(list(enumerate(tokens))):
        if token.kind == "close":
            next_close[token.name] = index
        elif token.kind == "open" and token.name in next_close:
            ends[index] = next_close.pop(token.name)
    index = 0
    while index < len(tokens):
        token, end = tokens[index], ends.get(index, index)
        if end > index and _holds_code(token, tokens[index + 1].text, translation):
            yield replace(token, kind="lone", markup="".join(part.markup for part in tokens[index : end + 1]))
            index = end
        else:
            yield token
        index += 1


def _holds_code(tag: Token, content: str, translation: str) -> bool:
    if tag.name == "ph":  # code in XLIFF, but a phrase in DITA
        is_xliff = tag.attributes.keys() & {"id", "x", "type"} or content.startswith("{\\")  # the second is RTF in TMX
        return bool(is_xliff and _CODE.search(PLACEHOLDER.sub("", content))) and content not in translation
    return tag.name in _CODE_HOLDERS or (tag.name == "it" and "pos" in tag.attributes)


def _as_two_part_code(token: Token) -> Token:
    """
    Turn half of a two-part code, such as `<bx id="1"/>` or `<ex id="1"/>`, into an opening or closing tag.

    The halves wrap text as an element does, but neither needs its partner, which may be in another segment.
    """
    if token.kind == "lone" and (half := _ANGULAR_ID.fullmatch(token.attributes.get("id") or "")):
        kind: Literal["open", "close"] = "open" if half[1] == "START" else "close"
        return replace(token, kind=kind, name=f"{token.name} {half[2]}", needs_partner=False)
    start = _START_OF.get(token.name, token.name)
    if token.kind != "lone" or start not in _START_OF.values():
        return token
    key = next(filter(None, map(token.attributes.get, ("startref", "rid", "i", "id"))), "")
    return replace(token, kind="open" if start == token.name else "close", name=f"{start} {key}", needs_partner=False)


def _paired(tokens: list[Token]) -> list[Token]:
    """Match opening tags with closing ones. An unmatched tag becomes `lone`, or is an error if it needs a partner."""
    paired = [token if token.kind == "text" else replace(token, kind="lone") for token in tokens]
    waiting: list[int] = []  # the tags that are open, outermost first
    by_name: dict[str, list[int]] = {}
    strict: list[int] = []  # those of them that must be closed
    for index, token in enumerate(tokens):
        if token.kind == "open":
            waiting.append(index)
            by_name.setdefault(token.name, []).append(index)
            strict += [index] * token.needs_partner
        elif token.kind == "close":
            start = (by_name.get(token.name) or [-1])[-1]
            if start >= (strict[-1] if strict else 0):
                paired[start], paired[index] = tokens[start], token
                while waiting and waiting[-1] >= start:
                    by_name[tokens[waiting.pop()].name].pop()
                strict = strict[:-1] if tokens[start].needs_partner else strict
            elif token.needs_partner:
                cause = f"comes before {tokens[strict[-1]].markup:.60} is closed" if start >= 0 else "closes nothing"
                raise BadPairError(f"in the source, {token.markup:.60} {cause}")
    if strict:
        raise BadPairError(f"in the source, {tokens[strict[-1]].markup:.60} is never closed")
    return paired
