"""BERT and XLM-R, which are encoders only."""

from operator import attrgetter
from typing import Any

from .family import Family

BERT = Family("BERT (LaBSE, mBERT)", layers=attrgetter("encoder.layer"), encoder=attrgetter("base_model"))
# XLM-R's positions start after its padding id.
XLM_R = BERT._replace(name="XLM-R", max_pieces=lambda config: config.max_position_embeddings - config.pad_token_id - 1)


def linear_layers(model: Any, depth: int) -> list[Any]:
    """List the linear layers of the first `depth` blocks. Stored adapters depend on this order."""
    layers = []
    for block in model.base_model.encoder.layer[:depth]:
        attention = block.attention.self
        layers += [attention.query, attention.key, attention.value, block.attention.output.dense]
        layers += [block.intermediate.dense, block.output.dense]
    return layers
