"""Disguise a language, so that the encoder knows it badly or not at all, while its words keep their links."""

import random
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_VOWELS = set("aeiouyаеиоуыя")
_UNKNOWN_SCRIPT = 0xA500  # Vai, of which neither encoder has a piece
_RARE = 20  # a letter, but not an ideograph, that occurs less often is a stray from another language


@dataclass(frozen=True)
class Cipher:
    """
    Attributes:
        letters: The share of the alphabet that changes. A small one makes a close relative of the language.
        words: The share of the vocabulary that changes.
        keeps_names: Whether a word stays as it is if the other side has it too.
        has_own_script: Whether the letters leave their alphabet.
    """

    letters: float = 1
    words: float = 1
    keeps_names: bool = True
    has_own_script: bool = False

    def __call__(self, sentences: Sequence[list[str]], translations: Sequence[list[str]]) -> list[list[str]]:
        table, salt = self._table(sentences), random.random()

        def disguised(word: str, translation: list[str]) -> str:
            is_chosen = random.Random(f"{salt}{word.lower()[:4]}").random() < self.words  # with its other forms
            if not is_chosen or (self.keeps_names and word in translation):
                return word
            changed = unicodedata.normalize("NFC", _letters_of(word).translate(table))
            return changed.capitalize() if word[0].isupper() else changed

        pairs = zip(sentences, translations, strict=True)
        return [[disguised(word, translation) for word in words] for words, translation in pairs]

    def _table(self, sentences: Sequence[list[str]]) -> dict[int, str]:
        counts = Counter(letter for words in sentences for word in words for letter in _letters_of(word))
        letters = sorted(filter(str.isalpha, counts))
        alphabet = [letter for letter in letters if counts[letter] >= _RARE or "CJK" in unicodedata.name(letter, "")]
        if self.has_own_script:
            return {ord(letter): chr(_UNKNOWN_SCRIPT + place) for place, letter in enumerate(alphabet)}
        table = {}
        for is_vowel in (True, False):  # so that the words can still be spoken
            group = [letter for letter in alphabet if (letter in _VOWELS) == is_vowel]
            cycle = random.sample(group, min(len(group), max(2, round(self.letters * len(group)))))
            table |= dict(zip(map(ord, cycle), cycle[1:] + cycle[:1], strict=True))
        return table


def _letters_of(word: str) -> str:
    return unicodedata.normalize("NFD", word.lower())
