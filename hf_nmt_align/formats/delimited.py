"""Read TSV and CSV, with or without a header, as spreadsheets save them."""

import csv
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice

from ..core.bad_pairs import caught
from ..core.errors import AlignmentError, BadPairError, EmptyPairError
from ..core.languages import language_in_heading
from ..files.text_file import TextFile
from .columns import Columns
from .lines import Rows, record_from_fields
from .records import Record, could_be_links

logger = logging.getLogger(__name__)

_Cells = Iterator[tuple[int, list[str] | BadPairError]]

_TOP_ROWS = 20  # how far down to look for the header and the separator
_USUAL_HEADERS = {
    *((first, "translation") for first in ("original", "text", "sentence", "source")),
    *((f"{name}1", f"{name}2") for name in ("sentence", "text")),
    ("input", "output"),
    ("0", "1"),  # what pandas writes for unnamed columns
}
_EXCEL_SEPARATOR = re.compile(r"sep=(.)")


def read_tsv(file: TextFile, columns: Columns) -> Rows:
    """Read a TSV file. Quotes count as text, since many sentences start with one, unless the header is quoted too."""
    first = next((line for line in file if line.strip()), "").split("\t")
    if first[0].startswith('"') and _header([cell.strip('"') for cell in first], columns):
        return _table(_csv_cells(file, "\t"), "\t", file.name, columns)
    rows = ((number, list(map(_unquoted, line.split("\t")))) for number, line in enumerate(file, 1))
    return _table(rows, "\t", file.name, columns)


def _unquoted(cell: str) -> str:
    """
    Undo the quoting that pandas and Excel apply to a cell with a quote in it, and leave any other cell alone.

    They wrap the cell in quotes and double the inner ones, which no real sentence looks like.
    """
    inside = cell[1:-1]
    is_quoted = cell[:1] == cell[-1:] == '"' and '""' in inside and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if is_quoted else cell


def read_csv(file: TextFile, columns: Columns) -> Rows:
    separator = _choose_separator(file, columns)
    return _table(_csv_cells(file, separator), separator, file.name, columns)


def _csv_cells(file: TextFile, separator: str) -> _Cells:
    """Yield the line number and the cells of each row, skipping Excel's `sep=` line."""
    reader = csv.reader((line + "\n" for line in file), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if reader.line_num > number:  # the cell swallowed later rows, which cannot be recovered
                cause = f"a quoted cell is never closed, or too long ({error})"
                raise AlignmentError(f"{file.name}, line {number}: {cause}.") from None
            yield number, BadPairError(f"not valid CSV ({error})")
        else:
            if number > 1 or not _EXCEL_SEPARATOR.fullmatch(separator.join(cells)):
                yield number, [cell.replace("\n", " ") for cell in cells]


def _choose_separator(file: TextFile, columns: Columns) -> str:
    """Return the declared separator, or else one that reveals a header, or else the one that gives the most pairs."""
    top = [line + "\n" for line in islice(file, _TOP_ROWS)]
    if top and (declared := _EXCEL_SEPARATOR.fullmatch(top[0].rstrip("\n"))):
        return declared[1]

    def fit(separator: str) -> tuple[bool, int]:
        reader, rows = csv.reader(top, delimiter=separator, skipinitialspace=True), []
        for _ in top:
            with suppress(csv.Error):  # one bad row says nothing of the separator
                rows.append(next(reader, []))
        pairs = sum(isinstance(record_from_fields(row, separator), dict) for row in rows)
        return any(_header(row, columns) for row in rows), pairs

    # On a tie, a rare character that splits every row is likelier to be the separator than a comma is.
    return max("\t;,|", key=fit)


def _names_both(cells: list[str], columns: Columns) -> bool:
    return columns.locate(cells).keys() >= {"source", "target"}


def _header(cells: list[str], columns: Columns) -> dict[str, int] | None:
    """
    Return the position of each field if `cells` look like a header, or else None.

    A header names the source and the target, or is one of the `_USUAL_HEADERS`, or names two languages.
    """
    found = columns.locate(cells)
    if "source" in found and "target" in found:
        return found
    names = [cell.strip().lower().replace("_", "").replace(" ", "") for cell in cells]
    if not (columns.source or columns.target) and tuple(filter(None, names)) in _USUAL_HEADERS:
        return dict(zip(("source", "target"), map(names.index, filter(None, names)), strict=True))
    languages = [position for position, cell in enumerate(cells) if language_in_heading(cell.strip())]
    if len(languages) == 3 and cells[languages[0]].strip().lower() in ("id", "no"):  # a row number, not a language
        languages = languages[1:]
    if len(languages) == 2 and not (columns.source or columns.target) and len({cells[k] for k in languages}) == 2:
        if columns.src_lang and columns.tgt_lang and not found.keys() & {"source", "target"}:
            return None  # neither is a language that the user gave, so they are ordinary words
        if found.get("source") == languages[1] or found.get("target") == languages[0]:
            languages.reverse()
        return found | {"source": languages[0], "target": languages[1]}
    return None


@cache  # warn only once, though a file is read several times
def _report_guess(name: str, number: int, source: str, target: str) -> None:
    message = "Took line %d of %s as a header, with %r as the source and %r as the target. The pairs start below it."
    logger.warning(message, number, name, source, target)


def _table(rows: _Cells, separator: str, name: str, columns: Columns) -> Rows:
    """Turn rows of cells into records, by the header if there is one and otherwise as `source, target[, links]`."""
    positions, width, rows = _find_header(rows, name, columns)
    keys = {"source": columns.source, "target": columns.target}  # a record is looked up by the user's own names

    def record(cells: list[str]) -> Record | BadPairError:
        if positions is None:
            return record_from_fields(cells, separator)
        if not any(cell.strip() for cell in cells):
            return EmptyPairError("the line is empty")
        if width and any(cell.strip() for cell in cells[width:]):
            return BadPairError(f"more cells than the header's {width}, perhaps from a stray {separator!r}")
        found = {keys.get(field) or field: cells[k] if k < len(cells) else "" for field, k in positions.items()}
        # A note such as `n/a` among the gold links leaves the row without any.
        return found if could_be_links(found.get("gold_links", "")) else found | {"gold_links": ""}

    return ((number, caught(record, cells)) for number, cells in rows)


def _find_header(rows: _Cells, name: str, columns: Columns) -> tuple[dict[str, int] | None, int | None, _Cells]:
    """Return the position of each field and the header's width, where there are any, and the rows below the header."""
    top = list(islice(rows, _TOP_ROWS))
    positions, width = columns.locate_by_number(), None
    wide_rows = 0  # rows with several filled cells; above a header there can be one, such as a title and its date
    for index, (number, cells) in enumerate(top):
        if isinstance(cells, BadPairError):
            continue
        is_named = _names_both(cells, columns)
        header = _header(cells, columns) or (_header(cells, Columns()) if positions else None)
        if header and (is_named or not wide_rows):
            if wide_rows or not (is_named or _names_both(cells, Columns())):
                sides = ((positions or header)[side] for side in ("source", "target"))
                _report_guess(name, number, *("".join(cells[k : k + 1]) for k in sides))
            positions, width, top = positions or header, len(cells), top[index + 1 :]
            break
        if (wide_rows := wide_rows + (sum(bool(cell.strip()) for cell in cells) > 1)) > 1:
            break
    if positions is None and (columns.source or columns.target):
        raise AlignmentError(
            f"{name} has no header with the columns {columns.source or 'source'!r} and {columns.target or 'target'!r}."
            " In a file without a header, give both columns as numbers, from 1."
        )
    return positions, width, chain(top, rows)
