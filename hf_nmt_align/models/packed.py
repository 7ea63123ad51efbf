"""BERT's and XLM-R's blocks on sentences without padding, which only attention needs."""

from collections.abc import Iterator, Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention


def packed_states(stack: Any, blocks: Sequence[nn.Module], ids: Tensor, mask: Tensor) -> Iterator[Tensor]:
    """
    The embeddings, and then each block's output, computed only when it is asked for.

    (sentences, pieces) ids and bool mask -> (all real pieces, width) each
    """
    real = mask.flatten().nonzero()[:, 0]
    # A padding position reads any real piece, since the mask hides it.
    spread = (mask.flatten().cumsum(0) - 1).clamp(min=0)
    states = stack.embeddings(input_ids=ids).flatten(0, 1)[real]
    yield states
    block: Any
    for block in blocks:
        attention = block.attention.self
        query, key, value = (
            project(states).index_select(0, spread).view(*mask.shape, attention.num_attention_heads, -1).transpose(1, 2)
            for project in (attention.query, attention.key, attention.value)
        )
        context = scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
        states = block.attention.output(context.transpose(1, 2).reshape(len(spread), -1).index_select(0, real), states)
        states = block.output(block.intermediate(states), states)
        yield states
