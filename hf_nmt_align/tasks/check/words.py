"""Find omitted, invented and mistranslated words, and say how serious each is."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.alignment import Alignment
from ...core.findings import SIDES, Finding
from ...core.sentences import Sentence
from .probabilities import doubts_of, unaccounted

# All were chosen on development data, which docs/results.md names.
_LIKELY = 0.4  # a finding spreads over the neighbours that are above this
_SURE_MISSING = 0.5
_SURE_WRONG = 0.85
_RUN = 3
# A longer sentence has more words to be wrong about, so there the judge must be surer. These are log odds.
_PER_LOG_WORD = 1.6
_LONG = 40  # words
_REVERSED = {"critical": -1.9, "minor": -4.0}
_WRONG_MAJOR = 0.5
_LEAST_CRITICAL = 1.5
_NEGATION = 1.0  # what an unlinked one gains, as it has no partner to bear it out
_LONE_OPINION = 2.0  # what an opposite loses if only one of its two words is doubted
# What a side lacks is major if it comes to so many words, and if that times its share of the side comes to so much.
_MAJOR_WORDS, _MAJOR_WEIGHT = 1.6, 0.4
_ALL_WRONG = 0.8

_KIND_OF_MISSING = "omitted", "invented"


def word_findings(alignment: Alignment, sides: Sequence[Sentence]) -> list[Finding]:
    """`sides` have their codes blanked out. Those are for the rules, and their words are in no doubt."""
    source = alignment.pair.source
    if not len(alignment.pair.translation):  # a model's own translation may be empty
        return [Finding("omitted", "source", 0, len(source.text), source.text, 1.0, "critical")]
    if alignment.doubts and max(side.max(initial=0) for side in alignment.doubts) < _LIKELY / 2:
        return []  # as for most pairs
    words = _Words(alignment, sides)
    reversals = list(words.reversals()) if alignment.doubts else []
    missing = [list(words.missing(side)) for side in (0, 1)]
    others = [*missing[0], *missing[1], *apart_from(missing[1], list(words.wrong()))]
    # A "not" among many lost words reverses nothing.
    reversals = apart_from([one for one in others if len(one.text.split()) > _RUN], reversals)
    return reversals + apart_from(reversals, others)


def apart_from(others: Sequence[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings that lie within none of the `others`."""
    return [
        one
        for one in findings
        if not any(other.side == one.side and other.start <= one.start and one.end <= other.end for other in others)
    ]


