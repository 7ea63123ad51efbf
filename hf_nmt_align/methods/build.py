"""From a method's name to the function that gives its matrices."""

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from ..errors import AlignmentError
from ..models.batch import EncodedPair
from ..models.bundle import Models
from ..models.pieces import NO_WORD
from ..models.translator import Translator
from ..sentences import SentencePair
from ..settings import AlignmentSettings
from .attention import Attention, all_heads
from .explicit import Explicit
from .learned import Learned
from .pmi import PMI
from .prediction_difference import PredictionDifference, Unigrams
from .similarity import Similarity

Method = Callable[[list[EncodedPair]], list[np.ndarray]]
Pairs = Iterable[SentencePair]


def build_method(models: Models, settings: AlignmentSettings, max_tokens: int, corpus: Pairs | None) -> Method:
    if settings.method == "pmi":
        counts = PMI(_need_corpus(corpus, "PMI"), "links" if settings.over_links else "cooccurrence")
        return lambda pairs: [counts.matrix(encoded.pair) for encoded in pairs]
    if settings.method == "similarity":
        return Similarity(models.need_encoder(), settings.layer)
    if settings.method == "learned":
        return Learned(models, models.need_head("learned").network)
    translator = models.need_translator(f"The method {settings.method}")
    match settings.method:
        case "explicit":
            return Explicit(translator, models.need_head("explicit").network)
        case "prediction-difference":
            unigrams = count_unigrams(translator, _need_corpus(corpus, "Sampling")) if settings.samples else None
            return PredictionDifference(translator, settings, max_tokens, unigrams)
        case "pooled-attention":
            return Attention(translator, all_heads(translator, shifts=[0]), pooled=True)
    return Attention(translator, settings.heads or (), settings.full_context)


def count_unigrams(translator: Translator, corpus: Pairs) -> Unigrams:
    counts: Counter[int] = Counter()
    for pair in corpus:
        _, pieces, _ = translator.encode_source(pair)
        counts.update(piece for piece, word in zip(pieces.ids, pieces.words, strict=True) if word != NO_WORD)
    if not counts:
        raise AlignmentError("The `corpus` has no words to draw from.")
    return Unigrams(*np.array(sorted(counts.items())).T)


def _need_corpus(corpus: Pairs | None, purpose: str) -> Pairs:
    if corpus is None:
        raise AlignmentError(f"{purpose} counts the words of a corpus. Pass its pairs, or its file, as `corpus`.")
    return corpus
