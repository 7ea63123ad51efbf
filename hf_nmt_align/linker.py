"""Where a job's links come from: a model, or the input itself. Nothing here imports torch or transformers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from numbers import Real
from typing import Any, Protocol

import numpy as np

from .alignment import Alignment
from .corpus.columns import Columns
from .corpus.inputs import is_one_pair, rows_of, to_pair
from .errors import AlignmentError, BadPairError
from .links.pharaoh import links_in_order, parse_links
from .links.types import Link
from .models.batching import WINDOW, Progress, windows
from .sentences import MAX_WORDS, Item, SentencePair


class Linker(Protocol):
    @property
    def window(self) -> int:
        """The most pairs to hand to `align` at once."""

    @property
    def gives_scores(self) -> bool:
        """Whether a sure link scores near 1. Otherwise scores are shares of a row and a column, and far lower."""

    def identity(self) -> dict[str, object]:
        """All that decides the results, besides the pairs, under names that a user would know."""

    def align(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        """One result an item, in order."""


class GivenLinks:
    """Takes the links that came with each pair, and their `scores` if it has any. Otherwise every link scores 1."""

    window = WINDOW
    gives_scores = True

    def identity(self) -> dict[str, object]:
        return {"model": None}

    def align(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        results: list[Alignment | BadPairError] = []
        for item in items:
            try:
                results.append(item if isinstance(item, BadPairError) else _as_alignment(item))
            except BadPairError as error:
                results.append(error)
        if progress:
            progress(len(items))
        return results


def linker_of(align: Any) -> Linker:
    """For the `align` argument of the public functions."""
    if align is None:
        return GivenLinks()
    if not hasattr(align, "_aligner"):
        raise AlignmentError(f'`align` must be a `pipeline("word-alignment")`, got {align!r:.60}.')
    return align._aligner


def stream(
    linker: Linker, items: Iterable[Item], progress: Progress | None = None
) -> Iterator[Alignment | BadPairError]:
    for window in windows(items):
        yield from linker.align(window, progress)


def alignments_of(pairs: Any, align: Any) -> Iterator[Alignment | BadPairError]:
    """For the `pairs` and `align` arguments of the public functions."""
    columns = Columns(src_lang=getattr(align, "src_lang", None), tgt_lang=getattr(align, "tgt_lang", None))

    def item(origin: str, row: Any) -> Item:
        try:
            return to_pair(row, columns, origin, use_links=align is None)
        except BadPairError as error:
            return error

    return stream(linker_of(align), starmap(item, rows_of([pairs] if is_one_pair(pairs) else pairs)))


def require_fitting_links(pair: SentencePair) -> None:
    """Links for other words would be wrong without looking it."""
    for side, sentence in (("source", pair.source), ("target", pair.translation)):
        words = pair.record.get(f"{side}_words")
        if isinstance(words, list) and words != sentence.words and words != sentence.plain_words:
            cause = f"the links were made for the {side} words {words!r:.60}, not for {sentence.words!r:.60}"
            raise BadPairError(
                cause + ("" if sentence.raw else ". If `align` had --raw, give it here too"), pair.origin
            )
    pair.check_links(pair.reference.possible if pair.reference else ())


def _as_alignment(pair: SentencePair) -> Alignment:
    if not pair.has_links:
        raise BadPairError("the pair has no `links`, and no model was named to align it", pair.origin)
    if (words := max(len(pair.source), len(pair.translation))) > MAX_WORDS:
        raise BadPairError(f"a side has {words} words; the limit is {MAX_WORDS}", pair.origin)
    require_fitting_links(pair)
    links = pair.reference.possible if pair.reference else frozenset()
    scores = _stored_scores(pair)
    confidence = np.zeros((len(pair.translation), len(pair.source)))
    for i, j in links:
        confidence[j, i] = scores.get((i, j), 1.0)
    return Alignment(pair, links, confidence, confidence)


def _stored_scores(pair: SentencePair) -> dict[Link, float]:
    links, scores = pair.record.get("links"), pair.record.get("scores")
    if scores is None or not isinstance(links, str | Sequence | np.ndarray) or parse_links(links) != pair.gold:
        return {}  # or they are the scores of other links
    ordered = links_in_order(links)
    fits = isinstance(scores, Sequence | np.ndarray) and len(scores) == len(ordered)
    if not (fits and all(isinstance(score, Real) and 0 <= float(score) <= 1 for score in scores)):
        raise BadPairError("`scores` must hold a number from 0 to 1 for each link", pair.origin)
    return dict(zip(ordered, map(float, scores), strict=True))
