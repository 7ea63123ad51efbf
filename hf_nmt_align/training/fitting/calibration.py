"""Choose an aligner's attention heads, and its threshold, from the user's own pairs."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from ...aligner import Aligner
from ...core.aer import AlignmentScore
from ...core.bad_pairs import BadPairs
from ...core.decode import decode
from ...core.errors import AlignmentError, TooLongPairError, require_count
from ...core.links import Link, LinkSet
from ...core.method_table import UNIT_METHOD
from ...core.progress import Progress
from ...core.sentences import SentencePair
from ...core.settings import AlignmentSettings
from ...core.units import Unit
from ...io.inputs import read_pairs
from ...methods.probe import convincing_heads, matrices_by_unit
from ...methods.sentence_probe import complementary_heads
from ...models.encoded import Encoded, with_faults
from ...models.model import NEEDS_TRANSLATOR
from .head_search import MIN_PAIRS_TO_HOLD_OUT, Calibration, calibrate_by_agreement, calibrate_on_gold

logger = logging.getLogger(__name__)

MAX_PIECES = 160  # because every head's matrix is held for every pair
MAX_DISAGREEMENT = 20  # the AER of one set of good heads against another is about 10


def calibrate_heads(
    aligner: Aligner, pairs: Any, max_pairs: int, strict: bool, progress: Progress | None = None
) -> tuple[Aligner, Calibration]:
    """Return an aligner that uses the chosen heads, and the choice. Pairs with gold links are fitted to those."""
    require_count("max_pairs", max_pairs)
    if (translator := aligner.model.translator(aligner.settings)) is None:
        raise AlignmentError(f"Calibration {NEEDS_TRANSLATOR}")
    limit = min(MAX_PIECES, translator.max_pieces)

    def encode(pairs: Sequence[SentencePair]) -> Encoded:
        return replace(translator.encode(pairs), limit=limit)

    items = with_faults(encode, read_pairs(pairs, aligner.columns, use_links=True), max_pairs)
    short = (item for item in items if not isinstance(item, TooLongPairError))
    chosen = list(islice(BadPairs(strict).skip(short), max_pairs))
    if not chosen:
        raise AlignmentError(f"Calibration needs at least one pair of at most {limit} tokens a side.")
    linked = [pair for pair in chosen if pair.gold_links.possible]
    gold = [pair.gold_links for pair in linked]
    for pair in linked:
        pair.check_reference()

    current = aligner.with_options(method=UNIT_METHOD).scorer
    starts, units = [current.settings], translator.units()

    @cache
    def matrices(full_context: bool) -> list[np.ndarray]:
        by_unit = partial(matrices_by_unit, translator, units=units, full_context=full_context)
        shown = progress if full_context == starts[0]["full_context"] else None
        return current.budget.map_all(encode, by_unit, linked or chosen, shown)

    with aligner.model.inference():
        # The current heads may be poor ones, so the probe's are a second place to start from.
        if probed := convincing_heads(translator):
            starts.append(starts[0].override(heads="auto").changed(heads=probed))
        choose = _best_of_prompted if translator.is_prompted else _best_calibration
        start, result = choose(starts, units, matrices, gold)
    if head := aligner.model.head:
        logger.warning("The method is now %s. For the fitted head, ask for %s.", UNIT_METHOD, head.method)
    scores = {} if result.aer_after is None else {"held_out_aer": result.aer_after}
    decoder = "mutual-best" if translator.is_prompted else "two-way"
    settings = start.changed(heads=result.heads, decoder=decoder, threshold=result.threshold)
    return replace(aligner, model=replace(aligner.model, scores=scores), settings=settings), result


def _best_calibration(
    starts: Sequence[AlignmentSettings],
    units: Sequence[Unit],
    matrices: Callable[[bool], list[np.ndarray]],
    gold: Sequence[LinkSet],
) -> tuple[AlignmentSettings, Calibration]:
    """Calibrate from the better of `starts`, which are the current settings and any of the probe. Return both."""

    def links(start: AlignmentSettings) -> list[set[Link]]:
        chosen = list(map(units.index, start["heads"]))
        return [decode(matrix[chosen].mean(0), *start.decoding) for matrix in matrices(start["full_context"])]

    def choice(start: AlignmentSettings) -> tuple[Sequence[Unit], Sequence[Unit], float]:
        return units, start["heads"], start.decoding[1]

    if not gold:  # then nothing shows that the current heads are good, except that they find the probe's links
        disagreement = AlignmentScore.of(links(starts[0]), map(LinkSet.of, links(starts[-1]))).aer
        start = starts[0] if disagreement <= MAX_DISAGREEMENT else starts[-1]
        return start, calibrate_by_agreement(matrices(start["full_context"]), *choice(start))
    found = [(start, calibrate_on_gold(matrices(start["full_context"]), gold, *choice(start))) for start in starts]
    start, result = min(found, key=lambda one: (one[1].aer_after or 0, AlignmentScore.of(links(one[0]), gold).aer))
    return start, replace(result, aer_before=found[0][1].aer_before)


def _best_of_prompted(
    starts: Sequence[AlignmentSettings],
    units: Sequence[Unit],
    matrices: Callable[[bool], list[np.ndarray]],
    gold: Sequence[LinkSet],
) -> tuple[AlignmentSettings, Calibration]:
    """Do the same for a decoder-only model. Its best heads disagree with each other, so only gold can choose them."""
    if not gold:
        raise AlignmentError("A decoder-only model is calibrated only on gold links. For text alone, use `fit`.")
    found, held_out = matrices(False), range(2, len(gold), 3) if len(gold) >= MIN_PAIRS_TO_HOLD_OUT else range(0)
    kept = [k for k in range(len(gold)) if k not in held_out]

    def aer(heads: Sequence[int]) -> float:
        links = (decode(found[k][list(heads)].mean(0), "mutual-best", 0) for k in held_out or kept)
        return AlignmentScore.of(links, (gold[k] for k in held_out or kept)).aer

    choices = [list(map(units.index, start["heads"])) for start in starts]
    best = min(*choices, complementary_heads([found[k] for k in kept], [gold[k] for k in kept])[0], key=aer)
    heads, errors = tuple(sorted(units[k] for k in best)), (aer(choices[0]), aer(best)) if held_out else ()
    return starts[0], Calibration(heads, starts[0].decoding[1], len(gold), len(held_out), *errors)
