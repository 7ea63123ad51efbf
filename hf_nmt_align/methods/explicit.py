"""
The explicit alignment model, which scores links with one trained matrix W on top of a frozen translation model.

A link's probability is a softmax over the source of (x_j ‖ h_j)ᵀ W (y_i ‖ s_i), where x and y are the pieces'
embeddings, and h and s are their encoder and decoder states.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..models.batch import Batch
from ..models.interfaces import Translator
from ..models.pieces import NO_WORD, EncodedPair


class Features(NamedTuple):
    source: Tensor  # (batch, source pieces, 2 * width): each piece's embedding and last encoder state
    target: Tensor  # (batch, target pieces, 2 * width): its embedding and the last decoder state that predicts it
    candidates: Tensor  # (batch, source pieces), true for the pieces of words

    @classmethod
    def of(cls, translator: Translator, batch: Batch) -> "Features":
        return cls(*translator.vectors(batch), batch.source_words != NO_WORD)


class BilinearHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(2 * width, 2 * width))

    def forward(self, features: Features) -> Tensor:
        """Return log P(source piece | target piece), as (batch, target pieces, source pieces)."""
        scores = features.target @ (features.source @ self.weight).mT
        return scores.masked_fill(~features.candidates[:, None], torch.finfo(scores.dtype).min / 2).log_softmax(-1)


@dataclass
class Explicit:
    translator: Translator
    head: BilinearHead

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        batch = self.translator.batch(pairs)
        return batch.split(batch.to_words(self.head(Features.of(self.translator, batch)).exp()))
