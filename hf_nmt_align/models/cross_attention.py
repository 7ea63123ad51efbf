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
        for shift, group in groupby(units, lambda unit: unit.shift):
            scores = self._scores(list(group), source_mask.device)
            # The row that a shift wraps round lands on the end token or on padding, which belong to no word.
            parts.append(scores.roll(-shift, 2) if shift else scores)
        scores = torch.cat(parts, 1) if len(parts) > 1 else parts[0]
        return scores.masked_fill(~source_mask[:, None, None, :], torch.finfo(torch.float32).min / 2)

    def _scores(self, units: Sequence[Unit], device: torch.device) -> Tensor:
        """All the units go through one product, whatever their layers, since a training step pays for each call."""
        queries, keys = [], []
        for layer, group in groupby(units, lambda unit: unit.layer):
            heads = self._layers[layer].heads
            # Views, since indexing by a list would upload it.
            layer_queries = self._projections[layer, "query"].to(device).chunk(heads, -1)
            layer_keys = self._projections[layer, "key"].to(device).split(layer_queries[0].shape[-1], -1)
            for unit in group:
                queries.append(layer_queries[unit.head])
                keys.append(layer_keys[unit.head * len(layer_keys) // heads])  # several heads may share their keys
        attention = self._layers[units[0].layer]
        can_cast = torch.amp.is_autocast_available(device.type)
        with torch.autocast(device.type, enabled=False) if can_cast else nullcontext():
            scores = torch.stack(queries, 1).float() @ torch.stack(keys, 1).float().mT * attention.scaling
        return attention.cap * (scores / attention.cap).tanh() if attention.cap else scores
