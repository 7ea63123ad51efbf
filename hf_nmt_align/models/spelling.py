"""Show an encoder each word in one standard spelling, so that capitals and optional marks change nothing."""

import unicodedata
from functools import lru_cache
from typing import Any

import regex

from ..core.languages import lowercased
from .pieces import WordTokenizer

_OPTIONAL = regex.compile(
    r"""[\u0591-\u05BD\u05BF\u05C1\u05C2\u05C4\u05C5\u05C7]  # Hebrew points and accents
    | [\u064B-\u0652\u0656-\u065F\u0670\u06D6-\u06DC\u06DF-\u06E8\u06EA-\u06ED\u0640]  # Arabic vowels, tatweel
    | (?<=[аеиоуыэюяієѵ]\u0308?)[\u0300\u0301]  # Cyrillic stress
    | (?<=\p{Greek}\p{M}*)[\u0313\u0314\u0345]  # Greek breathings and iota subscript
    | [\u00AD\u200E\u200F\u2060\uFE00-\uFE0F\uFEFF]  # invisible hints for the typesetter""",
    regex.VERBOSE,
)
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"
_GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\p{M}*)[\u0300\u0342]")


def plain_form(word: str) -> str:
    """Return the word in lower case, without the marks that its script can do without. Accents that spell stay."""
    letters = unicodedata.normalize("NFD", lowercased(unicodedata.normalize("NFKC", word), None))
    return unicodedata.normalize("NFC", _GREEK_ACCENT.sub("\u0301", _OPTIONAL.sub("", letters))) or word


class StandardWordTokenizer(WordTokenizer):
    """Gives each word the capitals with which the vocabulary knows it best, and a space before it, however it came."""

    def __init__(self, tokenizer: Any) -> None:
        super().__init__(tokenizer)
        self.spelled = lru_cache(maxsize=1 << 16)(self._spelled)  # type: ignore[method-assign]

    def __reduce__(self) -> tuple[Any, ...]:
        return StandardWordTokenizer, (self._tokenizer,)

    def _spelled(self, word: str) -> str:
        plain = plain_form(word)
        if self._unknown in self._ids(f" {plain}"):  # a rare accent can hide a whole word
            bare = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", plain))
            plain = bare if bare and self._unknown not in self._ids(f" {bare}") else plain
        return min(dict.fromkeys([plain, plain.capitalize(), plain.upper()]), key=self._rarity)

    def _attached(self, word: str, previous: str) -> tuple[int, ...]:
        return self._ids(f" {word}")

    def _rarity(self, word: str) -> tuple[bool, int, int]:
        """Fewer pieces are better. Of whole words, the commoner has the lower id."""
        ids = self._ids(f" {word}")
        return self._unknown in ids, len(ids), ids[0] if len(ids) == 1 else 0

    def _encoded(self, text: str, **options: Any) -> tuple[int, ...]:
        # Trying three spellings of a word through the Python wrapper would take a fifth of the time of aligning.
        found = self._tokenizer.backend_tokenizer.encode(text, add_special_tokens=False)
        pieces = zip(found.ids, found.tokens, found.attention_mask, strict=True)
        return tuple(piece for piece, token, is_real in pieces if is_real and token != _WORD_START)
