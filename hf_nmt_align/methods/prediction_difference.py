"""
Prediction difference: how much a target piece's probability drops when another piece is taken away.

In shapes, T and S count target and source pieces.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.batching import windows
from ..core.errors import AlignmentError
from ..core.sentences import Sentence, SentencePair
from ..models.batch import Batch
from ..models.occlusion import Occlusions
from ..models.pieces import NO_WORD
from ..models.transfer import upload
from ..models.translator import Translator
from .scorer import Scorer


class Unigrams(NamedTuple):
    """How often each source piece occurs in a corpus."""

    ids: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, translator: Translator, corpus: Iterable[SentencePair]) -> "Unigrams":
        counts: Counter[int] = Counter()
        for window in windows(corpus):
            source = translator.encode([replace(pair, target=Sentence.from_words([])) for pair in window]).source
            counts.update(source.ids.values[source.words.values != NO_WORD].tolist())
        if not counts:
            raise AlignmentError("The `corpus` has no words to draw from.")
        return cls(*np.array(sorted(counts.items())).T)

    def draw(self, source_ids: list[int], samples: int, seed: int) -> np.ndarray:
        """
        Return a stand-in for every piece of a sentence, (samples, its pieces).

        They depend only on the seed and the sentence, never on its batch, and more samples extend fewer.
        """
        generator = np.random.default_rng([seed, zlib.crc32(repr(source_ids).encode())])
        ends = self.counts.cumsum()
        draws = generator.random((samples, len(source_ids))) * ends[-1]
        return self.ids[np.searchsorted(ends, draws, side="right")]


class PredictionDifference(Scorer):
    """The table of methods describes the options. A `corpus` is needed only with `samples`."""

    @cached_property
    def unigrams(self) -> Unigrams:
        return Unigrams.of(self.need_translator(), self.corpus)

    def __call__(self, batch: Batch) -> Tensor:
        return self.by_sample(batch)[0].mean(1)

    def relevances(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the relevance to each target word of the source's words, and of the target's earlier ones."""
        by_sample, plain = self.by_sample(batch)
        return by_sample.mean(1), self._history(batch, plain)

    def by_sample(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """
        Return the scores, (pairs, samples, target words, source words), in which zeroing counts as one sample.

        The probabilities with nothing hidden, (pairs, T), follow.
        """
        hidden = self._groups(batch.encoded.source.words.padded(NO_WORD))
        rows = Occlusions(*map(np.concatenate, zip(Occlusions.none(len(batch)), hidden, strict=True)))
        places = upload(hidden._asdict(), batch.device)
        matrices = []
        for stand_ins in self._stand_ins(batch):
            scores = self._scaled(self.need_translator().hiding_source(batch, rows, self.budget.tokens, stand_ins))
            plain, without = scores[: len(batch)], scores[len(batch) :]
            matrices.append(batch.to_words(_drops(plain, without, places, batch.source.ids.shape[1])))
        return batch.blanked(torch.stack(matrices, 1)), plain

    def _history(self, batch: Batch, plain: Tensor) -> Tensor:
        """(pairs, target words, target words), with NaN wherever the second word is not before the first"""
        words = batch.encoded.target.words.padded(NO_WORD)
        is_last = words == words.max(1, keepdims=True)  # nothing follows it, so hiding it would change nothing
        hidden = self._groups(np.where(is_last, NO_WORD, words))
        without = self._scaled(self.need_translator().hiding_target(batch, hidden, self.budget.tokens))
        drops = _drops(plain, without, upload(hidden._asdict(), batch.device), words.shape[1])
        own_source = replace(batch, source=batch.target)
        history = own_source.blanked(own_source.to_words(drops))
        # A word's own earlier pieces are not its history.
        return history.masked_fill(torch.ones_like(history, dtype=torch.bool).triu(), math.nan)

    def _groups(self, words: np.ndarray) -> Occlusions:
        """Return the pieces that are hidden together: each piece of a word alone, or all pieces of each word."""
        is_first = is_last = words != NO_WORD
        if self.settings["occlusion"] == "word":
            changes = np.diff(words, prepend=NO_WORD, append=NO_WORD) != 0
            is_first, is_last = is_first & changes[:, :-1], is_last & changes[:, 1:]
        pair, start = np.array(np.nonzero(is_first))
        return Occlusions(pair, start, np.nonzero(is_last)[1] + 1)

    def _stand_ins(self, batch: Batch) -> Iterable[Tensor | None]:
        """Return each sample's ids, (pairs, S), or a lone None for zeroing."""
        samples, ids = self.settings["samples"], batch.encoded.source.ids
        if not samples:
            return [None]
        drawn = np.zeros((samples, *batch.source.ids.shape), np.int64)
        for row in range(len(batch)):
            drawn[:, row, : ids.lengths[row]] = self.unigrams.draw(ids[row], samples, self.settings["seed"])
        return upload({"drawn": drawn}, batch.device)["drawn"].unbind()

    def _scaled(self, log_probs: Tensor) -> Tensor:
        return log_probs if self.settings["log_probs"] else log_probs.exp()


def _drops(plain: Tensor, without: Tensor, places: dict[str, Tensor], pieces: int) -> Tensor:
    """Put each group's drops in the column of its first piece. (pairs, T), (groups, T) -> (pairs, T, pieces)"""
    table = plain.new_zeros(len(plain), pieces, plain.shape[1])
    table[places["pair"], places["start"]] = plain[places["pair"]] - without
    return table.mT
