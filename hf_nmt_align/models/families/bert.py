"""BERT and XLM-R, which are encoders only."""

from operator import attrgetter
from typing import Any

from .family import Attention, Family, FeedForward


def _self_attention(layer: Any) -> Attention:
    own, out = layer.attention.self, layer.attention.output
    return Attention(own.query, own.key, own.value, out.dense, own.num_attention_heads, own.scaling, out.LayerNorm)


def _feed_forward(layer: Any) -> FeedForward:
    inner, output = layer.intermediate, layer.output
    return FeedForward(inner.dense, inner.intermediate_act_fn, None, output.dense, output.LayerNorm)


BERT = Family(
    "BERT (LaBSE, mBERT)", attrgetter("encoder.layer"), _self_attention, _feed_forward, encoder=attrgetter("base_model")
)
# XLM-R's positions start after its padding id.
XLM_R = BERT._replace(name="XLM-R", max_pieces=lambda config: config.max_position_embeddings - config.pad_token_id - 1)
