"""Rows as the model sees them, and the links between their pieces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...core.links import Link
from ...core.ragged import Ragged
from ...core.sentences import SentencePair
from ...models.encoded import Encoded
from ...models.pair_tokenizer import Direction
from ...models.pieces import NO_WORD, Pieces


class Example(NamedTuple):
    """One row, as training needs it."""

    input_ids: np.ndarray
    labels: np.ndarray
    cells: np.ndarray  # each link, as `target position * len(input_ids) + source position`

    @classmethod
    def of(cls, record: np.ndarray) -> Example:
        """Unpack a row of `Examples.records`."""
        sources, targets = record[:2].tolist()
        ids, cells = record[2 : 2 + sources + targets], record[2 + sources + targets :]
        return cls(ids[:sources], ids[sources:], cells)


@dataclass(frozen=True, eq=False)
class Examples:
    """Any number of rows. The `silver` of each pair holds its priors, or None if it has none yet."""

    indices: Sequence[int]  # in the dataset
    encoded: Encoded
    directions: Sequence[Direction]
    piece_links: Sequence[frozenset[Link] | None]  # where the user gave those, and not links between words

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        """Put the rows of the `parts` one after another."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            [index for part in parts for index in part.indices],
            Encoded.joined([part.encoded for part in parts]),
            [direction for part in parts for direction in part.directions],
            [links for part in parts for links in part.piece_links],
        )

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def pairs(self) -> Sequence[SentencePair]:
        return self.encoded.pairs

    def take(self, rows: Sequence[int]) -> Examples:
        return Examples(
            [self.indices[row] for row in rows],
            self.encoded.take(rows),
            [self.directions[row] for row in rows],
            [self.piece_links[row] for row in rows],
        )

    def with_pairs(self, pairs: Sequence[SentencePair]) -> Examples:
        return replace(self, encoded=replace(self.encoded, pairs=pairs))

    def records(self, unlinked_to_end: bool = False) -> Ragged:
        """Pack each row into one array: the lengths of its two sides, and then the fields of an `Example`."""
        source, target = self.encoded.source, self.encoded.target
        word_links = _Links.of([pair.silver for pair in self.pairs])
        is_expanded = np.array([links is None for links in self.piece_links])
        parts = [_between_pieces(word_links.where(is_expanded), source, target), _Links.of(self.piece_links)]
        if unlinked_to_end:
            parts.append(_to_the_end(word_links, source, target, self.encoded.pad_id))
        lengths = Ragged(self.encoded.lengths.ravel(), np.full(len(self), 2))
        return Ragged.side_by_side(lengths, source.ids, target.ids, *(part.cells(source.lengths) for part in parts))

    def lost_links(self) -> int:
        """Count the links that have a word with no pieces, as those are that truncation removed."""
        links = _Links.of([pair.silver for pair in self.pairs])
        source_pieces = _positions_of(links.rows, links.sources, self.encoded.source).lengths
        target_pieces = _positions_of(links.rows, links.targets, self.encoded.target).lengths
        return int((source_pieces * target_pieces == 0).sum())


class _Links(NamedTuple):
    """The links of many rows, in the order of the rows. Each field is (links,)."""

    rows: np.ndarray
    sources: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, by_row: Sequence[frozenset[Link] | None]) -> _Links:
        counts = [len(links or ()) for links in by_row]
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(filter(None, by_row))), np.int64, 2 * sum(counts))
        return cls(np.repeat(np.arange(len(by_row)), counts), ends[0::2], ends[1::2])

    def where(self, row_is_kept: np.ndarray) -> _Links:
        return _Links(*(field[row_is_kept[self.rows]] for field in self))

    def cells(self, source_lengths: np.ndarray) -> Ragged:
        cells = self.targets * source_lengths[self.rows] + self.sources
        return Ragged(cells, np.bincount(self.rows, minlength=len(source_lengths)))


def _numbered_words(rows: np.ndarray, words: np.ndarray, side: Pieces) -> np.ndarray:
    """Number words through all the rows, instead of from the start of each."""
    first_words = side.word_counts.cumsum() - side.word_counts
    return first_words[rows] + words


def _positions_of(rows: np.ndarray, words: np.ndarray, side: Pieces) -> Ragged:
    """Return the positions of the pieces of each given word."""
    is_in_word = side.words.values != NO_WORD
    owners = _numbered_words(side.words.rows(), side.words.values, side)[is_in_word]
    by_word = Ragged(side.words.positions()[is_in_word], np.bincount(owners, minlength=side.word_counts.sum()))
    return by_word.take(_numbered_words(rows, words, side))


def _between_pieces(links: _Links, source: Pieces, target: Pieces) -> _Links:
    """Link every piece of a word to every piece of the words that it is linked to."""
    targets = _positions_of(links.rows, links.targets, target)
    link_of_piece = targets.rows()
    sources = _positions_of(links.rows[link_of_piece], links.sources[link_of_piece], source)
    return _Links(links.rows[link_of_piece][sources.rows()], sources.values, targets.values[sources.rows()])


def _to_the_end(links: _Links, source: Pieces, target: Pieces, pad_id: int | None) -> _Links:
    """Link each piece of an unlinked target word to the token after the source's words, if there is one."""
    ends = np.zeros(len(source.lengths), np.int64)
    is_in_word = source.words.values != NO_WORD
    np.maximum.at(ends, source.words.rows()[is_in_word], source.words.positions()[is_in_word] + 1)
    is_end = (source.ids.positions() == ends[source.ids.rows()]) & (source.ids.values != pad_id)
    has_end = source.ids.with_values(is_end).sums() > 0
    has_links = np.bincount(links.rows, minlength=len(ends)) > 0  # a pair with none says nothing about its words

    rows, words = target.words.rows(), target.words.values
    is_linked = np.isin(_numbered_words(rows, words, target), _numbered_words(links.rows, links.targets, target))
    is_wanted = (words != NO_WORD) & ~is_linked & (has_end & has_links)[rows]
    return _Links(rows[is_wanted], ends[rows[is_wanted]], target.words.positions()[is_wanted])
