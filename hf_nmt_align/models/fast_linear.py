"""
Speed up linear layers on AMD processors by running them through oneDNN.

torch sends float32 matrix products to MKL, which leaves much of an AMD core idle. oneDNN is in torch too, and computes
the same products in the same precision. Nothing about the model is changed, and other threads are not affected.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode, wrap_torch_function

from .hooks import is_untouched
from .int8 import limit_kernel_cache

_LEAST_PRODUCT = 1 << 24  # multiplications; below this, setting up a kernel costs more than it saves
_MOST_COPIED = 1 << 27  # weights, or 512 MB: enough for LaBSE's eight layers and for t5-small
_USUAL_ROWS = 1024
_FUSED = {"ReLU": ("relu", ""), "GELUActivation": ("gelu", "none"), "SiLU": ("swish", "")}


class _Reordered(NamedTuple):
    stamp: Tensor  # a fingerprint of the original weights, which shows whether they have changed
    weight: Tensor


# Keyed by a weight's storage, then its offset and shape. A weak reference to the tensor would break `swap_tensors`.
_reordered: WeakKeyDictionary[torch.UntypedStorage, dict[object, _Reordered]] = WeakKeyDictionary()
_lock = threading.Lock()


def _in_onednn_order(weight: Tensor) -> Tensor:
    """
    Return a cached copy of `weight` in oneDNN's layout, so that oneDNN need not reorder it for every product.

    The copy lives as long as the weight does. Once the copies reach `_MOST_COPIED`, the weight itself is returned.
    """
    with _lock:
        copies, place = _reordered.setdefault(weight.untyped_storage(), {}), (weight.storage_offset(), weight.shape)
        if place not in copies:
            copied = sum(kept.weight.numel() for others in _reordered.values() for kept in others.values())
            if copied + weight.numel() > _MOST_COPIED:
                return weight
        # Detect changed weights by a cheap product, because a tensor's version counter misses edits through `.data`.
        stamp = weight.mv(torch.arange(weight.shape[1], dtype=weight.dtype, device="cpu").cos())
        if place not in copies or not copies[place].stamp.equal(stamp):
            copies[place] = _Reordered(stamp, torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _USUAL_ROWS))
        return copies[place].weight


@wrap_torch_function(lambda states, *_: (states,))
def _activated_linear(states: Tensor, weight: Tensor, bias: Tensor | None, activation: Any) -> Tensor:
    return activation(nn.functional.linear(states, weight, bias))


def activated(layer: Any, activation: Any, states: Tensor) -> Tensor:
    """Compute `activation(layer(states))`. Under `fast_linear`, the two are fused if oneDNN knows the activation."""
    if type(activation).__name__ in _FUSED and type(layer) is nn.Linear and is_untouched(layer):
        return _activated_linear(states, layer.weight, layer.bias, activation)
    return activation(layer(states))


class _OneDnnLinear(TorchFunctionMode):
    def __init__(self) -> None:
        self._weight = cache(_in_onednn_order)  # check each weight for changes only once in a block

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func in (nn.functional.linear, _activated_linear) and len(args) >= 3 and _suits(*args[:2]):
            states, weight, bias, *activation = args
            name, variant = _FUSED[type(activation[0]).__name__] if activation else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(states, self._weight(weight), bias, name, [], variant)
        return func(*args, **(kwargs or {}))


def _suits(states: Tensor, weight: Tensor) -> bool:
    return (
        not torch.is_grad_enabled()
        and type(weight) is nn.Parameter  # not a quantised one
        and weight.is_contiguous()
        and states.is_cpu
        and states.dtype == weight.dtype == torch.float32
        and states.numel() * len(weight) >= _LEAST_PRODUCT
    )


@cache
def _is_faster_here() -> bool:
    can_tell = hasattr(torch.cpu, "get_capabilities")  # an older torch cannot
    is_amd = can_tell and "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
    return is_amd and torch.backends.mkl.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def fast_linear(device: torch.device) -> AbstractContextManager[Any]:
    """
    Return a context that runs linear layers through oneDNN, on machines where that is faster.

    Use it only for inference, because the oneDNN product has no gradient.
    """
    usable = device.type == "cpu" and torch.backends.mkldnn.enabled and not torch.is_autocast_enabled("cpu")
    if not (usable and _is_faster_here()):
        return nullcontext()
    limit_kernel_cache()
    return _OneDnnLinear()
