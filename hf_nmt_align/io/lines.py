"""Read the formats that have one pair a line. Readers yield (line number, a record or a `BadPairError`)."""

import json
import re
from collections.abc import Container, Iterator, Sequence

from ..core.bad_pairs import caught
from ..core.errors import AlignmentError, BadPairError, EmptyPairError
from ..core.links import LinkSet
from ..core.pharaoh import is_pharaoh, parse_pharaoh
from .columns import Columns
from .records import Record
from .text_file import TextFile

Rows = Iterator[tuple[int, Record | BadPairError]]

_NAACL_SENTENCE = re.compile(r"""\s*<s snum=["']?(\d{1,12})["']?>(.*)</s>\s*""", re.DOTALL)


def record_from_fields(fields: Sequence[str], separator: str) -> Record | BadPairError:
    """Read `source, target[, links]`."""
    if len(fields) == 2 and fields[0].strip():
        return {"source": fields[0], "target": fields[1]}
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
        wrapped = "<s snum=" in line and _NAACL_SENTENCE.fullmatch(line)
        yield (wrapped[2] if wrapped else line).rstrip(" \t")


def sentence_ids(*files: TextFile) -> list[int]:
    """Return the `<s snum=...>` numbers of parallel files, if any. Raise if they show the lines to be mixed up."""
    wrapped = [file for file in files if _NAACL_SENTENCE.fullmatch(next(iter(file), ""))]
    ids: list[int] = []
    for number, lines in enumerate(zip(*wrapped, strict=False), 1):
        found = [int(match[1]) for match in map(_NAACL_SENTENCE.fullmatch, lines) if match]
        names = " and ".join(file.name for file in wrapped)
        if len(set(found)) > 1:
            raise AlignmentError(f"{names}, line {number}: sentence {found[0]} meets {found[1]}. Sort both by `snum`.")
        if (
            len(wrapped) < len(files) and found and ids and found[0] < ids[-1]
        ):  # the other file cannot confirm the order
            raise AlignmentError(f"{names}, line {number}: sentence {found[0]} follows {ids[-1]}. Sort it by `snum`.")
        ids += found[:1]
    return ids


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
    sentence_ids(sources, targets)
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
    if separator not in line:
        return parse_pharaoh(line, base)
    fields = line.split(separator)
    if is_pharaoh(line):
        if all(len(field.split()) < 2 for field in fields):
            return parse_pharaoh(line, base)  # tabs in place of spaces
    elif separator == "\t" and fields[0].strip().isdigit() and is_pharaoh(fields[1]):
        fields = fields[1:]
    else:
        fields = fields[2:] or fields
    while fields and not fields[-1].strip():
        fields.pop()
    links = parse_pharaoh(" ".join(fields), base)
    if len(fields) == 2 or (len(fields) > 2 and max(len(field.split()) for field in fields) > 1):
        raise BadPairError(
            "there are several columns of links, and nothing says which are sure. Save them as a .tsv with a header, "
            "such as `source`, `target`, `gold_links` and `possible_links`"
        )
    return links
