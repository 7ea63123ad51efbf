"""Where a job's links come from: the aligner in its `align` argument, or the pairs themselves."""

import copy
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..aligner import Aligner, as_aligner
from ..core.alignment import Alignment
from ..core.errors import BadPairError, MissingLanguagesError
from ..core.progress import progress_bar
from ..io.corpus import Corpus, Inspect
from ..io.inputs import rows_of
from ..linker import GivenLinks, Linker, require_fitting_links


def with_aligner(pairs: Any, align: Any, strict: bool, inspect: Inspect | None = None) -> tuple[Any, Aligner]:
    """Return the pairs and their aligner. A `Corpus` is checked first, so that a faulty file costs no model load."""
    if not isinstance(pairs, Corpus):
        return pairs, as_aligner(align)
    try:
        pairs.check(strict, inspect)
    except MissingLanguagesError:  # the model may know them
        align, pairs = as_aligner(align), copy.copy(pairs)
        pairs.src_lang, pairs.tgt_lang = align.src_lang, align.tgt_lang
        pairs.check(strict, inspect)
    return pairs, as_aligner(align, pairs)


def with_linker(pairs: Any, align: Any, strict: bool) -> tuple[Any, Linker]:
    """As `with_aligner`. But if `align` is None, the linker takes the pairs' own links."""
    if align is not None:
        return with_aligner(pairs, align, strict)
    if not isinstance(pairs, Corpus):
        return pairs, GivenLinks()
    pairs.check(strict, require_fitting_links)
    return pairs, GivenLinks(may_be_missing=not pairs.links and pairs.has_links())  # a row's links may be blank


def alignments_of(pairs: Any, linker: Linker, limit: int | None = None) -> Iterator[Alignment | BadPairError]:
    """Yield the result of each pair, or of the first `limit`. A `Corpus` gets a progress bar."""
    if isinstance(pairs, str) and not os.path.isfile(pairs):  # noqa: PTH113 (`Path` raises for a long sentence)
        pairs = [pairs]  # a lone source, to be translated
    total = min(pairs.total, limit or pairs.total) if isinstance(pairs, Corpus) else 0
    chosen = pairs if limit is None else [item for _, item in islice(rows_of(pairs), limit)]
    with progress_bar(total, "Aligning", hidden=not total) as bar:
        yield from linker.align(chosen, progress=bar.update)
