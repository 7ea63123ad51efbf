"""
Matrix products in 8-bit integers, on x86 processors.

Each token and each output channel has a scale of its own. One scale for a whole batch would let a token's outliers
spoil all the others, and would make a pair's links depend on its batch.
"""

import os
import platform
from functools import cache

import torch
from torch import Tensor

_ZERO = 128  # the fast kernels take unsigned inputs, so this stands for 0
_ROUNDING = 1.5 * 2**23  # after adding this to a float32, its low bits are the nearest whole number


class Int8Product:
    """Computes `states @ weight.T + bias` from a rounded copy of the weights, each within `levels` steps of 0."""

    def __init__(self, weight: Tensor, bias: Tensor | None, levels: int) -> None:
        self._scales = _peaks(weight)[:, 0] / levels
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round_().to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.clone()

    def __call__(self, states: Tensor) -> Tensor:
        """(tokens, inputs) -> (tokens, outputs), in float32"""
        return self.of_rounded(*in_int8(states))

    def of_rounded(self, rounded: Tensor, scales: Tensor) -> Tensor:
        weights = self._weight, self._scales, self._zeros, None
        sums = torch.ops.onednn.qlinear_pointwise(rounded, 1.0, _ZERO, *weights, 1.0, 0, torch.float32, "none", [], "")
        return torch.addcmul(self._bias, sums, scales, out=sums)


def in_int8(states: Tensor) -> tuple[Tensor, Tensor]:
    """Return the states as bytes, and the scale of each token. (tokens, inputs) -> the same, and (tokens, 1)"""
    scales = _peaks(states := states.float()) / 127
    shifted = torch.addcmul(torch.tensor(_ROUNDING + _ZERO), states, 1 / scales)
    return shifted.view(torch.int32).to(torch.uint8), scales  # in half the time of `round` and a cast


def _peaks(rows: Tensor) -> Tensor:
    """Return each row's largest magnitude, never 0. (rows, columns) -> (rows, 1)"""
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-20)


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
    extreme = torch.ones(64, 64, device="cpu")
    try:
        return next((n for n in (127, 63) if Int8Product(extreme, None, n)(extreme).allclose(64 * extreme)), None)
    except (AttributeError, RuntimeError):  # this build of torch lacks the kernels
        return None
