"""
Go back from ids that someone else has made to their text, and find words in that text.

Offsets are no help here: the ids come without them, and Marian's and M2M100's tokenizers give none. So each piece is
spelt out, and the words are matched with those letters. Spaces, case and Unicode form play no part in the match.
"""

import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..core.ragged import Ragged
from .pieces import NO_WORD, Pieces, WordTokenizer

UNKNOWN = "\N{WHITE SQUARE}"  # the text of the unknown piece

_PART_OF_A_CHARACTER = "\N{REPLACEMENT CHARACTER}"
_LONGEST_RUN = 16  # of pieces that make no whole character, before they are given up
_OPENING = 12  # the letters by which the start of a truncated sentence is found
_JUST_BEFORE = 0.01  # keeps two anchors apart, as interpolation needs


class PieceTexts(dict[int, str]):
    """The text of each id of one vocabulary, with any space before it. Control tokens and padding have none."""

    def __init__(self, words: WordTokenizer) -> None:
        self._words, self._tokenizer = words, words.tokenizer
        self._special = set(self._tokenizer.all_special_tokens)

    @classmethod
    @lru_cache(maxsize=8)
    def of(cls, words: WordTokenizer) -> "PieceTexts":
        return cls(words)

    def __missing__(self, piece: int) -> str:
        if piece < 0 or piece in self._words.control_ids:
            text = ""
        elif piece == self._words.unknown_id:
            text = self._joined([UNKNOWN])
        elif (token := self._words.token_of(piece)) in self._special:
            text = f" {token}"
        else:
            text = self._joined([token])
        self[piece] = text
        return text

    def of_row(self, ids: Sequence[int]) -> list[str]:
        """Return each piece's text. A character that is spread over several pieces goes to the last of them."""
        texts = list(map(self.__getitem__, ids))
        if _PART_OF_A_CHARACTER not in "".join(texts):
            return texts
        waiting: list[str] = []
        for position, text in enumerate(texts):
            if _PART_OF_A_CHARACTER in text:
                waiting.append(self._words.token_of(ids[position]))
                whole = self._joined(waiting)
                is_complete = not whole.endswith(_PART_OF_A_CHARACTER) or len(waiting) > _LONGEST_RUN
                texts[position], waiting = (whole, []) if is_complete else ("", waiting)
        return texts

    def _joined(self, tokens: list[str]) -> str:
        """Decode tokens between two letters, since a decoder strips the spaces at the ends of a text."""
        after = self._tokenizer.convert_tokens_to_string(["a", "a"])[1:]
        return self._tokenizer.convert_tokens_to_string(["a", *tokens, "a"])[1:].removesuffix(after)


@lru_cache(maxsize=1 << 17)
def _letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKD", text).casefold().split())


class Located(NamedTuple):
    """Where a sentence's words are in a row of ids. Places are counted in the letters of the pieces."""

    ids: Sequence[int]
    texts: Sequence[str]  # of each piece
    sizes: Sequence[int]  # the letters of each piece
    boundaries: Sequence[int]  # where each word starts, and then where the last one ends
    match: float  # from 0 to 1: how much of the sentence the pieces spell, as far as they go

    @classmethod
    def of(cls, ids: Sequence[int], texts: Sequence[str], words: Sequence[str]) -> "Located":
        """The pieces may have a prefix before the words, and may stop short of their end."""
        whole, sentence = "".join(texts), " " + " ".join(words)
        if whole.endswith(sentence):  # as it mostly does, so the letters can stay as they are, with their spaces
            sizes = [len(word) + 1 for word in words]
            return cls(
                ids, texts, list(map(len, texts)), list(accumulate(sizes, initial=len(whole) - len(sentence))), 1.0
            )
        letters, spelt = list(map(_letters, texts)), list(map(_letters, words))
        return cls(ids, texts, list(map(len, letters)), *_boundaries("".join(letters), spelt))

    @property
    def prefix(self) -> str:
        """The text before the first word."""
        if not self.boundaries[0]:
            return ""
        pieces = bisect_right(list(accumulate(self.sizes)), self.boundaries[0])
        return "".join(self.texts[:pieces]).strip()


def pieces_of(rows: Sequence[Located], control_ids: Collection[int]) -> Pieces:
    """Give each piece to the word in which it starts."""
    ids, sizes = Ragged.of([row.ids for row in rows]), Ragged.of([row.sizes for row in rows])
    boundaries = Ragged.of([row.boundaries for row in rows])
    # All the rows' letters are laid end to end, so that one search serves every piece.
    row_starts = sizes.sums().cumsum() - sizes.sums()
    word_starts = boundaries.values + row_starts[boundaries.rows()]
    piece_starts = sizes.values.cumsum() - sizes.values
    words = np.searchsorted(word_starts, piece_starts, side="right") - 1 - boundaries.starts[ids.rows()]

    word_counts = boundaries.lengths - 1
    is_text = (ids.values >= 0) & ~np.isin(ids.values, list(control_ids))
    is_in_word = is_text & (words >= 0) & (words < word_counts[ids.rows()])
    owners = ids.with_values(np.where(is_in_word, words, NO_WORD))
    return Pieces(ids, owners, word_counts, unknown_words=Ragged.of([()] * len(ids)))


def _boundaries(pieces: str, words: Sequence[str]) -> tuple[list[int], float]:
    """Return the `boundaries` and the `match` of a `Located`."""
    sentence, sizes = "".join(words), map(len, words)
    if (start := pieces.rfind(sentence)) >= 0:
        return list(accumulate(sizes, initial=start)), 1.0
    start = pieces.find(sentence[:_OPENING])
    if start >= 0 and sentence.startswith(pieces[start:]):  # it was truncated
        return [min(boundary, len(pieces)) for boundary in accumulate(sizes, initial=start)], 1.0
    return _approximate_boundaries(pieces, sentence, list(accumulate(sizes, initial=0)))


def _approximate_boundaries(pieces: str, sentence: str, in_sentence: Sequence[int]) -> tuple[list[int], float]:
    """Carry places from a sentence to pieces in which some of its characters are changed or unknown."""
    blocks = SequenceMatcher(None, pieces, sentence, autojunk=False).get_matching_blocks()[:-1]
    first = blocks[0].a if blocks else len(pieces)
    last = blocks[-1].a + blocks[-1].size if blocks else len(pieces)
    # Unknown pieces at either end belong to the sentence.
    start, end = len(pieces[:first].rstrip(UNKNOWN)), len(pieces) - len(pieces[last:].lstrip(UNKNOWN))
    anchors = [(-_JUST_BEFORE, start)]
    for block in blocks:
        anchors += (block.b, block.a), (block.b + block.size - _JUST_BEFORE, block.a + block.size)
    anchors.append((len(sentence), end))
    of_sentence, of_pieces = zip(*anchors, strict=True)
    boundaries = np.interp(in_sentence, of_sentence, of_pieces).round().astype(int).tolist()

    matched = sum(block.size for block in blocks) + pieces.count(UNKNOWN, start)
    return boundaries, min(1.0, matched / max(1, min(len(pieces) - start, len(sentence))))
