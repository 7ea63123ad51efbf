"""Run one method in one direction: batch the pairs, score their words, and choose the links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.alignment import Alignment
from ..core.bad_pairs import caught
from ..core.contribution import SOURCE_GAIN, Contribution
from ..core.decode import decode, two_way_scores
from ..core.errors import AlignmentError, BadPairError
from ..core.lazy import imported
from ..core.progress import Progress
from ..core.sentences import Item, Sentence, SentencePair
from ..files.cache import digest
from ..methods.settings import SETTING_NAMES, AlignmentSettings
from ..methods.table import EXPLAINING_METHOD, METHODS, Scorer
from ..models.budget import TokenBudget
from ..models.bundle import Models
from ..models.interfaces import require_units
from ..models.pieces import EncodedPair

_EXPLAINING = "Telling CFS from CFT"


@dataclass
class Direction:
    """What a method needs is looked up at first use, so an aligner can be loaded before it has its head or corpus."""

    models: Models
    settings: AlignmentSettings
    max_tokens: int
    corpus: Iterable[SentencePair] | None = None
    explains: bool = False
    generate_kwargs: Mapping[str, Any] = field(default_factory=dict)
    judges: bool = False  # whether to ask the head's judge, if it has one

    def __post_init__(self) -> None:
        self.method, self._purpose = METHODS[self.settings.method], f"The method {self.settings.method}"
        self.explains |= self.settings.unlink_cft
        by_relevance = self.settings.criterion != SOURCE_GAIN or self.settings.method == EXPLAINING_METHOD
        self.occludes = self.explains and by_relevance
        self.budget = TokenBudget(self.max_tokens, many_rows_a_pair=self.occludes or "budget" in self.method.needs)
        if prompt := self.models.translator and self.models.translator.prompt:  # a model may know its languages
            self.settings = replace(self.settings, src_lang=prompt.src_lang, tgt_lang=prompt.tgt_lang)
        if "heads" in self.method.options and self.settings["heads"]:
            require_units(self.models.need_translator(self._purpose), self.settings["heads"])

    @cached_property
    def resolved(self) -> AlignmentSettings:
        """The settings, with those filled in that were left to the model, such as its attention heads."""
        if not self.method.complete:
            return self.settings
        with self.models.inference():
            return imported(self.method.complete)(self.models.need_translator(self._purpose), self.settings)

    @cached_property
    def scorer(self) -> Any:
        return self._build(self.resolved, self._purpose)

    @cached_property
    def _explainer(self) -> Any:
        if self.settings.method == EXPLAINING_METHOD:
            return self.scorer
        return self._build(self.settings.changed(method=EXPLAINING_METHOD, samples=None), _EXPLAINING)

    def _build(self, settings: AlignmentSettings, purpose: str) -> Scorer:
        method = METHODS[settings.method]
        needs = {need: self._provide(need, purpose) for need in sorted(settings.needs, reverse=True)}
        return imported(method.build)(**needs, **{name: settings[name] for name in method.options})

    def _provide(self, need: str, purpose: str) -> Any:
        """Return what a method's row asks for, or raise an error that says how to get it."""
        head, name = self.models.head, self.settings.method
        if need in ("translator", "encoder"):
            return self.models.need_translator(purpose) if need == "translator" else self.models.need_encoder(purpose)
        if need == "head" and (head is None or head.config.method != name):
            advice = f"Make one with `nmt-align fit --method {name}`, and give its folder as the model."
            raise AlignmentError(f"{purpose} needs a fitted head. {advice}")
        if need == "corpus" and self.corpus is None:
            raise AlignmentError(f"{purpose} counts the words of a corpus. Pass its pairs or its file as `corpus`.")
        return head.network if need == "head" else getattr(self, need)  # `models`, `corpus` or `budget`

    def identity(self) -> dict[str, object]:
        counted = self.corpus or () if "corpus" in self.settings.needs else ()
        text = digest((pair.source, pair.target, pair.reference) for pair in counted)
        settings = {name: self.resolved[name] for name in SETTING_NAMES}
        return {"model": self.models.fingerprint(), **settings, "corpus": text}

    def align(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        """Return one result for each item, in order. A pair without a target is translated first."""
        with self.models.inference():
            encoded = [caught(self.models.encode, item) for item in self._with_targets(items)]
            return self.budget.map(self._align_batch, encoded, progress)

    def link_scores(self, matrix: np.ndarray) -> np.ndarray:
        """Return the score, from 0 to 1, that a link would have in each cell of the method's matrix."""
        return np.nan_to_num(matrix) if self.method.gives_scores else two_way_scores(matrix)

    def _with_targets(self, items: Sequence[Item]) -> list[Item]:
        def translate(batch: list[EncodedPair]) -> list[SentencePair]:
            translator = self.models.need_translator("A pair without a target")
            texts = translator.translate(batch, **self.generate_kwargs)
            targets = (Sentence.from_raw(text, translator.tokenizer.unk_token) for text in texts)
            return [replace(encoded.pair, target=target) for encoded, target in zip(batch, targets, strict=True)]

        waiting = {
            index: caught(self.models.encode, replace(item, target=Sentence.from_words([])))
            for index, item in enumerate(items)
            if isinstance(item, SentencePair) and item.target is None
        }
        # Half the budget, because the targets are still to come.
        done = dict(zip(waiting, self.budget.map(translate, list(waiting.values()), share=0.5), strict=True))
        return [done.get(index, item) for index, item in enumerate(items)]

    def _align_batch(self, pairs: list[EncodedPair]) -> list[Alignment]:
        if self.judges and not self.explains and self.method.may_judge and self.scorer.has_judge:
            judged = zip(pairs, self.scorer.with_doubts(pairs), strict=True)
            return [replace(self._choose_links(pair, matrix), doubts=doubts) for pair, (matrix, doubts) in judged]
        if not self.explains:
            return list(map(self._choose_links, pairs, self.scorer(pairs)))
        from ..methods.source_gain import source_gains

        gains = source_gains(self.models.need_translator(_EXPLAINING), pairs)
        if not self.occludes:
            return list(map(self._choose_links, pairs, self.scorer(pairs), map(Contribution, gains)))
        found = list(map(self._explainer.relevance, pairs))
        # Prediction difference's matrix is half of the explanation, so it need not be computed again.
        matrices = [one.source for one in found] if self._explainer is self.scorer else self.scorer(pairs)
        return list(map(self._choose_links, pairs, matrices, map(Contribution, gains, found)))

    def _choose_links(self, encoded: EncodedPair, matrix: np.ndarray, found: Contribution | None = None) -> Alignment:
        scores = self.link_scores(matrix)
        links = {(i, j): float(scores[j, i]) for i, j in decode(matrix, *self.resolved.decoding, scores)}
        labelling = self.settings.margin, self.settings.criterion
        return Alignment(encoded.pair, links, matrix, encoded.prefix_words, found, *labelling, encoded.unknown_words)
