"""Run a model's linear layers in a chosen arithmetic, and with adapters merged in. The model itself never changes."""

import copy
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from .hooks import is_untouched
from .int8 import Int8Product, in_int8, sound_levels
from .paging import release_read_pages

logger = logging.getLogger(__name__)


class Adapter(nn.Module):
    """A low-rank change to one linear layer's weights. It starts as no change."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))


class ConvertedLinear(nn.Module):
    """Stands in for a linear layer. It converts the weights at its first call, so an unused layer is never read."""

    def __init__(self, layer: nn.Linear, precision: str | None, adapter: Adapter | None = None) -> None:
        super().__init__()
        self.weight, self.bias, self.precision = layer.weight, layer.bias, precision
        self.in_features, self.out_features = layer.in_features, layer.out_features
        self._factors = adapter and (adapter.up, adapter.down)

    @cached_property
    def product(self) -> Callable[[Tensor], Tensor]:
        weight, bias = self.weight.detach().float(), None if self.bias is None else self.bias.detach().float()
        if self._factors:
            weight = torch.addmm(weight, *(factor.detach().to(weight.device) for factor in self._factors))
        release_read_pages(self.weight)
        if self.precision == "int8":
            return Int8Product(weight, bias, sound_levels() or 0)
        dtype = getattr(torch, self.precision) if self.precision else self.weight.dtype
        weight, bias = nn.Parameter(weight.to(dtype), requires_grad=False), None if bias is None else bias.to(dtype)
        return lambda states: linear(states.to(dtype), weight, bias)

    def forward(self, states: Tensor) -> Tensor:
        if not states.numel():
            return states.new_zeros(*states.shape[:-1], self.out_features)
        return self.product(states.flatten(0, -2)).to(states.dtype).unflatten(0, states.shape[:-1])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "product"}  # it cannot be pickled


def is_int8(layer: Any) -> bool:
    return type(layer) is ConvertedLinear and layer.precision == "int8"


def each_applied(layers: Sequence[Any], states: Tensor) -> list[Tensor]:
    """Apply several linear layers to the same (tokens, width) states. In int8, those are rounded only once."""
    if not all(is_int8(layer) and is_untouched(layer) for layer in layers):
        return [layer(states) for layer in layers]
    rounded = in_int8(states)
    return [layer.product.of_rounded(rounded) for layer in layers]


def usable_precision(wanted: str | None, device: torch.device) -> str | None:
    """Return the arithmetic to use. `fastest` picks one for the device, and None leaves the model's own."""
    has_int8 = wanted in ("fastest", "int8") and device.type == "cpu" and sound_levels()
    if wanted == "fastest":
        return "int8" if has_int8 else None if device.type == "cpu" else "float16"
    if wanted == "int8" and not has_int8:
        logger.warning("int8 needs an x86 processor with AVX2, so the model runs in its own precision.")
        return None
    return wanted


def converted(model: Any, precision: str | None, adapters: Mapping[Any, Any] = {}) -> Any:
    """Return a view of `model` whose linear layers compute in `precision`, each with any adapter that it has."""
    layers = [layer for layer in model.modules() if type(layer) is nn.Linear]
    changed = layers if precision and f"torch.{precision}" != str(model.dtype) else list(adapters)
    stand_ins = {layer: ConvertedLinear(layer, precision, adapters.get(layer)) for layer in changed}
    return with_modules(model, stand_ins) if stand_ins else model


def with_modules(model: Any, stand_ins: Mapping[Any, nn.Module]) -> Any:
    """Return a copy of `model` that shares its weights, and has the `stand_ins` in place of those modules."""
    shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    return copy.deepcopy(model, shared | {id(old): new for old, new in stand_ins.items()})
