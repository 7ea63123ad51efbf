"""Where a job's links come from: the aligner in its `align` argument, or the pairs themselves."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import FunctionType
from typing import Any

from ..core.alignment import Alignment
from ..core.errors import AlignmentError, BadPairError, MissingLanguagesError
from ..core.progress import progress_bar
from ..core.sentences import SentencePair
from ..engine.aligner import Aligner
from ..engine.linker import GivenLinks, Linker, require_fitting_links
from ..formats.corpus import Corpus
from ..formats.inputs import rows_of


def as_aligner(align: Any, pairs: Any = None) -> Aligner:
    """
    Return the aligner that `align` is, holds (a pipeline) or loads (a function).

    If its method counts the words of a corpus and was given none, it counts those of `pairs`.
    """
    aligner = align() if isinstance(align, FunctionType | partial) else getattr(align, "aligner", align)
    if not isinstance(aligner, Aligner):
        raise AlignmentError(f'`align` must be an `Aligner` or a `pipeline("word-alignment")`, got {align!r:.60}.')
    return (
        aligner.with_options(corpus=pairs) if "corpus" in aligner.settings.needs and aligner.corpus is None else aligner
    )


def checked_aligner(
    pairs: Any, align: Any, strict: bool, inspect: Callable[[SentencePair], None] | None = None
) -> Aligner:
    """As `as_aligner`, but check a `Corpus` first, so that a faulty file is refused before any model is loaded."""
    if not isinstance(pairs, Corpus):
        return as_aligner(align)
    try:
        pairs.check(strict, inspect)
    except MissingLanguagesError:  # the model may know them
        align = as_aligner(align)
        pairs.src_lang, pairs.tgt_lang = align.src_lang, align.tgt_lang
        pairs.check(strict, inspect)
    return as_aligner(align, pairs)


def linker_for(pairs: Any, align: Any, strict: bool) -> Linker:
    """Return `checked_aligner` or, if `align` is None, a linker that takes the pairs' own links."""
    if align is not None:
        return checked_aligner(pairs, align, strict)
    if not isinstance(pairs, Corpus):
        return GivenLinks()
    pairs.check(strict, require_fitting_links)
    return GivenLinks(may_be_missing=not pairs.links and pairs.has_links())  # then a row may leave its links blank


def alignments_of(pairs: Any, linker: Linker, limit: int | None = None) -> Iterator[Alignment | BadPairError]:
    """Yield the result of each pair, or of the first `limit`. A `Corpus` gets a progress bar."""
    pairs = [pairs] if isinstance(pairs, str) else pairs  # a lone source, to be translated
    total = min(pairs.total, limit or pairs.total) if isinstance(pairs, Corpus) else 0
    chosen = pairs if limit is None else [item for _, item in islice(rows_of(pairs), limit)]
    with progress_bar(total, "Aligning", hidden=not total) as bar:
        yield from linker.align(chosen, bar.update)
