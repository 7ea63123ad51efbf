"""Run a model in another precision, and with adapters merged in. That takes a copy, so your model is not modified."""

import copy
import logging
from collections.abc import Mapping
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..core.errors import AlignmentError
from .cpu.int8 import Int8Linear, sound_levels
from .cpu.kernels import int8_is_faster
from .cpu.paging import release_read_pages
from .export_format import is_exported
from .loading import device_of, is_dispatched

logger = logging.getLogger(__name__)

Module = TypeVar("Module", bound=nn.Module)
Part = TypeVar("Part", nn.Module, Tensor)


class Adapter(nn.Module):
    """A low-rank change to one linear layer's weights. It starts as no change."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))


def merged_weight(layer: nn.Linear, adapter: Adapter | None) -> Tensor:
    """Return the layer's weights in float32, with any adapter's change."""
    weight = layer.weight.detach().float()
    if adapter:
        weight = torch.addmm(weight, adapter.up.detach().to(weight.device), adapter.down.detach().to(weight.device))
    release_read_pages(layer.weight)
    return weight


def fastest_precision(model: PreTrainedModel) -> str | None:
    """Return the precision in which an encoder is fastest on its device. None is that of its weights."""
    if is_dispatched(model):
        return None
    if model.device.type == "cpu":
        return "int8" if int8_is_faster() else None
    return "float16" if model.dtype == torch.float32 else None


def usable_precision(wanted: str | None, model: PreTrainedModel) -> str | None:
    if wanted == "int8" and not (device_of(model).type == "cpu" and sound_levels()):
        logger.warning("int8 needs an x86 processor with AVX2, so the model runs in its own precision.")
        return None
    return wanted


def in_precision(
    model: PreTrainedModel, precision: str | None, adapters: Mapping[nn.Linear, Adapter] | None = None
) -> PreTrainedModel:
    """Return the model as it is to be run. Unless the precision is int8, that is the library's own, in one dtype."""
    if is_exported(model.config):
        return model.in_precision(precision)
    adapters = adapters or {}
    dtype = getattr(torch, precision) if precision else model.dtype
    if dtype == model.dtype and not adapters:
        return model
    if is_dispatched(model):
        raise AlignmentError(
            "A model that is spread by `device_map` cannot be converted. Choose its precision with `dtype`, and "
            "give an encoder by its name, which loads it whole."
        )
    if precision == "int8":
        layers = [layer for layer in model.modules() if type(layer) is nn.Linear]
        stand_ins: dict[nn.Module, nn.Module] = {
            layer: Int8Linear(layer, partial(merged_weight, layer, adapters.get(layer))) for layer in layers
        }
        return copy_with(model, stand_ins).eval()

    merged = {layer.weight: merged_weight(layer, adapter) for layer, adapter in adapters.items()}
    # The library keeps these in float32 too: T5's would overflow in float16, and rotary angles would be coarse.
    exact = {"inv_freq", "original_inv_freq", *(model._keep_in_fp32_modules or () if dtype == torch.float16 else ())}
    tensors: dict[Tensor, Tensor] = {}
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        if tensor.is_floating_point() and exact.isdisjoint(name.split(".")):
            converted = merged.get(tensor, tensor).detach().to(dtype)
            tensors[tensor] = nn.Parameter(converted, False) if isinstance(tensor, nn.Parameter) else converted
    return copy_with(model, tensors).eval()


def copy_with(model: Module, stand_ins: Mapping[Part, Part]) -> Module:
    """Return a copy of `model` that has the `stand_ins` in place of those modules or tensors, and shares all others."""
    shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    return copy.deepcopy(model, shared | {id(old): new for old, new in stand_ins.items()})
