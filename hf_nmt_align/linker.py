"""What every source of links has in common, and the simplest one: the links that came with the pairs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from .core.alignment import Alignment
from .core.bad_pairs import caught
from .core.batching import FIRST_WINDOW_OF_STREAM, WINDOW, windows
from .core.errors import BadPairError
from .core.links import Link
from .core.pharaoh import links_in_order, parse_links
from .core.progress import Progress
from .core.sentences import Item, SentencePair
from .io.columns import Columns
from .io.inputs import Read, can_be_read_again, read_pairs
from .io.processes import ALONE, Processes


class Linker(ABC):
    """Gives pairs their links. Tasks work with any linker, so saved links serve as well as a model."""

    window = WINDOW  # the most pairs to hand to `align_window` at once
    least_window = 32  # and the fewest that are worth it, where a task may choose
    gives_scores = True  # whether a sure link scores near 1, and not as a share of its row and column
    columns = Columns()  # the languages by which a pair's sides may be found
    paths: Sequence[str] = ()  # the files that it reads, besides the pairs

    def align(self, pairs: Any, *, progress: Progress | None = None) -> Iterator[Alignment | BadPairError]:
        """
        Link the words of each pair. The pairs are read in turn, and are sorted into batches as they come.

        Args:
            pairs: A list, generator, dataset or `Corpus`. A pair is a dict with `source` and `target`, or a tuple of
                the two. A side is raw text, or a list of words. A pair without a target is translated first.
            progress: A function to call with the number of pairs that have just been finished, such as `tqdm.update`.

        Returns:
            An iterator with one result for each pair, in order. A bad pair, such as one with an empty side, does not
            stop the others: its result is the `BadPairError` that says what is wrong.

        Example:
            >>> for result in Aligner.load().align([("green door", "porte verte"), ("green door", "")]):
            ...     print(result if isinstance(result, BadPairError) else result.links)
            [(0, 1), (1, 0)]
            item 1: the target is empty
        """
        read = partial(read_pairs, pairs, self.columns, use_links=isinstance(self, GivenLinks))
        is_stream = not can_be_read_again(pairs)
        linker = self.for_corpus(None if is_stream else read)
        parts = windows(read(), self.window, FIRST_WINDOW_OF_STREAM if is_stream else None)
        return chain.from_iterable(linker.align_window(window, progress) for window in parts)

    def for_corpus(self, read: Read | None, name: str = "these pairs", processes: Processes = ALONE) -> "Linker":
        """Return the linker for the corpus that `read` gives, or for a stream. All `processes` call it together."""
        return self

    @abstractmethod
    def align_window(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        """Return one result for each item, in order."""

    @abstractmethod
    def identity(self) -> dict[str, object]:
        """Return all that decides the results, besides the pairs, under names that a user would know."""


@dataclass
class GivenLinks(Linker):
    """Takes each pair's own links, and their `scores` if it has any. Otherwise every link scores 1."""

    may_be_missing: bool = False  # if so, a pair with no links at all is simply unlinked, and not bad

    def identity(self) -> dict[str, object]:
        return {"model": None}

    def align_window(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        if progress:
            progress(len(items))
        return [caught(self._alignment, item) for item in items]

    def _alignment(self, pair: SentencePair) -> Alignment:
        if not (pair.has_links or self.may_be_missing):
            raise BadPairError("the pair has no `links`, and no model was named to align it", pair.origin)
        require_fitting_links(pair)
        return Alignment(pair, _stored_scores(pair) or dict.fromkeys(pair.ready_links.possible, 1.0))


def require_fitting_links(pair: SentencePair) -> None:
    """Raise `BadPairError` if the links were made for a different split into words, or point outside the pair."""
    for side, sentence in (("source", pair.source), ("target", pair.translation)):
        words = pair.record.get(f"{side}_words")
        if isinstance(words, list) and words != sentence.words and words != sentence.plain_words:
            cause = f"the links were made for the {side} words {words!r:.60}, not for {sentence.words!r:.60}"
            advice = "" if sentence.raw else ". If `align` had --raw, give it here too"
            raise BadPairError(cause + advice, pair.origin)
    if isinstance(fault := caught(pair.check_links, pair.ready_links.possible), BadPairError):
        advice = "" if pair.source.raw else " If they were made with --raw, give it here too."
        raise BadPairError(fault.cause + advice, fault.origin)


def is_stored_result(pair: SentencePair) -> bool:
    """Whether the pair's links are those of its record, so that the record's scores and labels belong to them."""
    return pair.links is not None and caught(parse_links, pair.record.get("links")) == pair.links


def _stored_scores(pair: SentencePair) -> dict[Link, float]:
    scores = pair.record.get("scores")
    if scores is None or isinstance(pair.record.get("links"), Set) or not is_stored_result(pair):
        return {}
    links = links_in_order(pair.record["links"])
    fits = isinstance(scores, Sequence | np.ndarray) and len(scores) == len(links)
    if not (fits and all(isinstance(score, Real) and 0 <= float(score) <= 1 for score in scores)):
        raise BadPairError("`scores` must hold a number from 0 to 1 for each link", pair.origin)
    return dict(zip(links, map(float, scores), strict=True))
