"""
`Draft`: a batch of pairs, with the links that a head gives them by itself.

In shapes, T and S count target and source words. What is known of single words is kept for both sides together, as
W = T + 1 + S: the targets, a gap, and the sources.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...core.sentences import SentencePair
from ..transfer import upload
from .words import Words, word_arrays

# A logit is kept as a level of one byte, so that a whole corpus's fit in memory.
_NO_LINK, _EVEN = 0, 128
_STEPS, _LEVELS_A_LOGIT = 126, 18


def as_levels(logits: Tensor, linkable: Tensor) -> Tensor:
    levels = _EVEN + (_LEVELS_A_LOGIT * logits).round().clamp(-_STEPS, _STEPS)
    return levels.masked_fill(~linkable, _NO_LINK).to(torch.uint8)


class Draft(NamedTuple):
    source: Words
    target: Words
    levels: Tensor  # (pairs, T, S), from `as_levels`, and 0 on padding

    @classmethod
    def of(cls, pairs: Sequence[SentencePair], levels: Tensor) -> "Draft":
        arrays = word_arrays([pair.source for pair in pairs]) + word_arrays([pair.translation for pair in pairs])
        tensors = list(upload(dict(enumerate(arrays)), levels.device).values())
        half = len(Words._fields)
        return cls(Words(*tensors[:half]), Words(*tensors[half:]), levels)

    @property
    def linkable(self) -> Tensor:
        """(pairs, T, S)"""
        return self.levels != _NO_LINK

    @property
    def logits(self) -> Tensor:
        """(pairs, T, S)"""
        return (self.levels.float() - _EVEN) / _LEVELS_A_LOGIT

    @property
    def links(self) -> Tensor:
        """The probabilities, (pairs, T, S)."""
        return self.logits.sigmoid() * self.linkable

    @property
    def forms(self) -> Tensor:
        """(pairs, FORMS, W)"""
        return both_sides(self.target.forms, self.source.forms)

    def parted(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """(..., W) -> (..., T) and (..., S)"""
        targets = self.levels.shape[1]
        return values[..., :targets], values[..., targets + 1 :]


def both_sides(of_targets: Tensor, of_sources: Tensor) -> Tensor:
    """(..., T) and (..., S) -> (..., W)"""
    return torch.cat([pad(of_targets, (0, 1)), of_sources], -1)
