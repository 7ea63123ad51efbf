"""Lessons for the judge alone: negations that were lost or added, opposites, and near misses."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from lessons import ANY, FINE, NEGATION, OPPOSITE, SURE, UNKNOWN, Label, Lesson, Teacher
from ntrex import Linked, ParallelText
from opposites import OPPOSITES, PARTICLES, TAKES_PARTICLE
from scipy.linalg import block_diag
from vocabulary import ENGLISH_NEGATION, Vocabulary

NEAR_MISS = 0, 1, np.nan
REVERSED = np.nan, np.nan, 1

_AUXILIARY = re.compile("is|are|was|were|will|would|can|could|must|should|may|has|have|had")
_IRREGULAR = {"can't": "can", "cannot": "can", "won't": "will", "without": "with", "never": "always"}
_CONVERSES = {"sent", "received", "gave", "took", "given", "taken"}
_NEGATIVE = 0.7  # a word of that negativity is a negation


def _cased_like(model: str, word: str) -> str:
    return word[0].upper() + word[1:] if model[0].isupper() else word


def with_converses_allowed(lesson: Lesson) -> Lesson:
    """A translator may turn "she sent you a file" into "you received a file from her", so that swap is no fault."""
    are_reversed = [faults[:, 2] == 1 for faults in lesson.faults]
    words = {side[k] for side, mask in zip(lesson.sides, are_reversed, strict=True) for k in np.flatnonzero(mask)}
    if words.isdisjoint(_CONVERSES) or min(map(len, lesson.sides)) < 4:
        return lesson
    return lesson.marked(0, are_reversed[0], FINE).marked(1, are_reversed[1], FINE)


def _joined(first: Lesson, second: Lesson) -> Lesson:
    """Make one text of two."""
    stop = Lesson(first.languages, (["."], ["."]), np.ones((1, 1)), (np.zeros((1, 3)),) * 2)
    parts = [first, second] if first.sides[0][-1] in ".!?" else [first, stop, second]
    sides = tuple([word for part in parts for word in part.sides[side]] for side in (0, 1))
    faults = tuple(np.concatenate([part.faults[side] for part in parts]) for side in (0, 1))
    return Lesson(first.languages, sides, block_diag(*(part.links for part in parts)), faults)


class ReversalTeacher(Teacher):
    """
    Each method takes a lesson whose first side is English, and changes either side.

    Some change both, and the result is no fault. Otherwise the judge would learn to spot edits, and not meanings.
    """

    def __init__(self, text: ParallelText, vocabulary: Vocabulary, seed: int) -> None:
        super().__init__(text, seed)
        self.vocabulary = vocabulary

    def reversals(self, pairs: Sequence[Linked]) -> Iterator[Lesson]:
        """Yield each pair as it is, and with up to two changes."""
        chances = {self.negation_removed: 0.9, self.negation_added: 0.2, self.opposites: 0.9, self.near_misses: 0.25}
        chances |= {self.phrase_lost: 0.08, self.phrase_added: 0.08, self.words_swapped: 0.08, self.unrelated: 0.02}
        for pair in pairs:
            lesson = self.as_it_is(pair)
            changed = [change(lesson) for change, chance in chances.items() if self.random.random() < chance]
            yield from (lesson, *[one for one in changed if one][:2])

    def harder(self, pairs: Sequence[Linked]) -> Iterator[Lesson]:
        """Yield negations that a count of them would not find, each beside its true pair."""
        negated: dict[str, Lesson] = {}  # the latest pair of each language that has one
        for pair in pairs:
            lesson, language = self.as_it_is(pair), pair.languages[1]
            has_negation = any(map(ENGLISH_NEGATION.fullmatch, lesson.sides[0]))
            if has_negation != (self._negations(lesson).max() > _NEGATIVE):  # one side says it in another way
                yield from filter(None, [lesson, self.paraphrase_affirmed(lesson)])
            elif has_negation and self.random.random() < 0.3:
                yield from filter(None, [self.negation_removed(lesson)])
            if language in negated and self.random.random() < (0.35 if has_negation else 0.06):
                changed = self.negation_removed(lesson) if has_negation else self.negation_added(lesson)
                parts = [changed if changed and self.random.random() < 0.65 else lesson, negated[language]]
                yield _joined(*self.random.sample(parts, 2))
            if has_negation:
                negated[language] = lesson

    def paraphrase_affirmed(self, lesson: Lesson) -> Lesson | None:
        """Take the negation from a translation such as `no menos de`, whose English has none."""
        words = lesson.sides[1]
        columns = [k for k in np.flatnonzero(self._negations(lesson) > _NEGATIVE) if len(words[k]) < 6]
        if len(columns) != 1 or len(words) < 2:
            return None
        (column,) = columns
        links = lesson.links[:, column : column + 2].max(1)  # of the negation, and of the word that it negates
        if links.max() < SURE:
            return None
        rest = [k for k in range(len(words)) if k != column]
        changed = lesson.marked(0, links > ANY, UNKNOWN).marked(0, links.argmax(), REVERSED)
        return changed.marked(1, lesson.links[links.argmax()] > SURE, REVERSED).flipped().rebuilt(rest)

    def phrase_added(self, lesson: Lesson) -> Lesson | None:
        return self.phrase_lost(lesson.flipped())

    def _negations(self, lesson: Lesson) -> np.ndarray:
        """Return the negativity of each word of the second side."""
        return np.array([self.vocabulary.negativity(lesson.languages[1], word) for word in lesson.sides[1]])

    def negation_removed(self, lesson: Lesson) -> Lesson | None:
        negativity = self._negations(lesson)
        rows = [row for row, word in enumerate(lesson.sides[0]) if ENGLISH_NEGATION.fullmatch(word)]
        if not rows:  # as "invalid" is `no válido`
            is_short = np.array([len(word) < 6 for word in lesson.sides[1]])
            rows = np.flatnonzero((lesson.links[:, (negativity > _NEGATIVE) & is_short] > SURE).any(1)).tolist()[:1]
            rows = [row for row in rows if lesson.sides[0][row].lower() in OPPOSITES]
        if not rows or len(lesson.links) < 2 or len(lesson.sides[1]) < 2:
            return None
        row = self.random.choice(rows)
        is_partner = lesson.links[row] > ANY
        if not is_partner.any():
            return None
        negations = np.flatnonzero(is_partner & (negativity > _NEGATIVE))
        is_word = bool(ENGLISH_NEGATION.fullmatch(lesson.sides[0][row]))
        # Only a short word can go by itself. A long one is a verb with its ending.
        can_go = 0 < len(negations) < len(lesson.sides[1]) and all(len(lesson.sides[1][k]) < 8 for k in negations)
        if can_go and (self.random.random() < 0.55 or not is_word):
            rest = [column for column in range(len(negativity)) if column not in negations]
            changed = lesson.marked(1, is_partner, UNKNOWN).flipped().rebuilt(rest).flipped()
            if is_word and self.random.random() < 0.2:
                return self._affirmed(changed, row)
            return changed.marked(0, row, NEGATION if is_word else REVERSED)
        if not is_word:
            return None
        column = (is_partner * (negativity + 0.1 * lesson.links[row])).argmax()
        label = NEGATION if len(lesson.sides[1][column]) < 6 else REVERSED
        return self._affirmed(lesson.marked(1, is_partner, UNKNOWN).marked(1, column, label), row)

    def _affirmed(self, lesson: Lesson, row: int) -> Lesson:
        """Take an English negation away."""
        words = list(lesson.sides[0])
        negation = words[row].lower().replace("’", "'")
        left = _IRREGULAR.get(negation) or (negation[:-3] if negation.endswith("n't") else "")
        if left in ("", "do"):
            rows = [k for k in range(len(words)) if k != row]
            if row == 0:
                words[1] = _cased_like(words[0], words[1])
            return lesson.rebuilt(rows, [words[k] for k in rows])
        words[row] = _cased_like(words[row], left)
        return lesson.rebuilt(range(len(words)), words).marked(0, row, UNKNOWN)

    def negation_added(self, lesson: Lesson) -> Lesson | None:
        english, language = lesson.sides[0], lesson.languages[1]
        negations = self.vocabulary.translations(language, "not")
        negations = [word.lower() for word in negations if self.vocabulary.negativity(language, word) > _NEGATIVE]
        negations = [word for word in negations if len(word) < 6]
        rows = [row for row, word in enumerate(english) if _AUXILIARY.fullmatch(word)]
        is_command = not rows and english[0].lower() in OPPOSITES
        if self._negations(lesson).max() > _NEGATIVE or any(map(ENGLISH_NEGATION.fullmatch, english)):
            return None
        row = self.random.choice(rows or range(1 if is_command else len(english)))
        sides = self.random.choices([{0}, {1}, {0, 1}], [4, 5, 1])[0] if rows or is_command else {1}
        if 1 in sides and not negations:
            return None
        label = NEGATION if len(sides) == 1 else FINE
        changed = lesson
        if 1 in sides:
            column = lesson.links[row : row + 2].max(0).argmax() + (self.random.random() < 0.3)
            changed = self._negated(lesson.flipped(), self.random.choice(negations), column, label).flipped()
        if 0 in sides:
            changed = self._negated(changed, "don't" if is_command else "not", 0 if is_command else row + 1, label)
        return changed

    def _negated(self, lesson: Lesson, negation: str, at: int, label: Label) -> Lesson:
        changed = self._with_added(lesson, [negation], at).marked(0, at, label)
        words = changed.sides[0]
        if at == 0:
            words[:2] = _cased_like(words[1], negation), words[1].lower()
        return changed

    def opposites(self, lesson: Lesson) -> Lesson | None:
        words = [word.lower() for word in lesson.sides[0]]
        choices = {row: OPPOSITES[word] for row, word in enumerate(words) if word in OPPOSITES}
        for row, word in enumerate(words[1:], 1):
            if word in PARTICLES and TAKES_PARTICLE.fullmatch(words[row - 1]):
                choices[row] = [PARTICLES[word]]
        return self._exchanged(lesson, choices, OPPOSITE)

    def near_misses(self, lesson: Lesson) -> Lesson | None:
        known = self.vocabulary.near_misses
        choices = {row: known[word.lower()] for row, word in enumerate(lesson.sides[0]) if word.lower() in known}
        return self._exchanged(lesson, choices, NEAR_MISS)

    def _exchanged(self, lesson: Lesson, choices: dict[int, list[str]], label: Label) -> Lesson | None:
        """Put one of a word's `choices` in its place, or a translation of that in its partners' place, or both."""
        language = lesson.languages[1]
        rows = [row for row in choices if 0 < (lesson.links[row] > SURE).sum() <= 3]
        if not rows:
            return None
        rarities = [1 / (3 + len(self.vocabulary.translations(language, lesson.sides[0][row]))) for row in rows]
        (row,) = self.random.choices(rows, rarities)
        new = self.random.choice(choices[row])
        partners = np.flatnonzero(lesson.links[row] > SURE)
        sharers = (lesson.links[:, partners] > SURE).any(1)
        translations = [] if new in PARTICLES else self.vocabulary.translations(language, new)
        sides = self.random.choices([{0}, {1}, {0, 1}], [3, 5, 2])[0] if translations and sharers.sum() == 1 else {0}
        label = label if len(sides) == 1 else FINE
        longest = max(partners, key=lambda column: len(lesson.sides[1][column]))
        changed = lesson.marked(0, sharers, UNKNOWN).marked(1, lesson.links[row] > ANY, UNKNOWN)
        changed = changed.marked(0, row, label).marked(1, longest, label)
        if 0 in sides:
            changed = self._replaced(changed, [row], row, new)
        if 1 in sides:
            changed = self._replaced(changed.flipped(), partners, longest, self.random.choice(translations)).flipped()
        return changed

    def _replaced(self, lesson: Lesson, old: Sequence[int], row: int, word: str) -> Lesson:
        """Put `word` at `row`, and take the other `old` words away."""
        words = lesson.sides[0]
        word = _cased_like(words[old[0]], word if lesson.languages[0] == "deu" else word.lower())
        rows = [k for k in range(len(words)) if k == row or k not in old]
        return lesson.rebuilt(rows, [word if k == row else words[k] for k in rows])
