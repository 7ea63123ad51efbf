"""What linked text shows of each language: its translations of English words, and its negations."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from lessons import SURE
from ntrex import Linked, ParallelText

ENGLISH_NEGATION = re.compile(r"(?i)not?|never|without|cannot|\w+n['’]t")


class Vocabulary:
    """Of pairs whose first side is English."""

    def __init__(self, pairs: Sequence[Linked], texts: Sequence[ParallelText]) -> None:
        self._translations = defaultdict[tuple[str, str], Counter[str]](Counter)
        seen, negated = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for pair in pairs:
            (english, words), language, is_sure = pair.sides, pair.languages[1], pair.links > SURE
            for row in np.flatnonzero(is_sure.sum(1) == 1):
                column = is_sure[row].argmax()
                if is_sure[:, column].sum() == 1 or ENGLISH_NEGATION.fullmatch(english[row]):
                    self._translations[language, english[row].lower()][words[column]] += 1
            keys = {(language, word.lower()) for word in words}
            seen.update(keys)
            negated.update(keys if any(map(ENGLISH_NEGATION.fullmatch, english)) else ())
        self._negativity = {key: count / (seen[key] + 1) for key, count in negated.items()}
        self._languages = {language for language, _ in self._translations}
        self.near_misses = self._near_misses(texts)

    def translations(self, language: str, english: str) -> list[str]:
        """Return each as often as it was seen."""
        return list(self._translations.get((language, english.lower()), Counter()).elements())

    def negativity(self, language: str, word: str) -> float:
        """Return about the share of the word's sentences whose English has a negation."""
        return self._negativity.get((language, word.lower()), 0.0)

    def _near_misses(self, texts: Sequence[ParallelText]) -> dict[str, list[str]]:
        """Find English words that stand between the same words, but that no language translates alike."""
        fillers = defaultdict[tuple[str, ...], set[str]](set)
        for text in texts:
            for line in text.usable_lines:
                words = ["", *map(str.lower, text.words("eng", line)), ""]
                for k in range(2, len(words) - 1):
                    if text.is_content("eng", words[k]):
                        fillers[words[k - 2], words[k - 1], words[k + 1]].add(words[k])
        pairs = {pair for words in fillers.values() if len(words) < 12 for pair in combinations(sorted(words), 2)}
        near_misses = defaultdict(list)
        for one, other in sorted(pairs):
            if one[:4] != other[:4] and self._differ(one, other):
                near_misses[one].append(other)
                near_misses[other].append(one)
        return dict(near_misses)

    def _differ(self, *english: str) -> bool:
        compared = 0
        for language in self._languages:
            ours, theirs = (
                {word.lower()[:4] for word in self._translations.get((language, one), ())} for one in english
            )
            if ours & theirs:
                return False
            compared += bool(ours and theirs)
        return compared >= 4
