"""Score two words by how alike their vectors are in a multilingual encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..core.errors import AlignmentError
from ..models.batch import blank_missing_words
from ..models.interfaces import Encoder
from ..models.pieces import NO_WORD, EncodedPair


def mutual_match(pair: EncodedPair, source: Tensor, target: Tensor, temperature: float) -> Tensor:
    """
    Score each word pair by its best-matching pair of pieces.

    The pieces' cosines get a softmax over the source and another over the target, and the lesser of the two counts.

    (..., source pieces, width), (..., target pieces, width) -> (..., target words, source words)
    """
    sources, targets = (torch.tensor(side.words, device=source.device) for side in (pair.source, pair.target))
    source = normalize(source[..., sources != NO_WORD, :], dim=-1)
    target = normalize(target[..., targets != NO_WORD, :], dim=-1)
    logits = target @ source.mT / temperature
    scores = torch.minimum(logits.softmax(-1), logits.softmax(-2)).flatten(-2)
    shape = pair.target.word_count, pair.source.word_count
    cells = (targets[targets != NO_WORD, None] * shape[1] + sources[sources != NO_WORD]).flatten()
    words = scores.new_zeros(*scores.shape[:-1], shape[0] * shape[1])
    return words.scatter_reduce(-1, cells.expand_as(scores), scores, "amax").view(*scores.shape[:-1], *shape)


class Similarity:
    def __init__(self, encoder: Encoder, layer: int | None) -> None:
        best_layer, self.temperature = encoder.matching
        self.encoder, self.layer = encoder, best_layer if layer is None else layer
        if self.layer > encoder.depth:
            raise AlignmentError(f"There is no layer {layer}: choose from 0 (the embeddings) to {encoder.depth}.")

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        own = [self.encoder.encode(encoded.pair, encoded.prefix_words) for encoded in pairs]
        return [
            blank_missing_words(mutual_match(pair, source[0], target[0], self.temperature).cpu().numpy(), pair)
            for pair, (source, target) in zip(own, self.encoder.states(own, [self.layer]), strict=True)
        ]
