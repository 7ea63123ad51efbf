"""A corpus's pairs as they were written, so that some of them can be written out again with all their columns."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

from .corpus import Corpus
from .records import Record


def header_of(corpus: Corpus) -> str:
    """The lines above a table's first pair."""
    if corpus.file is None or corpus.format not in ("tsv", "csv"):
        return ""
    first, _ = next(corpus.rows())
    return "".join(f"{line}\n" for line in islice(corpus.file, first - 1))


def verbatim_pairs(corpus: Corpus) -> Iterator[str | Record]:
    """Each pair's text, with its line end. Two files give a tab-separated line, and Parquet or a dataset the record."""
    if corpus.file is None or corpus.format == "parquet":
        yield from (record for _, record in corpus.rows())  # type: ignore[misc]
    elif corpus.target_file is not None:
        for sides in zip(corpus.file, corpus.target_file, strict=False):
            yield "\t".join(side.replace("\t", " ") for side in sides) + "\n"
    else:
        lines = iter(corpus.file)
        starts = chain([1], (number for number, _ in corpus.rows()), [None])
        parts = (islice(lines, end and start and end - start) for start, end in pairwise(starts))
        texts = ("".join(f"{line}\n" for line in part) for part in parts)  # a CSV row may have several lines
        yield from islice(texts, 1, None)
