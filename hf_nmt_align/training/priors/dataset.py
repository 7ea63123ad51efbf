"""`add_silver_links`"""

import logging
from itertools import chain, islice
from typing import Any

import datasets

from ...aligner import Aligner, as_aligner
from ...core.bad_pairs import BadPairs
from ...core.errors import AlignmentError, BadPairError, EmptyPairError
from ...io.corpus import Corpus
from ...io.dataset import LINKS_FEATURE
from ...io.dataset_results import Clashes
from ...io.text_file import StrPath
from .cached import links_from_model
from .links import links_from_statistics

logger = logging.getLogger(__name__)


def add_silver_links(
    dataset: datasets.Dataset | datasets.DatasetDict,
    aligner: Any = None,
    *,
    heuristic: str | None = None,
    lowercase: bool = True,
    lemmatize: bool = False,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    source_lemmas: StrPath | None = None,
    target_lemmas: StrPath | None = None,
    strict: bool = True,
) -> Any:
    """
    Make automatic links for a dataset, to guide training with. They are cached on disk.

    Args:
        dataset: A `datasets.Dataset` with `source` and `target`, as lists of words or as space-separated text. The
            splits of a `DatasetDict` are aligned together.
        aligner: An `Aligner` or a pipeline, which first learns from the dataset if it can. Or `"fast_align"` or
            `"eflomal"`, which need the `statistical` extra. The default is our default aligner or, with lemmas or
            `lowercase=False`, fast_align.
        heuristic: How to combine the two directions. The default is `grow-diag`, or a model's own setting.
        lowercase: Whether a statistical aligner ignores case.
        lemmatize: Whether it sees simplemma's lemmas in place of the words. This needs both languages.
        src_lang: The source language, as an ISO code.
        tgt_lang: The target language.
        source_lemmas: A UTF-8 file of your own lemmas, with a line for each row and a lemma for each word.
        target_lemmas: The same for the target.
        strict: Raise a bad pair, such as one that is too long. An empty pair just gets no links. If False, warn,
            and say why a row has none in an `error` column.

    Returns:
        The dataset with a `silver_links` column of zero-based `[[i, j], ...]`.

    Example:
        >>> add_silver_links(load_corpus("examples/en-fr.txt"))[0]["silver_links"]
        [[0, 0], [1, 2], [2, 1], [3, 3], [4, 4], [5, 5]]
    """
    if not isinstance(dataset, datasets.Dataset | datasets.DatasetDict):
        raise AlignmentError(f"Expected a datasets.Dataset, such as `load_corpus` gives, not {type(dataset).__name__}.")
    splits = dataset if isinstance(dataset, dict) else {"": dataset}
    splits = {name: _without(split, "silver_links") for name, split in splits.items()}
    bad_pairs = BadPairs(strict)

    def without_bad(item: Any) -> Any:
        """Report a bad pair once, and from then on treat it as an empty one."""
        if isinstance(item, BadPairError) and not isinstance(item, EmptyPairError):
            bad_pairs.report(item)
            return EmptyPairError(item.cause)
        return item

    corpora = (Corpus(split.with_format(None), src_lang=src_lang, tgt_lang=tgt_lang) for split in splits.values())
    items = map(without_bad, chain.from_iterable(corpora))
    has_lemmas = lemmatize or source_lemmas or target_lemmas
    if aligner is None:
        aligner = "fast_align" if has_lemmas or not lowercase else Aligner.load
    if isinstance(aligner, str):
        forms: dict[str, Any] = {"languages": (src_lang, tgt_lang), "lemma_files": (source_lemmas, target_lemmas)}
        results = links_from_statistics(items, aligner, heuristic, lowercase=lowercase, lemmatize=lemmatize, **forms)
    elif has_lemmas:
        raise AlignmentError("Lemmas are for fast_align and eflomal. A model aligns the words themselves.")
    else:
        results = links_from_model(items, as_aligner(aligner).with_options(symmetrize=heuristic))
    checked = map(without_bad, results)
    for name, split in splits.items():
        own = list(islice(checked, len(split)))
        links: list[Any] = [[] if isinstance(one, BadPairError) else one for one in own]
        splits[name] = split.add_column("silver_links", links, feature=LINKS_FEATURE)
        if not strict:
            errors = [one.cause if isinstance(one, BadPairError) else None for one in own]
            clashes = Clashes.of(split.column_names, ["error"])
            for message in clashes.messages():
                logger.warning("%s", message)
            column = clashes.results.get("error", "error")
            splits[name] = splits[name].add_column(column, errors, feature=datasets.Value("string"))
    return datasets.DatasetDict(splits) if isinstance(dataset, dict) else splits[""]


def _without(dataset: datasets.Dataset, column: str) -> datasets.Dataset:
    return dataset.remove_columns(column) if column in dataset.column_names else dataset
