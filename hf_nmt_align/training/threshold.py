"""The threshold that a guided model is saved with. How sharp its attention is depends on how far it was trained."""

from dataclasses import replace
from functools import partial

from ..links.types import GoldLinks
from ..methods.attention import matrices_by_head
from ..methods.calibrate import best_threshold
from ..models.batching import CPU_TOKENS
from ..models.budget import TokenBudget
from ..models.translator import inference
from ..settings import AlignmentSettings
from .collator import DataCollatorForAlignment
from .data import CheckedRows

SAMPLE_SIZE = 200


def with_fitted_threshold(
    settings: AlignmentSettings, collator: DataCollatorForAlignment, rows: CheckedRows | None
) -> AlignmentSettings:
    """The two-way threshold that best gives the silver links of a sample of the training rows. MAP without any."""
    sample = (
        [] if rows is None else [collator.encode(rows[k])[0] for k in range(0, len(rows), len(rows) // SAMPLE_SIZE + 1)]
    )
    if not (pairs := [encoded for encoded in sample if encoded.pair.silver]):
        return replace(settings, decoder="map")
    by_head = partial(
        matrices_by_head, collator.translator, heads=settings.heads or (), full_context=settings.full_context
    )
    with inference(collator.translator.model):
        matrices = TokenBudget(CPU_TOKENS).map_all(lambda batch: [matrix.mean(0) for matrix in by_head(batch)], pairs)
    return replace(
        settings, threshold=best_threshold(matrices, [GoldLinks.of(encoded.pair.silver or ()) for encoded in pairs])
    )
