"""Score two words by how alike their vectors are in a multilingual encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.linalg import vector_norm

from ..core.errors import AlignmentError
from ..models.batch import Batch
from ..models.interfaces import Encoder
from ..models.pieces import NO_WORD, EncodedPair


def mutual_match(batch: Batch, source: Tensor, target: Tensor, temperature: float) -> Tensor:
    """
    Score each word pair by its best-matching pair of pieces.

    The pieces' cosines get a softmax over the source and another over the target, and the lesser of the two counts.

    (batch, layers, source pieces, width), the same for the target -> (batch, layers, target words, source words)
    """
    rows, columns = batch.target_words[:, None, :, None], batch.source_words[:, None, None, :]
    real = (rows != NO_WORD) & (columns != NO_WORD)
    lengths = vector_norm(target, dim=-1)[..., None] * vector_norm(source, dim=-1)[..., None, :]
    logits = (target @ source.mT / (temperature * lengths.clamp(min=1e-12))).masked_fill(~real, -1e9)
    scores = (torch.minimum(logits.softmax(-1), logits.softmax(-2)) * real).flatten(2)
    shape = batch.target_members.shape[1], batch.source_members.shape[1]
    cells = ((rows * shape[1] + columns) * real).flatten(2).expand_as(scores)
    words = scores.new_zeros(*scores.shape[:2], shape[0] * shape[1] + 1).scatter_reduce(-1, cells, scores, "amax")
    return words[..., :-1].reshape(*scores.shape[:2], *shape)  # the spare cell serves a batch with no words


class Similarity:
    def __init__(self, encoder: Encoder, layer: int | None) -> None:
        best_layer, self.temperature = encoder.matching
        self.encoder, self.layer = encoder, best_layer if layer is None else layer
        if self.layer > encoder.depth:
            raise AlignmentError(f"There is no layer {layer}: choose from 0 (the embeddings) to {encoder.depth}.")

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        batch = self.encoder.batch([self.encoder.encode(encoded.pair, encoded.prefix_words) for encoded in pairs])
        return batch.split(mutual_match(batch, *self.encoder.states(batch, [self.layer]), self.temperature)[:, 0])
