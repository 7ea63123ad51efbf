"""Choose an aligner's attention heads, and its threshold, from the user's own pairs."""

import logging
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ..core.bad_pairs import BadPairs, caught
from ..core.errors import AlignmentError, require_count
from ..core.progress import Progress
from ..engine.aligner import Aligner
from ..formats.inputs import read_pairs
from ..methods.attention import matrices_by_unit
from ..methods.table import UNIT_METHOD
from ..models.budget import TokenBudget
from ..models.interfaces import all_units
from .head_search import Calibration, calibrate_by_agreement, calibrate_on_gold

logger = logging.getLogger(__name__)

MAX_PIECES = 160  # because every head's matrix is held for every pair


def calibrate_heads(
    aligner: Aligner, pairs: Any, max_pairs: int, strict: bool, progress: Progress | None = None
) -> tuple[Aligner, Calibration]:
    """Return an aligner that uses the chosen heads, and the choice. Pairs with gold links are fitted to those."""
    require_count("max_pairs", max_pairs)
    translator = aligner.models.need_translator("Calibration")
    limit = min(MAX_PIECES, translator.max_pieces)
    items = read_pairs(pairs, aligner.columns, use_links=True)
    everything = BadPairs(strict).skip(caught(translator.encode, item) for item in items)
    encoded = list(islice((pair for pair in everything if max(pair.lengths) <= limit), max_pairs))
    if not encoded:
        raise AlignmentError(f"Calibration needs at least one pair of at most {limit} tokens a side.")
    linked = [item for item in encoded if item.pair.gold_links.possible]
    gold = [item.pair.gold_links for item in linked]
    for item in linked:
        item.pair.check_reference()

    current = aligner.with_options(method=UNIT_METHOD).forward
    start, units = current.resolved, all_units(translator)
    by_unit = partial(matrices_by_unit, translator, units=units, full_context=start["full_context"])
    with aligner.models.inference():
        matrices = TokenBudget(current.max_tokens).map_all(by_unit, linked or encoded, progress)
    choice = units, start["heads"], start.decoding[1]
    result = calibrate_on_gold(matrices, gold, *choice) if gold else calibrate_by_agreement(matrices, *choice)
    if head := aligner.checkpoint.head:
        logger.warning("The method is now %s. For the fitted head, ask for %s.", UNIT_METHOD, head.config.method)
    scores = {} if result.aer_after is None else {"held_out_aer": result.aer_after}
    settings = start.changed(heads=result.heads, decoder="two-way", threshold=result.threshold)
    return replace(aligner, checkpoint=replace(aligner.checkpoint, scores=scores), settings=settings), result
