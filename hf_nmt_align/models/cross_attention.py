"""
Cross-attention weights from a model that runs on fused attention.

Fused kernels return no weights, so we keep the output of the query and key projections and redo the softmax for the
heads we want. That equals eager attention before its dropout, and gradients flow through it.
"""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager

import torch
from torch import Tensor

from .blocks import Attention
from .hooks import recording


class AttentionRecorder:
    def __init__(self, layers: Sequence[Attention], wanted: Collection[int]) -> None:
        self._layers = layers
        self._modules = {(layer, part): getattr(layers[layer], part) for layer in wanted for part in ("query", "key")}
        self._projections: dict[tuple[int, str], Tensor] = {}

    def recording(self, stop_early: bool = False) -> AbstractContextManager[None]:
        """Record a forward pass. With `stop_early`, leave the block as soon as the last wanted layer is seen."""
        return recording(self._modules, self._projections, stop_early)

    def logits(self, layer: int, heads: Sequence[int], source_mask: Tensor) -> Tensor:
        """Float32 scores before the softmax, (batch, heads, decoder steps, source pieces), very low on padding."""
        attention = self._layers[layer]
        query, key = (
            self._projections[layer, part]
            .unflatten(-1, (attention.heads, -1))[:, :, list(heads)]
            .transpose(1, 2)
            .float()
            for part in ("query", "key")
        )
        with torch.autocast(query.device.type, enabled=False):
            scores = query @ key.mT * attention.scaling
        return scores.masked_fill(~source_mask.to(scores.device)[:, None, None, :], torch.finfo(scores.dtype).min / 2)
