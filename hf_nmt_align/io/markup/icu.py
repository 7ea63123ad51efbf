"""
Read ICU plural and select messages, such as `{n, plural, one {# file} other {# files}}`.

An argument and its branches become elements with no tags of their own, and their syntax stays in the text. The source
is given the target's branches, because languages differ in their plural forms.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from icu4py.messageformat import MessageFormat

from ...core.errors import BadPairError
from ...core.plurals import CATEGORIES, serves_one_number
from .tokens import Token, plain_text

MAX_BRANCHES = 200

_BRANCH = r"\s*(?P<key>=?[^\s{}]{1,80})\s*\{"
_ARGUMENT = re.compile(
    r"\{\s*(?P<variable>[\w.-]{1,80})\s*,\s*(?P<type>plural|selectordinal|select)\s*,(?:\s*offset:\s*[0-9]+)?"
)
_MARK = re.compile(rf"''?|{_ARGUMENT.pattern}|[{{}}#]")
_NEXT = re.compile(rf"\s*\}}|{_BRANCH}")
_REST_OF_QUOTE = re.compile(r"(?:[^']|'')*+(')?")
_TAG_OR_APOSTROPHES = re.compile(r"</?[A-Za-z][^<>]*>|('|&apos;|&#0?39;){1,2}")

#: The syntax that leads to a branch, which holds no words.
SYNTAX = re.compile(rf"(?:{_ARGUMENT.pattern}|\}}){_BRANCH}")


@dataclass
class Argument:
    """`branches` holds each branch's key, the syntax that leads to it, and its parts."""

    variable: str
    type: str
    start: Token
    branches: list[tuple[str, Token, "Message"]] = field(default_factory=list)
    end: Token = field(default_factory=lambda: plain_text(""))

    @property
    def id(self) -> str:
        return f"{self.variable} {self.type}"

    def branch(self, key: str, language: str | None = None) -> "Message":
        """Return the branch that says what a translation's branch `key` should."""
        by_key = {name: parts for name, _, parts in self.branches}
        if self.type == "plural" and key in CATEGORIES and language and not serves_one_number(key, language):
            key = "other"  # "a file" is no model for a form that also serves 21
        return by_key.get(key, by_key.get("other", self.branches[-1][2]))


Message = list[Token | Argument]


def has_branches(text: str) -> bool:
    return bool(_ARGUMENT.search(text))


def is_angulars(text: str) -> bool:
    """Angular has messages of the same form, but reads them by its own rules, in which `'` and `#` are text."""
    return "{VAR_" in text


def refusal(text: str) -> str | None:
    """Return why ICU itself would refuse a message, if it would."""
    try:
        MessageFormat(text, "en")
    except ValueError as error:
        return str(error).rpartition(": ")[2]
    return None


def with_apostrophes_doubled(markup: str, quoting: str) -> str:
    """Make each lone apostrophe that would start a quote one that is printed."""

    def doubled(found: re.Match[str]) -> str:
        starts_quote = quoting == "java" or markup.startswith(("{", "}", "#"), found.end())
        return found[0] * 2 if found[0] == found[1] and starts_quote else found[0]

    return _TAG_OR_APOSTROPHES.sub(doubled, markup)


def read_message(tokens: Sequence[Token], side: str, quoting: str = "") -> Message:
    """
    Group the tokens into arguments and branches. A segment that has none comes back as it is.

    `quoting` is that of a `Syntax`. A message with branches has ICU's in any case.
    """
    if not (quoting or any(has_branches(token.text) for token in tokens)):
        return list(tokens)
    reader = _Reader(side, "" if any(is_angulars(token.text) for token in tokens) else quoting or "icu")
    for token in tokens:
        reader.read(token)
    if reader.path:
        raise BadPairError(f"in the {side}, the ICU argument `{reader.path[-1].variable}` is never closed")
    return reader.message


