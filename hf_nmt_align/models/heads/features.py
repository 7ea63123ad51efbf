"""
Compute the features that the link head reads, for a whole batch at once.

Saved heads depend on every value here. A change needs a new head format version, with this one kept for old heads.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..batch import Batch
from ..encoder import Encoder, mutual_match
from ..translator import Translator
from .text_features import text_features

_MATCH_TEMPERATURE = 0.04


class LinkFeatures(NamedTuple):
    """The features of a batch whose pairs have up to T target words and S source words."""

    linkable: Tensor  # (batch, T, S): false on padding, and for a word with no pieces
    spelling: Tensor  # (batch, 4, T, S): see `text_features`
    cosines: Tensor  # (batch, layers, T, S), between the words' mean vectors
    matches: Tensor  # (batch, layers, T, S), between their best pieces
    attention: Tensor  # (batch, 2 * heads, T, S)
    target_shapes: Tensor  # (batch, T, 6 + 2 * layers): the word's form, and its cosines with both neighbours
    source_shapes: Tensor  # (batch, S, 6 + 2 * layers)
    target_vectors: Tensor  # (batch, T, width), from the last layer
    source_vectors: Tensor  # (batch, S, width)

    def transposed(self) -> "LinkFeatures":
        """Return the features with the source and the target swapped."""
        words = [self.source_shapes, self.target_shapes, self.source_vectors, self.target_vectors]
        return LinkFeatures(*([tensor.mT for tensor in self[:5]] + words))

    def to(self, dtype: torch.dtype) -> "LinkFeatures":
        return LinkFeatures(self.linkable, *(tensor.to(dtype) for tensor in self[1:]))


def link_features(
    batch: Batch, encoder: Encoder | None, layers: Sequence[int], translator: Translator | None
) -> LinkFeatures:
    """Compute the features from the spelling of the words, from an encoder's `layers` and from a model's attention."""
    spelling, *shapes = text_features(batch.for_encoder if encoder else batch)
    no_cells, no_vectors = spelling[:, :0], [side[..., :0] for side in shapes]
    features = LinkFeatures(batch.linkable, spelling, no_cells, no_cells, no_cells, *shapes, *no_vectors)
    if encoder:
        features = _with_encoder(features, encoder, batch.for_encoder, layers)
    if translator:
        features = _with_attention(features, translator, batch)
    return features


def _with_encoder(features: LinkFeatures, encoder: Encoder, batch: Batch, layers: Sequence[int]) -> LinkFeatures:
    source, target = encoder.states(batch, layers)
    sources = normalize(batch.source.members[:, None] @ source, dim=-1)  # (batch, layers, words, width)
    targets = normalize(batch.target.members[:, None] @ target, dim=-1)

    def with_neighbours(shapes: Tensor, words: Tensor) -> Tensor:
        between = pad((words[:, :, 1:] * words[:, :, :-1]).sum(-1), (1, 1)).mT[:, : shapes.shape[1] + 1]
        return torch.cat([shapes, between[:, :-1], between[:, 1:]], -1)

    return features._replace(
        linkable=features.linkable & batch.linkable,
        cosines=targets @ sources.mT,
        matches=mutual_match(batch, source, target, _MATCH_TEMPERATURE),
        target_shapes=with_neighbours(features.target_shapes, targets),
        source_shapes=with_neighbours(features.source_shapes, sources),
        target_vectors=targets[:, -1],
        source_vectors=sources[:, -1],
    )


def _with_attention(features: LinkFeatures, translator: Translator, batch: Batch) -> LinkFeatures:
    """Add each unit's attention as its square root, and again as `two_way_scores` gives it."""
    weights = translator.attention_by_unit(batch, translator.units())
    totals = weights.sum(-1, keepdim=True) + weights.sum(-2, keepdim=True)
    channels = torch.cat([weights.sqrt(), (2 * weights / totals).nan_to_num()], 1)
    return features._replace(attention=channels)
