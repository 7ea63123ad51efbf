"""`pipeline("word-alignment")`"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ..aligner import Aligner
from ..corpus.bad_pairs import BadPairs
from ..corpus.inputs import to_pairs
from ..errors import AlignmentError
from ..fitted.fit import FitPlan, fit_head
from ..methods.attention import all_heads, matrices_by_head
from ..methods.calibrate import Calibration, calibrate_by_agreement, calibrate_on_gold
from ..models.batching import Progress
from ..models.budget import TokenBudget
from ..sentences import Item
from ..settings import require_count
from .base import PairPipeline, columns_of

logger = logging.getLogger(__name__)

MAX_CALIBRATION_PIECES = 160  # calibration holds every head's matrix for every pair


class WordAlignmentPipeline(PairPipeline):
    """
    Links the words of a sentence to the words of its translation. docs/pipeline.md lists the options.

    >>> align = pipeline("word-alignment", model="google-t5/t5-small", src_lang="en", tgt_lang="fr")
    >>> align("The green door.", "La porte verte.")["links"]
    [[0, 0], [1, 2], [2, 1], [3, 3]]
    """

    def calibrate(self, pairs: Any, max_pairs: int = 200, progress: Progress | None = None) -> Calibration:
        """
        Choose the `attention` heads from the first `max_pairs` pairs, and use them from now on.

        Pairs with `gold_links` (and `possible_links`) are fitted to those. `save_pretrained` keeps the choice.
        """
        require_count("max_pairs", max_pairs)
        translator, max_tokens = self._aligner.models.need_translator("Calibration"), self._aligner.max_tokens
        limit = min(MAX_CALIBRATION_PIECES, translator.max_pieces)
        everything = map(translator.encode, to_pairs(pairs, columns_of(self._aligner), use_links=True))
        encoded = list(islice((pair for pair in everything if max(pair.lengths) <= limit), max_pairs))
        if not encoded:
            raise AlignmentError(f"Calibration needs at least one pair of at most {limit} tokens a side.")
        linked = [item for item in encoded if item.pair.gold_links.possible]
        encoded, gold = linked or encoded, [item.pair.gold_links for item in linked]
        for item in linked:
            item.pair.check_links(item.pair.gold_links.possible)

        start = Aligner(self._aligner.models, self._settings.override(method="attention"), max_tokens).resolved
        heads = all_heads(translator)
        by_head = partial(matrices_by_head, translator, heads=heads, full_context=start.full_context)
        with self._aligner.models.inference():
            matrices = TokenBudget(max_tokens).map_all(by_head, encoded, progress)
        choice = heads, start.heads or (), start.decoding[1]
        result = calibrate_on_gold(matrices, gold, *choice) if gold else calibrate_by_agreement(matrices, *choice)
        if head := self._checkpoint.head:
            logger.warning("The method is now attention. For the fitted head, ask for %s.", head.config.method)
        self._settings = replace(start, heads=result.heads, decoder="two-way", threshold=result.threshold)
        self._aligner = self._build_aligner(self._settings, self._run)
        self._checkpoint.scores = {} if result.aer_after is None else {"held_out_aer": result.aer_after}
        return result

    def fit(
        self,
        pairs: Any,
        method: str = "learned",
        *,
        epochs: int | None = None,
        max_pairs: int | None = None,
        seed: int = 0,
    ) -> dict[str, float]:
        """
        Fit a head on the frozen model, use it from now on, and return its scores on held-out pairs.

        It learns from each pair's `gold_links` and `possible_links`, or its `silver_links`. If no pair has any, they
        are made first. `save_pretrained` then saves the head.
        """
        pairs = list(pairs) if isinstance(pairs, Iterator) else pairs
        items = partial(to_pairs, pairs, columns_of(self._aligner), use_links=True)
        return self._fit(items, FitPlan(method, epochs, max_pairs, seed), BadPairs(strict=True))

    def _fit(self, items: Callable[[], Iterable[Item]], plan: FitPlan, bad_pairs: BadPairs) -> dict[str, float]:
        if self._checkpoint.head and self._checkpoint.head is not self._checkpoint.shipped_head:
            logger.warning("A fit does not go on from an earlier one. To keep what that learnt, give its pairs too.")
        head, examples = fit_head(self._aligner.models, items, plan, bad_pairs)
        self._checkpoint.adopt(head)
        self._settings = replace(self._settings, method=plan.method, decoder=None, threshold=None)
        self._aligner = self._build_aligner(self._settings, self._run)
        self._checkpoint.scores = examples.report(self._aligner)
        return dict(self._checkpoint.scores)
