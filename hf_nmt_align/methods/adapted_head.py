"""Version 2 of the link head. It may adapt its encoder, shows it words in a standard spelling, and runs it in int8."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..models.encoder import encoder_of, linear_layers
from ..models.interfaces import Encoder
from ..models.loading import Backbone
from ..models.precision import Adapter
from .learned import LinkHead
from .link_features import LinkFeatures
from .word_judge import WordJudge

_VIEWS, _VIEW_WIDTH = 8, 16


class AdaptedLinkHead(LinkHead):
    """
    A `LinkHead` that also compares words in a few learnt views of their vectors.

    With a `rank`, it holds an adapter for each linear layer of the encoder that it reads, whose feed-forward layers are
    `inner_width` wide. With the `languages` that the encoder knows, it holds the `WordJudge` that `check` uses.
    """

    own_channels = 4 + _VIEWS

    def __init__(
        self,
        layers: Sequence[int],
        width: int,
        heads: int,
        channels: int = 32,
        blocks: int = 4,
        rank: int = 0,
        inner_width: int = 0,
        languages: Sequence[str] = (),
    ) -> None:
        super().__init__(layers, width, heads, channels, blocks)
        self.views = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, _VIEWS * _VIEW_WIDTH, bias=False))
        block = [(width, width)] * 4 + [(width, inner_width), (inner_width, width)] if rank else []
        self.adapters = nn.ModuleList(Adapter(*shape, rank) for shape in block * max(layers))
        self.judge = WordJudge(len(layers), width) if languages else None
        self.languages = list(languages)

    def _own_channels(self, features: LinkFeatures) -> Tensor:
        targets, sources = (
            self.views(8 * vectors).unflatten(-1, (_VIEWS, -1)).transpose(1, 2)
            for vectors in (features.target_vectors, features.source_vectors)
        )
        return torch.cat([features.spelling, targets @ sources.mT], 1)

    def encoder_for(self, backbone: Backbone, precision: str | None) -> Encoder:
        adapters = dict(zip(linear_layers(backbone.model, max(self.layers)), self.adapters, strict=False))
        return encoder_of(backbone, precision or "fastest", adapters, standard_spelling=True)
