"""Fit the threshold that a guided model is saved with, since its attention grows sharper as it trains."""

from dataclasses import replace

from ..core.batching import CPU_TOKENS
from ..core.links import LinkSet
from ..fitting.head_search import best_threshold
from ..methods.attention import mean_attention
from ..methods.settings import AlignmentSettings
from ..models.budget import TokenBudget
from ..models.hooks import inference
from .collator import DataCollatorForAlignment
from .data import CheckedRows

_SAMPLED_ROWS = 200


def with_fitted_threshold(
    settings: AlignmentSettings, collator: DataCollatorForAlignment, rows: CheckedRows | None
) -> AlignmentSettings:
    """Set the two-way threshold that best reproduces a sample of the rows' silver links. Without links, use MAP."""
    sample = [rows[k] for k in range(0, len(rows), len(rows) // _SAMPLED_ROWS + 1)] if rows else []
    if not (pairs := [encoded for encoded, _ in map(collator.encode, sample) if encoded.pair.silver]):
        return replace(settings, decoder="map")
    scorer = mean_attention(collator.translator, settings["heads"], settings["full_context"])
    with inference(collator.translator.model):
        matrices = TokenBudget(CPU_TOKENS).map_all(scorer, pairs)
    silver = [LinkSet.of(encoded.pair.silver or ()) for encoded in pairs]
    return replace(settings, threshold=best_threshold(matrices, silver))
