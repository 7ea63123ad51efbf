"""Fit the network of any fitted method on an aligner's frozen models."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...aligner import Aligner
from ...core.bad_pairs import BadPairs
from ...core.errors import AlignmentError, require_choice
from ...core.lazy import imported
from ...core.method_table import FITTED_METHODS, LINK_HEAD_METHOD, METHODS
from ...core.sentences import Item
from ...io.inputs import read_pairs
from ...models.encoded import with_faults
from ...models.heads.shipped import SHIPPED_HEADS
from .examples import FitPlan, Items, any_has_links

logger = logging.getLogger(__name__)


def fit_head(aligner: Aligner, pairs: Any, method: str, plan: FitPlan) -> Aligner:
    """Return an aligner that uses a new head. Its model's `scores` are the head's, on held-out pairs."""
    require_choice("method", method, FITTED_METHODS)
    pairs = list(pairs) if isinstance(pairs, Iterator) else pairs  # they are read more than once
    items = partial(read_pairs, pairs, aligner.columns, use_links=True)
    can_learn = method == LINK_HEAD_METHOD and aligner.model.head and aligner.model.head.can_learn
    if can_learn and not any_has_links(islice(items(), plan.max_pairs)):
        return _fitted_on_text(aligner.with_options(method=method), items, plan)
    earlier = aligner.model.head_alone
    if earlier and Path(earlier.origin) not in SHIPPED_HEADS.values():
        logger.warning("A fit does not go on from an earlier one. To keep what that learnt, give its pairs too.")
    head, examples = imported(METHODS[method].fit or "")(aligner, items, plan)
    settings = aligner.settings.changed(method=method, decoder=None, threshold=None)
    fitted = replace(aligner, model=aligner.model.with_head(head), settings=settings, is_unread=False)
    fitted.model.scores = examples.report(fitted)
    return fitted


def _fitted_on_text(aligner: Aligner, items: Items, plan: FitPlan) -> Aligner:
    """Return an aligner that keeps its head, and has added this text's counts to any that it had."""

    def first_items() -> Iterator[Item]:
        return islice(items(), plan.max_pairs)

    usable = sum(1 for _ in BadPairs(plan.strict).skip(with_faults(aligner.scorer.encode, first_items())))
    logger.info("No pair has links, so the aligner counts the words of the text. That takes no epochs and no seed.")
    learnt = replace(aligner, adapt=True).for_corpus(first_items).model.learnt if usable else None
    if learnt is None:
        raise AlignmentError("There is no pair to fit on.")
    # Without the pairs' drafts, it is the very aligner that its folder will load as.
    fitted = replace(aligner, model=aligner.model.knowing(replace(learnt, remembered={})))
    fitted.model.scores = {"pairs": learnt.counts.pairs, "held_out_pairs": 0}
    return fitted
