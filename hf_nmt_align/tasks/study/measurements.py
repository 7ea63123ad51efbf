"""The study's slow passes over the test set. Each is cached on disk as it goes, so an interrupted study can resume."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ...aligner import Aligner
from ...core.aer import LinkCounts
from ...core.bad_pairs import BadPairs
from ...core.contribution import MIN_GAIN
from ...core.decode import decode
from ...core.links import Link
from ...core.recorded_warnings import recorded_warnings
from ...core.sentences import SentencePair
from ...core.settings import AlignmentSettings
from ...io.cache import cached_json
from ...methods.explaining import source_gains
from ...methods.pmi import PMI, model_free_relevances
from ...methods.prediction_difference import PredictionDifference
from ...methods.probe import matrices_by_unit
from ...models.encoded import Encoded
from ...models.model import Model
from ...training.fitting.examples import FitPlan
from ...training.fitting.fit import fit_head
from ...training.priors.links import links_from_statistics, text_digest

logger = logging.getLogger(__name__)

CACHE_VERSION = 2  # raise it when a pass would give other values

Links = list[list[Link]]


def _as_links(stored: Iterable[Iterable[Sequence[int]]]) -> Links:
    return [[(i, j) for i, j in links] for links in stored]


@dataclass
class StudyData:
    """The test pairs with their gold links, a separate corpus, and the measurements on them that need no model."""

    test: list[SentencePair]
    corpus: list[SentencePair]
    cache: Path

    def cached(self, kind: str, key: object, compute: Callable[[], Any]) -> Any:
        """A value from the cache comes with the warnings that were given when it was computed."""

        def with_warnings() -> tuple[Any, list[str]]:
            return compute(), given

        with recorded_warnings() as given:
            value, warnings = cached_json(kind, (CACHE_VERSION, key), with_warnings, self.cache)
        for warning in warnings:
            if warning not in given:
                logger.warning("%s", warning)
        return value

    @cached_property
    def digest(self) -> tuple[str, str]:
        return text_digest(self.test), text_digest(self.corpus)

    @cached_property
    def with_silver(self) -> list[SentencePair]:
        """The test pairs and then the corpus, with fast_align's links in place of any others."""
        pairs = self.test + self.corpus
        links = [found if isinstance(found, list) else [] for found in links_from_statistics(pairs)]
        return [pair.with_only_silver(found) for pair, found in zip(pairs, links, strict=True)]

    def fast_align_links(self) -> Links:
        def compute() -> Links:
            return [sorted(pair.silver or ()) for pair in self.with_silver[: len(self.test)]]

        return _as_links(self.cached("fast_align", self.digest, compute))

    def pmi_links(self, statistic: str) -> Links:
        def compute() -> Links:
            counts = PMI(self.with_silver, statistic)
            return [sorted(decode(counts.matrix(pair), "map", 0)) for pair in self.test]

        return _as_links(self.cached("pmi", (self.digest, statistic), compute))

    def pmi_leads(self) -> list[list[float]]:
        def compute() -> list[list[float]]:
            return [found.lead.tolist() for found in model_free_relevances(self.test + self.corpus, self.test)]

        return self.cached("pmi", (self.digest, "leads"), compute)


