"""`add_silver_links`"""

from collections.abc import Iterator
from typing import Any

import datasets

from ..corpus.columns import Columns
from ..corpus.corpus import Corpus
from ..corpus.dataset import LINKS_FEATURE
from ..errors import AlignmentError, BadPairError, EmptyPairError
from ..sentences import SentencePair
from ..text_file import StrPath
from .links import Side, links_from_model, links_from_statistics


def add_silver_links(
    dataset: datasets.Dataset,
    aligner: Any = "fast_align",
    *,
    heuristic: str | None = None,
    lowercase: bool = True,
    lemmatize: bool = False,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    source_lemmas: StrPath | None = None,
    target_lemmas: StrPath | None = None,
) -> datasets.Dataset:
    """
    `dataset` with a `silver_links` column between its `source` and `target` words. The links are cached on disk.

    Args:
        aligner: "fast_align", "eflomal", or a word-alignment pipeline.
        heuristic: How to combine the two directions. Default: grow-diag, or the pipeline's own setting.
        lowercase: Whether a statistical aligner ignores case.
        lemmatize: Whether it sees simplemma's lemmas, which needs `src_lang` and `tgt_lang`.
        source_lemmas: A UTF-8 file of your own lemmas, with a line for each row and a lemma for each word.
        target_lemmas: The same for the target.
    """
    if not isinstance(dataset, datasets.Dataset):
        raise AlignmentError(f"Expected a datasets.Dataset, such as `load_corpus` gives, not {type(dataset).__name__}.")
    if "silver_links" in dataset.column_names:
        dataset = dataset.remove_columns("silver_links")

    def items() -> Iterator[SentencePair | BadPairError]:
        for item in Corpus(dataset, columns=Columns(src_lang=src_lang, tgt_lang=tgt_lang)):
            yield _refuse_unless_empty(item)

    if isinstance(aligner, str):
        sides = Side(src_lang, source_lemmas), Side(tgt_lang, target_lemmas)
        results = links_from_statistics(items(), aligner, heuristic, sides, lowercase=lowercase, lemmatize=lemmatize)
    elif lemmatize or source_lemmas or target_lemmas:
        raise AlignmentError("Lemmas are for fast_align and eflomal. A model aligns the words themselves.")
    else:
        results = links_from_model(items(), aligner._aligner_for({"symmetrize": heuristic}))
    column = [[] if isinstance(_refuse_unless_empty(links), BadPairError) else links for links in results]
    return dataset.add_column("silver_links", column, feature=LINKS_FEATURE)


def _refuse_unless_empty(item: Any) -> Any:
    if isinstance(item, BadPairError) and not isinstance(item, EmptyPairError):
        raise item
    return item
