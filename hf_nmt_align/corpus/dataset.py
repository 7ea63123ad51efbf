"""A corpus and its link files as a `datasets.Dataset`."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import datasets
import pyarrow

from ..errors import BadPairError
from ..links.files import LinkFile
from ..sentences import SentencePair
from ..text_file import StrPath, TextFile
from .bad_pairs import BadPairs
from .columns import Columns
from .corpus import Corpus
from .links import with_links

_WORDS = datasets.List(datasets.Value("string"))
LINKS_FEATURE = datasets.List(datasets.List(datasets.Value("int32")))

_FEATURES = datasets.Features(
    source=_WORDS,
    target=_WORDS,
    silver_links=LINKS_FEATURE,
    gold_links=LINKS_FEATURE,
    possible_links=LINKS_FEATURE,
    raw_source=datasets.Value("string"),
    raw_target=datasets.Value("string"),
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
    raw: bool = False,
    input_format: str | None = None,
    encoding: str = "utf-8",
    dataset_config: str | None = None,
    split: str | None = None,
    strict: bool = True,
) -> datasets.Dataset:
    """
    Read a parallel corpus into the columns `source` and `target` (lists of words) and, where there are such links,
    `silver_links`, `gold_links` (sure) and `possible_links` (not sure), each as zero-based `[[i, j], ...]`.
    With `raw`, the columns `raw_source` and `raw_target` keep the text, so that a model sees its real spacing.

    Args:
        data: A file, `-` for standard input, a dataset, or the name or folder of one.
        target: The target side, if `data` holds only the source.
        silver_links: A zero-based link file with an entry for each pair.
        gold_links: A link file with an entry for each pair.
        gold_base: 1 if the gold links, in their file or beside the text, count words from 1.
        strict: Refuse a bad pair. If False, warn and keep it as an empty row, so that rows stay in step.

    The other arguments are the input options of `nmt-align align`.
    """
    corpus = Corpus(
        data,
        target,
        columns=Columns(source_column, target_column, src_lang, tgt_lang),
        raw=raw,
        input_format=input_format,
        encoding=encoding,
        dataset_config=dataset_config,
        split=split,
        link_base=gold_base,
    )
    silver = None if silver_links is None else LinkFile(TextFile(silver_links, encoding))
    gold = None if gold_links is None else LinkFile(TextFile(gold_links, encoding), gold_base)
    total, bad_pairs = corpus.check(strict), BadPairs(strict)
    dataset = to_dataset(with_links(corpus, total, silver=silver, gold=gold, strict=strict), bad_pairs)
    bad_pairs.summarize(total, "are bad and were left as empty rows")
    return dataset


def to_dataset(pairs: Iterable[SentencePair | BadPairError], bad_pairs: BadPairs) -> datasets.Dataset:
    present = {"source", "target"}

    def row(pair: SentencePair | BadPairError) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        if isinstance(pair, BadPairError):
            bad_pairs.report(pair)
        else:
            cells = {"source": pair.source.words, "target": pair.translation.words}
            if pair.source.raw:
                cells |= {"raw_source": pair.source.text, "raw_target": pair.translation.text}
            if pair.silver is not None:
                cells["silver_links"] = sorted(pair.silver)
            if pair.gold is not None:
                cells["gold_links"] = sorted(pair.gold.sure)
                cells["possible_links"] = sorted(pair.gold.possible - pair.gold.sure)
        present.update(cells)
        return {name: cells.get(name, "" if name.startswith("raw_") else []) for name in _FEATURES}

    # Arrow holds a corpus in a fraction of the memory that Python lists take, so convert as we read.
    rows, tables = map(row, pairs), []
    while chunk := list(islice(rows, 10_000)):
        tables.append(pyarrow.Table.from_pylist(chunk, schema=_FEATURES.arrow_schema))
    return datasets.Dataset(pyarrow.concat_tables(tables)).select_columns(
        [name for name in _FEATURES if name in present]
    )
