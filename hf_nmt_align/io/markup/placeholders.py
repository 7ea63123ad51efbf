"""Find format-string placeholders, which a translation must keep unchanged."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...core.links import Span

PLACEHOLDER = re.compile(
    r"""
    \{\{\ ?[\w.-]{1,80}\ ?\}\}                              # {{name}}
    | [$%]?\{\$?[\w.-]{0,80}(?:![rsa]|,-?[0-9]+)?(?::[^{}\s]{0,20})?\}  # {name}, {0:.2f}, ${name}, %{name}
    | \{\w{1,80},\ ?(?:number|date|time)(?:,[^{}]{1,40})?\}  # {0,number,integer}
    | (?:(?<![0-9%])|(?<=[^%]%%)|(?<=^%%))                  # not "50%s" or "%%s", but "%%%d"
      %(?:[0-9]{1,2}\$|\(\w{1,80}\))?                       # %s, %1$s, %(name)s, %.2f
      [-+#,]?[0-9]{0,3}(?:\.[0-9]{1,2})?(?:ll?|z)?(?:[sdiufxXc@](?![A-Za-z]{2})|[gr](?!\w))
    """,
    re.VERBOSE,
)
ESCAPE = re.compile(r"""\\u[0-9A-Fa-f]{4}|\\[nrtu"'\\]|%%""")  # as in Android, Java and gettext strings
# Qt's %1 is also how Turkish writes 1%, so it counts only if both sides have it.
_OR_NUMBERED = re.compile(PLACEHOLDER.pattern + r"| (?P<numbered>%L?[1-9][0-9]?(?![0-9A-Za-z]))", re.VERBOSE)
_DATE_FORMAT = re.compile(r"%[-_]?[YyHMmBb](?![A-Za-z0-9])")  # as in `%d %B %Y`, whose fields each language chooses
_COUNT = re.compile(r"%.*[diu]$|(?i:.*((?<!ac)(?<!dis)count(?!ry)|num|\bn\b))")
_UNNUMBERED = re.compile(r"%[^$({]*|\{[!:}].*")


def find_placeholders(text: str, translation: str) -> Iterator[re.Match[str]]:
    """Yield the placeholders in `text`. One in Qt's style, such as `%1`, counts only if `translation` has it too."""
    is_date = bool(_DATE_FORMAT.search(text))
    for match in _OR_NUMBERED.finditer(text):
        if is_date and len(match[0].replace("-", "")) == 2 and match[0][0] == "%":
            continue
        if not match["numbered"] or match[0] in _numbered_in(translation):
            yield match


@lru_cache(maxsize=1)  # called with the same translation for each numbered placeholder of a segment
def _numbered_in(text: str) -> frozenset[str]:
    return frozenset(_OR_NUMBERED.findall(text))


def find_again(placeholders: Sequence[str], target: str) -> list[Span | None]:
    """
    Return the span of each placeholder in `target`, or None for one that is not there.

    Equal placeholders are matched in order, as a format string fills them. A missing one is matched with its numbered
    form, such as `%2$s` for the second `%s`. Failing that, it takes any placeholder that is left over, since
    translators turn `{language}` into `{Sprache}`.
    """
    wanted, found = Counter(placeholders), defaultdict[str, deque[Span]](deque)
    for match in _OR_NUMBERED.finditer(target):
        if not match["numbered"] or match[0] in wanted:
            found[match[0]].append(match.span())
    # `%s` may have gained neighbours that hide it from the pattern, as in "%sten".
    if hidden := [text for text in sorted(wanted, key=len, reverse=True) if len(found[text]) < wanted[text]]:
        rest = _OR_NUMBERED.sub(lambda match: "\0" * len(match[0]), target)
        for match in re.finditer("|".join(map(re.escape, hidden)), rest):
            found[match[0]].append(match.span())
        found.update({text: deque(sorted(found[text])) for text in hidden})

    def take(text: str) -> Span | None:
        return found[text].popleft() if found[text] else None

    places = list(map(take, placeholders))
    unnumbered = [k for k, text in enumerate(placeholders) if is_unnumbered(text)]
    for number, k in enumerate(unnumbered):
        mark, rest = placeholders[k][0], placeholders[k][1:]
        places[k] = places[k] or take(f"%{number + 1}${rest}" if mark == "%" else f"{{{number}{rest}")
    renamed = iter(sorted(span for text in found.keys() - wanted for span in found[text]))
    return [place or next(renamed, None) for place in places]


def is_unnumbered(placeholder: str) -> bool:
    """Whether it takes the next value in turn, as `%s` does, and so cannot be moved past another."""
    return bool(_UNNUMBERED.fullmatch(placeholder))


def is_count(placeholder: str) -> bool:
    """Whether it seems to stand for a whole number, as `%d` and `{count}` do."""
    return bool(_COUNT.match(placeholder))
