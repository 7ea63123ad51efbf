"""The tags and runs of text that a segment is cut into, whatever its dialect."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from html import escape, unescape
from typing import Literal

from ...core.errors import BadPairError

DIALECTS = ("dita", "xliff", "tmx", "gettext", "markdown")
XML_DIALECTS = ("xliff", "tmx")
FILE_DIALECTS = (*XML_DIALECTS, "gettext")
FORGIVING = ("gettext", "markdown")  # their text is not escaped, so a `<` that starts no element is text

_REFERENCE = re.compile(r"(&#?\w{1,32};)")
_IDS = ("x", "id", "startref", "rid", "i", "href", "src")  # in TMX only `x` is the same in both languages


@dataclass(frozen=True)
class Token:
    """
    A tag or a run of text.

    Attributes:
        kind: A `lone` tag has no partner.
        markup: A tag as it was typed.
        text: What a reader sees.
        spelling: How each character of `text` is written, such as `&amp;` for `&`.
        pair: What joins the halves of a two-part code, such as `<bx id="1"/>` and `<ex id="1"/>`.
        role: `argument` and `branch` are the elements of an ICU message, `syntax` is the text that delimits them, and
            `count` is its `#`. `code` is a Markdown code span or autolink, and its text.
        is_quoted: Whether apostrophes make this text of an ICU message literal, so that it holds no placeholder.
    """

    kind: Literal["text", "open", "close", "lone"]
    markup: str = ""
    text: str = ""
    spelling: Sequence[str] = ()
    name: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    needs_partner: bool = True
    pair: str = ""
    role: Literal["", "argument", "branch", "syntax", "count", "code"] = ""
    is_quoted: bool = False

    @property
    def id(self) -> str:
        """What tells this tag from others of its name, on both sides of a pair."""
        return next(filter(None, map(self.attributes.get, _IDS)), "")

    def __getitem__(self, part: slice) -> "Token":
        return replace(self, text=self.text[part], spelling=self.spelling[part])


def escaped(text: str) -> str:
    return escape(text, quote=False).replace("\r", "&#13;")  # a parser would turn a bare carriage return into a newline


def plain_text(text: str, spell: Callable[[str], str] = escaped) -> Token:
    return Token("text", text=text, spelling=text if spell(text) == text else list(map(spell, text)))


def typed_text(markup: str, special: re.Pattern[str] = _REFERENCE, decode: Callable[[str], str] = unescape) -> Token:
    """Decode the `special` sequences in text, and remember them, so that it can be written back as it was."""
    text, spelling = "", list[str]()
    for index, part in enumerate(special.split(markup)):
        decoded = (decode(part) or part) if index % 2 else part
        text += decoded
        spelling += part if decoded == part else [part, *[""] * (len(decoded) - 1)]
    return Token("text", text=text, spelling=spelling)


def paired(tokens: list[Token], side: str, is_forgiving: bool = False, apart: Set[str] = frozenset()) -> list[Token]:
    """
    Match opening tags with closing ones, so that every `open` has a properly nested `close`.

    An unmatched tag becomes `lone`, as do the two-part codes that are named in `apart`. One that needs a partner is an
    error or, if `is_forgiving`, text.
    """

    def is_strict(token: Token) -> bool:
        return token.needs_partner and (not is_forgiving or bool(token.role))

    def unmatched(token: Token) -> Token:
        if token.kind in ("open", "close") and token.needs_partner:
            return plain_text(token.markup, str)
        return token if token.kind == "text" else replace(token, kind="lone")

    def named(token: Token) -> str:
        return f"{token.markup:.60}" or "a branch of the ICU message"

    result = list(map(unmatched, tokens))
    waiting: list[int] = []  # the tags that are open, outermost first
    by_name: dict[str, list[int]] = {}
    strict: list[int] = []  # those of them that must be closed
    names = [token.pair or token.name for token in tokens]
    for index, (token, name) in enumerate(zip(tokens, names, strict=True)):
        if token.kind == "open" and name not in apart:
            waiting.append(index)
            by_name.setdefault(name, []).append(index)
            strict += [index] * is_strict(token)
        elif token.kind == "close":
            start = (by_name.get(name) or [-1])[-1]
            if start >= (strict[-1] if strict else 0):
                result[start], result[index] = tokens[start], token
                while waiting and waiting[-1] >= start:
                    by_name[names[waiting.pop()]].pop()
                strict = strict[:-1] if is_strict(tokens[start]) else strict
            elif is_strict(token):
                cause = f"ends before {named(tokens[strict[-1]])} is closed" if token.role else "closes nothing"
                if start >= 0 and not token.role:
                    cause = f"comes before {named(tokens[strict[-1]])} is closed"
                raise BadPairError(f"in the {side}, {named(token)} {cause}")
    if strict:
        raise BadPairError(f"in the {side}, {named(tokens[strict[-1]])} is never closed")
    return result
