"""The threshold that a guided model is saved with. How sharp its attention is depends on how far it was trained."""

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
    """The two-way threshold that best gives the silver links of a sample of the training rows. MAP without any."""
    sample = (
        []
        if rows is None
        else [collator.encode(rows[k])[0] for k in range(0, len(rows), len(rows) // _SAMPLED_ROWS + 1)]
    )
    if not (pairs := [encoded for encoded in sample if encoded.pair.silver]):
        return replace(settings, decoder="map")
    scorer = mean_attention(collator.translator, settings["heads"], settings["full_context"])
    with inference(collator.translator.model):
        matrices = TokenBudget(CPU_TOKENS).map_all(scorer, pairs)
    silver = [LinkSet.of(encoded.pair.silver or ()) for encoded in pairs]
    return replace(settings, threshold=best_threshold(matrices, silver))
