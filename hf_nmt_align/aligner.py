"""Run a method over pairs in batches, and choose their links."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from .alignment import Alignment
from .errors import AlignmentError, BadPairError
from .links.decode import decode, two_way_scores
from .links.symmetrize import symmetrize
from .links.types import swap
from .methods.attention import Attention, all_heads
from .methods.prediction_difference import PredictionDifference, Unigrams
from .methods.probe import with_probed_heads
from .models.batch import EncodedPair, length_batches
from .models.pieces import NO_WORD
from .models.translator import Translator, fingerprint, inference
from .sentences import Sentence, SentencePair
from .settings import AlignmentSettings

T = TypeVar("T")
Progress = Callable[[int], object]


def map_batches(
    function: Callable[[list[EncodedPair]], Sequence[T]],
    pairs: Sequence[EncodedPair],
    max_tokens: int,
    progress: Progress | None = None,
) -> list[T]:
    """Apply `function` to batches sorted by length, and give its results in the order of `pairs`."""
    results: dict[int, T] = {}
    for indices in length_batches([pair.lengths for pair in pairs], max_tokens):
        results.update(zip(indices, function([pairs[k] for k in indices]), strict=True))
        if progress:
            progress(len(indices))
    return [results[k] for k in range(len(pairs))]


class Aligner:
    """One model, one direction and one method, and optionally an aligner for the other direction to combine with."""

    def __init__(
        self,
        translator: Translator,
        settings: AlignmentSettings,
        max_tokens: int,
        unigram_corpus: Iterable[SentencePair] | None = None,
        reverse: "Aligner | None" = None,
    ) -> None:
        self.translator = translator
        self.settings = settings
        self.max_tokens = max_tokens
        self.reverse = reverse
        self._unigram_corpus = unigram_corpus
        for head in settings.heads or ():
            translator.require_head(head.layer, head.head)

    @cached_property
    def resolved(self) -> AlignmentSettings:
        """The settings with nothing left to choose: the languages, prefix and heads are filled in."""
        prompt = self.translator.prompt
        prefix = prompt.prefix or self.settings.prefix
        settings = replace(self.settings, src_lang=prompt.src_lang, tgt_lang=prompt.tgt_lang, prefix=prefix)
        if settings.method == "attention" and settings.heads is None:
            with inference(self.translator.model):
                return with_probed_heads(self.translator, settings)
        return settings

    @cached_property
    def method(self) -> Callable[[list[EncodedPair]], list[np.ndarray]]:
        settings = self.resolved
        if settings.method == "prediction-difference":
            return PredictionDifference(self.translator, settings, self.max_tokens, self._count_unigrams())
        if settings.method == "pooled-attention":
            return Attention(self.translator, all_heads(self.translator, shifts=[0]), pooled=True)
        return Attention(self.translator, settings.heads or (), settings.full_context)

    def identity(self) -> tuple[object, ...]:
        """All that decides the links, as a cache key."""
        unigrams = self._count_unigrams()
        return (
            fingerprint(self.translator.model),
            self.resolved,
            unigrams and np.stack(unigrams).tolist(),
            self.reverse and self.reverse.identity(),
        )

    def _count_unigrams(self) -> Unigrams | None:
        if not self.settings.samples or self._unigram_corpus is None:
            return None
        counts: Counter[int] = Counter()
        for pair in self._unigram_corpus:
            _, pieces, _ = self.translator.encode_source(pair)
            counts.update(piece for piece, word in zip(pieces.ids, pieces.words, strict=True) if word != NO_WORD)
        if not counts:
            raise AlignmentError("The `unigram_corpus` has no words to draw from.")
        return Unigrams(*np.array(sorted(counts.items())).T)

    def encode(self, pair: SentencePair) -> EncodedPair:
        encoded = self.translator.encode(pair)
        self.translator.check_length(encoded.source, "source", pair.origin)
        self.translator.check_length(encoded.target, "target", pair.origin)
        return encoded

    def align(
        self, items: Sequence[SentencePair | BadPairError], progress: Progress | None = None, **generate_kwargs: Any
    ) -> list[Alignment | BadPairError]:
        """One result an item, in order. A pair without a target is translated first."""
        results: dict[int, Alignment | BadPairError] = {}
        encoded: dict[int, EncodedPair] = {}
        with inference(self.translator.model):
            for index, item in enumerate(self._with_targets(items, generate_kwargs)):
                try:
                    if isinstance(item, BadPairError):
                        raise item
                    encoded[index] = self.encode(item)
                except BadPairError as error:
                    results[index] = error
            if progress:
                progress(len(results))
            matrices = map_batches(self.method, list(encoded.values()), self.max_tokens, progress)
        forward = [self._choose_links(pair, matrix) for pair, matrix in zip(encoded.values(), matrices, strict=True)]
        results.update(zip(encoded, self._symmetrize(forward), strict=True))
        return [results[index] for index in range(len(items))]

    def _with_targets(
        self, items: Sequence[SentencePair | BadPairError], generate_kwargs: dict[str, Any]
    ) -> list[SentencePair | BadPairError]:
        completed, waiting = list(items), {}
        for index, item in enumerate(items):
            if isinstance(item, SentencePair) and item.target is None:
                try:
                    waiting[index] = self.encode(replace(item, target=Sentence.from_words([])))
                except BadPairError as error:
                    completed[index] = error

        def translate(batch: list[EncodedPair]) -> list[SentencePair]:
            texts = self.translator.translate([pair.source for pair in batch], **generate_kwargs)
            return [
                replace(encoded.pair, target=Sentence.from_raw(text))
                for encoded, text in zip(batch, texts, strict=True)
            ]

        # Half the budget, because the targets are still to come.
        for index, pair in zip(
            waiting, map_batches(translate, list(waiting.values()), self.max_tokens // 2), strict=True
        ):
            completed[index] = pair
        return completed

    def _choose_links(self, encoded: EncodedPair, matrix: np.ndarray) -> Alignment:
        links = decode(matrix, *self.resolved.decoding)
        return Alignment(encoded.pair, links, matrix, two_way_scores(matrix), encoded.prefix_words)

    def _symmetrize(self, forward: list[Alignment]) -> Sequence[Alignment | BadPairError]:
        if self.reverse is None or self.settings.symmetrize is None:
            return forward
        combined: list[Alignment | BadPairError] = []
        # The words are settled, so the reverse model must not drop any as a prefix.
        swapped = [replace(one.pair, target=replace(one.pair.translation, raw=False)).swapped() for one in forward]
        for one, other in zip(forward, self.reverse.align(swapped), strict=True):
            if isinstance(other, BadPairError):
                combined.append(BadPairError(f"in the reverse direction, {other.cause}", other.origin))
                continue
            links = symmetrize(set(one.links), swap(other.links), self.settings.symmetrize)
            links = {(i, j) for i, j in links if i >= one.prefix_words}
            combined.append(replace(one, chosen=links, confidence=(one.confidence + other.confidence.T) / 2))
        return combined
