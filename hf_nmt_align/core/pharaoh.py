"""Parse and format one pair's links, as a Pharaoh line (`0-0 1p2 2?2`) or as a list of index pairs."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat
from numbers import Integral
from typing import Any

from .errors import BadPairError, TooManyLinksError
from .links import Link, LinkSet

MAX_LINKS = 250_000  # for one pair; the check comes first, as parsing millions takes gigabytes

# A link is possible if it has `p` or `?` in place of the hyphen, or ends in `P`.
_LINK = re.compile(r"([0-9]{1,9})(?:-|[pP?](?![0-9]+-?[SsPp]))([0-9]{1,9})(?:-?[SsPp])?")
_POSSIBLE = re.compile("[pP?]")


def is_pharaoh(text: str) -> bool:
    return all(map(_LINK.fullmatch, text.split(maxsplit=MAX_LINKS)[:MAX_LINKS]))


@lru_cache(maxsize=1 << 16)  # a corpus repeats a few thousand links millions of times
def _parse_link(token: str, base: int) -> Link:
    match = _LINK.fullmatch(token)
    if not match:
        raise BadPairError(f"{token[:40]!r} is not a link; expected i-j, ipj or i?j")
    link = int(match[1]) - base, int(match[2]) - base
    if min(link) < 0:
        raise BadPairError(f"link {token} has index 0, but the links were said to be one-based")
    return link


def _within_limit(links: list[Any]) -> list[Any]:
    if len(links) > MAX_LINKS:
        raise TooManyLinksError(f"a pair has more than {MAX_LINKS:,} links, which is the limit")
    return links


def parse_pharaoh(line: str, base: int = 0) -> LinkSet:
    tokens = _within_limit(line.split(maxsplit=MAX_LINKS))
    links = frozenset(map(_parse_link, tokens, repeat(base)))
    if not any(mark in line for mark in "pP?"):  # faster than the pattern
        return LinkSet(links, links)
    return LinkSet(frozenset(_parse_link(token, base) for token in tokens if not _POSSIBLE.search(token)), links)


def parse_links(value: Any, base: int = 0) -> LinkSet:
    """Read a Pharaoh line or `[[i, j], ...]`, refusing anything that is not a whole, non-negative index."""
    if isinstance(value, LinkSet):
        return value
    if isinstance(value, str):
        return parse_pharaoh(value, base)
    if isinstance(value, list) and all(isinstance(link, str) for link in value):
        return parse_pharaoh(" ".join(value), base)
    try:
        links = [(i, j) for i, j in value]
    except (TypeError, ValueError):
        raise BadPairError(f"expected links as [[i, j], ...] or 'i-j ...', got {value!r:.60}") from None
    indices = list(chain.from_iterable(_within_limit(links)))
    if not base and set(map(type, indices)) == {int} and min(indices) >= 0:  # the usual case, at a fifth of the cost
        return LinkSet.of(links)
    for link in links:
        if not all(_is_whole(index) and index >= base for index in link):
            raise BadPairError(f"link {list(link)} must hold two whole numbers, each {base} or more")
    return LinkSet.of((int(i) - base, int(j) - base) for i, j in links)


def links_in_order(value: Any) -> list[Link]:
    """Return the links in their written order, to match their scores. `value` must have passed `parse_links`."""
    links = value.split() if isinstance(value, str) else value
    return [_parse_link(link, 0) if isinstance(link, str) else (int(link[0]), int(link[1])) for link in links]


def _is_whole(index: Any) -> bool:
    return type(index) is int or (isinstance(index, Integral) and not isinstance(index, bool))  # the ABC is slow


class _LinkTexts(dict[Link, str]):
    """Keeps the text of the links that recur, which is twice as fast as `lru_cache`."""

    def __missing__(self, link: Link) -> str:
        text = f"{link[0]}-{link[1]}"
        if max(link) < 256:
            self[link] = text
        return text


_text_of = _LinkTexts().__getitem__


def format_pharaoh(links: Iterable[Link]) -> str:
    return " ".join(map(_text_of, sorted(links)))
