"""
Matrix products in 8-bit integers, on x86 processors.

Each token and each output channel has a scale of its own. One scale for a whole batch would let a token's outliers
spoil all the others, and would make a pair's links depend on its batch.
"""

import logging
import os
import platform
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ..hooks import is_untouched

logger = logging.getLogger(__name__)

FULL_LEVELS = 127

_TRAILER = 8  # bytes after each rounded row, which hold its step and its least value


class Rounded(NamedTuple):
    """States as whole numbers from 0 to 255. Each stands for `least + number * step`."""

    numbers: Tensor  # (tokens, inputs + _TRAILER)
    step: Tensor  # (tokens, 1)
    least: Tensor  # (tokens, 1)


def in_int8(states: Tensor) -> Rounded:
    """Round each token's states, with torch's kernel for embedding tables. Plain calls take five times as long."""
    rows = torch.ops.quantized.embedding_bag_byte_prepack(states.float().contiguous())
    return Rounded(rows, *rows[:, -_TRAILER:].flatten().clone().view(torch.float32).view(-1, 2).split(1, 1))


class Int8Product:
    """Computes `states @ weight.T + bias` from a rounded copy of the weights, each within `levels` steps of 0."""

    def __init__(self, weight: Tensor, bias: Tensor | None, levels: int) -> None:
        self._steps = weight.abs().amax(1).clamp_(min=1e-20) / levels
        numbers = (weight / self._steps[:, None]).round_()
        self._totals = numbers.sum(1) * self._steps
        # Weights of 0 for the trailer save copying the states without it.
        self._weight = torch.ops.onednn.qlinear_prepack(pad(numbers.to(torch.int8), (0, _TRAILER)), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.clone()

    def __call__(self, states: Tensor) -> Tensor:
        """(tokens, inputs) -> (tokens, outputs), in float32"""
        return self.of_rounded(in_int8(states))

    def of_rounded(self, states: Rounded) -> Tensor:
        weights = self._weight, self._steps, self._zeros, None
        sums = torch.ops.onednn.qlinear_pointwise(
            states.numbers, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, sums, states.step, out=sums).addcmul_(states.least, self._totals)


class Int8Linear(nn.Module):
    """Stands in for a linear layer. It calls `read_weight` at its first use, so an unused layer is never read."""

    def __init__(self, layer: nn.Linear, read_weight: Callable[[], Tensor]) -> None:
        super().__init__()
        self.weight, self.bias, self._read_weight = layer.weight, layer.bias, read_weight
        self.in_features, self.out_features = layer.in_features, layer.out_features

    @cached_property
    def product(self) -> Int8Product:
        bias = None if self.bias is None else self.bias.detach().float()
        return Int8Product(self._read_weight(), bias, sound_levels() or 0)

    def forward(self, states: Tensor) -> Tensor:
        if not states.numel():
            return states.new_zeros(*states.shape[:-1], self.out_features)
        return self.product(states.flatten(0, -2)).to(states.dtype).unflatten(0, states.shape[:-1])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "product"}  # it cannot be pickled


def each_applied(layers: Sequence[Any], states: Tensor) -> list[Tensor]:
    """Apply several linear layers to the same (tokens, width) states. In int8, those are rounded only once."""
    if not all(type(layer) is Int8Linear and is_untouched(layer) for layer in layers):
        return [layer(states) for layer in layers]
    rounded = in_int8(states)
    return [layer.product.of_rounded(rounded) for layer in layers]


def limit_kernel_cache() -> None:
    """Stop oneDNN from keeping a kernel for each of the last 1,024 shapes, which is 600 MB over a long corpus."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):  # read at its first use
        os.environ.setdefault(name, "64")


@cache
def sound_levels() -> int | None:
    """
    Return the most steps that a weight may have for exact sums on this processor, or None if int8 is no use here.

    Without the VNNI instructions, two products are added in 16 bits and can overflow. Halving the steps prevents that.
    """
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if not (is_x86 and torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()):
        return None
    limit_kernel_cache()
    extreme = torch.ones(64, 64, device="cpu").triu()
    try:
        for levels in (FULL_LEVELS, FULL_LEVELS // 2):
            if Int8Product(extreme, None, levels)(extreme).allclose(extreme @ extreme.T):
                return levels
    except (AttributeError, RuntimeError):
        logger.warning("torch %s lacks the int8 kernels, so aligning on a CPU may be slower.", torch.__version__)
    return None
