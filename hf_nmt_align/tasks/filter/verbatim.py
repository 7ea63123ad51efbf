"""A corpus's pairs as they were written, so that some of them can be written out again with all their columns."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from operator import not_
from typing import BinaryIO

from ...core.layout import on_one_line
from ...core.lazy import imported
from ...io.corpus import Corpus
from ...io.json_lines import json_line
from ...io.spreadsheet import sentence_cell
from ...io.table import FORMATS, format_named_by
from ...io.text_file import StrPath


def copied_format(corpus: Corpus, output: StrPath | None) -> str:
    """Return the format in which the pairs are written. Parquet is not printed, or put under another name."""
    if corpus.format == "parquet" and format_named_by(output) != "parquet":
        return "jsonl"
    return corpus.format or ("tsv" if corpus.files else "jsonl")


def is_document(format: str) -> bool:
    """Return True for a format that is no series of lines, and so is written whole at the end."""
    return FORMATS[format].is_bilingual or FORMATS[format].write_some is not None


def write_document(corpus: Corpus, keeps: Iterator[bool], stream: BinaryIO, is_rest: bool) -> None:
    """Write such a corpus with only the kept pairs or, if `is_rest`, with only the others."""
    if corpus.bilingual:
        corpus.bilingual.write_only(keeps, stream, is_rest)
        return
    write_some = imported(str(FORMATS[str(corpus.format)].write_some))
    write_some(corpus.files[0], map(not_, keeps) if is_rest else keeps, stream)


def header_of(corpus: Corpus) -> str:
    """Return the lines above the first pair, such as a table's header."""
    if corpus.bilingual or not (corpus.format and corpus.has_lines):
        return ""
    first, _ = next(corpus.rows())
    return "".join(f"{line}\n" for line in islice(corpus.files[0], first - 1))


def verbatim_pairs(corpus: Corpus) -> Iterator[str]:
    """Yield each pair's text, with its line end. Two files give a tab-separated line, and a dataset a JSON line."""
    if not corpus.has_lines:
        return (json_line(record) + "\n" for _, record in corpus.rows())
    if not corpus.format:
        whole = [[on_one_line(document.text)] for document in corpus.documents]
        sides = zip(*(whole or corpus.files), strict=False)
        return ("\t".join(map(sentence_cell, pair)) + "\n" for pair in sides)
    lines = iter(corpus.files[0])
    if corpus.format == "bars":  # a line is a pair, so it need not be parsed again
        return (f"{line}\n" for line in lines)
    rows = imported(FORMATS[corpus.format].read)(corpus.files[0], corpus.columns)  # with any empty ones at the end
    starts = chain([1], (number for number, _ in rows), [None])
    parts = (islice(lines, end and start and end - start) for start, end in pairwise(starts))
    texts = ("".join(f"{line}\n" for line in part) for part in parts)  # a CSV row may have several lines
    return islice(texts, 1, None)
