"""Decide whether to learn from a corpus, and tell the user."""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from ...core.alignment import Alignment
from ...io.inputs import Read
from ...io.processes import Processes
from ...models.corpus.learnt import Learnt
from ..learned import Learned
from ..scorer import Scorer
from .learning import learn
from .readability import ENOUGH_PAIRS, are_weak, strange_side, unread_side
from .sample import good_pairs

logger = logging.getLogger(__name__)

_FIRST_PAIRS = 1000  # a corpus's languages are judged by these
_LEAST_PAIRS = 20  # with fewer, nothing is learnt unasked

_MORE_TEXT = f"Give {ENOUGH_PAIRS} pairs or more at once, or `fit` an aligner on such text."


class Adaptation(NamedTuple):
    is_unread: bool  # whether the encoder cannot read a language of the corpus
    learnt: Learnt | None


def adaptation(scorer: Scorer, read: Read, wish: bool | None, name: str, processes: Processes) -> Adaptation:
    """Learn from a corpus if `wish` is True or, if that is None, if the encoder cannot read it."""
    first = list(islice(good_pairs(read()), _FIRST_PAIRS))
    side = processes.main_alone(partial(unread_side, scorer, first))
    is_wanted = bool(side and len(first) >= _LEAST_PAIRS) if wish is None else wish
    if not (is_wanted and isinstance(scorer, Learned)):
        return Adaptation(bool(side), None)

    is_told = side and processes.is_main
    if is_told:
        logger.warning("The encoder cannot read the %s's language, so the aligner learns from %s.", side, name)
    learnt = learn(scorer, read, processes, is_unread=bool(side))
    if learnt is None and processes.is_main:
        logger.warning("Nothing was learnt from %s, as there is no pair that the encoder can take whole.", name)
    if is_told and learnt and learnt.counts.pairs < ENOUGH_PAIRS:
        message = "%d different pairs are too few to learn a language from, so the links are guesses. %s"
        logger.warning(message, learnt.counts.pairs, _MORE_TEXT)
    return Adaptation(bool(side), learnt)


def warning_of_guesses(scorer: Scorer, results: Sequence[object], can_learn: bool) -> str | None:
    """Return a warning if these results are in a language that the aligner neither reads nor has learnt."""
    learnt = scorer.model.learnt
    if (learnt and learnt.remembered) or not are_weak(results):
        return None
    pairs = [result.pair for result in results if isinstance(result, Alignment)]
    if not (side := strange_side(scorer, pairs)):
        return None
    advice = "The default aligner can learn it from your corpus."
    if can_learn:
        advice = f"It can learn it from your corpus, unless `adapt` is off. {_MORE_TEXT}"
    return f"The aligner cannot read the {side}'s language, so the links are guesses. {advice}"
