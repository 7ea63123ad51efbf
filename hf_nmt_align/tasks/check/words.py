"""Find omitted, invented and mistranslated words."""

from collections.abc import Iterator

import numpy as np

from ...core.alignment import Alignment
from ...core.decode import best_link_scores
from ...core.findings import Doubts, Finding
from ...core.sentences import Sentence

# Chosen on two directions of HalOmi and on NTREX; see docs/check.md.
SURE_MISSING = 0.65
SURE_WRONG = 0.85
FEW_WORDS = 3
_RUN = 3
_STRETCH = 100  # words
_LIKELY = 0.4  # a finding spreads over the neighbours that are above this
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
        sides.append(np.stack([missing, 0 * missing], 1))
    sides[0][: alignment.prefix_words] = 0
    return Doubts(*sides)


def unaccounted(doubts: np.ndarray) -> np.ndarray:
    """Return each word's probability that its meaning is not on the other side, whether or not its slot is filled."""
    return 1 - (1 - doubts.astype(float)).prod(1)


def word_probabilities(alignment: Alignment, doubts: Doubts) -> list[np.ndarray]:
    """
    Return `unaccounted` for each side, raised a little for words that are weakly linked.

    The judge passes an unlinked article. But beside a missing noun, that article is missing too.
    """
    sides, best_scores = [], best_link_scores(alignment.links, alignment.scores)
    for axis, (own, best) in enumerate(zip(doubts, best_scores, strict=True)):
        weak = 1 - np.array([best.get(k, 0) for k in range(len(own))])
        if alignment.doubts and alignment.matrix is not None:
            weak = 1 - np.nan_to_num(alignment.matrix).max(axis)
        fine = (1 - unaccounted(own)) * (1 - 0.1 * weak)
        beside = np.convolve(np.pad(1 - fine, 1), [0.5, 0, 0.5], "valid")[: len(own)]
        sides.append(1 - fine * (1 - 0.5 * beside * weak))
    return sides


def of_whole_side(probabilities: np.ndarray) -> float:
    """Return the probability that a side has a fault. It rises with its worst word, and with its worst stretch."""
    if not (size := min(len(probabilities), _STRETCH)):
        return 0.0
    evidence = probabilities.max() * np.convolve(probabilities, np.ones(size) / size, "valid").max()
    return float(evidence / (evidence + 0.02))


def word_findings(alignment: Alignment, doubts: Doubts) -> list[Finding]:
    source, target = alignment.pair.source, alignment.pair.translation
    if not len(target):  # a model's own translation may be empty
        return [Finding("omitted", "source", 0, len(source.text), source.text)]
    totals, ends = list(map(unaccounted, doubts)), np.array(alignment.links, dtype=int).reshape(-1, 2).T
    missing = []
    for own, total, linked in zip(doubts, totals, ends, strict=True):
        # A word that has no link, or stands among doubtful ones, is not just the wrong word for its slot.
        in_run = np.convolve(total > _LIKELY, np.ones(_RUN), "full") >= _RUN
        in_run = np.convolve(in_run, np.ones(_RUN), "valid") > 0
        missing.append(np.where(in_run | ~np.isin(np.arange(len(total)), linked), total, own[:, 0]))
    omitted = _spans("omitted", "source", source, missing[0], SURE_MISSING)
    invented = list(_spans("invented", "target", target, missing[1], SURE_MISSING))
    # Both words of a wrong translation are in doubt, and two opinions are steadier than one.
    partners = np.zeros(len(target))
    np.maximum.at(partners, ends[1], totals[0][ends[0]])
    wrong = _spans("mistranslated", "target", target, (totals[1] + partners) / 2, SURE_WRONG)
    return [*omitted, *invented, *apart_from(invented, list(wrong))]


def is_too_short(doubts: Doubts) -> bool:
    """Whether a term or a heading is in some doubt. With no context, related words pass for translations."""
    return max(map(len, doubts)) <= FEW_WORDS and max(unaccounted(side).max(initial=0) for side in doubts) > 0.1


def apart_from(others: list[Finding], findings: list[Finding]) -> list[Finding]:
    """Return the findings that lie within none of the `others`."""
    return [
        one
        for one in findings
        if not any(other.side == one.side and other.start <= one.start and one.end <= other.end for other in others)
    ]


def _spans(kind: str, side: str, sentence: Sentence, probabilities: np.ndarray, sure: float) -> Iterator[Finding]:
    """Yield each run of likely words that holds a sure one. Punctuation neither starts a run nor ends it."""
    words = [k for k, word in enumerate(sentence.words) if any(map(str.isalnum, word))]
    likely = np.r_[False, probabilities[words] > _LIKELY, False]
    for first, last in np.flatnonzero(likely[1:] != likely[:-1]).reshape(-1, 2):
        if (score := float(probabilities[words[first:last]].max())) > sure:
            start, end = sentence.offsets[words[first]][0], sentence.offsets[words[last - 1]][1]
            yield Finding(kind, side, start, end, sentence.text[start:end], score)
