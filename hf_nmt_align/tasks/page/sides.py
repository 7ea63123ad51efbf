"""Cut one side of a pair into the words and gaps that the page shows, and say which way it runs."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from ...core.languages import is_right_to_left


def side_of(text: str, offsets: Sequence[Sequence[int]], language: str | None) -> dict[str, Any]:
    edges = [0, *(edge for span in offsets for edge in span), len(text)]
    parts = list(map(text.__getitem__, map(slice, edges, edges[1:])))
    return {"words": parts[1::2], "gaps": parts[::2], "direction": _direction(parts[1::2], language)}


def _direction(words: Sequence[str], language: str | None) -> str:
    """The language decides, unless no word is in its script. Without one, the words at both ends do, or else most."""
    leanings = list(filter(None, map(_leaning, words)))
    if language and (own := "rtl" if is_right_to_left(language) else "ltr") in leanings:
        return own
    if not leanings:
        return "ltr"
    is_most = leanings.count("rtl") >= leanings.count("ltr")
    return "rtl" if is_most or leanings[0] == leanings[-1] == "rtl" else "ltr"


def _leaning(word: str) -> str | None:
    kinds = set(map(unicodedata.bidirectional, word))
    return "rtl" if kinds & {"R", "AL"} else "ltr" if "L" in kinds else None
