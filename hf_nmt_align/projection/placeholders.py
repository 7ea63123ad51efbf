"""Format-string placeholders, which a translation must keep as they are."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from ..links.types import Span

PLACEHOLDER = re.compile(
    r"""
    \{\{\ ?[\w.-]{1,80}\ ?\}\}                              # {{name}}
    | [$%]?\{\$?[\w.-]{0,80}(?:![rsa]|,-?[0-9]+)?(?::[^{}\s]{0,20})?\}  # {name}, {0:.2f}, ${name}, %{name}
    | (?<![0-9%])%(?:[0-9]{1,2}\$|\(\w{1,80}\))?            # %s, %1$s, %(name)s, %.2f; but not "50%s" or "%%s"
      [-+#,]?[0-9]{0,3}(?:\.[0-9]{1,2})?(?:ll?|z)?[sdiufxXc@](?![A-Za-z]{2})
    """,
    re.VERBOSE,
)


def find_again(placeholders: Sequence[str], target: str) -> list[Span | None]:
    """
    Where each is in `target`, if it is there. Equal ones match in order, as a format string fills them.

    One that is missing takes any placeholder that is left over, since translators turn `{language}` into `{Sprache}`.
    """
    wanted, found = Counter(placeholders), defaultdict[str, deque[Span]](deque)
    for match in PLACEHOLDER.finditer(target):
        found[match[0]].append(match.span())
    # `%s` may have gained neighbours that hide it from the pattern, as in "%sten".
    if hidden := [text for text in sorted(wanted, key=len, reverse=True) if len(found[text]) < wanted[text]]:
        rest = PLACEHOLDER.sub(lambda match: "\0" * len(match[0]), target)
        for match in re.finditer("|".join(map(re.escape, hidden)), rest):
            found[match[0]].append(match.span())
        found.update({text: deque(sorted(found[text])) for text in hidden})
    places = [found[text].popleft() if found[text] else None for text in placeholders]
    renamed = iter(sorted(span for text in found.keys() - wanted for span in found[text]))
    return [place or next(renamed, None) for place in places]
