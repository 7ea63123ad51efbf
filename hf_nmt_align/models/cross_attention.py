"""
Cross-attention weights from a model that runs on fused attention.

Fused kernels return no weights, so we keep the output of the query and key projections and redo the softmax for the
heads we want. That equals eager attention before its dropout, and gradients flow through it.
"""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import torch
from torch import Tensor

from .families import CrossAttention


class _Finished(Exception):
    """Ends a forward pass that has given all that is needed."""


class AttentionRecorder:
    def __init__(self, layers: Sequence[CrossAttention], wanted: Collection[int]) -> None:
        self._layers = layers
        self._wanted = set(wanted)
        self._projections: dict[tuple[int, str], Tensor] = {}

    @contextmanager
    def recording(self, stop_early: bool = False) -> Iterator[None]:
        """Record a forward pass. With `stop_early`, leave the block as soon as the last wanted layer is seen."""
        thread = threading.get_ident()

        def keep(name: tuple[int, str], _module: object, _inputs: object, output: Tensor) -> None:
            if threading.get_ident() != thread:  # another thread is using the same model
                return
            self._projections[name] = output  # store only: under checkpointing, a hook must do no tensor math
            if stop_early and len(self._projections) == 2 * len(self._wanted):
                raise _Finished

        with ExitStack() as hooks, suppress(_Finished):
            for layer in self._wanted:
                for part in ("query", "key"):
                    module = getattr(self._layers[layer], part)
                    hooks.enter_context(module.register_forward_hook(partial(keep, (layer, part))))
            yield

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
