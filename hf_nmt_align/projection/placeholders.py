"""Format-string placeholders, which a translation must keep as they are."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable

PLACEHOLDER = re.compile(
    r"""
    \{\{\ ?[\w.-]{1,80}\ ?\}\}                              # {{name}}
    | [$%]?\{[\w.-]{0,80}(?:![rsa])?(?::[^{}\s]{0,20})?\}   # {name}, {0:.2f}, ${name}, %{name}
    | (?<![0-9%])%(?:[0-9]{1,2}\$|\(\w{1,80}\))?            # %s, %1$s, %(name)s, %.2f; but not "50%s" or "%%s"
      [-+#]?[0-9]{0,3}(?:\.[0-9]{1,2})?l{0,2}[sdiufxX@](?![A-Za-z]{2})
    """,
    re.VERBOSE,
)


def find_again(placeholders: Iterable[str], target: str) -> list[tuple[int, int] | None]:
    """Where each is in `target`, if it is there. Equal ones match in order, as a format string fills them."""
    found: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
    placeholders = list(placeholders)
    if placeholders:
        # By its own text, since `%s` may have gained neighbours that would hide it from the pattern, as in "%sten".
        wanted = sorted(set(placeholders), key=len, reverse=True)
        for match in re.finditer("|".join(map(re.escape, wanted)), target):
            found[match[0]].append(match.span())
    return [found[text].popleft() if found[text] else None for text in placeholders]
