"""
Choose how a trained model is read for links: by which heads and threshold, or by a link head.

Guided heads need not be the best ones. After a short run, those that aligned before often still do better.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..core.alignment import Alignment
from ..core.batching import CPU_TOKENS, windows
from ..core.links import NO_LINKS, LinkSet
from ..core.sentences import SentencePair
from ..engine.aligner import Aligner
from ..fitting.examples import HELD_OUT_EVERY, FitPlan
from ..fitting.fit import fit_head
from ..fitting.head_search import best_threshold
from ..fitting.learned import MAX_PAIRS
from ..methods.attention import mean_attention
from ..methods.probe import convincing_heads
from ..methods.settings import AlignmentSettings
from ..metrics.aer import AlignmentScore
from ..models.budget import TokenBudget
from ..models.hooks import inference
from ..models.interfaces import Translator
from .data import CheckedRows

_THRESHOLD_ROWS = 200
_JUDGING_ROWS = 300
_LEAST_TO_JUDGE = 10


def with_fitted_threshold(
    settings: AlignmentSettings, translator: Translator, rows: CheckedRows | None
) -> AlignmentSettings:
    """Set the two-way threshold that best reproduces a sample of the rows' silver links. Without links, use MAP."""
    if not (pairs := [encoded for encoded in (rows.sample(_THRESHOLD_ROWS) if rows else ()) if encoded.pair.silver]):
        return replace(settings, decoder="map")
    scorer = mean_attention(translator, settings["heads"], settings["full_context"])
    with inference(translator.model):
        matrices = TokenBudget(CPU_TOKENS).map_all(scorer, pairs)
    silver = [LinkSet.of(encoded.pair.silver or ()) for encoded in pairs]
    return replace(settings, threshold=best_threshold(matrices, silver))


def linked_pairs(rows: CheckedRows | None, most: int | None = _JUDGING_ROWS) -> list[SentencePair]:
    return [one.pair.with_fixed_words() for one in (rows.sample(most) if rows else ()) if one.pair.reference]


def score_of(aligner: Aligner, pairs: Sequence[SentencePair]) -> AlignmentScore:
    """Score an aligner against the pairs' gold links, or else their silver ones. A pair too long for it gets none."""
    # Not through `align`, whose warnings would come again at every evaluation.
    results = (result for window in windows(pairs) for result in aligner.forward.align(window))
    found = (result.links if isinstance(result, Alignment) else () for result in results)
    return AlignmentScore.of(found, (pair.reference or NO_LINKS for pair in pairs))


def best_of(aligners: Sequence[Aligner], pairs: Sequence[SentencePair]) -> Aligner:
    """Return the aligner with the lowest AER on `pairs`. If they are too few to tell, the first is the safe choice."""
    if len(pairs) < _LEAST_TO_JUDGE or len(aligners) == 1:
        return aligners[0]
    return min(aligners, key=lambda aligner: score_of(aligner, pairs).aer)


def best_attention(guided: Aligner, earlier: AlignmentSettings, pairs: Sequence[SentencePair]) -> Aligner:
    """Choose among the heads that the model had before, the copy probe's as it is now, and the guided ones."""
    readings = [earlier] if earlier["heads"] else []
    with guided.models.inference():
        if probed := convincing_heads(guided.models.need_translator("Training")):
            readings.append(guided.settings.override(heads="auto").changed(heads=probed))
    readings.append(guided.settings)
    distinct = [one for k, one in enumerate(readings) if one not in readings[:k]]
    return best_of([replace(guided, settings=one) for one in distinct], pairs)


def with_link_head(attention: Aligner, rows: CheckedRows, held_out: Sequence[SentencePair], seed: int) -> Aligner:
    """Fit a link head on the rows' links, and bundle it with the model. The result aligns by the better of the two."""
    pairs = linked_pairs(rows, None if len(rows) <= MAX_PAIRS else MAX_PAIRS)
    learned = fit_head(attention, pairs, "learned", FitPlan(seed=seed, strict=False))
    held_out = held_out or pairs[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]  # those that the fit did not train on
    best = best_of([attention, learned], held_out)
    readings = [best.settings, (attention if best is learned else learned).settings]
    return replace(best, checkpoint=replace(learned.checkpoint.bundled(readings), scores={}))
