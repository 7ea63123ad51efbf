"""
The network that finds faults in a translation, from the link head's features and links.

A link says that two words fill the same slot, and an article may rightly have none. So this network learns from planted
faults whether a word's meaning is missing on the other side, or is replaced there by another.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize

from .features import LinkFeatures
from .text_features import SHAPE_FEATURES

_HIDDEN, _VIEWS, _VIEW_WIDTH = 96, 4, 48


class WordJudge(nn.Module):
    def __init__(self, layers: int, width: int) -> None:
        super().__init__()
        self.word_class = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, 32), nn.Tanh())
        self.views = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, _VIEWS * _VIEW_WIDTH, bias=False))
        channels, own = 3 + 2 * layers + _VIEWS, SHAPE_FEATURES + 2 * layers + 32
        self.words = nn.Linear(3 * channels + 2 * own + 3, _HIDDEN)
        self.near = nn.ModuleList(nn.Conv1d(_HIDDEN, _HIDDEN, 3, padding=step, dilation=step) for step in (1, 2))
        self.whole = nn.ModuleList(nn.Linear(_HIDDEN, _HIDDEN) for _ in self.near)
        self.output = nn.Linear(_HIDDEN, 2)

    def forward(self, features: LinkFeatures, links: Tensor) -> tuple[Tensor, Tensor]:
        """
        Return two logits for each word: that it has no counterpart though it needs one, and that it has a wrong one.

        `links` holds probabilities, (batch, T, S) -> (batch, S, 2) and (batch, T, 2)
        """
        vectors, shapes = features[-2:], features[-4:-2]  # the targets', and then the sources'
        views = [normalize(self.views(8 * one).unflatten(-1, (_VIEWS, -1)), dim=-1).transpose(1, 2) for one in vectors]
        alike = [features.spelling[:, :3], 4 * features.cosines - 2, features.matches, 2 * views[0] @ views[1].mT]
        cells, mask = torch.cat(alike, 1), features.linkable
        targets, sources = (
            torch.cat([shape, self.word_class(8 * one)], -1) for shape, one in zip(shapes, vectors, strict=True)
        )
        of_source = self._side(cells.mT, links.mT, mask.mT, sources, targets)
        return of_source, self._side(cells, links, mask, targets, sources)

    def _side(self, cells: Tensor, links: Tensor, mask: Tensor, words: Tensor, others: Tensor) -> Tensor:
        """Judge the words of the rows. (batch, channels, rows, columns), (batch, rows, columns) -> (batch, rows, 2)"""
        links, real = links * mask, mask.any(-1, keepdim=True)
        best, total = links.amax(-1, keepdim=True), links.sum(-1, keepdim=True)
        shares = links / (total + 0.05)
        partners = (cells * shares[:, None]).sum(-1).mT  # how alike the word and its partners are
        best_partner = (cells * links[:, None]).amax(-1).mT
        best_of_all = cells.masked_fill(~mask[:, None], -2).amax(-1).mT
        summary = [best, total.clamp(max=3), (best + 1e-4).log() / 4, partners, best_partner, best_of_all]
        states = self.words(torch.cat([*summary, words, shares @ others], -1))
        for near, whole in zip(self.near, self.whole, strict=True):
            active = gelu(states) * real
            mean = active.sum(1, keepdim=True) / real.sum(1, keepdim=True).clamp(min=1)
            states = states + near(active.mT).mT + whole(mean)
        return self.output(gelu(states))
