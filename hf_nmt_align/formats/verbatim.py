"""A corpus's pairs as they were written, so that some of them can be written out again with all their columns."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

from ..core.lazy import imported
from ..files.json_lines import json_line
from .corpus import Corpus
from .table import FORMATS


def copied_format(corpus: Corpus) -> str:
    """Return the format in which `verbatim_pairs` gives the pairs."""
    return corpus.format or "tsv" if corpus.has_lines else "jsonl"


def header_of(corpus: Corpus) -> str:
    """Return the lines above the first pair, such as a table's header."""
    if not (corpus.format and corpus.has_lines):
        return ""
    first, _ = next(corpus.rows())
    return "".join(f"{line}\n" for line in islice(corpus.files[0], first - 1))


def verbatim_pairs(corpus: Corpus) -> Iterator[str]:
    """Yield each pair's text, with its line end. Two files give a tab-separated line, and a dataset a JSON line."""
    if not corpus.has_lines:
        return (json_line(record) + "\n" for _, record in corpus.rows())
    if not corpus.format:
        sides = zip(*corpus.files, strict=False)
        return ("\t".join(side.replace("\t", " ") for side in pair) + "\n" for pair in sides)
    lines = iter(corpus.files[0])
    rows = imported(FORMATS[corpus.format].read)(corpus.files[0], corpus.columns)  # with any empty ones at the end
    starts = chain([1], (number for number, _ in rows), [None])
    parts = (islice(lines, end and start and end - start) for start, end in pairwise(starts))
    texts = ("".join(f"{line}\n" for line in part) for part in parts)  # a CSV row may have several lines
    return islice(texts, 1, None)
