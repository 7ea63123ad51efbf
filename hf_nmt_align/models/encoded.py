"""Pairs as a model sees them, on the host."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..core.batching import WINDOW, windows
from ..core.errors import BadPairError, TooLongPairError
from ..core.sentences import MAX_WORDS, Item, SentencePair
from .pieces import WORD_START, Pieces
from .spelling import Spelling
from .word_table import WordTable

_SENTENCEPIECE = re.compile(rf"{WORD_START}.*?(?<={WORD_START})\w")
_BPE = re.compile(r"(?<!\S)[^\s@]+@@ \S")


@dataclass(frozen=True, eq=False)
class Encoded:
    """Any number of pairs, in one model's pieces."""

    pairs: Sequence[SentencePair]
    source: Pieces
    target: Pieces
    prefix_words: np.ndarray  # (pairs,): how many of the source's first words are a task prefix, not text
    limit: int = MAX_WORDS  # the most pieces that the model takes a side
    pad_id: int | None = None  # None if there is no model
    for_encoder: Encoded | None = None  # the same pairs for an encoder that is read beside a translation model

    @classmethod
    def without_model(cls, pairs: Sequence[SentencePair]) -> Encoded:
        source = Pieces.one_for_each_word([pair.source for pair in pairs])
        target = Pieces.one_for_each_word([pair.translation for pair in pairs])
        return cls(pairs, source, target, np.zeros(len(pairs), np.int64))

    @classmethod
    def joined(cls, parts: Sequence[Encoded]) -> Encoded:
        """Put the rows of the `parts`, which are for the same translation model, one after another."""
        return replace(
            parts[0],
            pairs=[pair for part in parts for pair in part.pairs],
            source=Pieces.joined([part.source for part in parts]),
            target=Pieces.joined([part.target for part in parts]),
            prefix_words=np.concatenate([part.prefix_words for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def lengths(self) -> np.ndarray:
        """The number of source and of target pieces, (pairs, 2)."""
        return np.stack([self.source.lengths, self.target.lengths], 1)

    @property
    def word_counts(self) -> np.ndarray:
        """The number of source and of target words, (pairs, 2)."""
        return np.stack([self.source.word_counts, self.target.word_counts], 1)

    @property
    def by_model(self) -> list[Encoded]:
        return [self, self.for_encoder] if self.for_encoder else [self]

    def take(self, rows: np.ndarray | Sequence[int]) -> Encoded:
        rows = np.asarray(rows, np.int64)
        return Encoded(
            [self.pairs[row] for row in rows.tolist()],
            self.source.take(rows),
            self.target.take(rows),
            self.prefix_words[rows],
            self.limit,
            self.pad_id,
            self.for_encoder and self.for_encoder.take(rows),
        )

    def with_spelling(self, table: WordTable[str]) -> Encoded:
        """Add what a link head knows of the words, from a table of `spelling_columns`."""
        source = Spelling.of([pair.source for pair in self.pairs], table)
        target = Spelling.of([pair.translation for pair in self.pairs], table)
        return replace(self, source=replace(self.source, spelling=source), target=replace(self.target, spelling=target))

    def unknown_words(self) -> dict[int, list[str]]:
        """Return the words that the model can see only as unknown, for each row that has any."""
        words: dict[int, list[str]] = {}
        for side, pieces in (("source", self.source), ("target", self.target)):
            for row in np.flatnonzero(pieces.unknown_words.lengths).tolist():
                own = getattr(self.pairs[row], side).words
                words.setdefault(row, []).extend(own[index] for index in pieces.unknown_words[row])
        return words

    def faults(self) -> dict[int, BadPairError]:
        """Return an error for each row that the models cannot take."""
        faults: dict[int, BadPairError] = {}
        for encoded in reversed(self.by_model):
            faults.update(encoded.too_long())
        if self.pad_id is not None:
            faults.update(self.in_subwords())
        return faults

    def in_subwords(self) -> Iterator[tuple[int, BadPairError]]:
        """Find text that is already in pieces. A model would take each for a word, and link it wrongly."""
        for side in ("target", "source"):
            for row, text in enumerate(map(attrgetter(f"{side}.text"), self.pairs)):
                if text[:1] == WORD_START and _SENTENCEPIECE.match(text):
                    mark = WORD_START
                elif "@@" in text and _BPE.search(text):
                    mark = "@@"
                else:
                    continue
                cause = f"the {side} is in subword pieces, marked with {mark}. Join them into words first"
                yield row, BadPairError(cause, self.pairs[row].origin)

    def too_long(self) -> Iterator[tuple[int, TooLongPairError]]:
        for side, pieces in (("target", self.target), ("source", self.source)):
            # Invisible words make no tokens, yet each has its row of scores.
            for row in np.flatnonzero(np.maximum(pieces.lengths, pieces.word_counts) > self.limit).tolist():
                cause = f"the {side} has {pieces.word_counts[row]} words"
                if pieces.lengths[row] > self.limit:
                    cause += (
                        f", which make {pieces.lengths[row]} tokens; the limit for this model is {self.limit} tokens"
                    )
                else:
                    cause += f"; the limit is {self.limit}"
                yield row, TooLongPairError(cause, self.pairs[row].origin)


class Generated(NamedTuple):
    """A model's own translation."""

    text: str
    is_cut: bool  # whether it reached the limit of tokens before its end


#: Splits pairs into a model's pieces.
Encode = Callable[[Sequence[SentencePair]], Encoded]


def encode_items(encode: Encode, items: Sequence[Item]) -> tuple[Encoded | None, list[int], list[Item]]:
    """Return the pairs that the model can take, if any; their indices; and the items, with an error for each other."""
    items = [
        BadPairError("the pair has no target", item.origin)
        if isinstance(item, SentencePair) and item.target is None
        else item
        for item in items
    ]
    pairs = {index: item for index, item in enumerate(items) if isinstance(item, SentencePair)}
    if not pairs:
        return None, [], items
    encoded, indices = encode(list(pairs.values())), list(pairs)
    if faults := encoded.faults():
        for row, fault in faults.items():
            items[indices[row]] = fault
        rows = [row for row in range(len(indices)) if row not in faults]
        encoded, indices = encoded.take(rows), [indices[row] for row in rows]
    return encoded or None, indices, items


def with_faults(encode: Encode, items: Iterable[Item], window_size: int = WINDOW) -> Iterator[Item]:
    """Yield each item, or the error that says why the model cannot take it."""
    for window in windows(items, window_size):
        yield from encode_items(encode, window)[2]
