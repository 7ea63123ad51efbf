"""Turn linked pairs into lessons: the pairs as they are, in other guises, and with faults planted in them."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from babel import Locale
from ntrex import Linked, ParallelText
from opposites import OPPOSITES

from hf_nmt_align.core.decode import links_where
from hf_nmt_align.core.languages import iso_code
from hf_nmt_align.tasks.lexicon.phrases import phrase_pairs

SURE, ANY = 0.7, 0.3
# What the judge should say of a word: that it lacks a counterpart, that it has a wrong one, and that it reverses the
# meaning. NaN is not taught.
FINE = 0, 0, 0
MISSING = 1, np.nan, 0
WRONG = 0, 1, 0
DOUBTFUL = np.nan, 0, 0
NEGATION = 1, np.nan, 1
OPPOSITE = 0, 1, 1
UNKNOWN = np.nan, np.nan, np.nan

_NEGATIONS = {"not", "no", "never", "without", "nicht", "kein", "keine", "nie", "non", "nu", "не", "不", "没有", "ない"}
_CONTRACTED = re.compile(r"(?i)(do|does|did|is|are|was|were|has|have|had|could|would|should)n['’]t")

Label = tuple[float, float, float]


@dataclass(frozen=True)
class Lesson:
    """A pair with its links, and with the judge's labels for each side, (words, 3)."""

    languages: tuple[str, ...]
    sides: tuple[list[str], ...]
    links: np.ndarray
    faults: tuple[np.ndarray, ...]

    def flipped(self) -> "Lesson":
        return Lesson(self.languages[::-1], self.sides[::-1], self.links.T, self.faults[::-1])

    def rebuilt(self, rows: Sequence[int], words: Sequence[str] | None = None) -> "Lesson":
        """Make the first side of these of its words, which may repeat, or of `words` that stand for them."""
        rows = list(rows)
        own = list(words or (self.sides[0][row] for row in rows))
        return Lesson(self.languages, (own, self.sides[1]), self.links[rows], (self.faults[0][rows], self.faults[1]))

    def marked(self, side: int, words: object, label: Label) -> "Lesson":
        faults = [one.copy() for one in self.faults]
        faults[side][words] = label
        return replace(self, faults=tuple(faults))


@cache
def word_classes(language: str) -> list[list[str]]:
    """Return sets of words that are alike but never mean the same: weekdays, months, countries and languages."""
    locale = Locale(iso_code(language))
    classes = [locale.days["format"]["wide"], locale.months["format"]["wide"], locale.territories, locale.languages]
    return [sorted({name.lower() for name in names.values() if name.isalpha()}) for names in classes]


