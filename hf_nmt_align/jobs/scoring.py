"""Score one link file against another, and notice the mix-ups that give a plausible but wrong AER."""

import logging

from ..core.links import swap
from ..files.text_file import StrPath
from ..formats.link_file import LinkFile, link_encodings, require_same_length
from ..metrics.aer import AlignmentScore, LinkCounts

logger = logging.getLogger(__name__)


def score_files(
    gold: StrPath,
    predicted: StrPath,
    *,
    gold_base: int | None = None,
    predicted_base: int = 0,
    swap_gold: bool = False,
    encoding: str = "utf-8",
) -> AlignmentScore:
    """
    Score a file of links against a file of gold links, as `nmt-align score` does.

    It warns if either file looks one-based, or if the gold seems to have its sides the other way round.

    Args:
        gold: The gold links: Pharaoh lines, NAACL, GIZA++ A3, JSON lines, or a table with a column of links.
        predicted: The links to score, in any of those formats.
        gold_base: The index of the first word in the gold. The default is 0.
        predicted_base: The same for the predicted links.
        swap_gold: True if the gold has the target's index first.
        encoding: The encoding of a file that is not UTF-8.

    Returns:
        The score, as from `alignment_error_rate`.

    Example:
        >>> _ = Path("gold").write_text("1-1 2-2"), Path("predicted").write_text("0-0 1-2")
        >>> score_files("gold", "predicted", gold_base=1).aer
        50.0
    """
    gold_file = LinkFile(gold, gold_base or 0, link_encodings(encoding), is_gold=True)
    predicted_file = LinkFile(predicted, predicted_base, link_encodings(encoding))
    require_same_length(gold_file, predicted_file)
    counts, swapped_counts = [], []
    gold_uses_zero = predicted_uses_zero = False
    for reference, prediction in zip(gold_file, predicted_file, strict=True):
        counts.append(LinkCounts.of(prediction.possible, reference))
        swapped_counts.append(LinkCounts.of(swap(prediction.possible), reference))
        gold_uses_zero = gold_uses_zero or any(0 in link for link in reference.possible)
        predicted_uses_zero = predicted_uses_zero or any(0 in link for link in prediction.possible)
    score, other = AlignmentScore.from_counts(counts), AlignmentScore.from_counts(swapped_counts)
    if swap_gold:
        score, other = other, score

    if not score.counts.sure:
        logger.warning("%s has no sure links, so recall and AER say little.", gold_file.name)
    if gold_base is None and not gold_uses_zero and score.counts.sure:
        gold_file.warn_of_base("--gold-base")
    if gold_uses_zero and not predicted_uses_zero and score.counts.predicted:
        predicted_file.warn_of_base("--predicted-base")
    if other.aer < score.aer - 10:
        logger.warning(
            "With the sides swapped the AER is %.1f, so the gold may be in the opposite direction. %s --swap-gold.",
            other.aer,
            "Try without" if swap_gold else "If it is, add",
        )
    return score
