"""Format-string placeholders, which a translation must keep as they are."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence

PLACEHOLDER = re.compile(
    r"""
    \{\{\ ?[\w.-]{1,80}\ ?\}\}                              # {{name}}
    | [$%]?\{[\w.-]{0,80}(?:![rsa])?(?::[^{}\s]{0,20})?\}   # {name}, {0:.2f}, ${name}, %{name}
    | (?<![0-9%])%(?:[0-9]{1,2}\$|\(\w{1,80}\))?            # %s, %1$s, %(name)s, %.2f; but not "50%s" or "%%s"
      [-+#]?[0-9]{0,3}(?:\.[0-9]{1,2})?l{0,2}[sdiufxX@](?![A-Za-z]{2})
    """,
    re.VERBOSE,
)


def find_again(placeholders: Sequence[str], target: str) -> list[tuple[int, int] | None]:
    """
    Where each is in `target`, if it is there. Equal ones match in order, as a format string fills them.

    One that is missing takes any placeholder that is left over, since translators turn `{language}` into `{Sprache}`.
    """
    if not placeholders:
        return []
    found: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
    # By its own text first, since `%s` may have gained neighbours that hide it from the pattern, as in "%sten".
    own = "|".join(map(re.escape, sorted(set(placeholders), key=len, reverse=True)))
    for match in re.finditer(f"{own}|(?x:{PLACEHOLDER.pattern})", target):
        found[match[0]].append(match.span())
    places = [found[text].popleft() if found[text] else None for text in placeholders]
    renamed = iter(sorted(span for text in found.keys() - placeholders for span in found[text]))
    return [place or next(renamed, None) for place in places]