class Teacher:
    """Each method changes a lesson's first side, or returns None if the lesson does not lend itself to that."""

    def __init__(self, text: ParallelText, seed: int) -> None:
        self.text, self.random = text, random.Random(seed)

    def lessons(self, pairs: Sequence[Linked]) -> Iterator[Lesson]:
        """Yield one lesson for each pair, and a few short ones besides."""
        chances = {self.negation_lost: 0.4, self.near_miss: 0.25, self.opposite: 0.3, self.words_swapped: 0.45}
        chances |= {self.phrase_lost: 0.35}
        chances |= {self.sentence_added: 0.06, self.unrelated: 0.03, self.garbled: 0.25, self.unpunctuated: 0.1}
        for pair in pairs:
            lesson = self.split_anew(self.split_anew(self.as_it_is(pair)).flipped())
            lesson = lesson.flipped() if self.random.random() < 0.5 else lesson
            changes = (change(lesson) for change, chance in chances.items() if self.random.random() < chance)
            changed = next(filter(None, changes), lesson)
            yield changed.flipped() if self.random.random() < 0.5 else changed
            if self.random.random() < 0.5 and (short := self.phrase(lesson)):
                short = self.numbered(short) if self.random.random() < 0.1 else short
                change = self.random.choices([None, self.false_phrase, self.word_swapped, self.repeated], [8, 5, 3, 1])
                yield (change[0] and change[0](short)) or short

    def _content(self, lesson: Lesson, side: int) -> np.ndarray:
        return np.array([self.text.is_content(lesson.languages[side], word) for word in lesson.sides[side]])

    def as_it_is(self, pair: Linked) -> Lesson:
        lesson = Lesson(pair.languages, pair.sides, pair.links, tuple(np.zeros((n, 3)) for n in pair.links.shape))
        for side in (0, 1):  # a translator too may leave things out
            lesson = lesson.marked(side, self._content(lesson, side) & (pair.links.max(1 - side) < ANY), DOUBTFUL)
        return lesson

    def split_anew(self, lesson: Lesson) -> Lesson:
        """Split Japanese or Chinese as another segmenter might."""
        if lesson.languages[0] not in ("jpn", "zho-CN") or self.random.random() < 0.4:
            return lesson
        rows, words = [], []
        for row, word in enumerate(lesson.sides[0]):
            is_alike = row and lesson.links[row].max() > SURE and (lesson.links[row] == lesson.links[row - 1]).all()
            if is_alike and re.fullmatch("[一-鿿]{2,4}|[ァ-ー]+", words[-1] + word) and self.random.random() < 0.6:
                words[-1] += word
                continue
            parts = re.split("(?<=[一-鿿])(?=[ぁ-ん]+$)", word) if self.random.random() < 0.7 else [word]
            rows, words = rows + [row] * len(parts), words + parts
        return lesson.rebuilt(rows, words)

    def unpunctuated(self, lesson: Lesson) -> Lesson | None:
        kept = [row for row, word in enumerate(lesson.sides[0]) if any(map(str.isalnum, word))]
        return lesson.rebuilt(kept) if kept else None

    def garbled(self, lesson: Lesson) -> Lesson | None:
        """Misspell many words, as a language would look that the encoder hardly knows."""
        if lesson.languages[0] in ("jpn", "zho-CN", "tha", "kor"):
            return None
        letters, share = (
            [letter for word in lesson.sides[0] for letter in word if letter.isalpha()],
            self.random.random(),
        )

        def misspelt(word: str) -> str:
            if not word.isalpha() or self.random.random() > 0.15 + 0.6 * share:
                return word
            return "".join(self.random.choice(letters) if self.random.random() < 0.3 else letter for letter in word)

        changed = lesson.rebuilt(range(len(lesson.links)), list(map(misspelt, lesson.sides[0])))
        return changed.marked(0, ..., UNKNOWN).marked(1, ..., UNKNOWN)

    def _without(self, lesson: Lesson, lost: Sequence[int], label: Label = MISSING) -> tuple[Lesson, np.ndarray]:
        """Return the lesson without these words, and a mask of the other side's words that this leaves alone."""
        rest = lesson.rebuilt([row for row in range(len(lesson.links)) if row not in lost])
        was, now = lesson.links[list(lost)].max(0), rest.links.max(0)
        alone = (was > SURE) & (now < ANY)
        return rest.marked(1, (was > ANY) & (now < SURE), UNKNOWN).marked(1, alone, label), alone

    def phrase_lost(self, lesson: Lesson) -> Lesson | None:
        size = len(lesson.links)
        length = min(self.random.choice([1, 1, 2, 2, 3, 4, 5, 7, 10, 15]), size * 2 // 3)
        if not length:
            return None
        start = self.random.choice([0, size - length - 1, *self.random.choices(range(size - length), k=4)])
        changed, alone = self._without(lesson, range(start, start + length))
        return changed if (alone & self._content(lesson, 1)).any() else None

    def negation_lost(self, lesson: Lesson) -> Lesson | None:
        for one in (lesson, lesson.flipped()):
            for column, word in enumerate(one.sides[1]):
                lost = np.flatnonzero(one.links[:, column] > SURE)
                words = [one.sides[0][row] for row in lost]
                if len(lost) == 1 and (match := _CONTRACTED.fullmatch(words[0])) and word.lower() in _NEGATIONS:
                    positive = [match[1] if row == lost[0] else own for row, own in enumerate(one.sides[0])]
                    links = one.links * (np.arange(len(one.sides[1])) != column)
                    return replace(one, sides=(positive, one.sides[1]), links=links).marked(1, column, NEGATION)
                is_negation = not _NEGATIONS.isdisjoint(map(str.lower, [word, *words]))
                if is_negation and 0 < len(lost) < min(3, len(one.links)) and self.random.random() < 0.6:
                    changed, alone = self._without(one, lost.tolist(), NEGATION)
                    if alone.sum() == 1:
                        return changed
        return None

    def _other_sentence(self, lesson: Lesson) -> list[str]:
        lines = self.random.sample(self.text.usable_lines, 3)
        return min((self.text.words(lesson.languages[0], line) for line in lines), key=len)

    def _with_added(self, lesson: Lesson, words: list[str], at: int) -> Lesson:
        own, rows = lesson.sides[0], list(range(len(lesson.links)))
        changed = lesson.rebuilt(rows[:at] + [0] * len(words) + rows[at:], own[:at] + words + own[at:])
        changed.links[at : at + len(words)] = 0
        return changed.marked(0, slice(at, at + len(words)), MISSING)

    def sentence_added(self, lesson: Lesson) -> Lesson:
        return self._with_added(lesson, self._other_sentence(lesson), self.random.choice([0, len(lesson.links)]))

    def _replaced_by(self, lesson: Lesson, words: list[str]) -> Lesson:
        changed = lesson.rebuilt([0] * len(words), words)
        return replace(changed, links=0 * changed.links).marked(0, ..., MISSING).marked(1, ..., MISSING)

    def unrelated(self, lesson: Lesson) -> Lesson:
        return self._replaced_by(lesson, self._other_sentence(lesson))

    def _swapped(self, lesson: Lesson, row: int, word: str, label: Label = WRONG) -> Lesson | None:
        """Put `word` in the place of all that translates the partners of this word. It keeps their links."""
        partners = lesson.links[row] > SURE
        group = np.flatnonzero((lesson.links[:, partners] > SURE).any(1))
        if not partners.any() or len(group) > 2 or np.ptp(group) >= len(group):
            return None
        if word.lower()[:5] == lesson.sides[0][row].lower()[:5] or not (partners & self._content(lesson, 1)).any():
            return None
        rows = [k for k in range(len(lesson.links)) if k == row or k not in group]
        changed = lesson.rebuilt(rows, [word if k == row else lesson.sides[0][k] for k in rows])
        changed = changed.marked(1, (lesson.links[group] > ANY).any(0), UNKNOWN)
        return changed.marked(0, rows.index(row), label).marked(1, partners & self._content(lesson, 1), label)

    def word_swapped(self, lesson: Lesson) -> Lesson | None:
        if not (rows := np.flatnonzero(self._content(lesson, 0) & (lesson.links.max(1) > SURE)).tolist()):
            return None
        return self._swapped(lesson, row := self.random.choice(rows), self._other_word(lesson, lesson.sides[0][row]))

    def _other_word(self, lesson: Lesson, old: str) -> str:
        """One with the same ending is more often of the same kind, so that grammar does not give the fault away."""
        words = self.random.choices(self.text.content_words(lesson.languages[0]), k=self.random.choice([1, 30]))
        return max(
            words,
            key=lambda new: (
                new != old,
                new[0].isupper() == old[0].isupper(),
                new[-1] == old[-1],
                new[-2:] == old[-2:],
            ),
        )

    def words_swapped(self, lesson: Lesson) -> Lesson | None:
        changed = self.word_swapped(lesson)
        for _ in range(self.random.randint(0, len(lesson.links) // 10)):
            changed = changed and (self.word_swapped(changed) or changed)
        return changed

    def opposite(self, lesson: Lesson) -> Lesson | None:
        english = lesson.flipped() if lesson.languages[1] == "eng" else lesson
        if english.languages[0] != "eng" or not (
            rows := [k for k, word in enumerate(english.sides[0]) if word in OPPOSITES]
        ):
            return None
        row = self.random.choice(rows)
        return self._swapped(english, row, self.random.choice(OPPOSITES[english.sides[0][row]]), OPPOSITE)

    def near_miss(self, lesson: Lesson) -> Lesson | None:
        for row, word in enumerate(lesson.sides[0]):
            for members in word_classes(lesson.languages[0]):
                if word.lower() in members and self.text.is_content(lesson.languages[0], word):
                    return self._swapped(lesson, row, self.random.choice(members))
        return None

    def phrase(self, lesson: Lesson) -> Lesson | None:
        """Cut out one to three words a side that translate each other, as in a glossary or a menu."""
        content = self._content(lesson, 0)
        spans = sorted(phrase_pairs(*lesson.sides, links_where(lesson.links.T > SURE), 3))
        spans = [
            (rows, columns)
            for rows, columns in ((range(*own), range(*other)) for own, other in spans)
            if content[rows].any() and (lesson.links[rows] > SURE).sum() == (lesson.links[:, columns] > SURE).sum()
        ]
        if not spans:
            return None
        rows, columns = self.random.choices(spans, [1 / (len(a) + len(b) - 1) for a, b in spans])[0]
        return lesson.rebuilt(rows).flipped().rebuilt(columns)

    def numbered(self, lesson: Lesson) -> Lesson:
        """Put the same number after both sides, as in a heading."""
        links, number = np.pad(lesson.links, (0, 1)), str(self.random.randint(1, 30))
        links[-1, -1] = 1
        faults = tuple(np.pad(one, ((0, 1), (0, 0))) for one in lesson.faults)
        return Lesson(lesson.languages, tuple([*words, number] for words in lesson.sides), links, faults)

    def false_phrase(self, lesson: Lesson) -> Lesson:
        return self._replaced_by(lesson, [self._other_word(lesson, word) for word in lesson.sides[0]])

    def repeated(self, lesson: Lesson) -> Lesson:
        times = self.random.randint(2, 12)
        links, faults = np.kron(np.eye(times), lesson.links), (np.tile(one, (times, 1)) for one in lesson.faults)
        return Lesson(lesson.languages, tuple(words * times for words in lesson.sides), links, tuple(faults))
