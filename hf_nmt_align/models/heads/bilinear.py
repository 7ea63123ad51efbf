"""
The explicit alignment model, which scores links with one trained matrix W on top of a frozen translation model.

A link's probability is a softmax over the source of (x_j ‖ h_j)ᵀ W (y_i ‖ s_i), where x and y are the pieces'
embeddings, and h and s are their encoder and decoder states.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..batch import Batch
from ..pieces import NO_WORD
from ..translator import Translator


class PieceVectors(NamedTuple):
    source: Tensor  # (pairs, source pieces, 2 * width): each piece's embedding and last encoder state
    target: Tensor  # (pairs, target pieces, 2 * width): its embedding and the last decoder state that predicts it
    candidates: Tensor  # (pairs, source pieces), true for the pieces of words

    @classmethod
    def of(cls, translator: Translator, batch: Batch) -> "PieceVectors":
        return cls(*translator.vectors(batch), batch.source.words != NO_WORD)


class BilinearHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(2 * width, 2 * width))

    def forward(self, vectors: PieceVectors) -> Tensor:
        """Return log P(source piece | target piece), as (pairs, target pieces, source pieces)."""
        scores = vectors.target @ (vectors.source @ self.weight).mT
        return scores.masked_fill(~vectors.candidates[:, None], torch.finfo(scores.dtype).min / 2).log_softmax(-1)
