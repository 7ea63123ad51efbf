"""
Choose how a trained model is read for links: by which heads and threshold, or by a link head.

Guided heads need not be the best ones. After a short run, those that aligned before often still do better.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..aligner import Aligner
from ..core.aer import AlignmentScore
from ..core.alignment import Alignment
from ..core.batching import windows
from ..core.links import NO_LINKS, LinkSet
from ..core.sentences import SentencePair
from ..core.settings import AlignmentSettings
from ..methods.linking import link
from ..methods.probe import convincing_heads
from ..models.encoded import Encoded
from .data import CheckedRows
from .fitting.examples import HELD_OUT_EVERY, FitPlan
from .fitting.fit import fit_head
from .fitting.head_search import best_threshold
from .fitting.learned import MAX_PAIRS

_THRESHOLD_ROWS = 200
_JUDGING_ROWS = 300
_LEAST_TO_JUDGE = 10


def with_fitted_threshold(guided: Aligner, rows: CheckedRows | None) -> AlignmentSettings:
    """Set the two-way threshold that best reproduces a sample of the rows' silver links. Without links, use MAP."""
    if rows is None or not (pairs := [pair for pair in rows.sample(_THRESHOLD_ROWS) if pair.silver]):
        return replace(guided.settings, decoder="map")

    def matrices_of(encoded: Encoded) -> list[np.ndarray]:
        batch = guided.scorer.batch(encoded)
        return batch.split(torch.as_tensor(guided.scorer(batch)))

    with guided.model.inference():
        results = guided.budget.map(rows.encode, matrices_of, pairs)
    scored = [(matrix, pair) for matrix, pair in zip(results, pairs, strict=True) if isinstance(matrix, np.ndarray)]
    if not scored:
        return replace(guided.settings, decoder="map")
    silver = [LinkSet.of(pair.silver or ()) for _, pair in scored]
    return replace(guided.settings, threshold=best_threshold([matrix for matrix, _ in scored], silver))


def linked_pairs(rows: CheckedRows | None, most: int | None = _JUDGING_ROWS) -> list[SentencePair]:
    return [pair.with_fixed_words() for pair in (rows.sample(most) if rows else ()) if pair.reference]


def score_of(aligner: Aligner, pairs: Sequence[SentencePair]) -> AlignmentScore:
    """Score an aligner against the pairs' gold links, or else their silver ones. A pair too long for it gets none."""
    # Not through `align`, whose warnings would come again at every evaluation.
    results = (result for window in windows(pairs, aligner.window) for result in link(aligner.scorer, window))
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
    with guided.model.inference():
        if probed := convincing_heads(guided.scorer.need_translator()):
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
    return replace(best, model=replace(learned.model.bundled(readings), scores={}))
