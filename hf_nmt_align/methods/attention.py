"""Scores from cross-attention: chosen heads, or the sum of all of them."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..models.batch import Batch, EncodedPair
from ..models.translator import Translator
from ..settings import Head


def all_heads(translator: Translator, shifts: Sequence[int] = (0, 1)) -> list[Head]:
    return [
        Head(layer, head, shift)
        for layer, attention in enumerate(translator.layers)
        for head in range(attention.heads)
        for shift in shifts
    ]


def head_matrices(
    translator: Translator, batch: Batch, heads: Sequence[Head], full_context: bool = False
) -> Iterator[Tensor]:
    """For each head in turn, its attention between words, (batch, target words, source words)."""
    recorder = translator.record_attention(batch, {head.layer for head in heads}, full_context)
    for layer, head, shift in heads:
        weights = recorder.logits(layer, [head], batch.source_mask)[:, 0].softmax(-1)
        # The row that wraps round lands on the end token or on padding, which belong to no word.
        yield batch.to_words(weights.roll(-shift, 1))


def matrices_by_head(
    translator: Translator, pairs: Sequence[EncodedPair], heads: Sequence[Head], full_context: bool = False
) -> list[np.ndarray]:
    """For each pair, (heads, target words, source words)."""
    batch = translator.batch(pairs)
    return batch.split(torch.stack(list(head_matrices(translator, batch, heads, full_context)), 1))


class Attention:
    """The mean attention of `heads` or, if `pooled`, the sum."""

    def __init__(
        self, translator: Translator, heads: Sequence[Head], full_context: bool = False, pooled: bool = False
    ) -> None:
        self.translator = translator
        self.heads = heads
        self.full_context = full_context
        self._divisor = 1 if pooled else len(heads)

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        batch = self.translator.batch(pairs)
        matrices = head_matrices(self.translator, batch, self.heads, self.full_context)
        return batch.split(sum(matrices, next(matrices)) / self._divisor)
