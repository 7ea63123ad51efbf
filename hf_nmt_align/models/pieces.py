"""
Split words into subword pieces, and record the word that each piece came from.

Words are tokenised one at a time, because Marian's and M2M100's tokenizers give no offsets.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ..core.sentences import Sentence, SentencePair

NO_WORD = -1

UNMERGEABLE = "\N{SNOWMAN}"


@dataclass(frozen=True)
class Pieces:
    """Token ids and, for each, the index of its word, or `NO_WORD` for a special token, language code or prefix."""

    ids: list[int]
    words: list[int]
    word_count: int
    unknown_words: Sequence[int] = field(default=(), repr=False)  # those of which the model sees only its unknown piece

    def framed(self, before: Sequence[int], after: Sequence[int]) -> "Pieces":
        """Return a copy with the token ids `before` and `after` added at its ends, as pieces of no word."""
        words = [NO_WORD] * len(before) + self.words + [NO_WORD] * len(after)
        return Pieces([*before, *self.ids, *after], words, self.word_count, self.unknown_words)

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class EncodedPair:
    """A pair as a model sees it. The first `prefix_words` of the source's words are a task prefix, not text."""

    pair: SentencePair
    source: Pieces
    target: Pieces
    prefix_words: int = 0

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.source), len(self.target)

    @property
    def unknown_words(self) -> list[str]:
        sides = (self.pair.source, self.source), (self.pair.translation, self.target)
        return [sentence.text_of(k, k + 1) for sentence, pieces in sides for k in pieces.unknown_words]


class WordTokenizer:
    """Splits one side's words into pieces. `target` picks the target vocabulary of a tokenizer that has two."""

    follows_text = False  # whether a first word with no space before it is attached to a prompt

    def __init__(self, tokenizer: Any, target: bool = False) -> None:
        self._tokenizer = tokenizer
        self._argument = "text_target" if target else "text"
        self._unknown, specials = tokenizer.unk_token_id, set(tokenizer.all_special_ids)
        # A separate target vocabulary has ids of its own, but the tokenizer gives every special token the source's.
        self._own_ids: dict[str, int] = getattr(tokenizer, "target_encoder", {}) if target else {}
        self._options = {"split_special_tokens": True} if self._own_ids else {}
        if self._own_ids:
            self._unknown = self._own_ids[tokenizer.unk_token]
            specials = {self._own_ids[token] for token in tokenizer.all_special_tokens if token in self._own_ids}
        self._control_ids = specials - {self._unknown}
        self._ids = lru_cache(maxsize=1 << 16)(self._tokenize)
        self.prefix_ids = lru_cache(maxsize=256)(self._with_special_tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tokenizer, self._argument == "text_target")  # the cache cannot be pickled

    def __call__(self, sentence: Sentence, first_word: int = 0, space_before: bool = False) -> Pieces:
        """Tokenise the words from `first_word` on. Set `space_before` if other text will precede the sentence."""
        ids: list[int] = []
        words: list[int] = []
        unknown = []
        previous, previous_end = "", -1
        for index, (start, end) in enumerate(sentence.offsets[first_word:], first_word):
            word = self.spelled(sentence.text[start:end])
            if start == previous_end or (index == 0 and self.follows_text and not space_before):
                pieces = self._attached(word, previous)
            else:
                pieces = self._ids(f" {word}" if space_before or index > first_word else word)
            ids += pieces
            words += [index] * len(pieces)
            if self._unknown in pieces and not self.text_of(set(pieces) - {self._unknown}):  # a word-start mark is none
                unknown.append(index)
            previous, previous_end = word, end
        return Pieces(ids, words, len(sentence), unknown)

    def spelled(self, word: str) -> str:
        """Return the word as the model is to see it."""
        return word

    def _attached(self, word: str, previous: str) -> tuple[int, ...]:
        """
        Tokenise a word that has no space before it, such as the full stop in "door.", without a word-start mark.

        It is tokenised after the previous word, whose pieces are then dropped. If the two merge, a symbol that merges
        with nothing takes that word's place.
        """
        for context in (f" {previous}", UNMERGEABLE):
            before, together = self._ids(context), self._ids(context + word)
            if len(together) > len(before) > 0 and together[: len(before)] == before:
                return together[len(before) :]
        return self._ids(word)

    def _with_special_tokens(self, text: str) -> tuple[int, ...]:
        """Tokenise text in which a special token means what it says, as it does in a task prefix."""
        return self._encoded(text) if text.strip() else ()

    def _encoded(self, text: str, **options: Any) -> tuple[int, ...]:
        arguments: dict[str, Any] = {self._argument: unicodedata.normalize("NFC", text)} | self._options | options
        return tuple(self._tokenizer(**arguments, add_special_tokens=False, verbose=False)["input_ids"])

    def _tokenize(self, text: str) -> tuple[int, ...]:
        # A literal "</s>" is a word like any other, and must not end the sentence for the model.
        ids = (self._unknown if piece in self._control_ids else piece for piece in self._with_special_tokens(text))
        return tuple(piece for piece in ids if piece is not None)

    def text_of(self, ids: Iterable[int]) -> str:
        """Turn ids into text. An unknown piece stays, since dropping it would hide that a word is missing."""
        ids = [piece for piece in ids if piece not in self._control_ids]
        if self._own_ids:
            return self._tokenizer.convert_tokens_to_string([self._tokenizer.decoder[piece] for piece in ids]).strip()
        return self._tokenizer.decode(ids, clean_up_tokenization_spaces=False).strip()
