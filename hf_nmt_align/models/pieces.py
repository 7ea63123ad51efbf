"""
Split words into subword pieces, and record the word that each piece came from.

Each type of word is tokenised by itself, because Marian's and M2M100's tokenizers give no offsets.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.ragged import Ragged
from ..core.sentences import Sentence
from .word_table import Columns, WordTable

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

    from .spelling import Spelling

NO_WORD = -1

UNMERGEABLE = "\N{SNOWMAN}"
WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"  # SentencePiece's mark

#: A word after a space; or (None, word) at the start of a text; or (previous word, word) with no space between.
WordInContext = str | tuple[str | None, str]


@dataclass(frozen=True, eq=False)
class Pieces:
    """One side of many pairs, with a row for each sentence."""

    ids: Ragged
    words: Ragged  # each piece's word, or `NO_WORD` for a special token, a language code or a prefix
    word_counts: np.ndarray  # (sentences,). A word may have no pieces
    unknown_words: Ragged  # those of which the model sees only its unknown piece
    spelling: Spelling | None = None  # for a link head

    @classmethod
    def one_for_each_word(cls, sentences: Sequence[Sentence]) -> Pieces:
        counts = np.array([len(sentence) for sentence in sentences], np.int64)
        ids = Ragged(np.zeros(counts.sum(), np.int64), counts)
        return cls(ids, ids.with_values(ids.positions()), counts, Ragged.of([()] * len(counts)))

    @classmethod
    def joined(cls, parts: Sequence[Pieces]) -> Pieces:
        """Put the rows of the `parts` one after another. Any spelling is dropped."""
        return cls(
            Ragged.joined([part.ids for part in parts]),
            Ragged.joined([part.words for part in parts]),
            np.concatenate([part.word_counts for part in parts]),
            Ragged.joined([part.unknown_words for part in parts]),
        )

    @property
    def lengths(self) -> np.ndarray:
        return self.ids.lengths

    def take(self, rows: np.ndarray) -> Pieces:
        spelling = self.spelling and self.spelling.take(rows)
        unknown = self.unknown_words.take(rows)
        return Pieces(self.ids.take(rows), self.words.take(rows), self.word_counts[rows], unknown, spelling)

    def where(self, keep: np.ndarray) -> Pieces:
        """Keep the pieces for which `keep`, (all pieces,), is true."""
        return replace(self, ids=self.ids.where(keep), words=self.words.where(keep))

    def framed(self, before: Sequence[int] | Ragged, after: Sequence[int]) -> Pieces:
        """Add ids at both ends of every sentence, as pieces of no word. A `Ragged` has each sentence's own."""
        every = np.zeros(len(self.ids), np.int64)
        start = before if isinstance(before, Ragged) else Ragged.of([before]).take(every)
        end = Ragged.of([after]).take(every)
        no_start, no_end = (part.with_values(np.full_like(part.values, NO_WORD)) for part in (start, end))
        ids = Ragged.side_by_side(start, self.ids, end)
        return replace(self, ids=ids, words=Ragged.side_by_side(no_start, self.words, no_end))

    def truncated(self, limit: int, end_pieces: int) -> Pieces:
        """Cut each sentence to `limit` pieces, but keep its last `end_pieces`."""
        positions = self.ids.positions()
        from_end = np.repeat(self.lengths, self.lengths) - positions
        return self.where((positions < limit - end_pieces) | (from_end <= end_pieces))


