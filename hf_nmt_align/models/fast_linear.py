"""
Linear layers through oneDNN on AMD processors.

torch sends float32 matrix products to MKL, which leaves much of an AMD core idle. oneDNN is in torch too, and computes
the same products in the same precision. Nothing about the model is changed, and other threads are not affected.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

_LEAST_PRODUCT = 1 << 24  # multiplications; below this, setting up a kernel costs more than it saves


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func is nn.functional.linear and len(args) == 3 and _suits(*args[:2]):
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))


def _suits(states: Tensor, weight: Tensor) -> bool:
    return (
        not torch.is_grad_enabled()
        and type(weight) is nn.Parameter  # not a quantised one
        and states.is_cpu
        and states.dtype == weight.dtype == torch.float32
        and states.numel() * len(weight) >= _LEAST_PRODUCT
    )


@cache
def _is_faster_here() -> bool:
    return (
        "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
        and torch.backends.mkl.is_available()
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


def fast_linear(device: torch.device) -> AbstractContextManager[Any]:
    """For inference only: the oneDNN product has no gradient."""
    # oneDNN keeps a kernel for each of the last 1,024 shapes, which is 600 MB over a long corpus. A batch needs only a
    # few, and these variables, read at its first use, are the only way to say so.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "16")
    usable = device.type == "cpu" and torch.backends.mkldnn.enabled and not torch.is_autocast_enabled("cpu")
    return _OneDnnLinear() if usable and _is_faster_here() else nullcontext()
