"""
Choose the fastest matrix product of this processor, by timing them once.

torch sends float32 products to MKL, which leaves much of some processors idle. oneDNN is in torch too, and computes the
same products. int8 is twice or three times as fast as either on many processors, and slower on a few.
"""

import platform
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import cache, partial
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ...io.cache import cache_folder, cached_json
from .int8 import FULL_LEVELS, Int8Product, limit_kernel_cache, sound_levels

_LEAST_GAIN = 1.1  # below this, a timing may be noise
_LEAST_PRODUCT = 1 << 24  # multiplications; below this, setting up oneDNN's kernel costs more than it saves
_ROUNDS = 5


def _onednn_linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")


@torch.no_grad()
def time_products() -> dict[str, float]:
    """Return the seconds that each kernel takes for a product of an encoder's size."""
    states, weight, bias = torch.ones(512, 768), torch.ones(3072, 768), torch.ones(3072)
    products: dict[str, Callable[[], Tensor]] = {"float32": partial(torch.addmm, bias, states, weight.T)}
    if torch.backends.mkl.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        products["onednn"] = partial(_onednn_linear, states, weight, bias)
    if levels := sound_levels():
        products["int8"] = partial(Int8Product(weight, bias, levels), states)
    seconds = dict.fromkeys(products, float("inf"))
    for _ in range(_ROUNDS):
        for name, product in products.items():
            start = time.perf_counter()
            product()
            seconds[name] = min(seconds[name], time.perf_counter() - start)
    return seconds


@cache
def _seconds() -> dict[str, float]:
    """The timings are kept on disk, so that every run and every process on a machine computes alike."""
    limit_kernel_cache()
    processor = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {"name": platform.node()}
    with ExitStack() as stack:
        with suppress(OSError):  # the cache may be read-only
            stack.enter_context(FileLock(cache_folder() / "kernels.lock"))
        return cached_json("kernels", (sorted(processor.items()), torch.__version__), time_products)


def int8_is_faster() -> bool:
    if sound_levels() in (None, FULL_LEVELS):  # with instructions made for it, there is no doubt
        return sound_levels() == FULL_LEVELS
    seconds = _seconds()
    return seconds["int8"] * _LEAST_GAIN < min(seconds["float32"], seconds.get("onednn", seconds["float32"]))


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func is nn.functional.linear and len(args) == 3 and _suits_onednn(*args[:2]):
            return _onednn_linear(*args)
        return func(*args, **(kwargs or {}))


def _suits_onednn(states: Tensor, weight: Tensor) -> bool:
    return (
        not torch.is_grad_enabled()
        and type(weight) is nn.Parameter  # not a quantised one
        and weight.is_cpu
        and weight.is_contiguous()
        and states.dtype == weight.dtype == torch.float32
        and states.numel() * len(weight) >= _LEAST_PRODUCT
    )


def fastest_float32(device: torch.device) -> AbstractContextManager[Any]:
    """Return a context in which this thread's linear layers run in oneDNN, if that is faster. It has no gradients."""
    if device.type != "cpu" or not torch.backends.mkldnn.enabled or torch.is_autocast_enabled("cpu"):
        return nullcontext()
    seconds = _seconds()
    is_faster = seconds.get("onednn", seconds["float32"]) * _LEAST_GAIN < seconds["float32"]
    return _OneDnnLinear() if is_faster else nullcontext()
