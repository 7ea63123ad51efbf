"""
`CorpusCounts`: how often the words of a corpus met, and how often they were linked.

The counts are kept by hash in tables of a fixed size, so they do not grow with the corpus. They are the same whichever
side is the source. Stored counts depend on every hash here. The shapes are those of `draft.py`.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...core.sentences import Sentence
from .draft import Draft, both_sides
from .words import word_arrays

#: What one occurrence adds to a count. With whole numbers, a pair can be taken out again without a trace.
ONE = 16

#: The tables of two words have 2 ** BITS slots. Those of single words have an eighth as many.
BITS = 24


class Counted(NamedTuple):
    """A tensor for each thing that is counted: its table, or a batch's slots in that, or their values."""

    # Of a source word and a target word, (pairs, FORMS, T, S)
    met: Tensor  # the most links that they could have had
    linked: Tensor

    # Of a word, (pairs, FORMS, W)
    seen: Tensor
    links: Tensor
    best: Tensor  # the probability of its best link
    read: Tensor  # the same before any correction, which shows whether the encoder knows the word
    with_next: Tensor  # how far it shared a partner with the word after it
    with_previous: Tensor

    # Of a word and the one after it, (pairs, W)
    adjacent: Tensor
    joined: Tensor  # how far they shared a partner


class CorpusCounts:
    """
    Attributes:
        tables: The counts, in multiples of `ONE`.
        pairs: How many pairs were counted.
    """

    def __init__(self, device: torch.device | None = None, bits: int = BITS) -> None:
        sizes = [2**bits if name in ("met", "linked") else 2 ** (bits - 3) for name in Counted._fields]
        self.tables = Counted(*(torch.zeros(size, dtype=torch.int32, device=device) for size in sizes))
        self.pairs = 0

    def add(self, draft: Draft, links: Tensor, sign: int = 1) -> None:
        """Count a batch whose links have these probabilities, (pairs, T, S). A `sign` of -1 takes it out again."""
        for table, slots, values in zip(self.tables, self._slots(draft), _occurrences(draft, links), strict=True):
            amounts = (sign * ONE * values).round().int()
            table.scatter_add_(0, slots.flatten(), amounts.expand_as(slots).flatten())
        self.pairs += sign * len(links)

    def look_up(self, draft: Draft) -> Counted:
        """Return the counts of a batch's words, in occurrences."""
        tables_and_slots = zip(self.tables, self._slots(draft), strict=True)
        found = Counted(*(table[slots] / ONE for table, slots in tables_and_slots))
        has_next = _has_next(draft)  # a last word's slot may be that of two real neighbours
        return found._replace(adjacent=found.adjacent * has_next, joined=found.joined * has_next)

    def share_seen(self, words: list[str]) -> float:
        """Return the share of these words that the corpus had."""
        forms = torch.from_numpy(word_arrays([Sentence.from_words(words)])[0][0, 0]).to(self.tables.seen.device)
        return self.tables.seen[self._word_slots(forms)].count_nonzero().item() / len(words)

    def forget_chance_meetings(self) -> None:
        """Drop the words that met once and were not linked. They say next to nothing, and are most of the counts."""
        met, linked = self.tables.met, self.tables.linked
        met.masked_fill_((met <= ONE) & (linked == 0), 0)

    def _slots(self, draft: Draft) -> Counted:
        forms = draft.forms
        following = _of_next(forms[:, 0])
        cells = _slot(draft.target.forms[..., None] * draft.source.forms[..., None, :], self.tables.met)
        words = self._word_slots(forms)
        neighbours = _slot(forms[:, 0] * (following ^ following >> 7), self.tables.adjacent)  # here order counts
        return Counted(cells, cells, words, words, words, words, words, words, neighbours, neighbours)

    def _word_slots(self, forms: Tensor) -> Tensor:
        return _slot(forms * forms, self.tables.seen)


def _slot(product: Tensor, table: Tensor) -> Tensor:
    """Take the middle bits of a product of two hashes, which depend on all of theirs."""
    return (product >> 18) & (len(table) - 1)


def _occurrences(draft: Draft, links: Tensor) -> Counted:
    copies = torch.maximum(draft.target.copies()[..., None], draft.source.copies()[..., None, :])
    is_word = both_sides(draft.target.is_real, draft.source.is_real)
    with_next = both_sides(_shared_with_next(links), _shared_with_next(links.mT))
    return Counted(
        met=draft.linkable[:, None] / copies,
        linked=links[:, None],
        seen=is_word[:, None].float(),
        links=both_sides(links.sum(2), links.sum(1))[:, None],
        best=_best(links)[:, None],
        read=_best(draft.links)[:, None],
        with_next=with_next[:, None],
        with_previous=with_next.roll(1, -1)[:, None],
        adjacent=_has_next(draft).float(),
        joined=with_next,
    )


def _of_next(values: Tensor) -> Tensor:
    """Give each word the value of the word after it. (pairs, W) -> the same"""
    return pad(values[:, 1:], (0, 1))


def _has_next(draft: Draft) -> Tensor:
    """(pairs, W)"""
    is_word = both_sides(draft.target.is_real, draft.source.is_real)
    return is_word & _of_next(is_word)


def _best(links: Tensor) -> Tensor:
    """(pairs, T, S) -> (pairs, W)"""
    return both_sides(links.amax(2), links.amax(1))


def _shared_with_next(links: Tensor) -> Tensor:
    """(pairs, rows, columns) -> (pairs, rows)"""
    return pad(torch.minimum(links[:, 1:], links[:, :-1]).amax(-1), (0, 1))
