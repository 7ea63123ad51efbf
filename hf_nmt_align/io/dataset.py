"""A corpus and its link files as a `datasets.Dataset`."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import datasets
import pyarrow

from ..core.bad_pairs import BadPairs, caught
from ..core.errors import BadPairError
from ..core.sentences import SentencePair
from .corpus import Corpus
from .text_file import StrPath

_UNIT_FIELDS = "id", "plural_form", "src_lang", "tgt_lang"
_WORDS = datasets.List(datasets.Value("string"))
LINKS_FEATURE = datasets.List(datasets.List(datasets.Value("int32")))

_FEATURES = datasets.Features(
    dict.fromkeys(("source", "target"), _WORDS)
    | dict.fromkeys(("links", "silver_links", "gold_links", "possible_links"), LINKS_FEATURE)
    | dict.fromkeys(("raw_source", "raw_target"), datasets.Value("string"))
    | {name: datasets.Value("int32" if name == "plural_form" else "string") for name in _UNIT_FIELDS}
)


def load_corpus(
    data: Any,
    target: StrPath | None = None,
    *,
    silver_links: StrPath | None = None,
    gold_links: StrPath | None = None,
    gold_base: int = 0,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    header: bool | None = None,
    raw: bool = False,
    input_format: str | None = None,
    encoding: str = "utf-8",
    dataset_config: str | None = None,
    split: str | None = None,
    strict: bool = True,
) -> datasets.Dataset:
    """
    Read a parallel corpus and its links into a dataset.

    Args:
        data: A file, `-` for standard input, a dataset, or the name or folder of a dataset.
        target: The file of targets, if `data` holds only the sources.
        silver_links: A file of zero-based automatic links, with an entry for each pair.
        gold_links: A file of gold links, with an entry for each pair.
        gold_base: 1 if the gold links, in their file or in a column of `data`, count words from 1.
        src_lang: The source language, for data whose columns are named by language.
        tgt_lang: The target language, likewise.
        source_column: The name of the source's column, or its number from 1.
        target_column: The same for the target.
        header: Whether the first row of a TSV or CSV file is a header. By default its content decides.
        raw: Split words by the Unicode rules. By default they are split at spaces only.
        input_format: The format, as for `Corpus`, if the file's name does not show it.
        encoding: The encoding of the text.
        dataset_config: The dataset's configuration, such as `de-en`.
        split: The dataset's split. Giving one says that `data` names a dataset.
        strict: Raise a bad pair. If False, warn and keep it as an empty row, so that the rows stay in step.

    Returns:
        A `datasets.Dataset` whose `source` and `target` are lists of words. Where there are such links, it also has
        `silver_links`, `gold_links` (the sure ones) and `possible_links`, each as zero-based `[[i, j], ...]`. A column
        called `links` is read as the gold, unless `data` has `gold_links` too. With `raw`, `raw_source` and
        `raw_target` keep the text, so that a model sees its real spacing. An XLIFF, TMX or PO file is always raw, and
        adds each unit's `id`, `plural_form`, `src_lang` and `tgt_lang`. Other data keeps any columns of those last two
        names.

    Example:
        >>> corpus = load_corpus("examples/en-fr.txt", gold_links="examples/en-fr.links")
        >>> corpus.column_names
        ['source', 'target', 'gold_links', 'possible_links']
    """
    corpus = Corpus(
        data,
        target,
        silver_links=silver_links,
        gold_links=gold_links,
        gold_base=gold_base,
        src_lang=src_lang,
        tgt_lang=tgt_lang,
        source_column=source_column,
        target_column=target_column,
        header=header,
        raw=raw,
        input_format=input_format,
        encoding=encoding,
        dataset_config=dataset_config,
        split=split,
    )
    corpus.check(strict)
    rows = BadPairs(strict).reported((caught(row_of, item) for item in corpus), "were left as empty rows")
    dataset = to_dataset({} if isinstance(row, BadPairError) else row for row in rows)
    # A file of gold links takes the place of any links beside the text.
    return dataset.remove_columns("links") if gold_links and "links" in dataset.column_names else dataset


def row_of(pair: SentencePair) -> dict[str, Any]:
    """Return a pair's cells. Raise `BadPairError` if a gold or silver link points outside the pair."""
    pair.check_reference()
    cells: dict[str, Any] = {"source": pair.source.words, "target": pair.translation.words, **pair.unit}
    for name in ("src_lang", "tgt_lang"):
        if isinstance(pair.record.get(name), str):
            cells.setdefault(name, pair.record[name])
    if pair.source.raw:
        cells |= {"raw_source": pair.source.text, "raw_target": pair.translation.text}
    if pair.silver is not None:
        cells["silver_links"] = sorted(pair.silver)
    if gold := pair.gold or pair.links:
        cells |= {"gold_links": sorted(gold.sure), "possible_links": sorted(gold.possible - gold.sure)}
    if pair.gold and pair.links:
        cells["links"] = sorted(pair.links.possible)
    return cells


def to_dataset(cells: Iterable[dict[str, Any]]) -> datasets.Dataset:
    """Make a dataset of `row_of`'s rows, with the columns that any of them has."""
    present = {"source", "target"}

    def filled(row: dict[str, Any]) -> dict[str, Any]:
        present.update(row)
        blank = {name: "" if name.startswith("raw_") else [] for name in _FEATURES if name not in _UNIT_FIELDS}
        return blank | row

    # Arrow holds a corpus in a fraction of the memory that Python lists take, so convert as we read.
    rows, tables = map(filled, cells), []
    while chunk := list(islice(rows, 10_000)):
        tables.append(pyarrow.Table.from_pylist(chunk, schema=_FEATURES.arrow_schema))
    columns = [name for name in _FEATURES if name in present]
    return datasets.Dataset(pyarrow.concat_tables(tables)).select_columns(columns)
