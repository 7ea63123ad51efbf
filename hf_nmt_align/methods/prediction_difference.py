"""Prediction difference: how much a target piece's probability drops when another piece is taken away."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.contribution import Relevance
from ..core.errors import AlignmentError
from ..core.sentences import Sentence, SentencePair
from ..models.batch import Batch
from ..models.budget import TokenBudget
from ..models.interfaces import Occlusion, Translator
from ..models.pieces import NO_WORD, EncodedPair, Pieces


class Unigrams(NamedTuple):
    """How often each source piece occurs in a corpus."""

    ids: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, translator: Translator, corpus: Iterable[SentencePair]) -> "Unigrams":
        counts: Counter[int] = Counter()
        for pair in corpus:
            pieces = translator.encode(replace(pair, target=Sentence.from_words([]))).source
            counts.update(piece for piece, word in zip(pieces.ids, pieces.words, strict=True) if word != NO_WORD)
        if not counts:
            raise AlignmentError("The `corpus` has no words to draw from.")
        return cls(*np.array(sorted(counts.items())).T)

    def draw(self, source: Pieces, samples: int, seed: int) -> np.ndarray:
        """
        Replacements for every piece, (samples, source pieces).

        They depend only on the seed and the sentence, never on its batch, and more samples extend fewer.
        """
        generator = np.random.default_rng([seed, zlib.crc32(repr(source.ids).encode())])
        ends = self.counts.cumsum()
        draws = generator.random((samples, len(source))) * ends[-1]
        return self.ids[np.searchsorted(ends, draws, side="right")]


@dataclass
class PredictionDifference:
    """The table of methods describes the options. A `corpus` is needed only with `samples`."""

    translator: Translator
    budget: TokenBudget
    occlusion: str
    log_probs: bool
    samples: int
    seed: int
    corpus: Iterable[SentencePair] = ()

    def __post_init__(self) -> None:
        self.unigrams = Unigrams.of(self.translator, self.corpus) if self.samples else None

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        return [self.matrices_by_sample(pair).mean(0) for pair in pairs]

    def matrices_by_sample(self, pair: EncodedPair) -> np.ndarray:
        """Return (samples, target words, source words). Zeroing counts as one sample."""
        return self._relevances(pair, [])[0]

    def relevance(self, pair: EncodedPair) -> Relevance:
        """Return the relevance to each target word of the source's words, and of the target's earlier ones."""
        last = max(pair.target.words)  # nothing follows it, so hiding it would change nothing
        source, history = self._relevances(pair, self._groups([NO_WORD if j == last else j for j in pair.target.words]))
        history[np.triu_indices(len(history))] = np.nan  # a word's own earlier pieces are not its history
        return Relevance(source.mean(0), history)

    def _groups(self, words: Sequence[int]) -> list[list[int]]:
        """Return the positions that are hidden together: each piece of a word alone, or all pieces of each word."""
        positions = [k for k, word in enumerate(words) if word != NO_WORD]
        return [list(group) for _, group in groupby(positions, words.__getitem__ if self.occlusion == "word" else None)]

    def _relevances(self, pair: EncodedPair, in_target: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Return (samples, target words, source words), and (target words, target words) for the groups `in_target`."""
        in_source, samples = self._groups(pair.source.words), self.samples or 1
        hide = [Occlusion(source=group) for group in in_source]
        if self.unigrams:
            drawn = self.unigrams.draw(pair.source, samples, self.seed)
            hide = [Occlusion(group, replacements=ids[group].tolist()) for ids in drawn for group in in_source]
        hide += [Occlusion(target=group) for group in in_target]
        scores = self.translator.log_probs(pair, hide, self.budget.tokens)
        scores = scores if self.log_probs else scores.exp()
        source, history = (scores[0] - scores[1:]).split([samples * len(in_source), len(in_target)])
        return (
            _by_word(source.view(samples, len(in_source), len(pair.target)), in_source, pair),
            _by_word(history[None], in_target, replace(pair, source=pair.target))[0],  # the target as its own source
        )


def _by_word(drops: Tensor, groups: list[list[int]], pair: EncodedPair) -> np.ndarray:
    """Merge pieces into words. (samples, hidden groups, target pieces) -> (samples, target words, source words)"""
    shares = torch.zeros(len(groups), len(pair.source))
    for row, group in zip(shares, groups, strict=True):
        row[group] = 1 / len(group)  # so that summing a word's pieces counts each drop once
    batch = Batch.of([pair], 0, drops.device)
    return batch.split(batch.to_words(drops.mT @ shares.to(drops.device))[None])[0]
