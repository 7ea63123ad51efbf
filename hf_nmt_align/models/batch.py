"""
A batch on the device, and the conversions between its pieces and its words.

In shapes, T and S count target and source pieces.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.decode import library_of
from ..core.links import Link
from .encoded import Encoded
from .pieces import NO_WORD, Pieces
from .transfer import Download, upload

if TYPE_CHECKING:
    import torch
    from torch import Tensor


class PaddedSpelling(NamedTuple):
    word_counts: Tensor  # (pairs,)
    forms: Tensor  # (pairs, words): equal for words that differ only in case or accents
    letter_counts: Tensor  # (pairs, words)
    flags: Tensor  # (pairs, words)
    letter_pair_counts: Tensor  # (pairs, words)
    letter_pairs: Tensor  # (pairs, the most of a sentence): those of each word in turn, and then -1


@dataclass(frozen=True, eq=False)
class Side:
    """The sources or the targets of a batch, padded on the right."""

    ids: Tensor  # (pairs, pieces)
    words: Tensor  # (pairs, pieces): each piece's word, or `NO_WORD`
    lengths: Tensor  # (pairs,)
    most_words: int
    spelling: PaddedSpelling | None = None

    @cached_property
    def mask(self) -> Tensor:
        """(pairs, pieces), False on padding."""
        return self._range(self.ids.shape[1]) < self.lengths[:, None]

    @cached_property
    def members(self) -> Tensor:
        """(pairs, words, pieces), 1 where the piece belongs to the word."""
        return (self.words[:, None, :] == self._range(self.most_words)[:, None]).float()

    @cached_property
    def piece_counts(self) -> Tensor:
        """(pairs, words)"""
        return self.members.sum(-1)

    def _range(self, size: int) -> Tensor:
        return library_of(self.ids).arange(size, device=self.ids.device)


@dataclass(frozen=True, eq=False)
class Batch:
    encoded: Encoded
    source: Side
    target: Side
    second: Batch | None = None  # see `Encoded.for_encoder`

    @classmethod
    def of(cls, encoded: Encoded, device: torch.device | None) -> Batch:
        """Pad the pairs, and upload all of them in one copy."""
        padded = {
            (model, side, name): array
            for model, own in enumerate(encoded.by_model)
            for side in ("source", "target")
            for name, array in _padded(getattr(own, side), own.pad_id or 0).items()
        }
        tensors = upload(padded, device)

        def side_of(model: int, side: str) -> Side:
            pieces: Pieces = getattr(encoded.by_model[model], side)
            ids, words, lengths = (tensors[model, side, name] for name in ("ids", "words", "lengths"))
            spelt = (tensors[model, side, name] for name in PaddedSpelling._fields)
            spelling = PaddedSpelling(*spelt) if pieces.spelling else None
            return Side(ids, words, lengths, int(pieces.word_counts.max()), spelling)

        second = cls(encoded.for_encoder, side_of(1, "source"), side_of(1, "target")) if encoded.for_encoder else None
        return cls(encoded, side_of(0, "source"), side_of(0, "target"), second)

    def __len__(self) -> int:
        return len(self.encoded)

    @property
    def device(self) -> torch.device:
        return self.source.ids.device

    @property
    def for_encoder(self) -> Batch:
        return self.second or self

    @cached_property
    def linkable(self) -> Tensor:
        """(pairs, target words, source words), true where both words have pieces."""
        return (self.target.piece_counts > 0)[:, :, None] & (self.source.piece_counts > 0)[:, None]

    def blanked(self, scores: Tensor) -> Tensor:
        """Put NaN in the cells that cannot link. (pairs, ..., target words, source words) -> the same"""
        return scores.masked_fill(~_like(self.linkable, scores), math.nan)

    def to_words(self, scores: Tensor) -> Tensor:
        """
        Merge piece scores into word scores, by averaging over a target word's pieces and summing over a source word's.

        (pairs, ..., T, S) -> (pairs, ..., target words, source words)
        """
        means = self.target.members / self.target.piece_counts[..., None].clamp(min=1)
        return _like(means, scores) @ scores @ _like(self.source.members.mT, scores)

    def split(self, scores: Tensor) -> list[np.ndarray]:
        """Cut (pairs, ..., target words, source words) into an array for each pair, with NaN where it cannot link."""
        whole = Download({"scores": self.blanked(scores)}).result()["scores"]
        counts = self.encoded.word_counts.tolist()
        return [
            matrix[..., :targets, :sources].copy() for matrix, (sources, targets) in zip(whole, counts, strict=True)
        ]

    def piece_links(self, links: Sequence[Iterable[Link]]) -> Tensor:
        """Return a (pairs, T, S) mask that is true between all pieces of two linked words."""
        # One spare row and column, never linked, which is where the index -1 of `NO_WORD` lands.
        words = np.zeros((len(self), self.target.most_words + 1, self.source.most_words + 1), np.int64)
        cells = [(row, j, i) for row, pair_links in enumerate(links) for i, j in pair_links]
        words[tuple(np.array(cells, np.int64).reshape(-1, 3).T)] = 1
        tensors = upload({"words": words, "rows": np.arange(len(self))}, self.device)
        rows = tensors["rows"][:, None, None]
        return tensors["words"].bool()[rows, self.target.words[:, :, None], self.source.words[:, None, :]]


def _padded(side: Pieces, pad_id: int) -> dict[str, np.ndarray]:
    arrays = {"ids": side.ids.padded(pad_id), "words": side.words.padded(NO_WORD), "lengths": side.lengths}
    return arrays | side.spelling.arrays() if side.spelling else arrays


def _like(matrices: Tensor, scores: Tensor) -> Tensor:
    """(pairs, rows, columns) -> (pairs, 1, ..., rows, columns), with as many dimensions as `scores`"""
    return matrices[(slice(None), *[None] * (scores.ndim - 3))]
