"""Measure, beside any method's scores, the evidence by which each target word is labelled CFS or CFT."""

import math
from dataclasses import replace

import numpy as np
from torch import Tensor

from ..core.method_table import EXPLAINING_METHOD
from ..models.batch import Batch
from ..models.pieces import NO_WORD
from ..models.translator import Translator
from .prediction_difference import PredictionDifference
from .scorer import Scorer


def source_gains(translator: Translator, batch: Batch, max_tokens: int) -> Tensor:
    """
    Return log P(word | source, earlier words) - log P(word | empty source, earlier words), (pairs, target words).

    It takes two passes over the batch, however long its pairs are. A word with no pieces gets NaN.
    """
    # The special tokens and the task prefix stay, so that the model still knows which language to write.
    source = batch.encoded.source
    blind = replace(batch.encoded, source=source.where(source.words.values == NO_WORD), for_encoder=None)
    blind_batch = translator.batch(blind)
    by_piece = translator.target_log_probs(batch, max_tokens) - translator.target_log_probs(blind_batch, max_tokens)
    by_word = (batch.target.members * by_piece[:, None]).sum(-1)
    return by_word.masked_fill(batch.target.piece_counts == 0, math.nan)


def explained(scorer: Scorer, with_relevances: bool, batch: Batch) -> dict[str, Tensor | np.ndarray]:
    """Return the scorer's matrix with the source gains. The relevances cost a pass for each piece of both sides."""
    gains = source_gains(scorer.need_translator("Telling CFS from CFT"), batch, scorer.budget.tokens)
    if not with_relevances:
        return {"matrix": scorer(batch), "gains": gains}
    if isinstance(scorer, PredictionDifference):  # its matrix is half of the explanation
        relevance, history = scorer.relevances(batch)
        return {"matrix": relevance, "gains": gains, "relevance": relevance, "history": history}
    settings = scorer.settings.changed(method=EXPLAINING_METHOD, samples=None)
    relevance, history = PredictionDifference(scorer.model, settings, scorer.budget).relevances(batch)
    return {"matrix": scorer(batch), "gains": gains, "relevance": relevance, "history": history}
