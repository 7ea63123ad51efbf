"""The link head: a small network over a frozen model's word matrices, so that a link can depend on its neighbours."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from ..core.findings import Doubts
from ..models.bundle import Models
from ..models.encoder import encoder_of
from ..models.interfaces import Encoder
from ..models.loading import Backbone
from ..models.pieces import EncodedPair
from .link_features import LinkFeatures, link_features
from .text_features import SHAPE_FEATURES

_SHARPNESS = 20  # the cosines are multiplied by this before each softmax
_WORD_CLASSES = 16


class _Block(nn.Module):
    """Updates each cell from its eight neighbours, and from the strongest signals in its row and its column."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.neighbours = nn.Conv2d(channels, channels, 3, padding=1)
        self.row, self.column, self.output = (nn.Linear(channels, channels) for _ in range(3))

    def forward(self, cells: Tensor, mask: Tensor) -> Tensor:
        """(batch, T, S, channels), (batch, T, S, 1) -> (batch, T, S, channels)"""
        active = (cells * mask).relu_()  # padding becomes 0, so it affects neither the convolution nor the maxima
        near = self.neighbours(active.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        near += self.row(active.amax(2, keepdim=True))
        near += self.column(active.amax(1, keepdim=True))
        return self.output(near.relu_()).add_(cells)


class LinkHead(nn.Module):
    """
    Turns `LinkFeatures` into a logit for each link.

    `layers` and `width` describe the encoder, and `heads` counts the translation model's (head, shift) units. Either
    model may be absent. Over an encoder alone the head is symmetric: swapping the sides swaps the links.
    """

    own_channels = 3  # how many `_own_channels` gives
    languages: Sequence[str] = ()  # those whose words it can judge

    def __init__(self, layers: Sequence[int], width: int, heads: int, channels: int = 32, blocks: int = 4) -> None:
        super().__init__()
        self.layers, self.width, self.heads = list(layers), width, heads
        self.cells = nn.Linear(self.own_channels + 6 * len(layers), channels)
        self.attention = nn.Linear(2 * heads, channels, bias=False) if heads else None
        # A few numbers for each word, enough to tell an article from a case particle but not to memorise a vocabulary.
        self.word_class = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, _WORD_CLASSES), nn.Tanh()) if width else None
        word_features = SHAPE_FEATURES + 2 * len(layers) + (_WORD_CLASSES if width else 0)
        self.target_word, self.source_word = nn.Linear(word_features, channels), nn.Linear(word_features, channels)
        self.blocks = nn.ModuleList(_Block(channels) for _ in range(blocks))
        self.output = nn.Linear(channels, 1)

    @property
    def symmetric(self) -> bool:
        return not self.heads

    def forward(self, features: LinkFeatures) -> Tensor:
        """Return the logit of each link, as (batch, target words, source words)."""
        mask, cosines = features.linkable, features.cosines
        visible = cosines.masked_fill(~mask[:, None], -9)
        gaps = [5 * (visible - visible.amax(axis, keepdim=True)).clamp(min=-1) for axis in (2, 3)]
        shares = [(_SHARPNESS * visible).softmax(axis) for axis in (2, 3)]
        channels = torch.cat([self._own_channels(features), 4 * cosines - 2, features.matches, *gaps, *shares], 1)
        cells = self.cells(channels.permute(0, 2, 3, 1))
        if self.attention:
            cells = cells + self.attention(features.attention.permute(0, 2, 3, 1))
        cells = cells + self.target_word(self._words(features.target_shapes, features.target_vectors))[:, :, None]
        cells = cells + self.source_word(self._words(features.source_shapes, features.source_vectors))[:, None]
        real = mask[..., None].to(cells.dtype)
        for block in self.blocks:
            cells = block(cells, real)
        return self.output(relu(cells))[..., 0]

    def _own_channels(self, features: LinkFeatures) -> Tensor:
        return features.spelling[:, :3]

    def _words(self, shapes: Tensor, vectors: Tensor) -> Tensor:
        classes = [self.word_class(8 * vectors)] if self.word_class else []
        return torch.cat([shapes, *classes], -1)

    def logits(self, features: LinkFeatures) -> Tensor:
        """Return the logits to align by. A symmetric head averages `forward` over both directions of the pair."""
        return (self(features) + self(features.transposed()).mT) / 2 if self.symmetric else self(features)

    def encoder_for(self, backbone: Backbone, precision: str | None) -> Encoder:
        """Set up the encoder as this head needs it. `precision` is the user's choice, if there is one."""
        return encoder_of(backbone, precision)

    def features(self, models: Models, pairs: Sequence[EncodedPair]) -> LinkFeatures:
        return link_features(models, pairs, self.layers, bool(self.heads))


class Learned:
    def __init__(self, models: Models, head: LinkHead) -> None:
        self.models, self.head, self.has_judge = models, head, bool(head.languages)

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        features = self.head.features(self.models, pairs)
        return _matrices(self._probabilities(features), features, pairs)

    def with_doubts(self, pairs: Sequence[EncodedPair]) -> list[tuple[np.ndarray, Doubts]]:
        """Return each pair's matrix, and what the head's judge makes of its words."""
        features = self.head.features(self.models, pairs)
        links = self._probabilities(features)
        sources, targets = (side.sigmoid().cpu().numpy() for side in self.head.judge(features, links))  # type: ignore[operator]
        doubts = (
            Doubts(source[: pair.source.word_count], target[: pair.target.word_count])
            for source, target, pair in zip(sources, targets, pairs, strict=True)
        )
        return list(zip(_matrices(links, features, pairs), doubts, strict=True))

    def _probabilities(self, features: LinkFeatures) -> Tensor:
        is_empty = not features.linkable.numel()  # a model's own translation may be
        return features.linkable.float() if is_empty else self.head.logits(features).sigmoid()


def _matrices(links: Tensor, features: LinkFeatures, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
    matrices = zip(links.masked_fill(~features.linkable, torch.nan).cpu().numpy(), pairs, strict=True)
    return [matrix[: pair.target.word_count, : pair.source.word_count].copy() for matrix, pair in matrices]
