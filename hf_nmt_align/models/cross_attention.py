"""
Cross-attention weights from a model that runs on fused attention.

Fused kernels return no weights, so we keep the output of the query and key projections and redo the softmax for the
heads we want. That equals eager attention before its dropout, and gradients flow through it.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby

import torch
from torch import Tensor

from ..core.units import Unit
from .families.family import CrossAttention
from .hooks import watching


class AttentionRecorder:
    """Reads the attention of some units during a forward pass. Alignment and training both go through it."""

    def __init__(self, layers: Sequence[CrossAttention], units: Sequence[Unit]) -> None:
        self._layers = layers
        self._modules = {(k, part): getattr(layers[k], part) for k, _, _ in units for part in ("query", "key")}
        self._projections: dict[tuple[int, str], Tensor] = {}

    def recording(self, stop_early: bool = False) -> AbstractContextManager[None]:
        """Record a forward pass. With `stop_early`, leave the block as soon as the last wanted layer is seen."""
        return watching(self._modules, self._keep, stop_early)

    def _keep(self, name: tuple[int, str], projection: Tensor) -> None:
        self._projections[name] = projection  # under activation checkpointing, a hook must do no arithmetic

    def logits(self, units: Sequence[Unit], source_mask: Tensor) -> Tensor:
        """Return the scores before the softmax, (pairs, units, target pieces, source pieces), very low on padding."""
        parts = []
        for (layer, shift), group in groupby(units, lambda unit: (unit.layer, unit.shift)):
            scores = self._scores(layer, [unit.head for unit in group])
            # The row that a shift wraps round lands on the end token or on padding, which belong to no word.
            parts.append(scores.roll(-shift, 2).to(source_mask.device))
        return torch.cat(parts, 1).masked_fill(~source_mask[:, None, None, :], torch.finfo(torch.float32).min / 2)

    def _scores(self, layer: int, heads: Sequence[int]) -> Tensor:
        attention = self._layers[layer]
        queries = self._projections[layer, "query"].unflatten(-1, (attention.heads, -1))
        keys = self._projections[layer, "key"].unflatten(-1, (-1, queries.shape[-1]))
        heads_a_key = attention.heads // keys.shape[2]
        # Slices, since indexing by a list would upload it.
        query = torch.stack([queries[:, :, head] for head in heads], 1).float()
        key = torch.stack([keys[:, :, head // heads_a_key] for head in heads], 1).float()
        can_cast = torch.amp.is_autocast_available(query.device.type)
        with torch.autocast(query.device.type, enabled=False) if can_cast else nullcontext():
            scores = query @ key.mT * attention.scaling
        return attention.cap * (scores / attention.cap).tanh() if attention.cap else scores
