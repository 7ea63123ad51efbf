"""Scores from the attention that a translation model pays to the source: that of chosen heads, or of all."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from ..core.units import Unit
from ..models.interfaces import Translator, all_units
from ..models.pieces import EncodedPair
from .table import Scorer


def mean_attention(translator: Translator, heads: Sequence[Unit], full_context: bool) -> Scorer:
    return partial(_summed, translator, heads, full_context, len(heads))


def pooled_attention(translator: Translator) -> Scorer:
    """Sum every head of every layer, each at the step that predicts a word."""
    return partial(_summed, translator, all_units(translator, shifts=[0]), False, 1)


def _summed(
    translator: Translator, units: Sequence[Unit], full_context: bool, divisor: int, pairs: Sequence[EncodedPair]
) -> list[np.ndarray]:
    batch = translator.batch(pairs)
    matrices = map(batch.to_words, translator.attention(batch, units, full_context))
    return batch.split(sum(matrices, next(matrices)) / divisor)


def matrices_by_unit(
    translator: Translator, pairs: Sequence[EncodedPair], units: Sequence[Unit], full_context: bool = False
) -> list[np.ndarray]:
    """Return each pair's attention between words, (units, target words, source words)."""
    batch = translator.batch(pairs)
    return batch.split(torch.stack(list(map(batch.to_words, translator.attention(batch, units, full_context))), 1))