class WordTokenizer:
    """
    Splits one side's words into pieces.

    `target` picks the target vocabulary of a tokenizer that has two. The `control_tokens`, by default all the special
    ones, are never a part of a sentence's text.
    """

    follows_text = False  # whether a first word with no space before it is attached to a prompt

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, target: bool = False, control_tokens: Sequence[str] | None = None
    ) -> None:
        self.tokenizer = tokenizer
        self._argument = "text_target" if target else "text"
        control_tokens = tokenizer.all_special_tokens if control_tokens is None else list(control_tokens)
        self.unknown_id, control_ids = tokenizer.unk_token_id, set(tokenizer.convert_tokens_to_ids(control_tokens))
        # A separate target vocabulary has ids of its own, but the tokenizer gives every special token the source's.
        self._own_ids: dict[str, int] = getattr(tokenizer, "target_encoder", {}) if target else {}
        self._options = {"split_special_tokens": True} if self._own_ids else {}
        if self._own_ids:
            self.unknown_id = self._own_ids[tokenizer.unk_token]
            control_ids = {self._own_ids[token] for token in control_tokens if token in self._own_ids}
        self.control_ids = control_ids - {self.unknown_id}
        self._table: WordTable[WordInContext] = WordTable(self._describe)

    def __call__(
        self, sentences: Sequence[Sentence], skipped: np.ndarray | None = None, after_space: Sequence[bool] = ()
    ) -> Pieces:
        """
        Tokenise the sentences, without any special tokens around them.

        `skipped` says how many of each sentence's first words to leave out. `after_space` says of each sentence whether
        a text and a space will come before it.
        """
        skipped = np.zeros(len(sentences), np.int64) if skipped is None else skipped
        spaces = after_space or [False] * len(sentences)
        words, columns = self._table.look_up(map(self._in_context, sentences, skipped.tolist(), spaces))
        return self._pieces(words, columns, skipped)

    def _pieces(self, words: Ragged, columns: Columns, skipped: np.ndarray) -> Pieces:
        """`words` holds each word's row in the table's `columns`."""
        word_counts, indices = words.lengths, words.with_values(words.positions())
        if skipped.any():
            is_kept = indices.values >= np.repeat(skipped, word_counts)
            words, indices = words.where(is_kept), indices.where(is_kept)
        by_word = columns["ids"].take(words.values)
        ids = Ragged(by_word.values, words.with_values(by_word.lengths).sums())
        owners = ids.with_values(np.repeat(indices.values, by_word.lengths))
        is_unknown = columns["is unknown"].values.astype(bool)[words.values]
        return Pieces(ids, owners, word_counts, indices.where(is_unknown))

    def _in_context(self, sentence: Sentence, first: int, after_space: bool) -> Sequence[WordInContext]:
        words = sentence.words
        keys: list[WordInContext] = list(words)
        if sentence.raw:  # otherwise spaces divide all its words
            for index in range(first + 1, len(words)):
                if sentence.offsets[index][0] == sentence.offsets[index - 1][1]:
                    keys[index] = words[index - 1], words[index]
        if first < len(words) and not after_space:
            keys[first] = "" if self.follows_text else None, words[first]
        return keys

    def _describe(self, keys: list[WordInContext]) -> Columns:
        attached = [key for key in keys if isinstance(key, tuple) and key[0] is not None]
        apart = [key for key in keys if isinstance(key, str) or key[0] is None]
        texts = [f" {key}" if isinstance(key, str) else key[1] for key in apart]
        ids = dict(zip(apart, self._word_ids(texts), strict=True)) | self._attached_ids(attached)
        return self._columns_of([ids[key] for key in keys])

    def _columns_of(self, ids: Sequence[list[int]]) -> dict[str, Ragged]:
        # A word-start mark beside the unknown piece says nothing of the word.
        others = [frozenset(pieces) - {self.unknown_id} if self.unknown_id in pieces else None for pieces in ids]
        is_blank = {pieces: pieces is not None and not self.text_of(pieces) for pieces in set(others)}
        return {"ids": Ragged.of(ids), "is unknown": Ragged.of([(is_blank[pieces],) for pieces in others])}

    def _attached_ids(self, keys: Sequence[tuple[str | None, str]]) -> dict[WordInContext, list[int]]:
        """
        Tokenise words that have no space before them, such as the full stop in "door.", without a word-start mark.

        Each is tokenised after the previous word, whose pieces are then dropped. If the two merge, a symbol that merges
        with nothing takes that word's place.
        """
        ids: dict[WordInContext, list[int]] = {}
        for is_real_context in (True, False):
            contexts = [f" {previous}" if is_real_context else UNMERGEABLE for previous, _ in keys]
            joined = [context + word for context, (_, word) in zip(contexts, keys, strict=True)]
            for key, before, together in zip(keys, self._word_ids(contexts), self._word_ids(joined), strict=True):
                if len(together) > len(before) > 0 and together[: len(before)] == before:
                    ids[key] = together[len(before) :]
            keys = [key for key in keys if key not in ids]
        return ids | dict(zip(keys, self._word_ids([word for _, word in keys]), strict=True))

    def _word_ids(self, texts: Sequence[str]) -> list[list[int]]:
        distinct = [text for text in dict.fromkeys(texts) if text.strip()]
        ids = dict(zip(distinct, self._tokenize(distinct), strict=True))
        return [self._as_plain_text(ids.get(text, [])) for text in texts]

    def _as_plain_text(self, ids: list[int]) -> list[int]:
        """A literal "</s>" is a word like any other, and must not end the sentence for the model."""
        if self.control_ids.isdisjoint(ids):
            return ids
        plain = (self.unknown_id if piece in self.control_ids else piece for piece in ids)
        return [piece for piece in plain if piece is not None]

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        if self.tokenizer.is_fast or self._own_ids or not self.tokenizer.eos_token:
            return self._call_tokenizer(texts)
        # A Python tokenizer spends most of its time on each call, so all the words go in one, with end tokens between.
        (together,) = self._call_tokenizer([self.tokenizer.eos_token.join([*texts, ""])])
        ids = split_after(together, self.tokenizer.eos_token_id)
        return ids if len(ids) == len(texts) else self._call_tokenizer(texts)  # a word may hold that token

    def _call_tokenizer(self, texts: Sequence[str], **options: bool) -> list[list[int]]:
        if not texts:
            return []
        composed = [unicodedata.normalize("NFC", text) for text in texts]
        arguments = {self._argument: composed, **self._options, **options}
        only_ids = {"add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": False}
        return self.tokenizer(**arguments, **only_ids, verbose=False)["input_ids"]

    def unreadable(self, words: Sequence[str]) -> list[bool]:
        """Return for each word whether some of it would be lost in the unknown piece."""
        return [self.unknown_id in ids for ids in self._word_ids(words)]

    def prefix_ids(self, text: str) -> list[int]:
        """Tokenise text in which a special token means what it says, as it does in a task prefix."""
        return self._call_tokenizer([text])[0] if text.strip() else []

    def token_of(self, piece: int) -> str:
        if self._own_ids:
            return self.tokenizer.decoder[piece]
        if getattr(self.tokenizer, "separate_vocabs", False):  # the tokenizer would read it as a target's id
            return self._source_tokens[piece]
        return self.tokenizer.convert_ids_to_tokens(piece) or ""  # a model may have more ids than its tokenizer

    @cached_property
    def _source_tokens(self) -> dict[int, str]:
        return {piece: token for token, piece in self.tokenizer.get_vocab().items()}

    def text_of(self, ids: Iterable[int]) -> str:
        """Turn ids into text. An unknown piece stays, since dropping it would hide that a word is missing."""
        ids = [piece for piece in ids if piece not in self.control_ids]
        if self._own_ids:
            return self.tokenizer.convert_tokens_to_string(list(map(self.token_of, ids))).strip()
        return self.tokenizer.decode(ids, clean_up_tokenization_spaces=False).strip()


def split_after(ids: list[int], separator: int) -> list[list[int]]:
    """Return the ids before each separator. [5, 6, 0, 7, 0], 0 -> [[5, 6], [7]]"""
    stops = np.flatnonzero(np.array(ids) == separator).tolist()
    return [ids[start + 1 : stop] for start, stop in zip([-1, *stops], stops, strict=False)]
