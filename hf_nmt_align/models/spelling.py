"""How words are spelt: the standard form in which an encoder is shown them, and what a link head knows of them."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import regex

from ..core.batching import windows
from ..core.languages import lowercased
from ..core.ragged import Ragged
from ..core.sentences import Sentence
from .pieces import WORD_START, Pieces, WordInContext, WordTokenizer, split_after
from .word_table import Columns, WordTable

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_OPTIONAL = regex.compile(
    r"""[\u0591-\u05BD\u05BF\u05C1\u05C2\u05C4\u05C5\u05C7]  # Hebrew points and accents
    | [\u064B-\u0652\u0656-\u065F\u0670\u06D6-\u06DC\u06DF-\u06E8\u06EA-\u06ED\u0640]  # Arabic vowels, tatweel
    | (?<=[аеиоуыэюяієѵ]\u0308?)[\u0300\u0301]  # Cyrillic stress
    | (?<=\p{Greek}\p{M}*)[\u0313\u0314\u0345]  # Greek breathings and iota subscript
    | [\u00AD\u200E\u200F\u2060\uFE00-\uFE0F\uFEFF]  # invisible hints for the typesetter""",
    regex.VERBOSE,
)
_GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\p{M}*)[\u0300\u0342]")

_WORDS_A_TEXT = 512

SYMBOL, DIGIT, CAPITAL = 1, 2, 4  # the bits of a word's flags


def plain_form(word: str) -> str:
    """Return the word in lower case, without the marks that its script can do without. Accents that spell stay."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFD", lowercased(unicodedata.normalize("NFKC", word), None))
    return unicodedata.normalize("NFC", _GREEK_ACCENT.sub("\u0301", _OPTIONAL.sub("", letters))) or word


@dataclass(frozen=True, eq=False)
class Spelling:
    """The spelling of one side's words. Saved heads depend on every value."""

    words: Ragged  # each word's row in the columns
    columns: Columns

    @classmethod
    def of(cls, sentences: Sequence[Sentence], table: WordTable[str]) -> Spelling:
        """Look the words up in a table of `spelling_columns`."""
        return cls(*table.look_up(sentence.words for sentence in sentences))

    def take(self, rows: np.ndarray) -> Spelling:
        return Spelling(self.words.take(rows), self.columns)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the fields of a `PaddedSpelling`."""
        rows = self.words.padded(0)
        letter_pairs = self.columns["letter pairs"].take(self.words.values)
        counts = self.words.with_values(letter_pairs.lengths)
        return {
            "word_counts": self.words.lengths,
            "forms": self.columns["form"].values[rows],
            "letter_counts": self.columns["length"].values[rows],
            "flags": self.columns["flags"].values[rows],
            "letter_pair_counts": counts.padded(0),
            "letter_pairs": Ragged(letter_pairs.values, counts.sums()).padded(-1),
        }


def spelling_columns(words: list[str]) -> dict[str, Ragged]:
    bare = [without_case_or_accents(word) for word in words]
    values = {
        "form": [hash(form) for form in bare],
        "length": [len(unicodedata.normalize("NFC", word)) for word in words],
        "flags": [flags_of(word) for word in words],
    }
    one_each = np.ones(len(words), np.int64)
    columns = {name: Ragged(np.array(column, np.int64), one_each) for name, column in values.items()}
    return columns | {"letter pairs": _letter_pairs(bare)}


def without_case_or_accents(word: str) -> str:
    if word.isascii():
        return word.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", word).casefold() if not unicodedata.combining(letter)
    )


def flags_of(word: str) -> int:
    has_letter, has_digit = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    return SYMBOL * (not (has_letter or has_digit)) + DIGIT * has_digit + CAPITAL * word[:1].isupper()


def _letter_pairs(words: list[str]) -> Ragged:
    """Return a number for each distinct pair of neighbouring letters in `^word$`."""
    letters = np.frombuffer("".join(f"^{word}$" for word in words).encode("utf-32-le"), np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(words)), np.array([len(word) + 2 for word in words], np.int64))
    is_inside = owners[:-1] == owners[1:]
    pairs, owners = (letters[:-1] << 21 | letters[1:])[is_inside], owners[1:][is_inside]  # a code point has 21 bits
    pairs = pairs[np.lexsort((pairs, owners))]
    is_first = (np.diff(pairs, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)
    return Ragged(pairs[is_first], np.bincount(owners[is_first], minlength=len(words)))


class StandardWordTokenizer(WordTokenizer):
    """Gives each word the capitals with which the vocabulary knows it best, and a space before it, however it came."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(tokenizer)
        self._word_start = tokenizer.backend_tokenizer.token_to_id(WORD_START)

    def _in_context(self, sentence: Sentence, first: int, after_space: bool) -> Sequence[WordInContext]:
        return sentence.words

    def _pieces(self, words: Ragged, columns: Columns, skipped: np.ndarray) -> Pieces:
        return replace(super()._pieces(words, columns, skipped), spelling=Spelling(words, columns))

    def _describe(self, keys: list[WordInContext]) -> Columns:
        plain = [plain_form(str(word)) for word in keys]
        ids = self._ids_by_spelling(plain)
        # A rare accent can hide a whole word.
        bare = {word: _without_marks(word) for word in plain if self.unknown_id in ids[word]}
        ids |= self._ids_by_spelling(list(bare.values()))
        plain = [bare[word] if bare.get(word) and self.unknown_id not in ids[bare[word]] else word for word in plain]

        def rarity(word: str) -> tuple[bool, int, int]:
            """Fewer pieces are better. Of whole words, the commoner has the lower id."""
            pieces = ids[word]
            return self.unknown_id in pieces, len(pieces), pieces[0] if len(pieces) == 1 else 0

        spelt = [min(_capitalisations(word), key=rarity) for word in plain]
        return self._columns_of([ids[word] for word in spelt]) | spelling_columns(spelt)

    def _ids_by_spelling(self, words: list[str]) -> dict[str, list[int]]:
        spellings = list(dict.fromkeys(chain.from_iterable(map(_capitalisations, words))))
        return dict(zip(spellings, self._word_ids([f" {word}" for word in spellings]), strict=True))

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        # Most of the time goes on each text rather than on each letter, so many words share a text.
        backend, separator = self.tokenizer.backend_tokenizer, self.tokenizer.sep_token
        backend.no_padding()
        backend.no_truncation()
        joined = [separator.join([*some, ""]) for some in windows(texts, _WORDS_A_TEXT)]
        together = [encoding.ids for encoding in backend.encode_batch_fast(joined, add_special_tokens=False)]
        ids = split_after(list(chain.from_iterable(together)), self.tokenizer.sep_token_id)
        if len(ids) != len(texts):  # a word holds the separator
            ids = [encoding.ids for encoding in backend.encode_batch_fast(texts, add_special_tokens=False)]
        if self._word_start is None:
            return ids
        return [[piece for piece in pieces if piece != self._word_start] for pieces in ids]


def _capitalisations(word: str) -> tuple[str, str, str]:
    return word, word.capitalize(), word.upper()


def _without_marks(word: str) -> str:
    return regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", word))
