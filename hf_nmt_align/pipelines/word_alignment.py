"""`pipeline("word-alignment")`"""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ..aligner import Aligner, Progress, map_batches
from ..errors import AlignmentError
from ..methods.attention import all_heads, matrices_by_head
from ..methods.calibrate import Calibration, calibrate_by_agreement, calibrate_on_gold
from ..models.translator import inference
from ..settings import require_count
from .base import PairPipeline, columns_of
from .inputs import to_pairs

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
        translator, max_tokens = self._aligner.translator, self._aligner.max_tokens
        limit = min(MAX_CALIBRATION_PIECES, translator.max_pieces)
        everything = map(translator.encode, to_pairs(pairs, columns_of(translator)))
        encoded = list(islice((pair for pair in everything if max(pair.lengths) <= limit), max_pairs))
        if not encoded:
            raise AlignmentError(f"Calibration needs at least one pair of at most {limit} tokens a side.")
        if any(pair.pair.gold and pair.pair.gold.possible for pair in encoded):
            encoded = [pair for pair in encoded if pair.pair.gold and pair.pair.gold.possible]
        gold = [pair.pair.gold for pair in encoded if pair.pair.gold and pair.pair.gold.possible]
        for pair, links in zip(encoded, gold, strict=False):
            pair.pair.check_links(links.possible)

        start = Aligner(translator, self._settings.override(method="attention"), max_tokens).resolved
        heads = all_heads(translator)
        with inference(self.model):
            matrices = map_batches(
                partial(matrices_by_head, translator, heads=heads, full_context=start.full_context),
                encoded,
                max_tokens,
                progress,
            )
        choice = heads, start.heads or (), start.decoding[1]
        result = calibrate_on_gold(matrices, gold, *choice) if gold else calibrate_by_agreement(matrices, *choice)
        self._settings = replace(start, heads=result.heads, decoder="two-way", threshold=result.threshold)
        self._aligner = self._build_aligner(self._settings, self._run)
        self._scores = {} if result.aer_after is None else {"held_out_aer": result.aer_after}
        return result
