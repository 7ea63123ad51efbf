"""The pairs that a head learns from, with some held out to report on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from ...aligner import Aligner
from ...core.aer import AlignmentScore
from ...core.bad_pairs import BadPairs
from ...core.errors import AlignmentError, BadPairError, require_count
from ...core.links import NO_LINKS, Link
from ...core.sentences import Item, SentencePair
from ...models.encoded import Encode, with_faults

logger = logging.getLogger(__name__)

Items = Callable[[], Iterable[Item]]
Teacher = Callable[[Iterable[Item]], list[list[Link] | BadPairError]]

HELD_OUT_EVERY = 10
MAX_HELD_OUT = 300
FEW_PAIRS = 100


@dataclass(frozen=True)
class FitPlan:
    """The user's choices for a fit. Each method has its own defaults for those that are None."""

    epochs: int | None = None
    max_pairs: int | None = None
    seed: int = 0
    strict: bool = True

    def __post_init__(self) -> None:
        require_count("seed", self.seed, least=0)
        for name in ("epochs", "max_pairs"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))


def any_has_links(items: Iterable[Item]) -> bool:
    return any(isinstance(item, SentencePair) and item.reference for item in items)


class Examples:
    """
    Streams the first `plan.max_pairs` pairs to fit on. Each call of `items` must start a new pass over the input.

    If any pair has links, those without are left out. If none has, `teacher` makes links for them all.
    """

    def __init__(self, items: Items, encode: Encode, teacher: Teacher, plan: FitPlan) -> None:
        self._items, self._encode = lambda: islice(items(), plan.max_pairs), encode
        self.links_are_given = any_has_links(self._items())
        if not self.links_are_given:
            logger.info("No pair has links, so the head learns from automatic ones.")
        self._taught = None if self.links_are_given else teacher(self._items())
        self.held_out: list[SentencePair] = []
        self.count = self._unlinked = 0
        for index, pair in enumerate(BadPairs(plan.strict).skip(self._usable())):
            if self._is_held_out(index):
                self.held_out.append(pair)
            else:
                self.count += 1
        if self._unlinked:
            logger.warning("%d pair(s) have no links, and were left out.", self._unlinked)
        if not self.count:
            raise AlignmentError("There is no pair with links to fit on.")
        if (total := self.count + len(self.held_out)) < FEW_PAIRS:
            message = "With only %d pairs the head may be worse than none, whatever it scores. Give %d or more."
            logger.warning(message, total, FEW_PAIRS)

    @staticmethod
    def _is_held_out(index: int) -> bool:
        return index % HELD_OUT_EVERY == HELD_OUT_EVERY - 1 and index < HELD_OUT_EVERY * MAX_HELD_OUT

    def _usable(self) -> Iterator[Item]:
        return with_faults(self._encode, self._linked())

    def _linked(self) -> Iterator[Item]:
        self._unlinked = 0
        for index, item in enumerate(self._items()):
            try:
                links = None if self._taught is None else self._taught[index]
                if isinstance(item, BadPairError):
                    raise item
                if isinstance(links, BadPairError):
                    raise links
                pair = item if links is None else item.with_only_silver(links)
                if reference := pair.reference:
                    pair.check_links(reference.possible)
                    yield pair
                else:  # having no links is not evidence that the words are unrelated
                    self._unlinked += 1
            except BadPairError as error:
                yield error

    def __iter__(self) -> Iterator[SentencePair]:
        """Yield the pairs to train on, leaving out those that are bad or held out."""
        good = (pair for pair in self._usable() if isinstance(pair, SentencePair))
        return (pair for index, pair in enumerate(good) if not self._is_held_out(index))

    def report(self, aligner: Aligner) -> dict[str, float]:
        """Count the pairs, and score `aligner` on the held-out ones. Only gold links make that a true error rate."""
        scores: dict[str, float] = {"pairs": self.count, "held_out_pairs": len(self.held_out)}
        if self.held_out:
            results = list(BadPairs(strict=True).skip(aligner.learning_if_asked.align(self.held_out)))
            references = [pair.reference or NO_LINKS for pair in self.held_out]
            name = "held_out_aer" if self.links_are_given else "held_out_silver_aer"
            scores[name] = AlignmentScore.of((result.links for result in results), references).aer
        return scores