class _Words:
    """Each list has the source's, and then the target's. Each array has a value for each word."""

    def __init__(self, alignment: Alignment, sides: Sequence[Sentence]) -> None:
        self._sentences = alignment.pair.source, alignment.pair.translation
        self._has_judge = alignment.doubts is not None
        self._is_word = [np.array([any(map(str.isalnum, word)) for word in side.words], bool) for side in sides]
        self._ends = np.array(alignment.links, dtype=int).reshape(-1, 2).T
        is_code = [np.array([not word.strip() for word in side.words], float) for side in sides]
        self._doubts = []
        for side, own in enumerate(doubts_of(alignment)):
            spells_out_code = self._of_partners(side, is_code[1 - side]) > 0  # as "no" does the count of a plural
            self._doubts.append(own * (self._is_word[side] & ~spells_out_code)[:, None])
        self._totals = list(map(unaccounted, self._doubts))
        # A document is judged a group of sentences at a time.
        self._groups = [np.zeros(len(side), int) for side in sides]
        for number, group in enumerate(alignment.groups):
            for own, words in zip(self._groups, group, strict=True):
                own[words.start : words.stop] = number
        count = max(len(alignment.groups), 1)
        self._sizes = [np.bincount(*own, count) for own in zip(self._groups, self._is_word, strict=True)]
        self._lacks = [self._lack(side) for side in (0, 1)]

    def _evidence(self, side: int, log_odds: np.ndarray) -> np.ndarray:
        """Take the length of each word's sentence into account."""
        lengths = ((self._sizes[0] + self._sizes[1]) / 2).clip(2, _LONG)
        return log_odds - _PER_LOG_WORD * np.log(lengths[self._groups[side]])

    def _of_partners(self, side: int, values: np.ndarray) -> np.ndarray:
        """Return for each word the highest of the other side's `values` that it is linked to, or 0."""
        best = np.zeros(len(self._sentences[side]))
        np.maximum.at(best, self._ends[side], values[self._ends[1 - side]])
        return best

    def _finding(self, kind: str, side: int, words: Sequence[int], score: float, severity: str) -> Finding:
        sentence = self._sentences[side]
        start, end = sentence.offsets[words[0]][0], sentence.offsets[words[-1]][1]
        return Finding(kind, SIDES[side], start, end, sentence.text[start:end], float(score), severity)

    def reversals(self) -> Iterator[Finding]:
        """Yield the negations that only one side has, and the words that are translated by their opposites."""
        reversed_ = [own[:, 2] for own in self._doubts]
        is_reported = np.zeros(len(reversed_[0]))
        for side in (1, 0):  # an opposite is reported in the target, if it has a word there
            own, partners = _log_odds(reversed_[side]), _log_odds(self._of_partners(side, reversed_[1 - side]))
            is_negation = self._doubts[side][:, 0] > 0.5
            is_linked = np.isin(np.arange(len(own)), self._ends[side])  # as `no` is to "invalid", which may be right
            log_odds = np.where(
                is_negation,
                own + np.where(is_linked, -_NEGATION / 2, _NEGATION),
                np.maximum((own + partners) / 2, own - _LONE_OPINION),
            )
            log_odds[own < -1] = -np.inf  # it is another of its partner's words that is in doubt
            evidence = self._evidence(side, log_odds)
            is_found = (evidence > _REVERSED["minor"]) & (np.maximum(log_odds, own * is_negation) > 0)
            is_critical = (evidence > _REVERSED["critical"]) & (log_odds > _LEAST_CRITICAL)
            if side:
                is_reported = self._of_partners(0, is_found * 1.0 + is_critical)
            for word in np.flatnonzero(is_found * 1.0 + is_critical > (0 if side else is_reported)).tolist():
                kind = _KIND_OF_MISSING[side] if is_negation[word] else "mistranslated"
                severity = "critical" if is_critical[word] else "minor"
                finding = self._finding(kind, side, [word], reversed_[side][word], severity)
                yield finding._replace(detail=f"this {'reverses' if is_critical[word] else 'may reverse'} the meaning")

    def _lack(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """Return for each group how many of its words lack a counterpart, and their share of it."""
        totals = self._totals[side]
        words = np.bincount(self._groups[side], totals * (totals > _LIKELY), len(self._sizes[side]))
        return words, words / np.maximum(self._sizes[side], 1)

    def _is_much(self, side: int) -> np.ndarray:
        """Whether much of each word's group lacks a counterpart, or nearly all of both its sides does."""
        (words, shares), (_, other_shares) = self._lacks[side], self._lacks[1 - side]
        caution = 1 if self._has_judge else 3  # without a judge, any unlinked word is in doubt
        is_much = (words > caution * _MAJOR_WORDS) & (words * shares > caution**2 * _MAJOR_WEIGHT)
        return (is_much | (np.minimum(shares, other_shares) > _ALL_WRONG))[self._groups[side]]

    def missing(self, side: int) -> Iterator[Finding]:
        totals, is_much = self._totals[side], self._is_much(side)
        # A word that has no link, or stands among doubtful ones, is not just the wrong word for its slot.
        in_run = np.convolve(totals > _LIKELY, np.ones(_RUN), "full") >= _RUN
        in_run = np.convolve(in_run, np.ones(_RUN), "valid") > 0
        is_unlinked = ~np.isin(np.arange(len(totals)), self._ends[side])
        probabilities = np.where(in_run | is_unlinked, totals, self._doubts[side][:, 0])
        for words in self._runs(side, probabilities, _SURE_MISSING):
            severity = "major" if is_much[words].any() else "minor"
            yield self._finding(_KIND_OF_MISSING[side], side, words, probabilities[words].max(), severity)

    def wrong(self) -> Iterator[Finding]:
        # Both words of a wrong translation are in doubt, and two opinions are steadier than one.
        probabilities = (self._totals[1] + self._of_partners(1, self._totals[0])) / 2
        is_major = (self._evidence(1, _log_odds(probabilities)) > _WRONG_MAJOR) | self._is_much(1)
        for words in self._runs(1, probabilities, _SURE_WRONG):
            severity = "major" if is_major[words].any() else "minor"
            yield self._finding("mistranslated", 1, words, probabilities[words].max(), severity)

    def _runs(self, side: int, probabilities: np.ndarray, sure: float) -> Iterator[list[int]]:
        """Yield each run of likely words that holds a sure one. Punctuation neither starts a run nor ends it."""
        words = np.flatnonzero(self._is_word[side])
        likely = np.r_[False, probabilities[words] > _LIKELY, False]
        for first, last in np.flatnonzero(likely[1:] != likely[:-1]).reshape(-1, 2):
            if probabilities[words[first:last]].max() > sure:
                yield words[first:last].tolist()


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = probabilities.astype(float).clip(1e-7, 1 - 1e-7)
    return np.log(clipped / (1 - clipped))
