"""
Choose how a trained model is read for links: by which heads and threshold, or by a link head.

Guided heads need not be the best ones. After a short run, those that aligned before often still do better. So each
choice has a favourite, which only a clear win on enough pairs displaces.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..aligner import Aligner
from ..core.aer import SIGNIFICANCE, AlignmentScore
from ..core.alignment import Alignment
from ..core.batching import windows
from ..core.links import NO_LINKS, LinkSet
from ..core.sentences import SentencePair
from ..core.settings import AlignmentSettings
from ..methods.probe import convincing_heads
from ..models.pair_tokenizer import Direction
from .fitting.examples import HELD_OUT_EVERY, FitPlan
from .fitting.fit import fit_head
from .fitting.head_search import best_threshold
from .fitting.learned import MAX_PAIRS
from .rows.examples import Examples

_THRESHOLD_PAIRS = 200
_JUDGING_PAIRS = 300
_ENOUGH_HELD_OUT = 100  # with fewer, other pairs help to judge
_PAIRS_FOR_A_GOOD_HEAD = 50  # from here on, a link head is expected to beat the attention that it reads


class Case(NamedTuple):
    """A pair to align, and what the model is told of it."""

    pair: SentencePair
    direction: Direction


def cases_of(examples: Examples | None) -> list[Case]:
    return list(map(Case, examples.pairs, examples.directions)) if examples else []


def linked(cases: Sequence[Case], most: int | None = None) -> list[Case]:
    """Return those that have links: all, or at `most` so many, evenly spaced."""
    cases = [case for case in cases if case.pair.reference]
    count = min(len(cases), most or len(cases))
    return [cases[k * len(cases) // count] for k in range(count)]


def facing(aligner: Aligner, direction: Direction) -> Aligner:
    settings = aligner.settings.changed(**direction._asdict())
    return aligner if settings == aligner.settings else replace(aligner, settings=settings)


def _results(aligner: Aligner, cases: Sequence[Case]) -> Iterator[tuple[SentencePair, Alignment | None]]:
    """Align each pair in its own direction, as `align` would."""
    by_direction = defaultdict(list)
    for pair, direction in cases:
        by_direction[direction].append(pair)
    for direction, pairs in by_direction.items():
        own = facing(aligner, direction)
        for window in windows(pairs, own.window):
            for pair, result in zip(window, own.align_quietly(window), strict=True):
                yield pair, result if isinstance(result, Alignment) else None


def score_of(aligner: Aligner, cases: Sequence[Case]) -> AlignmentScore:
    """Score an aligner against the pairs' gold links, or else their silver ones."""
    results = list(_results(aligner, cases))
    found = (result.links if result else () for _, result in results)
    return AlignmentScore.of(found, (pair.reference or NO_LINKS for pair, _ in results))


def best_of(favourite: Aligner, others: Sequence[Aligner], cases: Sequence[Case]) -> Aligner:
    """Return the aligner with the lowest AER, unless its lead over the `favourite` may be chance."""
    if not (others and cases):
        return favourite
    scores = {other: score_of(other, cases) for other in others}
    best = min(others, key=lambda other: scores[other].aer)
    comparison = score_of(favourite, cases).compare(scores[best])
    return best if comparison.difference < 0 and comparison.p_value < SIGNIFICANCE else favourite


def with_fitted_threshold(guided: Aligner, training: Sequence[Case]) -> Aligner:
    """Set the two-way threshold that best reproduces some training pairs' priors. Without any, use MAP."""
    results = _results(guided, linked(training, _THRESHOLD_PAIRS))
    scored = [(result.matrix, LinkSet.of(pair.silver)) for pair, result in results if result and pair.silver]
    if not scored:
        return replace(guided, settings=guided.settings.changed(decoder="map"))
    return replace(guided, settings=guided.settings.changed(threshold=best_threshold(*zip(*scored, strict=True))))


def best_attention(
    guided: Aligner, earlier: AlignmentSettings | None, held_out: Sequence[Case], training: Sequence[Case]
) -> Aligner:
    """Choose among the heads that aligned before training, the guided ones, and the copy probe's as it is now."""
    readings = [earlier, guided.settings] if earlier else [guided.settings]
    with guided.model.inference():
        if probed := convincing_heads(guided.scorer.need_translator()):
            readings.append(guided.settings.override(heads="auto").changed(heads=probed))
    distinct = [settings for k, settings in enumerate(readings) if settings not in readings[:k]]
    favourite, *others = (replace(guided, settings=settings) for settings in distinct)
    return best_of(favourite, others, _enough(held_out, training))


def with_link_head(attention: Aligner, held_out: Sequence[Case], training: Sequence[Case], seed: int) -> Aligner:
    """
    Fit a link head, and bundle it with the model. The result aligns by the better of the two.

    The `training` pairs must be in the direction of `attention`. If none has links, the default aligner makes some.
    """
    training = linked(training, MAX_PAIRS) or training
    learned = fit_head(attention, [case.pair for case in training], "learned", FitPlan(seed=seed, strict=False))
    favourite, other = (learned, attention) if len(training) >= _PAIRS_FOR_A_GOOD_HEAD else (attention, learned)
    not_fitted_on = training[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    best = best_of(favourite, [other], _enough(held_out, not_fitted_on))
    readings = [best.settings, (attention if best is learned else learned).settings]
    return replace(best, model=replace(learned.model.bundled(readings), scores={}))


def _enough(held_out: Sequence[Case], more: Sequence[Case]) -> list[Case]:
    cases = linked(held_out, _JUDGING_PAIRS)
    return cases if len(cases) >= _ENOUGH_HELD_OUT else cases + linked(more, _JUDGING_PAIRS - len(cases))
