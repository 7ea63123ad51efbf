"""Pad pairs into batches, and convert between pieces and words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..core.links import Link
from .pieces import NO_WORD, EncodedPair


@dataclass(frozen=True)
class Batch:
    """Encoded pairs, padded on the right. The `_words` tensors hold each piece's word index, or `NO_WORD`."""

    pairs: Sequence[EncodedPair]
    source_ids: Tensor  # (batch, source pieces)
    source_mask: Tensor  # (batch, source pieces), False on padding
    source_words: Tensor  # (batch, source pieces)
    target_ids: Tensor  # (batch, target pieces)
    target_mask: Tensor  # (batch, target pieces), False on padding
    target_words: Tensor  # (batch, target pieces)

    @classmethod
    def of(cls, pairs: Sequence[EncodedPair], pad_id: int, device: torch.device | str = "cpu") -> "Batch":
        return cls(
            pairs,
            source_ids=pad([pair.source.ids for pair in pairs], pad_id, device),
            source_mask=pad([[1] * len(pair.source) for pair in pairs], 0, device).bool(),
            source_words=pad([pair.source.words for pair in pairs], NO_WORD, device),
            target_ids=pad([pair.target.ids for pair in pairs], pad_id, device),
            target_mask=pad([[1] * len(pair.target) for pair in pairs], 0, device).bool(),
            target_words=pad([pair.target.words for pair in pairs], NO_WORD, device),
        )

    @cached_property
    def source_members(self) -> Tensor:
        """(batch, source words, source pieces), 1 where the piece belongs to the word."""
        return membership(self.source_words, max(pair.source.word_count for pair in self.pairs))

    @cached_property
    def target_members(self) -> Tensor:
        """The same for the target."""
        return membership(self.target_words, max(pair.target.word_count for pair in self.pairs))

    @property
    def linkable(self) -> Tensor:
        """(batch, target words, source words), true where both words have pieces."""
        return self.target_members.any(-1)[:, :, None] & self.source_members.any(-1)[:, None]

    def to_words(self, scores: Tensor) -> Tensor:
        """
        Merge piece scores into word scores, by averaging over a target word's pieces and summing over a source word's.

        (batch, target pieces, source pieces) -> (batch, target words, source words)
        """
        sources, targets = self.source_members, self.target_members
        return (targets / targets.sum(-1, keepdim=True).clamp(min=1)) @ scores @ sources.mT

    def piece_links(self, links: Sequence[Iterable[Link]]) -> Tensor:
        """Return a (batch, target pieces, source pieces) mask that is true between all pieces of two linked words."""
        targets = max(pair.target.word_count for pair in self.pairs)
        sources = max(pair.source.word_count for pair in self.pairs)
        # One spare row and column, never linked, which is where the index -1 of `NO_WORD` lands.
        words = torch.zeros(len(self.pairs), targets + 1, sources + 1, dtype=torch.bool)
        cells = [(row, j, i) for row, pair_links in enumerate(links) for i, j in pair_links]
        words[torch.tensor(cells, dtype=torch.long).view(-1, 3).unbind(1)] = True
        rows = torch.arange(len(words), device=self.source_ids.device)[:, None, None]
        return words.to(rows.device)[rows, self.target_words[:, :, None], self.source_words[:, None, :]]

    def split(self, matrices: Tensor) -> list[np.ndarray]:
        """Cut (batch, ..., target words, source words) into one array per pair, with NaN for words with no pieces."""
        return [
            blank_missing_words(matrix[..., : pair.target.word_count, : pair.source.word_count].copy(), pair)
            for matrix, pair in zip(matrices.cpu().numpy(), self.pairs, strict=True)
        ]


def pad(rows: Sequence[list[int]], value: int, device: torch.device | str = "cpu") -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [value] * (width - len(row)) for row in rows], dtype=torch.long, device=device)


def membership(words: Tensor, word_count: int) -> Tensor:
    """Mark with 1 the pieces that belong to each word. (..., pieces) word indices -> (..., words, pieces)"""
    return (words[..., None, :] == torch.arange(word_count, device=words.device)[:, None]).float()


def blank_missing_words(matrix: np.ndarray, pair: EncodedPair) -> np.ndarray:
    """Set the row or column of each word that has no pieces to NaN, in place, so that it cannot be linked."""
    matrix[..., sorted(set(range(pair.target.word_count)).difference(pair.target.words)), :] = np.nan
    matrix[..., sorted(set(range(pair.source.word_count)).difference(pair.source.words))] = np.nan
    return matrix
