"""Run a method over pairs in batches, and choose their links."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .alignment import Alignment
from .cache import digest
from .errors import BadPairError
from .links.decode import decode, two_way_scores
from .links.symmetrize import symmetrize
from .links.types import swap
from .methods.build import Method, build_method
from .methods.contribution import CFT, Contribution, label_words
from .methods.prediction_difference import PredictionDifference
from .methods.probe import with_probed_heads
from .models.batch import EncodedPair
from .models.batching import CPU_TOKENS, WINDOW, Progress
from .models.budget import TokenBudget
from .models.bundle import Models
from .sentences import Item, Sentence, SentencePair
from .settings import METHODS, AlignmentSettings


@dataclass
class Aligner:
    """One direction and one method, and optionally an aligner for the other direction to combine with."""

    models: Models
    settings: AlignmentSettings
    max_tokens: int = CPU_TOKENS
    corpus: Iterable[SentencePair] | None = None  # what PMI and sampling count their words in
    reverse: "Aligner | None" = None
    explains: bool = False
    generate_kwargs: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._budget = TokenBudget(self.max_tokens, many_rows_a_pair=self._occludes)
        if self.settings.method == "attention":
            for head in self.settings.heads or ():
                self.models.need_translator("The method attention").require_head(head.layer, head.head)

    @property
    def src_lang(self) -> str | None:
        return self.models.translator.prompt.src_lang if self.models.translator else self.settings.src_lang

    @property
    def tgt_lang(self) -> str | None:
        return self.models.translator.prompt.tgt_lang if self.models.translator else self.settings.tgt_lang

    @property
    def window(self) -> int:
        """The most pairs to hand to `align` at once: enough to sort into tight batches, and little to lose."""
        return 32 if self._occludes else WINDOW

    @property
    def gives_scores(self) -> bool:
        return METHODS[self.settings.method].gives_scores

    @property
    def _occludes(self) -> bool:
        """Whether each pair's variants fill batches by themselves."""
        return self.settings.method == "prediction-difference" or self.settings.unlink_cft

    @cached_property
    def resolved(self) -> AlignmentSettings:
        """The settings with nothing left to choose: the languages and heads are filled in."""
        settings = replace(self.settings, src_lang=self.src_lang, tgt_lang=self.tgt_lang)
        if settings.method == "attention" and settings.heads is None:
            with self.models.inference():
                return with_probed_heads(self.models.need_translator("The method attention"), settings)
        return settings

    @cached_property
    def method(self) -> Method:
        return build_method(self.models, self.resolved, self.max_tokens, self.corpus)

    def identity(self) -> dict[str, object]:
        """All that decides the results, by name."""
        counted = (self.corpus or ()) if self.settings.samples or self.settings.method == "pmi" else ()
        text = digest((pair.source, pair.target, pair.reference) for pair in counted)
        reverse = self.reverse and self.reverse.identity()
        return {"model": self.models.fingerprint(), **vars(self.resolved), "corpus": text, "reverse direction": reverse}

    def align(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        """One result an item, in order. A pair without a target is translated first."""
        results: dict[int, Alignment | BadPairError] = {}
        encoded: dict[int, EncodedPair] = {}
        with self.models.inference():
            for index, item in enumerate(self._with_targets(items)):
                try:
                    if isinstance(item, BadPairError):
                        raise item
                    encoded[index] = self.models.encode(item)
                except BadPairError as error:
                    results[index] = error
            if progress:
                progress(len(results))
            results.update(
                zip(encoded, self._budget.map(self._align_batch, list(encoded.values()), progress), strict=True)
            )
        forward = {index: result for index, result in results.items() if isinstance(result, Alignment)}
        results.update(zip(forward, map(self._unlink_cft, self._symmetrize(list(forward.values()))), strict=True))
        return [results[index] for index in range(len(items))]

    def _with_targets(self, items: Sequence[Item]) -> list[Item]:
        completed, waiting = list(items), {}
        for index, item in enumerate(items):
            if isinstance(item, SentencePair) and item.target is None:
                try:
                    waiting[index] = self.models.encode(replace(item, target=Sentence.from_words([])))
                except BadPairError as error:
                    completed[index] = error

        def translate(batch: list[EncodedPair]) -> list[SentencePair]:
            translator = self.models.need_translator("A pair without a target")
            texts = translator.translate([pair.source for pair in batch], **self.generate_kwargs)
            return [
                replace(encoded.pair, target=Sentence.from_raw(text, translator.tokenizer.unk_token))
                for encoded, text in zip(batch, texts, strict=True)
            ]

        # Half the budget, because the targets are still to come.
        for index, pair in zip(waiting, self._budget.map(translate, list(waiting.values()), share=0.5), strict=True):
            completed[index] = pair
        return completed

    def _align_batch(self, pairs: list[EncodedPair]) -> list[Alignment]:
        if isinstance(self.method, PredictionDifference):
            self.method.max_tokens = self._budget.tokens
        if not (self.explains or self.settings.unlink_cft):
            return list(map(self._choose_links, pairs, self.method(pairs)))
        if isinstance(self.method, PredictionDifference):  # its matrix is half of the explanation
            contributions = list(map(self.method.contribution, pairs))
            matrices = [contribution.source for contribution in contributions]
        else:
            explainer = PredictionDifference(
                self.models.need_translator("CFS and CFT"), self.settings, self._budget.tokens
            )
            contributions, matrices = list(map(explainer.contribution, pairs)), self.method(pairs)
        return list(map(self._choose_links, pairs, matrices, contributions))

    def _choose_links(
        self, encoded: EncodedPair, matrix: np.ndarray, contribution: Contribution | None = None
    ) -> Alignment:
        confidence = np.nan_to_num(matrix) if self.gives_scores else two_way_scores(matrix)
        links = decode(matrix, *self.resolved.decoding, confidence)
        return Alignment(
            encoded.pair, links, matrix, confidence, encoded.prefix_words, contribution, self.settings.margin
        )

    def _unlink_cft(self, result: Alignment | BadPairError) -> Alignment | BadPairError:
        if isinstance(result, BadPairError) or not self.settings.unlink_cft or result.contribution is None:
            return result
        labels = label_words(result.contribution.lead, self.settings.margin)
        return replace(result, chosen=[(i, j) for i, j in result.links if labels[j] != CFT])

    def _symmetrize(self, forward: list[Alignment]) -> Sequence[Alignment | BadPairError]:
        if self.reverse is None or self.settings.symmetrize is None:
            return forward
        combined: list[Alignment | BadPairError] = []
        swapped = [one.pair.swapped().settled() for one in forward]
        for one, other in zip(forward, self.reverse.align(swapped), strict=True):
            if isinstance(other, BadPairError):
                combined.append(BadPairError(f"in the reverse direction, {other.cause}", other.origin))
                continue
            links = symmetrize(set(one.links), swap(other.links), self.settings.symmetrize)
            links = {(i, j) for i, j in links if i >= one.prefix_words}
            combined.append(replace(one, chosen=links, confidence=(one.confidence + other.confidence.T) / 2))
        return combined
