"""How likely it is that the other side lacks the meaning of a word, or of any word of a side."""

import numpy as np

from ...core.alignment import Alignment
from ...core.decode import best_link_scores
from ...core.findings import Doubts

_STRETCH = 100  # words
_SHORT_WORD = 4  # in bytes, so that one ideograph is short too


def doubts_of(alignment: Alignment) -> Doubts:
    """Return the judge's probabilities or, for an aligner that has no judge, an estimate from its links."""
    if alignment.doubts:
        return alignment.doubts
    sides = []
    best_scores = best_link_scores(alignment.links, alignment.scores)
    for words, best in zip((alignment.source_words, alignment.target_words), best_scores, strict=True):
        is_short = np.array([len(word.encode()) <= _SHORT_WORD for word in words])  # and so may need no counterpart
        missing = np.array([(1 - best[k]) / 3 if k in best else 0.9 for k in range(len(words))]) * (1 - is_short / 2)
        sides.append(np.stack([missing, 0 * missing, 0 * missing], 1))
    sides[0][: alignment.prefix_words] = 0
    return Doubts(*sides)


def unaccounted(doubts: np.ndarray) -> np.ndarray:
    """Return each word's probability that its meaning is not on the other side, whether or not its slot is filled."""
    return 1 - (1 - doubts[:, :2].astype(float)).prod(1)


def word_probabilities(alignment: Alignment, doubts: Doubts) -> list[np.ndarray]:
    """
    Return `unaccounted` for each side, raised a little for words that are weakly linked.

    The judge passes an unlinked article. But beside a missing noun, that article is missing too. And a target
    that invents some words may have invented any.
    """
    sides, best_scores = [], best_link_scores(alignment.links, alignment.scores)
    for axis, (own, best) in enumerate(zip(doubts, best_scores, strict=True)):
        weak = 1 - np.array([best.get(k, 0) for k in range(len(own))])
        if alignment.doubts and alignment.matrix is not None:
            weak = 1 - np.nan_to_num(alignment.matrix).max(axis)
        fine = (1 - unaccounted(own)) * (1 - 0.1 * weak)
        beside = np.convolve(np.pad(1 - fine, 1), [0.5, 0, 0.5], "valid")[: len(own)]
        spread = 0.5 * unaccounted(own).mean() if axis and len(own) else 0
        sides.append(1 - fine * (1 - 0.5 * beside * weak) * (1 - spread))
    return sides


def of_whole_side(probabilities: np.ndarray) -> float:
    """Return the probability that a side has a fault. It rises with its worst word, and with its worst stretch."""
    if not (size := min(len(probabilities), _STRETCH)):
        return 0.0
    evidence = probabilities.max() * np.convolve(probabilities, np.ones(size) / size, "valid").max()
    return float(evidence / (evidence + 0.02))
