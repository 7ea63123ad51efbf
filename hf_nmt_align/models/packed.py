"""Run a model's own layers faster by leaving out the padding, and putting it back only for attention."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from .families import family_named
from .families.family import Attention, FeedForward
from .fast_linear import activated
from .hooks import is_untouched, recording
from .precision import each_applied, is_int8

_STOCK = "transformers.", "torch."
_CACHED_ROWS = 512  # in int8 the time goes on moving the wide inner states, unless they fit the processor's cache


class _Padding:
    """Removes a batch's padding from its states, and restores it."""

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


def can_pack(stack: Any) -> bool:
    """Return True if `packed_states` is safe: in float32 and eval mode, if none of the code it skips was changed."""
    config = stack.config
    return (
        not (stack.training or torch.is_autocast_enabled(stack.device.type))
        and stack.dtype == torch.float32
        and config._attn_implementation in ("sdpa", "eager")
        and (family_named(config.model_type).translator is not None or not config.is_decoder)  # no causal BERT
        and all(map(_is_stock, stack.modules()))
    )


def _is_stock(part: nn.Module) -> bool:
    if hasattr(part, "weight"):  # a module with weights is still called, so it may be anything
        return True
    return is_untouched(part) and type(part).__module__.startswith(_STOCK) and not isinstance(part, nn.Sequential)


def packed_states(
    stack: Any,
    library_call: Callable[[], object],
    mask: Tensor,
    memory: tuple[Tensor, Tensor] | None = None,
    causal: bool = False,
    lengths: Sequence[int] = (),
) -> Iterator[Tensor]:
    """
    Yield the first block's input and then each block's output, computing each only when it is asked for.

    `library_call` is the model's normal forward pass. It is stopped at the first block, so the embeddings and positions
    come from transformers itself. For a decoder, `memory` is the encoder's padded states and their mask.

    Given an encoder's sorted `lengths`, sentences of one length attend together, with no padding. Then a sentence
    gets the same states to the last bit in any batch, which matters where they are rounded to int8.

    (sentences, pieces) bool mask -> (all real pieces, width) each
    """
    family, seen = family_named(stack.config.model_type), dict[int, Tensor]()
    with recording({0: family.layers(stack)[0]}, seen, stop_early=True, inputs_of={0}):
        library_call()
    padding, norms_first = _Padding(mask), _final_norm(stack) is not None
    visible = mask[:, None, None, :]
    if causal:  # a causal mask also hides the padding, which is on the right
        visible = mask.new_ones(mask.shape[1], mask.shape[1]).tril()
    positions = family.position_bias(stack, mask.shape[1])
    bias, runs = _hiding(visible) + positions, [(len(list(equal)), length) for length, equal in groupby(lengths)]

    def attend_to_self(layer: Attention, states: Tensor) -> Tensor:
        parts = each_applied([layer.query, layer.key, layer.value], states)
        if not runs:
            return layer.output(padding.remove(_attend(layer, *map(padding.restore, parts), bias=bias)))
        mixed, groups = (
            [],
            zip(*(part.split([count * length for count, length in runs]) for part in parts), strict=True),
        )
        for (count, length), group in zip(runs, groups, strict=True):
            own_bias = positions[..., :length, :length] if torch.is_tensor(positions) else None
            found = _attend(layer, *(part.view(count, length, -1) for part in group), bias=own_bias)
            mixed.append(found.reshape(count * length, -1))
        return layer.output(torch.cat(mixed))

    def attend_to_source(source: Tensor, source_mask: Tensor, layer: Attention, states: Tensor) -> Tensor:
        # Project with the padding, so that an `AttentionRecorder` sees the shapes that the library would give it.
        query, key, value = layer.query(padding.restore(states)), layer.key(source), layer.value(source)
        return layer.output(padding.remove(_attend(layer, query, key, value, bias=_hiding(source_mask[:, None, None]))))

    def add(part: Callable[[Any, Tensor], Tensor], layer: Attention | FeedForward, states: Tensor) -> Tensor:
        return part(layer, layer.norm(states)) + states if norms_first else layer.norm(part(layer, states) + states)

    yield (states := padding.remove(seen[0]))
    for layer in family.layers(stack):
        states = add(attend_to_self, family.self_attention(layer), states)
        if family.cross_attention and memory:
            states = add(partial(attend_to_source, *memory), family.cross_attention(layer), states)
        states = add(_feed_forward, family.feed_forward(layer), states)
        yield states


def last_states(stack: Any, library_call: Callable[[], object], mask: Tensor, *decoding: Any) -> Tensor:
    """Return what `last_hidden_state` would be, except at the padding. The shape is (sentences, pieces, width)."""
    (states,) = deque(packed_states(stack, library_call, mask, *decoding), maxlen=1)
    return _Padding(mask).restore(norm(states) if (norm := _final_norm(stack)) else states)


def _final_norm(stack: Any) -> Any:
    return getattr(stack, family_named(stack.config.model_type).final_norm, None)


def _hiding(visible: Tensor) -> Tensor:
    """Turn a bool mask into an attention bias, which is 0 where `visible` and -inf elsewhere."""
    return torch.zeros(visible.shape, device=visible.device).masked_fill(~visible, -torch.inf)


def _attend(layer: Attention, *parts: Tensor, bias: Tensor | None) -> Tensor:
    """Query, key and value, (sentences, pieces, width) -> (sentences, the query's pieces, heads, width of a head)"""
    query, key, value = (part.unflatten(-1, (layer.heads, -1)).transpose(1, 2) for part in parts)
    return scaled_dot_product_attention(query, key, value, bias, scale=layer.scaling).transpose(1, 2)


def _feed_forward(layer: FeedForward, states: Tensor) -> Tensor:
    if is_int8(layer.up) and len(states) > _CACHED_ROWS:
        return torch.cat([_feed_forward(layer, some) for some in states.split(_CACHED_ROWS)])
    inner = activated(layer.up, layer.activation, states)
    return layer.down(inner * layer.gate(states) if layer.gate else inner)
