"""
Cross-attention weights from a model that runs on fused attention.

Fused kernels return no weights, so we keep the output of the query and key projections and redo the softmax for the
heads we want. That equals eager attention before its dropout, and gradients flow through it.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import groupby

import torch
from torch import Tensor

from ..core.units import Unit
from .families.family import Attention
from .hooks import recording


class AttentionRecorder:
    """Reads the attention of some units during a forward pass. Alignment and training both go through it."""

    def __init__(self, layers: Sequence[Attention], units: Sequence[Unit]) -> None:
        self._layers = layers
        self._modules = {(k, part): getattr(layers[k], part) for k, _, _ in units for part in ("query", "key")}
        self._projections: dict[tuple[int, str], Tensor] = {}

    def recording(self, stop_early: bool = False) -> AbstractContextManager[None]:
        """Record a forward pass. With `stop_early`, leave the block as soon as the last wanted layer is seen."""
        return recording(self._modules, self._projections, stop_early)

    def logits(self, units: Sequence[Unit], source_mask: Tensor) -> Tensor:
        """Return the scores before the softmax, (batch, units, target pieces, source pieces), very low on padding."""
        parts = []
        for (layer, shift), group in groupby(units, lambda unit: (unit.layer, unit.shift)):
            attention, heads = self._layers[layer], [unit.head for unit in group]
            query, key = (
                self._projections[layer, part].unflatten(-1, (attention.heads, -1))[:, :, heads].transpose(1, 2).float()
                for part in ("query", "key")
            )
            with torch.autocast(query.device.type, enabled=False):
                # The row that a shift wraps round lands on the end token or on padding, which belong to no word.
                parts.append((query @ key.mT * attention.scaling).roll(-shift, 2).to(source_mask.device))
        return torch.cat(parts, 1).masked_fill(~source_mask[:, None, None, :], torch.finfo(torch.float32).min / 2)
