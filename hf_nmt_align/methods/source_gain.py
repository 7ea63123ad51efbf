"""Source gain: how much more likely each target word is with the source than with none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..models.interfaces import Translator
from ..models.pieces import NO_WORD, EncodedPair, Pieces


def source_gains(translator: Translator, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
    """
    Return log P(word | source, earlier words) - log P(word | empty source, earlier words), as (target words,) each.

    It takes two passes over the batch, however long its pairs are. A word with no pieces gets NaN.
    """
    batch = translator.batch(pairs)
    blind = translator.batch([replace(pair, source=_without_words(pair.source)) for pair in pairs])
    by_piece = translator.target_log_probs(batch) - translator.target_log_probs(blind)
    words = batch.target_members
    gains = (words * by_piece[:, None]).sum(-1).masked_fill(~words.any(-1), np.nan).cpu().numpy()
    return [row[: pair.target.word_count] for row, pair in zip(gains, pairs, strict=True)]


def _without_words(source: Pieces) -> Pieces:
    """Keep the special tokens and the task prefix, so that the model still knows which language to write."""
    prompt = [piece for piece, word in zip(source.ids, source.words, strict=True) if word == NO_WORD]
    return Pieces(prompt, [NO_WORD] * len(prompt), 0)