class _Reader:
    def __init__(self, side: str, quoting: str) -> None:
        self.message: Message = []
        self.path: list[Argument] = []  # those that are open, outermost first
        self._side, self._quoting = side, quoting
        self._depths = [0]  # of the braces that are open in each branch, as in `{name}`
        self._branches = 0
        self._is_quoted = False  # a quote may go on past a tag

    def read(self, token: Token) -> None:
        if token.kind != "text" or token.role:
            self._add(token)
            return
        done = position = self._quote(token, 0, 0) if self._is_quoted else 0
        while mark := _MARK.search(token.text, position):
            start, position = mark.span()
            if mark[0] == "'" and self._starts_quote(token.text[position : position + 1]):
                self._add(token[done:start])
                done = position = self._quote(token, start, position)
            elif mark[0] == "#" and self._has_count:
                self._add(token[done:start])
                self._add(replace(token[start:position], role="count"))
                done = position
            elif mark["variable"] or (mark[0] == "}" and self.path and not self._depths[-1]):
                self._add(token[done:start])
                done = position = self._branch(token, mark)
            else:
                self._depths[-1] = max(0, self._depths[-1] + (mark[0] == "{") - (mark[0] == "}"))
        self._add(token[done:] if done else token)

    def _add(self, part: Token | Argument) -> None:
        if isinstance(part, Argument) or part.text or part.kind != "text":
            (self.path[-1].branches[-1][2] if self.path else self.message).append(part)

    @property
    def _has_count(self) -> bool:
        """Whether `#` stands for a number here."""
        is_in_plural = any(argument.type != "select" for argument in self.path)
        return is_in_plural and bool(self._quoting) and not self._depths[-1]

    def _starts_quote(self, following: str) -> bool:
        is_special = following in ("{", "}") or (following == "#" and self._has_count)
        return self._quoting == "java" or (self._quoting == "icu" and is_special)

    def _quote(self, token: Token, start: int, inside: int) -> int:
        """Add a quote, which runs to the next lone apostrophe. Return where it ends."""
        rest = _REST_OF_QUOTE.match(token.text, inside)
        end, self._is_quoted = (rest.end(), not rest[1]) if rest else (inside, True)
        self._add(replace(token[start:end], is_quoted=True))
        return end

    def _branch(self, token: Token, mark: re.Match[str]) -> int:
        """Open an argument or close a branch, and read on into the next branch, if any. Return where that starts."""
        following = _NEXT.match(token.text, mark.end())
        if not following or (mark["variable"] and not following["key"]):
            raise BadPairError(f"the {self._side}'s ICU message has no branch at {token.text[mark.end() :]!r:.40}")
        syntax = replace(token[mark.start() : following.end()], role="syntax")
        if mark["variable"]:
            argument = Argument(mark["variable"], mark["type"], syntax)
            self._add(argument)
            self.path.append(argument)
            self._depths.append(0)
            syntax = syntax[:0]
        if following["key"]:
            self.path[-1].branches.append((following["key"], syntax, []))
            self._branches += 1
        else:
            self.path.pop().end = syntax
            self._depths.pop()
        if self._branches > MAX_BRANCHES:
            raise BadPairError(f"the {self._side}'s ICU message has over {MAX_BRANCHES} branches, which is the limit")
        return following.end()


def arguments_of(message: Message) -> set[str]:
    """Return the variable and type of every argument, at any depth."""
    arguments = [part for part in message if isinstance(part, Argument)]
    return {one.id for one in arguments}.union(
        *(arguments_of(parts) for one in arguments for *_, parts in one.branches)
    )


def mirrored(source: Message, target: Message, language: str | None) -> Message:
    """Give the source the target's branches. An argument that the target lacks is replaced by its `other` branch."""
    spare = [part for part in target if isinstance(part, Argument)]

    def mirror(parts: Message, count: Token | None = None) -> Iterator[Token | Argument]:
        for part in parts:
            if isinstance(part, Token):
                yield count if count and part.role == "count" else part
            elif twin := next((one for one in spare if one.id == part.id), None):
                spare.remove(twin)
                branches = [
                    (key, syntax, mirrored(part.branch(key, language), theirs, language))
                    for key, syntax, theirs in twin.branches
                ]
                yield replace(twin, branches=branches)
            else:
                own = count if part.type == "select" else plain_text(f"{{{part.variable}}}")
                yield from mirror(part.branch("other"), own)

    return list(mirror(source))


def tokens_of(message: Message) -> Iterator[Token]:
    for part in message:
        if isinstance(part, Token):
            yield part
            continue
        argument = Token("open", name="ICU argument", attributes={"id": part.id}, role="argument")
        yield from (argument, part.start)
        for key, syntax, parts in part.branches:
            branch = Token("open", name="ICU branch", attributes={"id": key}, role="branch")
            yield from (syntax, branch, *tokens_of(parts), replace(branch, kind="close"))
        yield from (part.end, replace(argument, kind="close"))
