"""Read TSV and CSV, with or without a header, as spreadsheets save them."""

import csv
import re
from collections import Counter, deque
from contextlib import suppress
from itertools import islice

from ..core.bad_pairs import caught
from ..core.errors import AlignmentError, BadPairError, EmptyPairError
from .columns import Columns
from .headers import TOP_ROWS, Cells, find_header, read_header
from .lines import Rows, record_from_fields
from .records import Record, could_be_links
from .text_file import TextFile

_MAX_CELL_LINES = 100
_EXCEL_SEPARATOR = re.compile(r"sep=(.)")


def read_tsv(file: TextFile, columns: Columns) -> Rows:
    """Read a TSV file. Quotes count as text, since many sentences start with one, unless the header is quoted too."""
    first = next((line for line in file if line.strip()), "").split("\t")
    if first[0].startswith('"') and read_header([cell.strip('"') for cell in first], columns):
        return _table(_csv_cells(file, "\t"), "\t", file, columns)
    widths = Counter(line.count("\t") + 1 for line in islice(file, TOP_ROWS) if "\t" in line)
    width = len(first) if read_header(first, columns) else max(widths, key=lambda n: (widths[n], n), default=2)
    return _table(_tsv_cells(file, width), "\t", file, columns)


def _tsv_cells(file: TextFile, width: int) -> Cells:
    """Yield the line number and the cells of each row. A spreadsheet quotes a cell that has a line break in it."""
    lines, ahead, number = iter(file), deque[str](), 1
    while True:
        ahead.extend(islice(lines, _MAX_CELL_LINES - len(ahead)))
        if not ahead:
            return
        cells, length = ahead[0].split("\t"), 1
        if cells[-1].startswith('"') and cells[-1].count('"') % 2:
            with suppress(csv.Error):
                reader = csv.reader((f"{line}\n" for line in ahead), delimiter="\t", strict=True)
                joined = next(reader)
                # Two rows that only happen to open and close a quote make a row that is too wide.
                if 1 < len(joined) <= width and not any("\t" in cell for cell in joined):
                    cells, length = [cell.replace("\n", " ") for cell in joined], reader.line_num
        yield number, cells if length > 1 else list(map(_unquoted, cells))
        for _ in range(length):
            ahead.popleft()
        number += length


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
    return _table(_csv_cells(file, separator), separator, file, columns)


def _csv_cells(file: TextFile, separator: str) -> Cells:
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
    top = [line + "\n" for line in islice(file, TOP_ROWS)]
    if top and (declared := _EXCEL_SEPARATOR.fullmatch(top[0].rstrip("\n"))):
        return declared[1]

    def fit(separator: str) -> tuple[bool, int, bool]:
        reader, rows = csv.reader(top, delimiter=separator, skipinitialspace=True), []
        for _ in top:
            with suppress(csv.Error):  # one bad row says nothing of the separator
                rows.append(next(reader, []))
        pairs = sum(isinstance(record_from_fields(row, separator), dict) for row in rows)
        widths = set(map(len, filter(None, rows)))
        return any(read_header(row, columns) for row in rows), pairs, len(widths) == 1 and widths != {1}

    # On a tie, a rare character that splits every row is likelier to be the separator than a comma is.
    return max("\t;,|", key=fit)


def _table(rows: Cells, separator: str, file: TextFile, columns: Columns) -> Rows:
    """Turn rows of cells into records, by the header if there is one and otherwise as `source, target[, links]`."""
    positions, width, rows = find_header(rows, file, columns)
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
