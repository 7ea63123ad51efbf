"""A model's own layers, run on sentences without their padding, which only attention needs."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from .blocks import Attention, FeedForward, Stack
from .families import ENCODERS
from .fast_linear import activated
from .hooks import is_untouched, recording

_STOCK = "transformers.", "torch."


class _Padding:
    def __init__(self, mask: Tensor) -> None:
        self._shape, self._is_absent = mask.shape, bool(mask.all())
        self._real = mask.flatten().nonzero()[:, 0]
        self._spread = (mask.flatten().cumsum(0) - 1).clamp(min=0)  # padding reads any real piece: the mask hides it

    def remove(self, states: Tensor) -> Tensor:
        """(sentences, pieces, ...) -> (all real pieces, width)"""
        flat = states.reshape(len(self._spread), -1)
        return flat if self._is_absent else flat.index_select(0, self._real)

    def restore(self, states: Tensor) -> Tensor:
        """(all real pieces, width) -> (sentences, pieces, width)"""
        return (states if self._is_absent else states.index_select(0, self._spread)).view(*self._shape, -1)


def can_pack(stack: Stack) -> bool:
    """Only for inference in float32, and only if nobody has hooked or replaced the code that we would bypass."""
    module, config = stack.module, stack.module.config
    return (
        not (torch.is_grad_enabled() or module.training or torch.is_autocast_enabled(module.device.type))
        and module.dtype == torch.float32
        and config._attn_implementation in ("sdpa", "eager")
        and not (config.model_type in ENCODERS and config.is_decoder)
        and all(map(_is_stock, module.modules()))
    )


def _is_stock(part: nn.Module) -> bool:
    if hasattr(part, "weight"):  # it is still called, whatever it is
        return True
    return is_untouched(part) and type(part).__module__.startswith(_STOCK) and not isinstance(part, nn.Sequential)


def packed_states(
    stack: Stack,
    library_call: Callable[[], object],
    mask: Tensor,
    memory: tuple[Tensor, Tensor] | None = None,
    causal: bool = False,
) -> Iterator[Tensor]:
    """
    The first block's input, and then each block's output, computed only when it is asked for.

    `library_call` is run as far as that input, so embeddings and positions are the library's own. A decoder's `memory`
    is the encoder's padded states and their mask. (sentences, pieces) bool mask -> (all real pieces, width) each
    """
    seen: dict[int, Tensor] = {}
    with recording({0: stack.layers[0]}, seen, stop_early=True, inputs_of={0}):
        library_call()
    padding, norms_first = _Padding(mask), stack.final_norm is not None
    visible = mask[:, None, None, :]
    if causal:  # which hides padding on the right too
        visible = mask.new_ones(mask.shape[1], mask.shape[1]).tril()
    bias = _hiding(visible) + stack.position_bias(mask.shape[1])

    def attend_to_self(layer: Attention, states: Tensor) -> Tensor:
        query, key, value = (padding.restore(project(states)) for project in (layer.query, layer.key, layer.value))
        return layer.output(padding.remove(_attend(layer, query, key, value, bias)))

    def attend_to_source(source: Tensor, source_mask: Tensor, layer: Attention, states: Tensor) -> Tensor:
        # With the padding, so that an `AttentionRecorder` sees the shapes that the library would give it.
        query, key, value = layer.query(padding.restore(states)), layer.key(source), layer.value(source)
        return layer.output(padding.remove(_attend(layer, query, key, value, _hiding(source_mask[:, None, None, :]))))

    def add(part: Callable[[Any, Tensor], Tensor], layer: Attention | FeedForward, states: Tensor) -> Tensor:
        return part(layer, layer.norm(states)) + states if norms_first else layer.norm(part(layer, states) + states)

    yield (states := padding.remove(seen[0]))
    for block in stack.blocks():
        states = add(attend_to_self, block.attention, states)
        if block.cross_attention and memory:
            states = add(partial(attend_to_source, *memory), block.cross_attention, states)
        states = add(_feed_forward, block.feed_forward, states)
        yield states


def last_states(
    stack: Stack,
    library_call: Callable[[], object],
    mask: Tensor,
    memory: tuple[Tensor, Tensor] | None = None,
    causal: bool = False,
) -> Tensor:
    """The library's `last_hidden_state`, apart from the values on padding. -> (sentences, pieces, width)"""
    (states,) = deque(packed_states(stack, library_call, mask, memory, causal), maxlen=1)
    return _Padding(mask).restore(stack.final_norm(states) if stack.final_norm else states)


def _hiding(visible: Tensor) -> Tensor:
    return torch.zeros(visible.shape, device=visible.device).masked_fill(~visible, -torch.inf)


def _attend(layer: Attention, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    """(sentences, pieces, width) each -> (sentences, the query's pieces, heads, width of a head)"""
    query, key, value = (part.unflatten(-1, (layer.heads, -1)).transpose(1, 2) for part in (query, key, value))
    return scaled_dot_product_attention(query, key, value, bias, scale=layer.scaling).transpose(1, 2)


def _feed_forward(layer: FeedForward, states: Tensor) -> Tensor:
    inner = activated(layer.up, layer.activation, states)
    return layer.down(inner * layer.gate(states) if layer.gate else inner)
