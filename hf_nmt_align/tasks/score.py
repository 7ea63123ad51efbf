"""Score link files against gold links, and notice the mix-ups that give a plausible but wrong AER."""

import logging
from typing import Any, overload

from ..core.aer import AlignmentScore, Comparison, LinkCounts
from ..core.links import swap
from ..io.link_file import LinkFile, link_encodings, require_same_length
from ..io.text_file import StrPath

logger = logging.getLogger(__name__)


@overload
def score_files(gold: StrPath, predicted: StrPath, other: None = None, **options: Any) -> AlignmentScore: ...
@overload
def score_files(gold: StrPath, predicted: StrPath, other: StrPath, **options: Any) -> Comparison: ...
def score_files(  # type: ignore[misc]
    gold: StrPath,
    predicted: StrPath,
    other: StrPath | None = None,
    *,
    gold_base: int | None = None,
    predicted_base: int = 0,
    swap_gold: bool = False,
    encoding: str = "utf-8",
) -> AlignmentScore | Comparison:
    """
    Score a file of links against a file of gold links, or compare two such files, as `nmt-align score` does.

    It warns if a file looks one-based, or if the gold seems to have its sides the other way round.

    Args:
        gold: The gold links: Pharaoh lines, NAACL, GIZA++ A3, JSON lines, or a table with a column of links.
        predicted: The links to score, in any of those formats.
        other: A second system's links for the same pairs, to compare with.
        gold_base: The index of the first word in the gold. The default is 0.
        predicted_base: The same for both systems' links.
        swap_gold: True if the gold has the target's index first.
        encoding: The encoding of a file that is not UTF-8.

    Returns:
        The score, as from `alignment_error_rate`. With `other`, a comparison that has the two scores as `a` and `b`,
        the `difference` in AER (`b` less `a`), its 95% `interval`, the `p_value` of a paired bootstrap test, and
        `to_dict()`.

    Example:
        >>> _ = Path("gold").write_text("1-1 2-2"), Path("a").write_text("0-0 1-2"), Path("b").write_text("0-0 1-1")
        >>> score_files("gold", "a", gold_base=1).aer
        50.0
        >>> comparison = score_files("gold", "a", "b", gold_base=1)
        >>> comparison.difference, comparison.p_value  # one pair proves nothing
        (-50.0, 1.0)
    """
    gold_file = LinkFile(gold, gold_base or 0, link_encodings(encoding), is_gold=True)
    files = [
        LinkFile(path, predicted_base, link_encodings(encoding)) for path in (predicted, other) if path is not None
    ]
    for file in files:
        require_same_length(gold_file, file)
    gold_uses_zero = gold_file.uses_zero()
    scores = [_score(gold_file, file, swap_gold) for file in files]

    if not scores[0].counts.sure:
        logger.warning("%s has no sure links, so recall and AER say little.", gold_file.name)
    elif gold_base is None and not gold_uses_zero:
        gold_file.warn_of_base("--gold-base")
    for file, score in zip(files, scores, strict=True):
        if gold_uses_zero and score.counts.predicted and not file.uses_zero():
            file.warn_of_base("--predicted-base")
    return scores[0] if other is None else Comparison(*scores)


def _score(gold: LinkFile, predicted: LinkFile, swap_gold: bool) -> AlignmentScore:
    counts, swapped_counts = [], []
    for reference, prediction in zip(gold, predicted, strict=True):
        counts.append(LinkCounts.of(prediction.possible, reference))
        swapped_counts.append(LinkCounts.of(swap(prediction.possible), reference))
    score, swapped = AlignmentScore.from_counts(counts), AlignmentScore.from_counts(swapped_counts)
    if swap_gold:
        score, swapped = swapped, score
    if swapped.aer < score.aer - 10:
        logger.warning(
            "With the sides swapped the AER of %s is %.1f, so the gold may be in the opposite direction. "
            "%s --swap-gold.",
            predicted.name,
            swapped.aer,
            "Try without" if swap_gold else "If it is, add",
        )
    return score
