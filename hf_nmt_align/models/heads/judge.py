"""
The network that finds faults in a translation, from the link head's features and links.

A link says that two words fill the same slot, and an article may rightly have none. So this network learns from planted
faults whether a word's meaning is missing on the other side, is replaced there by another, or is reversed.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from .features import LinkFeatures
from .text_features import SHAPE_FEATURES

_HIDDEN, _VIEWS, _VIEW_WIDTH = 96, 4, 48


class Contrast(nn.Module):
    """Compares each word with its partners, feature by feature. To a cosine, opposites look like translations."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.meaning = nn.Sequential(nn.Dropout(0.25), nn.Linear(width, size))
        self.compare = nn.Sequential(nn.Linear(4 * size, 2 * _HIDDEN), nn.GELU(), nn.Linear(2 * _HIDDEN, _HIDDEN))
        self.reversal = nn.Linear(_HIDDEN, 1)

    def forward(self, own: Tensor, others: Tensor, shares: Tensor, mask: Tensor) -> Tensor:
        """(batch, rows, size), (batch, columns, size), and two of (batch, rows, columns) -> (batch, rows, hidden)"""
        partners = shares @ others
        # A negation that has no link may yet have a counterpart anywhere on the other side.
        anywhere = (others.relu() * mask.any(1)[..., None]).amax(1, keepdim=True)
        return self.compare(torch.cat([own, own * partners, (own - partners).abs(), (own - anywhere).relu()], -1))


class WordJudge(nn.Module):
    def __init__(self, layers: int, width: int, contrast: int = 0) -> None:
        super().__init__()
        self.word_class = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, 32), nn.Tanh())
        self.views = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, _VIEWS * _VIEW_WIDTH, bias=False))
        channels, own = 3 + 2 * layers + _VIEWS, SHAPE_FEATURES + 2 * layers + 32
        self.words = nn.Linear(3 * channels + 2 * own + 3, _HIDDEN)
        self.near = nn.ModuleList(nn.Conv1d(_HIDDEN, _HIDDEN, 3, padding=step, dilation=step) for step in (1, 2))
        self.whole = nn.ModuleList(nn.Linear(_HIDDEN, _HIDDEN) for _ in self.near)
        self.output = nn.Linear(_HIDDEN, 2)
        self.contrast = Contrast(width, contrast) if contrast else None

    def forward(self, features: LinkFeatures, links: Tensor) -> tuple[Tensor, Tensor]:
        """
        Return three logits for each word, in the order of `Doubts`. Without a `Contrast` the last is minus infinity.

        `links` holds probabilities, (batch, T, S) -> (batch, S, 3) and (batch, T, 3)
        """
        vectors, shapes = features[-2:], features[-4:-2]  # the targets', and then the sources'
        views = [normalize(self.views(8 * one).unflatten(-1, (_VIEWS, -1)), dim=-1).transpose(1, 2) for one in vectors]
        alike = [features.spelling[:, :3], 4 * features.cosines - 2, features.matches, 2 * views[0] @ views[1].mT]
        cells, mask = torch.cat(alike, 1), features.linkable
        targets, sources = (
            torch.cat([shape, self.word_class(8 * one)], -1) for shape, one in zip(shapes, vectors, strict=True)
        )
        meanings = [self.contrast.meaning(16 * one) if self.contrast else one for one in vectors]
        of_source = self._side(cells.mT, links.mT, mask.mT, (sources, targets), meanings[::-1])
        return of_source, self._side(cells, links, mask, (targets, sources), meanings)

    def _side(
        self, cells: Tensor, links: Tensor, mask: Tensor, sides: Sequence[Tensor], meanings: Sequence[Tensor]
    ) -> Tensor:
        """Judge the words of the rows. (batch, channels, rows, columns), (batch, rows, columns) -> (batch, rows, 3)"""
        words, others = sides
        links, real = links * mask, mask.any(-1, keepdim=True)
        best, total = links.amax(-1, keepdim=True), links.sum(-1, keepdim=True)
        shares = links / (total + 0.05)
        partners = (cells * shares[:, None]).sum(-1).mT  # how alike the word and its partners are
        best_partner = (cells * links[:, None]).amax(-1).mT
        best_of_all = cells.masked_fill(~mask[:, None], -2).amax(-1).mT
        summary = [best, total.clamp(max=3), (best + 1e-4).log() / 4, partners, best_partner, best_of_all]
        states = self.words(torch.cat([*summary, words, shares @ others], -1))
        if self.contrast:
            states = states + self.contrast(*meanings, shares, mask)
        for near, whole in zip(self.near, self.whole, strict=True):
            active = gelu(states) * real
            mean = active.sum(1, keepdim=True) / real.sum(1, keepdim=True).clamp(min=1)
            states = states + near(active.mT).mT + whole(mean)
        states = gelu(states)
        if not self.contrast:
            return pad(self.output(states), (0, 1), value=-torch.inf)
        return torch.cat([self.output(states), self.contrast.reversal(states)], -1)


def joint_verdict(first: Tensor, second: Tensor) -> Tensor:
    """
    Combine the logits of two judges, each (batch, words, 3).

    The second has a `Contrast`, and has gone on to learn from opposites and from free translations of short strings.
    That has made it slower to miss a phrase, so there the first counts for more, unless it is a negation.
    """
    missing, wrong, reversal = second.unbind(-1)
    missing = torch.maximum(torch.lerp(first[..., 0], missing, 0.2), torch.minimum(missing, reversal))
    return torch.stack([missing, (first[..., 1] + wrong) / 2, reversal], -1)
