"""The network that corrects a link head's links by what a corpus says of their words."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from ..corpus.evidence import CELL_FEATURES, WORD_FEATURES, Evidence
from .cell_block import CellBlock

_WORD_WIDTH = 48


class Corrector(nn.Module):
    """Gives each cell a logit of its own, and says how far to trust the head's."""

    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.cells = nn.Linear(CELL_FEATURES, channels)
        self.words = nn.Sequential(nn.Linear(WORD_FEATURES, _WORD_WIDTH), nn.ReLU())
        self.target_word = nn.Linear(2 * _WORD_WIDTH, channels, bias=False)
        self.source_word = nn.Linear(2 * _WORD_WIDTH, channels, bias=False)
        self.blocks = nn.ModuleList(CellBlock(channels) for _ in range(blocks))
        self.output = nn.Linear(channels, 2)

    def forward(self, evidence: Evidence) -> Tensor:
        """Return the logit of each link, (pairs, target words, source words)."""
        mask = evidence.linkable
        features = torch.cat([evidence.mutual, evidence.given_target, evidence.given_source], 1)
        cells = self.cells(features.permute(0, 2, 3, 1))
        cells = cells + self.target_word(self._in_sentence(evidence.targets, mask.any(2)))[:, :, None]
        cells = cells + self.source_word(self._in_sentence(evidence.sources, mask.any(1)))[:, None]
        real = mask[..., None].to(cells.dtype)
        for block in self.blocks:
            cells = block(cells, real)
        own, trust = self.output(relu(cells)).unbind(-1)
        return own + 1.5 * trust.sigmoid() * evidence.logits

    def _in_sentence(self, features: Tensor, is_real: Tensor) -> Tensor:
        """Describe each word, and its sentence by the mean. (pairs, features, words) -> (pairs, words, 2 * width)"""
        words = self.words(features.mT) * is_real[..., None]
        mean = words.sum(1, keepdim=True) / is_real.sum(1).clamp(min=1)[:, None, None]
        return torch.cat([words, mean.expand_as(words)], -1)

    def backwards(self, evidence: Evidence) -> Tensor:
        """Do as `forward` does, but read the target as the source."""
        return self(evidence.transposed()).mT

    def logits(self, evidence: Evidence) -> Tensor:
        """Return the logits to align by, which are the same whichever side is the source."""
        return (self(evidence) + self.backwards(evidence)) / 2
