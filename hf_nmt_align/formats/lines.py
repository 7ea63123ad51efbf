"""Read the formats that have one pair a line. Readers yield (line number, a record or a `BadPairError`)."""

import json
import re
from collections.abc import Container, Iterator, Sequence

from ..core.bad_pairs import caught
from ..core.errors import AlignmentError, BadPairError, EmptyPairError
from ..core.links import LinkSet
from ..files.text_file import TextFile
from .columns import Columns
from .pharaoh import is_pharaoh, parse_pharaoh
from .records import Record

Rows = Iterator[tuple[int, Record | BadPairError]]

_NAACL_SENTENCE = re.compile(r"\s*<s snum=\d+>(.*)</s>\s*", re.DOTALL)


def record_from_fields(fields: Sequence[str], separator: str) -> Record | BadPairError:
    """Read `source, target[, links]`."""
    while len(fields) > 2 and not fields[-1].strip():
        fields = fields[:-1]
    if not any(field.strip() for field in fields):
        return EmptyPairError("the line is empty")
    if len(fields) < 2:
        return BadPairError(f"no {separator!r} between a source and a target")
    if len(fields) == 2:
        return {"source": fields[0], "target": fields[1]}
    if len(fields) == 3 and is_pharaoh(fields[2]):
        return {"source": fields[0], "target": fields[1], "links": fields[2]}
    return BadPairError(f"{len(fields)} fields separated by {separator!r}; expected source, target and optional links")


def read_bars(file: TextFile, columns: Columns) -> Rows:
    """Read `source ||| target` lines, which may have links as a third field."""
    for number, line in enumerate(file, 1):
        yield number, record_from_fields([field.strip(" \t") for field in line.split("|||")], "|||")


def _sentences(file: TextFile) -> Iterator[str]:
    """Yield each line, without the `<s snum=...>` wrapper that NAACL 2003 files put around it."""
    for line in file:
        wrapped = _NAACL_SENTENCE.fullmatch(line)
        yield (wrapped[1] if wrapped else line).rstrip(" \t")


def read_sources(file: TextFile, columns: Columns) -> Rows:
    for number, source in enumerate(_sentences(file), 1):
        yield number, {"source": source}


def require_equal_counts(sources: TextFile, targets: TextFile) -> int:
    """Return the number of lines in two parallel files, or raise if it differs. Extra blank end lines are ignored."""
    (source_filled, source_count), (target_filled, target_count) = sources.count(), targets.count()
    if max(source_filled, target_filled) > min(source_count, target_count):
        raise AlignmentError(f"{sources.name} has {source_count} lines, but {targets.name} has {target_count}.")
    return min(source_count, target_count)


def without_blank_end(rows: Rows, overlong: Container[int]) -> Rows:
    """Drop the empty rows at the end, which spreadsheets and editors leave. `overlong` lines only look empty."""
    blank: list[int] = []
    for number, record in rows:
        if isinstance(record, EmptyPairError) and number not in overlong:
            blank.append(number)
            continue
        yield from ((earlier, EmptyPairError("the line is empty")) for earlier in blank)
        blank = []
        yield number, record


def read_parallel(sources: TextFile, targets: TextFile) -> Rows:
    require_equal_counts(sources, targets)
    for number, (source, target) in enumerate(zip(_sentences(sources), _sentences(targets), strict=False), 1):
        yield number, {"source": source, "target": target}


def read_json_lines(file: TextFile, columns: Columns) -> Rows:
    return enumerate(map(json_record, file), 1)


def json_record(line: str) -> Record | BadPairError:
    if not line.strip():
        return EmptyPairError("the line is empty")
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        return BadPairError(f"not one JSON object ({getattr(error, 'msg', error)})")
    return record if isinstance(record, dict) else BadPairError("expected one JSON object a line")


def read_link_lines(file: TextFile, base: int) -> Iterator[LinkSet | Record | BadPairError]:
    """Yield the links on each line. A JSON line, such as `align` writes, is yielded as its record."""
    for line in file:
        is_record = line.startswith('{"') or not line.strip()
        yield json_record(line) if is_record else caught(parse_link_line, line, base)


def parse_link_line(line: str, base: int) -> LinkSet:
    """Read bare links, `id<TAB>links`, or a pair with links as its third field."""
    separator = "|||" if "|||" in line else "\t"
    if separator in line and not is_pharaoh(line):
        fields = line.split(separator)
        numbered = separator == "\t" and fields[0].strip().isdigit() and not "".join(fields[2:]).strip()
        line = fields[1] if numbered and is_pharaoh(fields[1]) else " ".join(fields[2:] or fields)
    return parse_pharaoh(line, base)
