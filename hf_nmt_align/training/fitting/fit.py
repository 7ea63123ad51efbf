"""Fit the network of any fitted method on an aligner's frozen models."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...aligner import Aligner
from ...core.errors import require_choice
from ...core.lazy import imported
from ...core.method_table import FITTED_METHODS, METHODS
from ...io.inputs import read_pairs
from ...models.heads.shipped import SHIPPED_HEADS
from .examples import FitPlan

logger = logging.getLogger(__name__)


def fit_head(aligner: Aligner, pairs: Any, method: str, plan: FitPlan) -> Aligner:
    """Return an aligner that uses a new head. Its model's `scores` are the head's, on held-out pairs."""
    require_choice("method", method, FITTED_METHODS)
    earlier = aligner.model.head_alone
    if earlier and Path(earlier.origin) not in SHIPPED_HEADS.values():
        logger.warning("A fit does not go on from an earlier one. To keep what that learnt, give its pairs too.")
    pairs = list(pairs) if isinstance(pairs, Iterator) else pairs  # they are read more than once
    items = partial(read_pairs, pairs, aligner.columns, use_links=True)
    head, examples = imported(METHODS[method].fit or "")(aligner, items, plan)
    settings = aligner.settings.changed(method=method, decoder=None, threshold=None)
    fitted = replace(aligner, model=aligner.model.with_head(head), settings=settings)
    fitted.model.scores = examples.report(fitted)
    return fitted
