"""Scores from the explicit alignment model, which `models/heads/bilinear.py` describes."""

from torch import Tensor

from ..models.batch import Batch
from ..models.heads.bilinear import PieceVectors
from .scorer import Scorer


class Explicit(Scorer):
    def __call__(self, batch: Batch) -> Tensor:
        translator, network = self.need_translator(), self.need_head().network
        return batch.blanked(batch.to_words(network(PieceVectors.of(translator, batch)).exp()))
