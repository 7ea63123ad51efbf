"""
Run the layers of BERT or XLM-R on a batch's pieces end to end, with no padding.

Sentences of one length attend together. So a sentence gets the same states to the last bit in any batch, which matters
where they are rounded to int8.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, scaled_dot_product_attention

from ...core.ragged import runs
from ..hooks import is_untouched
from .int8 import Int8Linear, each_applied

_CACHED_ROWS = 512  # in int8 the time goes on moving the wide inner states, unless they fit the processor's cache


def can_pack(stack: Any) -> bool:
    """Return True if `packed_states` is safe: in float32 and eval mode, if none of the code it skips was changed."""
    return (
        stack.config.model_type in ("bert", "xlm-roberta")
        and stack.device.type == "cpu"
        and stack.dtype == torch.float32
        and not (stack.training or stack.config.is_decoder or torch.is_autocast_enabled("cpu"))
        and all(map(_is_stock, stack.modules()))
    )


def _is_stock(part: nn.Module) -> bool:
    if hasattr(part, "weight"):  # a module with weights is still called, so it may be anything
        return True
    return is_untouched(part) and type(part).__module__.startswith(("transformers.", "torch."))


def packed_states(stack: Any, sides: Sequence[tuple[Tensor, Tensor]], layers: Sequence[int]) -> list[Tensor]:
    """Take each side's ids and mask, (sentences, pieces), and return its states, (sentences, layers, pieces, width)."""
    embedded = torch.cat([stack.embeddings(input_ids=ids).flatten(0, 1) for ids, _ in sides])
    lengths = np.concatenate([mask.sum(1).numpy() for _, mask in sides])
    widths = np.concatenate([np.full(len(ids), ids.shape[1]) for ids, _ in sides])
    order = lengths.argsort(kind="stable")
    real = torch.from_numpy(runs((widths.cumsum() - widths)[order], lengths[order]))
    groups = [(len(list(equal)), length) for length, equal in groupby(lengths[order].tolist())]

    states = [embedded[real]]
    for block in stack.encoder.layer[: max(layers)]:
        states.append(_feed_forward(block, _attend(block.attention, states[-1], groups)))
    wanted = torch.cat([states[layer] for layer in layers])

    places = torch.zeros(len(embedded), dtype=torch.long)  # padding reads any real piece
    places[real] = torch.arange(len(real))
    layer_starts = len(real) * torch.arange(len(layers))[:, None]
    by_side = places.split([ids.numel() for ids, _ in sides])
    return [
        embedding(own.view_as(ids)[:, None] + layer_starts, wanted)
        for own, (ids, _) in zip(by_side, sides, strict=True)
    ]


def _attend(attention: Any, states: Tensor, groups: Sequence[tuple[int, int]]) -> Tensor:
    """(all pieces, width) -> the same. `groups` says how many sentences there are of each length."""
    own, sizes = attention.self, [count * length for count, length in groups]
    projections = [part.split(sizes) for part in each_applied([own.query, own.key, own.value], states)]
    mixed = []
    for (count, length), *parts in zip(groups, *projections, strict=True):
        query, key, value = (part.view(count, length, own.num_attention_heads, -1).transpose(1, 2) for part in parts)
        mixed.append(scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape(count * length, -1))
    return attention.output.LayerNorm(attention.output.dense(torch.cat(mixed)).add_(states))


def _feed_forward(block: Any, states: Tensor) -> Tensor:
    inner, output = block.intermediate, block.output
    if isinstance(inner.dense, Int8Linear) and len(states) > _CACHED_ROWS:
        return torch.cat([_feed_forward(block, some) for some in states.split(_CACHED_ROWS)])
    return output.LayerNorm(output.dense(inner.intermediate_act_fn(inner.dense(states))).add_(states))
