"""How people lay text out in lines: where a line is full, where it ends a sentence, and how to join lines again."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import regex

LINE = re.compile(r"[^\r\n\f\x85\u2028\u2029]*(\r\n|[\r\n\f\x85\u2028\u2029]|\Z)")

_ENDING = regex.compile(r"(?:[\p{Sentence_Terminal}…\u037e]|\p{Greek}\W?;)[\p{Pe}\p{Pf}\p{Pi}\p{Cf}\"' ]*$")
_BLANKS = re.compile(r"\s+")
_IS_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3000-\u303f\uff00-\uff60ー]"
)
_WRAP_WIDTHS = range(30, 161)


def is_finished(text: str) -> bool:
    """Whether the text ends with a mark that can end a sentence."""
    return bool(_ENDING.search(text[-12:]))


def width_of(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(one) in "WF") for one in line)


def lines_in(text: str) -> list[str]:
    return [line[0].rstrip() for line in LINE.finditer(text)]


def wrap_width(lines: Iterable[str]) -> int | None:
    """Return the width at which the lines were wrapped. Only in wrapped text are many of them nearly full."""
    widths = [width_of(line) for line in lines if line]
    usual = int(np.percentile(widths, 95, method="higher")) if widths else 0
    nearly_full = sum(width > 0.75 * usual for width in widths)
    return usual if usual in _WRAP_WIDTHS and nearly_full > 0.4 * len(widths) else None


def gap_at_wrap(before: str, after: str) -> str:
    """Return what a line break between two characters stands for: a space, or nothing in a script without spaces."""
    return "" if _IS_UNSPACED.search(before + after) else " "


def on_one_line(text: str, before: str = "", after: str = "") -> str:
    """
    Join the lines of a text, with single spaces.

    For a part of a longer text, give the characters `before` and `after` it. A space at that end then stays.
    """

    def gap(blanks: re.Match[str]) -> str:
        left = text[blanks.start() - 1] if blanks.start() else before
        right = text[blanks.end() : blanks.end() + 1] or after
        if not (left.strip() and right):
            return ""
        return gap_at_wrap(left, right) if "\n" in blanks[0] or "\r" in blanks[0] else " "

    return _BLANKS.sub(gap, text)
