"""Where a task's links come from: the aligner in its `align` argument, or the pairs themselves."""

import copy
from collections.abc import Callable
from typing import Any, Protocol

from ..aligner import Aligner, as_aligner
from ..core.errors import MissingLanguagesError
from ..io.corpus import Corpus, Inspect
from ..linker import GivenLinks, Linker, require_fitting_links


class HoldsAligner(Protocol):
    """A pipeline."""

    aligner: Aligner


#: An aligner, a pipeline, a function that loads an aligner, or None for the pairs' own links.
Align = Aligner | HoldsAligner | Callable[[], Aligner] | None


def with_aligner(pairs: Any, align: Align, strict: bool, inspect: Inspect | None = None) -> tuple[Any, Aligner]:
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


def with_linker(pairs: Any, align: Align, strict: bool) -> tuple[Any, Linker]:
    """As `with_aligner`. But if `align` is None, the linker takes the pairs' own links."""
    if align is not None:
        return with_aligner(pairs, align, strict)
    if not isinstance(pairs, Corpus):
        return pairs, GivenLinks()
    pairs.check(strict, require_fitting_links)
    return pairs, GivenLinks(may_be_missing=not pairs.links and pairs.has_links())  # a row's links may be blank
