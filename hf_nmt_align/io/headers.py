"""Find the header of a TSV or CSV file, and tell it from a first pair."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median

from ..core.errors import AlignmentError, BadPairError, MissingLanguagesError
from ..core.languages import HEADING_WORDS, find_language, language_in_heading, language_named
from .columns import Columns
from .text_file import TextFile

Cells = Iterator[tuple[int, list[str] | BadPairError]]

TOP_ROWS = 20  # how far down to look for the header and the separator

_SIDES = "source", "target"
_USUAL_HEADERS = {
    *((first, "translation") for first in ("original", "text", "sentence", "source", "term")),
    *((f"{name}1", f"{name}2") for name in ("sentence", "text")),
    ("input", "output"),
    ("0", "1"),  # what pandas writes for unnamed columns
}
_LIKE_A_HEADING = re.compile(rf"(?i)\w+_\w+|(\w+[ .-])?({HEADING_WORDS})s?([ .-]?\w+)?( ?\(.*\))?")


def _names_both(cells: list[str], columns: Columns) -> bool:
    return columns.locate(cells).keys() >= set(_SIDES)


def _languages(cells: list[str]) -> dict[int, str]:
    """Return the language of each cell that names one, by its position."""
    named = {k: code for k, cell in enumerate(cells) if (code := language_in_heading(cell.strip()))}
    if len(named) < 2 <= len(cells) <= 40:
        foreign = {k: code for k, cell in enumerate(cells) if (code := named.get(k) or _foreign_heading(cell.strip()))}
        named = foreign if len(set(foreign.values())) > 1 else named  # `German,Deutsch` is a pair
    if len(named) > 2 and cells[min(named)].strip().lower() in ("id", "no"):  # a row number, not a language
        del named[min(named)]
    return named


def _foreign_heading(cell: str) -> str | None:
    """Return the language of a heading that is not in English: `Deutsch`, `Quelltext (de)` or `Ziel (Italienisch)`."""
    if bracketed := re.fullmatch(r"\w+(?: \w+){0,2} ?[(\[]([\w-]+)[)\]]", cell):
        return language_in_heading(bracketed[1]) or language_named(bracketed[1])
    if located := re.fullmatch(r"\w+(?: \w+)? ([a-z]{2}[-_][A-Z]{2})", cell):
        return language_in_heading(located[1])
    return language_named(cell)


def read_header(cells: list[str], columns: Columns) -> dict[str, int] | None:
    """
    Return the position of each field if `cells` look like a header, or else None.

    A header names the source and the target, or is one of the `_USUAL_HEADERS`, or names two languages.
    """
    found = columns.locate(cells)
    if "source" in found and "target" in found:
        return found
    if columns.source or columns.target:
        return None
    names = [cell.strip().lower().replace("_", "").replace(" ", "") for cell in cells]
    if tuple(filter(None, names)) in _USUAL_HEADERS:
        return dict(zip(_SIDES, map(names.index, filter(None, names)), strict=True))
    languages = _languages(cells)
    for side, code in zip(_SIDES, (columns.src_lang, columns.tgt_lang), strict=True):
        if code and side not in found and (match := find_language(code, languages.values())):
            found[side] = next(k for k, language in languages.items() if language == match)
    if len({found.get(side) for side in _SIDES} - {None}) == 2:
        return found
    if len(languages) != 2 or len({cells[k] for k in languages}) != 2:
        return None
    if columns.src_lang and columns.tgt_lang and not found.keys() & set(_SIDES):
        return None  # neither is a language that the user gave, so they are ordinary words
    first, second = languages
    if found.get("source") == second or found.get("target") == first:
        first, second = second, first
    return found | {"source": first, "target": second}


def find_header(rows: Cells, file: TextFile, columns: Columns) -> tuple[dict[str, int] | None, int | None, Cells]:
    """Return the position of each field and the header's width, where there are any, and the rows below the header."""
    top = list(islice(rows, TOP_ROWS))
    filled = [(number, cells) for number, cells in top if isinstance(cells, list) and "".join(cells).strip()]
    positions, width = columns.locate_by_number(), None
    if filled and columns.header is not False and (found := _search(filled, file, columns, positions)):
        header_line, positions, width = found
        top = [row for row in top if row[0] > header_line]
    if width is None and positions is None and (columns.source or columns.target):
        raise AlignmentError(
            f"{file.name} has no header with the columns {columns.source or 'source'!r} and "
            f"{columns.target or 'target'!r}."
            " In a file without a header, give both columns as numbers, from 1."
        )
    return positions, width, chain(top, rows)


def _search(
    rows: Sequence[tuple[int, list[str]]], file: TextFile, columns: Columns, numbered: dict[str, int] | None
) -> tuple[int, dict[str, int] | None, int | None] | None:
    """Return the header's line, each field's position and the width, or None if there is no header."""
    wide_rows = 0  # rows with several filled cells; above a header there can be one, such as a title and its date
    for number, cells in rows[: 1 if columns.header else None]:
        is_named = _names_both(cells, columns)
        header = read_header(cells, columns) or (read_header(cells, Columns()) if numbered else None)
        if header and (is_named or not wide_rows):
            if not columns.header and (wide_rows or not (is_named or _names_both(cells, Columns()))):
                sides = ("".join(cells[k : k + 1]) for k in map((numbered or header).__getitem__, _SIDES))
                message = "Took line %d of %s as a header, with %r as the source and %r as the target."
                advice = "The pairs start below it. If it is a pair, add --no-header."
                file.warn_once(f"{message} {advice}", number, file.name, *sides)
            return number, numbered or header, len(cells)
        if (wide_rows := wide_rows + (sum(bool(cell.strip()) for cell in cells) > 1)) > 1:
            break
    (number, first), below = rows[0], [cells for _, cells in rows[1:]]
    if not (numbered or columns.source or columns.target):
        _refuse_incomplete(first, f"{file.name}, line {number}")
    if columns.header:
        return number, numbered, None
    if _looks_like_header(first, below):
        message = (
            "Took line %d of %s as a pair, though it may be a header: %.100r. Settle it with --header or --no-header."
        )
        file.warn_once(message, number, file.name, tuple(first))
    return None


def _refuse_incomplete(cells: list[str], place: str) -> None:
    """Raise if the cells are clearly a header, but one that does not say where both sides are."""
    if len(languages := _languages(cells)) > 2 and len(set(languages.values())) > 2:
        raise MissingLanguagesError(
            f"{place}: the header has the languages {', '.join(languages.values())}. "
            "Choose two with --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python)."
        )
    found = Columns().locate(cells)
    if found.keys() & set(_SIDES) and len(found) > 1:
        missing = next(side for side in _SIDES if side not in found)
        raise AlignmentError(
            f"{place}: the header {cells!r:.100} has no `{missing}` column. Name one with --{missing}-column."
        )


def _looks_like_header(cells: list[str], below: Sequence[list[str]]) -> bool:
    """Whether a first row has names like those of columns, or only a word or two above rows of whole sentences."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    if len(cells) < 2 or not all(re.fullmatch(r"[\w ()/-]{1,40}", cell) for cell in cells):
        return False
    if any(_LIKE_A_HEADING.fullmatch(cell) for cell in cells):
        return True
    return (
        bool(below)
        and 2 * len("".join(cells)) < median(len("".join(row)) for row in below)
        and all(cell.count(" ") < 2 for cell in cells)
    )
