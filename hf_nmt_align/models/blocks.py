"""Every family's Transformer blocks, described in the same terms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import nn

from .families import ENCODERS, is_t5


class Attention(NamedTuple):
    query: nn.Module
    key: nn.Module
    value: nn.Module
    output: nn.Module
    heads: int
    scaling: float
    norm: nn.Module


class FeedForward(NamedTuple):
    """`down(activation(up(x)) * gate(x))`"""

    up: nn.Module
    activation: Any
    gate: nn.Module | None
    down: nn.Module
    norm: nn.Module


class Block(NamedTuple):
    attention: Attention
    cross_attention: Attention | None
    feed_forward: FeedForward


class Stack(NamedTuple):
    """An encoder or a decoder. `module` is what the library calls."""

    module: Any

    @property
    def layers(self) -> Sequence[Any]:
        if self.module.config.model_type in ENCODERS:
            return self.module.encoder.layer
        return self.module.block if is_t5(self.module.config) else self.module.layers

    @property
    def final_norm(self) -> nn.Module | None:
        """Only the families that normalise before each part of a block have one."""
        return getattr(self.module, "final_layer_norm" if is_t5(self.module.config) else "layer_norm", None)

    def blocks(self) -> list[Block]:
        config = self.module.config
        describe = _bert_block if config.model_type in ENCODERS else _t5_block if is_t5(config) else _bart_block
        return list(map(describe, self.layers))

    def position_bias(self, length: int) -> Any:
        """What T5 adds to its self-attention, (1, heads, length, length). The others add 0."""
        if not is_t5(self.module.config):
            return 0
        return self.layers[0].layer[0].SelfAttention.compute_bias(length, length)


def cross_attention_layers(model: Any) -> list[Attention]:
    """The rest of a block may have been replaced, by an adapter for example."""
    describe = _t5_cross_attention if is_t5(model.config) else _bart_cross_attention
    return list(map(describe, Stack(model.get_decoder()).layers))


def _bert_block(layer: Any) -> Block:
    own, output = layer.attention.self, layer.attention.output
    return Block(
        Attention(own.query, own.key, own.value, output.dense, own.num_attention_heads, own.scaling, output.LayerNorm),
        None,
        FeedForward(
            layer.intermediate.dense,
            layer.intermediate.intermediate_act_fn,
            None,
            layer.output.dense,
            layer.output.LayerNorm,
        ),
    )


def _t5_block(layer: Any) -> Block:
    first, last = layer.layer[0], layer.layer[-1]
    dense = last.DenseReluDense
    up, gate = (dense.wi, None) if hasattr(dense, "wi") else (dense.wi_0, dense.wi_1)
    return Block(
        _t5_attention(first.SelfAttention, first.layer_norm),
        _t5_cross_attention(layer) if layer.is_decoder else None,
        FeedForward(up, dense.act, gate, dense.wo, last.layer_norm),
    )


def _t5_cross_attention(layer: Any) -> Attention:
    return _t5_attention(layer.layer[1].EncDecAttention, layer.layer[1].layer_norm)


def _t5_attention(part: Any, norm: nn.Module) -> Attention:
    return Attention(part.q, part.k, part.v, part.o, part.n_heads, 1.0, norm)


def _bart_block(layer: Any) -> Block:
    return Block(
        _bart_attention(layer.self_attn, layer.self_attn_layer_norm),
        _bart_cross_attention(layer) if hasattr(layer, "encoder_attn") else None,
        FeedForward(layer.fc1, layer.activation_fn, None, layer.fc2, layer.final_layer_norm),
    )


def _bart_cross_attention(layer: Any) -> Attention:
    return _bart_attention(layer.encoder_attn, layer.encoder_attn_layer_norm)


def _bart_attention(part: Any, norm: nn.Module) -> Attention:
    return Attention(part.q_proj, part.k_proj, part.v_proj, part.out_proj, part.num_heads, part.scaling, norm)