class Measurements:
    """One model's links, translations and CFS/CFT evidence for the test pairs."""

    def __init__(self, name: str, aligner: Aligner, data: StudyData, explained: bool) -> None:
        """With `explained`, prediction difference also measures earlier target words, which CFS and CFT labels need."""
        self.name, self.data, self._with_history = name, data, explained
        # Of the method options that a checkpoint stores, keep only its heads. Others would alter the paper's methods.
        own = aligner.model.switched(aligner.settings, "attention")
        kept = AlignmentSettings(own.src_lang, own.tgt_lang, own.prefix, decoder=own.decoder, threshold=own.threshold)
        settings = kept.changed(heads=own["heads"], full_context=own["full_context"])
        self.aligner = replace(aligner, settings=settings, explains=False, corpus=data.corpus or data.test)
        self.translator = self.aligner.with_options(method="pooled-attention").scorer.need_translator("The study")
        self._identity = aligner.model.fingerprint(), self.translator.prompt

    def _per_pair(
        self,
        kind: str,
        function: Callable[[Encoded], Sequence[Any]],
        key: object = None,
        pairs: Sequence[SentencePair] | None = None,
        chunk: int = 128,
    ) -> list[Any]:
        """Return the JSON value that `function` gives for each pair, caching the values `chunk` pairs at a time."""
        pairs = self.data.test if pairs is None else pairs

        def compute(part: Sequence[SentencePair]) -> list[Any]:
            with self.aligner.model.inference():
                return self.aligner.budget.map_all(self.translator.encode, function, part)

        values = []
        with tqdm(total=len(pairs), desc=f"{self.name}, {kind}", unit=" pairs", disable=None, delay=1) as bar:
            for start in range(0, len(pairs), chunk):
                part = pairs[start : start + chunk]
                values += self.data.cached(kind, (self._identity, key, text_digest(part)), partial(compute, part))
                bar.update(len(part))
        return values

    def links(self, method: str, chunk: int = 128) -> Links:
        aligner = self.aligner.with_options(method=method)
        stored = self._per_pair(
            method, lambda batch: _links(aligner, batch.pairs), aligner.scorer.settings, chunk=chunk
        )
        return _as_links(stored)

    @cached_property
    def _explained(self) -> list[Any]:
        aligner = replace(self.aligner, explains=True).with_options(method="prediction-difference")

        def explain(encoded: Encoded) -> list[Any]:
            results: list[Any] = list(BadPairs(strict=True).skip(aligner.align(encoded.pairs)))
            return [[result.links, result.contribution.relevance.lead.tolist()] for result in results]

        return self._per_pair("prediction-difference", explain, chunk=8)

    @cached_property
    def prediction_difference_links(self) -> Links:
        if not self._with_history:
            return self.links("prediction-difference", chunk=8)
        return _as_links(links for links, _ in self._explained)

    @property
    def leads(self) -> list[list[float]]:
        return [lead for _, lead in self._explained]

    @cached_property
    def gain_leads(self) -> list[list[float]]:
        """How far each target word's source gain is above the least that makes it CFS."""

        def gains(encoded: Encoded) -> list[Any]:
            rows = source_gains(self.translator, self.translator.batch(encoded), self.aligner.budget.tokens).tolist()
            return [row[:words] for row, words in zip(rows, encoded.target.word_counts, strict=True)]

        return [[gain - MIN_GAIN for gain in row] for row in self._per_pair("source-gain", gains)]

    @cached_property
    def translations(self) -> list[str]:
        def translate(encoded: Encoded) -> list[str]:
            return [generated.text for generated in self.translator.translate(encoded)]

        return self._per_pair("translation", translate, chunk=64)

    def head_counts(self) -> np.ndarray:
        """Count each head's links under MAP, as (shift, layers, heads + 1, 4). The extra head is the layer's sum."""
        heads = self.translator.units()

        def count(encoded: Encoded) -> list[Any]:
            counts = []
            for pair, matrices in zip(encoded.pairs, matrices_by_unit(self.translator, encoded, heads), strict=True):
                grid = np.moveaxis(matrices.reshape(self.translator.depth, -1, 2, *matrices.shape[1:]), 2, 0)
                grid = np.concatenate([grid, grid.sum(2, keepdims=True)], 2)
                each_head = grid.reshape(-1, *grid.shape[3:])
                flat = [LinkCounts.of(decode(matrix, "map", 0), pair.gold_links) for matrix in each_head]
                counts.append(np.reshape(flat, (*grid.shape[:3], 4)).tolist())
            return counts

        gold = [[sorted(links) for links in pair.gold_links] for pair in self.data.test]
        return np.sum(self._per_pair("heads", count, gold), 0)

    def sampled_links(self, pairs: Sequence[SentencePair], sizes: Sequence[int], seed: int) -> list[Links]:
        """Run sampled prediction difference once. For each size n, return the links that its first n samples give."""
        settings = self.aligner.settings.override(method="prediction-difference", samples=max(sizes), seed=seed)
        scorer = PredictionDifference(self.aligner.model, settings, self.aligner.budget, self.aligner.corpus)

        def sample(encoded: Encoded) -> list[Any]:
            batch = scorer.batch(encoded)
            samples = batch.split(scorer.by_sample(batch)[0])
            return [[sorted(decode(matrices[:size].mean(0), "map", 0)) for size in sizes] for matrices in samples]

        stored = self._per_pair("sampling", sample, (list(sizes), seed, self.data.digest), pairs, chunk=2)
        return [_as_links(by_pair) for by_pair in zip(*stored, strict=True)]

    def explicit_links(self, max_pairs: int) -> Links:
        """Align with an explicit model fitted to fast_align's links for up to `max_pairs` evenly spaced pairs."""

        def compute() -> Links:
            corpus = self.data.with_silver[len(self.data.test) :]
            chosen = corpus[:: max(1, len(corpus) // max_pairs)][:max_pairs]
            bare = replace(self.aligner, model=Model(self.aligner.model.backbones))
            return _links(fit_head(bare, chosen, "explicit", FitPlan(strict=False)), self.data.test)

        return _as_links(self.data.cached("explicit", (self._identity, self.data.digest, max_pairs), compute))


def _links(aligner: Aligner, pairs: Sequence[SentencePair]) -> Links:
    return [result.links for result in BadPairs(strict=True).skip(aligner.align(pairs))]
