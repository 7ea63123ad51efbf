"""The link head: a small network over a frozen model's word matrices, so that a link can depend on its neighbours."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from ..precision import Adapter
from .cell_block import CellBlock
from .corrector import Corrector
from .features import LinkFeatures
from .judge import WordJudge, joint_verdict
from .text_features import SHAPE_FEATURES

_SHARPNESS = 20  # the cosines are multiplied by this before each softmax
_WORD_CLASSES = 16
_VIEWS, _VIEW_WIDTH = 8, 16


class LinkHead(nn.Module):
    """
    Turns `LinkFeatures` into a logit for each link.

    Over an encoder alone the head is symmetric: swapping the sides swaps the links.

    Args:
        layers: The encoder's layers that it reads, if it reads an encoder.
        width: That encoder's width.
        heads: The number of the translation model's (head, shift) units, if it reads one.
        channels: The numbers that describe each cell.
        blocks: How often the cells are updated from their neighbours.
        adapted: Whether the encoder is shown words in a standard spelling and runs in its fastest precision, and the
            head also compares words in a few learnt views of their vectors.
        rank: That of an adapter for each linear layer of the encoder, or 0 for none.
        inner_width: The width of the encoder's feed-forward layers, for the adapters.
        languages: Those whose words its `WordJudge` can judge. With none it has no judge.
        contrast: The size of its second judge's `Contrast`. With 0 it has none, and finds no reversed meaning.
        corrector: The arguments of its `Corrector`. Without one it cannot learn from a corpus.
    """

    def __init__(
        self,
        layers: Sequence[int],
        width: int,
        heads: int,
        channels: int = 32,
        blocks: int = 4,
        adapted: bool = False,
        rank: int = 0,
        inner_width: int = 0,
        languages: Sequence[str] = (),
        contrast: int = 0,
        corrector: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__()
        self.layers, self.width, self.heads = list(layers), width, heads
        self.adapted, self.languages = adapted, list(languages)
        self.cells = nn.Linear((4 + _VIEWS if adapted else 3) + 6 * len(layers), channels)
        self.attention = nn.Linear(2 * heads, channels, bias=False) if heads else None
        # A few numbers for each word, enough to tell an article from a case particle but not to memorise a vocabulary.
        self.word_class = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, _WORD_CLASSES), nn.Tanh()) if width else None
        word_features = SHAPE_FEATURES + 2 * len(layers) + (_WORD_CLASSES if width else 0)
        self.target_word, self.source_word = nn.Linear(word_features, channels), nn.Linear(word_features, channels)
        self.blocks = nn.ModuleList(CellBlock(channels) for _ in range(blocks))
        self.output = nn.Linear(channels, 1)
        if adapted:
            self.views = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, _VIEWS * _VIEW_WIDTH, bias=False))
        block_shapes = [(width, width)] * 4 + [(width, inner_width), (inner_width, width)]
        self.adapters = nn.ModuleList(Adapter(*shape, rank) for shape in (block_shapes * max(layers) if rank else ()))
        self.judge = WordJudge(len(layers), width) if languages else None
        self.second_judge = WordJudge(len(layers), width, contrast) if contrast else None
        self.corrector = Corrector(**corrector) if corrector else None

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
        if not self.adapted:
            return features.spelling[:, :3]
        targets, sources = (
            self.views(8 * vectors).unflatten(-1, (_VIEWS, -1)).transpose(1, 2)
            for vectors in (features.target_vectors, features.source_vectors)
        )
        return torch.cat([features.spelling, targets @ sources.mT], 1)

    def _words(self, shapes: Tensor, vectors: Tensor) -> Tensor:
        classes = [self.word_class(8 * vectors)] if self.word_class else []
        return torch.cat([shapes, *classes], -1)

    def logits(self, features: LinkFeatures) -> Tensor:
        """Return the logits to align by. A symmetric head averages `forward` over both directions of the pair."""
        return (self(features) + self(features.transposed()).mT) / 2 if self.symmetric else self(features)

    def verdicts(self, features: LinkFeatures, links: Tensor) -> list[Tensor]:
        """Return the logits of `Doubts` for the source's words and the target's, or nothing if it has no judge."""
        first = list(self.judge(features, links)) if self.judge else []
        return list(map(joint_verdict, first, self.second_judge(features, links))) if self.second_judge else first
