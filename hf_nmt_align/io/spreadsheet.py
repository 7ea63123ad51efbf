"""Write tab-separated lines, marking as text any cell that a spreadsheet would run as a formula or convert."""

import re
from collections.abc import Iterable

_BREAKS = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
_FORMULA_STARTS = tuple('=+-@"＝＋－＠')  # a quote would start a cell that runs on into the next
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NOT_TEXT = re.compile(
    rf"""\s*(?:
        [-=+@"'＝＋－＠].*                                    # a formula, a quoted cell, or the ' that we add
        | [$€£¥(.,]{{0,2}}\d[\d\W]*(?:[^\W\d]+[\d\W]*)?       # 007, 1/2, 1e5, 3 May
        | {_MONTH}\W*\d[\d\W]* | true | false | \#[\w/]+[!?]?  # SEPT2, TRUE, #N/A
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def tsv_line(cells: Iterable[str | float]) -> str:
    return "\t".join(map(_cell, cells))


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return str(round(value, 6))
    text = _BREAKS.sub(" ", value)
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text


def unmarked(cell: str) -> str:
    """Return the text of a cell that `tsv_line` wrote."""
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell[1:]) else cell


def sentence_cell(text: str) -> str:
    """Return a sentence as a cell. A space in front keeps a spreadsheet from seeing a formula, and changes no word."""
    return " " * text.startswith(_FORMULA_STARTS) + re.sub(r"[\t\r\n]", " ", text)
