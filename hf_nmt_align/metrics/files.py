"""Score one link file against another, and notice the mix-ups that give a plausible but wrong AER."""

import logging

from ..links.files import LinkFile
from ..links.types import swap
from .aer import AlignmentScore, LinkCounts

logger = logging.getLogger(__name__)


def score_files(
    gold: LinkFile, predicted: LinkFile, swap_gold: bool = False, check_base: bool = True
) -> AlignmentScore:
    counts, swapped_counts = [], []
    gold_uses_zero = predicted_uses_zero = False
    for reference, prediction in zip(gold, predicted, strict=True):
        counts.append(LinkCounts.of(prediction.possible, reference))
        swapped_counts.append(LinkCounts.of(swap(prediction.possible), reference))
        gold_uses_zero = gold_uses_zero or any(0 in link for link in reference.possible)
        predicted_uses_zero = predicted_uses_zero or any(0 in link for link in prediction.possible)
    score, other = AlignmentScore.from_counts(counts), AlignmentScore.from_counts(swapped_counts)
    if swap_gold:
        score, other = other, score

    if not score.counts.sure:
        logger.warning("%s has no sure links, so recall and AER say little.", gold.name)
    if check_base and not (gold_uses_zero or gold.fixes_base) and score.counts.sure:
        gold.warn_of_base("--gold-base")
    if (
        gold_uses_zero
        and not (predicted_uses_zero or predicted.fixes_base or predicted.base)
        and score.counts.predicted
    ):
        predicted.warn_of_base("--predicted-base")
    if other.aer < score.aer - 10:
        logger.warning(
            "With the sides swapped the AER is %.1f, so the gold may be in the opposite direction. %s --swap-gold.",
            other.aer,
            "Try without" if swap_gold else "If it is, add",
        )
    return score
