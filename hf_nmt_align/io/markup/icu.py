"""
Read ICU plural and select messages, such as `{n, plural, one {# file} other {# files}}`.

An argument and its branches become elements with no tags of their own, and their syntax stays in the text. The source
is given the target's branches, because languages differ in their plural forms.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from ...core.errors import BadPairError
from .tokens import Token, plain_text

MAX_BRANCHES = 200

_BRANCH = r"\s*(?P<key>=?[^\s{}]{1,80})\s*\{"
_ARGUMENT = re.compile(
    r"\{\s*(?P<variable>[\w.-]{1,80})\s*,\s*(?P<type>plural|selectordinal|select)\s*,(?:\s*offset:\s*[0-9]+)?"
)
_MARK = re.compile(rf"'[{{}}#]+'|{_ARGUMENT.pattern}|[{{}}#]")  # the first is a quoted brace
_NEXT = re.compile(rf"\s*\}}|{_BRANCH}")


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

    def branch(self, key: str) -> "Message":
        by_key = {name: parts for name, _, parts in self.branches}
        return by_key.get(key, by_key.get("other", self.branches[-1][2]))


Message = list[Token | Argument]


def read_message(tokens: Iterable[Token], side: str) -> Message:
    """Group the tokens into arguments and branches. A segment that has none comes back as it is."""
    message: Message = []
    path: list[Argument] = []
    depths = [0]  # of the braces that are open in each branch, as in `{name}`
    branches = 0

    def add(part: Token | Argument) -> None:
        if isinstance(part, Argument) or part.text or part.kind != "text":
            (path[-1].branches[-1][2] if path else message).append(part)

    for token in tokens:
        done = position = 0
        while token.kind == "text" and not token.role and (mark := _MARK.search(token.text, position)):
            position = mark.end()
            if mark[0] == "#" and any(argument.type != "select" for argument in path) and not depths[-1]:
                add(token[done : mark.start()])
                add(replace(token[mark.start() : position], role="count"))
                done = position
            elif mark["variable"] or (mark[0] == "}" and path and not depths[-1]):
                add(token[done : mark.start()])
                following = _NEXT.match(token.text, position)
                if not following or (mark["variable"] and not following["key"]):
                    raise BadPairError(f"the {side}'s ICU message has no branch at {token.text[position:]!r:.40}")
                syntax = replace(token[mark.start() : following.end()], role="syntax")
                if mark["variable"]:
                    add(argument := Argument(mark["variable"], mark["type"], syntax))
                    path, depths, syntax = [*path, argument], [*depths, 0], syntax[:0]
                if following["key"]:
                    path[-1].branches.append((following["key"], syntax, []))
                else:
                    path.pop().end, depths = syntax, depths[:-1]
                branches += bool(following["key"])
                if branches > MAX_BRANCHES:
                    raise BadPairError(f"the {side}'s ICU message has over {MAX_BRANCHES} branches, which is the limit")
                done = position = following.end()
            else:
                depths[-1] = max(0, depths[-1] + (mark[0] == "{") - (mark[0] == "}"))
        add(token[done:] if done else token)
    if path:
        raise BadPairError(f"in the {side}, the ICU argument `{path[-1].variable}` is never closed")
    return message


def arguments_of(message: Message) -> set[str]:
    """Return the variable and type of every argument, at any depth."""
    arguments = [part for part in message if isinstance(part, Argument)]
    return {one.id for one in arguments}.union(
        *(arguments_of(parts) for one in arguments for *_, parts in one.branches)
    )


def mirrored(source: Message, target: Message) -> Message:
    """Give the source the target's branches. An argument that the target lacks is replaced by its `other` branch."""
    spare = [part for part in target if isinstance(part, Argument)]

    def mirror(parts: Message, count: Token | None = None) -> Iterator[Token | Argument]:
        for part in parts:
            if isinstance(part, Token):
                yield count if count and part.role == "count" else part
            elif twin := next((one for one in spare if one.id == part.id), None):
                spare.remove(twin)
                branches = [(key, syntax, mirrored(part.branch(key), theirs)) for key, syntax, theirs in twin.branches]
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
