"""The table of file formats. To add one, write its reader in a new file, and give it a row here."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..core.bad_pairs import SAMPLE_SIZE
from ..core.lazy import imported
from .columns import Columns
from .compression import content_suffix
from .giza import GIZA_HEADER
from .lines import Rows, without_blank_end
from .naacl import NAACL_LINE
from .text_file import StrPath, TextFile


class Format(NamedTuple):
    """
    A format of sentence pairs.

    Attributes:
        read: Names `read(file, columns)`, which yields each pair's first line number and its record. A record is a
            dict with `source`, `target` and any links, or a `BadPairError`.
        holds: What such a file holds, for messages.
        suffixes: The endings of file names that mean this format.
        looks_like: For a file with no known ending, whether a line is typical of this format.
        has_columns: Whether the user may need to say which columns hold the source and the target.
        is_text: Whether its pairs are lines, which `filter` can copy. Otherwise it writes the records as JSON lines.
        starts_like: For a file that is no series of lines, a pattern that matches its start.
        write_some: Names `write(file, keeps, stream)`, with which `filter` writes some pairs in this same format.
        is_bilingual: Whether `read` names a `BilingualFile`, which does both of those jobs.
    """

    read: str
    holds: str
    suffixes: tuple[str, ...] = ()
    looks_like: Callable[[str], object] = lambda line: False
    has_columns: bool = False
    is_text: bool = True
    starts_like: str = "(?!)"
    write_some: str | None = None
    is_bilingual: bool = False

    def rows(self, file: TextFile, columns: Columns) -> Rows:
        """Read the file. Empty rows below a table are no pairs, but plain lines are answered one for one to the end."""
        rows = imported(self.read)(file, columns)
        return without_blank_end(rows, file.overlong) if self.has_columns else rows


_PROLOGUE = r"(<[?!][^<]*+)*+"

# If as many lines look like one format as like another, the earlier row wins.
FORMATS = {
    "jsonl": Format(
        "io.lines:read_json_lines",
        "JSON lines",
        (".jsonl", ".json"),
        lambda line: line.startswith("{") and line.endswith("}") and '":' in line,
        has_columns=True,
    ),
    "bars": Format("io.lines:read_bars", "`source ||| target` lines", looks_like=lambda line: "|||" in line),
    "tsv": Format("io.delimited:read_tsv", "tab-separated lines", (".tsv",), lambda line: "\t" in line, True),
    "csv": Format("io.delimited:read_csv", "CSV rows", (".csv",), has_columns=True),
    "json": Format(
        "io.json_file:read_json_array",
        "a JSON array",
        (".json",),
        has_columns=True,
        is_text=False,
        starts_like=r"\[\s*(\{\s*\"[^\n\"]*\"\s*:|\[\s*\"[^\n]*\",\s*\"[^|\t]*$)",
        write_some="io.json_file:write_some_of_array",
    ),
    "parquet": Format(
        "io.arrow:read_parquet",
        "Parquet rows",
        (".parquet",),
        has_columns=True,
        is_text=False,
        write_some="io.arrow:write_some_of_parquet",
    ),
    "xliff": Format(
        "io.l10n.xliff:XliffFile",
        "XLIFF",
        (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"),
        starts_like=rf"{_PROLOGUE}<(\w+:)?xliff\b",
        is_bilingual=True,
    ),
    "tmx": Format("io.l10n.tmx:TmxFile", "TMX", (".tmx",), starts_like=rf"{_PROLOGUE}<tmx\b", is_bilingual=True),
    "po": Format(
        "io.l10n.po:PoFile", "PO", (".po", ".pot"), starts_like=r'(#.*\s++)*+msg(id|ctxt) "', is_bilingual=True
    ),
    "sources": Format("io.lines:read_sources", "source sentences"),
}


class LinkFormat(NamedTuple):
    """
    A format of links alone.

    Attributes:
        read: Names `read(file, base)`, which yields a `LinkSet`, a record or a `BadPairError` for each pair.
        first_line: Matches the whole first line of such a file.
        fixes_base: Whether the format itself says what index the first word has.
        is_sparse: Whether links name their pair by number, so that a pair without any leaves no trace. If so, `read`
            returns a dict by that number.
    """

    read: str
    first_line: re.Pattern[str]
    fixes_base: bool = False
    is_sparse: bool = False


LINK_FORMATS = {
    "giza": LinkFormat("io.giza:read_giza", re.compile(f"{GIZA_HEADER}.*"), fixes_base=True),
    "naacl": LinkFormat("io.naacl:read_naacl", NAACL_LINE, fixes_base=True, is_sparse=True),
    "lines": LinkFormat("io.lines:read_link_lines", re.compile(".*")),
}


def format_named_by(path: StrPath | None) -> str | None:
    """Return the format that a file's ending stands for, if any."""
    suffix = content_suffix(Path(path or ""))
    return next((name for name, row in FORMATS.items() if suffix in row.suffixes), None)


def guess_format(file: TextFile, need_target: bool) -> str:
    """Choose a file's format by its name or, failing that, by its first lines."""
    named, head = format_named_by(file.name), file.head()
    if named == "jsonl" and head.startswith("["):
        return "json"
    if named := named or next((name for name, row in FORMATS.items() if re.match(row.starts_like, head)), None):
        return named
    top = list(islice(filter(None, (line.strip(" \t") for line in file)), SAMPLE_SIZE))
    votes = {name: sum(bool(row.looks_like(line)) for line in top) for name, row in FORMATS.items()}
    votes["tsv"] *= need_target  # among lone sources, a tab is only a space
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "bars" if need_target else "sources"
