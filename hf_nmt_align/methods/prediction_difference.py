"""Prediction difference: how much a target piece's probability drops when another piece is taken away."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..models.batch import Batch, EncodedPair, membership
from ..models.pieces import NO_WORD, Pieces
from ..models.translator import Translator
from ..settings import AlignmentSettings
from .contribution import Contribution

# Neighbouring history occlusions share one prefix. A large group recomputes more of it, but a small pass is slow.
_MIN_GROUP = 8
_MIN_GROUP_STEPS = 320


class Unigrams(NamedTuple):
    """How often each source piece occurs in a corpus."""

    ids: np.ndarray
    counts: np.ndarray

    def draw(self, source: Pieces, samples: int, seed: int) -> Tensor:
        """
        Replacements for every piece, (samples, source pieces).

        They depend only on the seed and the sentence, never on its batch, and more samples extend fewer.
        """
        generator = np.random.default_rng([seed, zlib.crc32(repr(source.ids).encode())])
        ends = self.counts.cumsum()
        draws = generator.random((samples, len(source))) * ends[-1]
        return torch.from_numpy(self.ids[np.searchsorted(ends, draws, side="right")])


def occlusion_masks(words: Tensor, occlusion: str) -> Tensor:
    """(pieces,) word indices -> (occlusions, pieces), True on what each removes. Only pieces of words are removed."""
    if occlusion == "word":
        masks = membership(words, int(words.max()) + 1).bool()
        return masks[masks.any(1)]
    return torch.eye(len(words), dtype=torch.bool, device=words.device)[words != NO_WORD]


def spread_over_pieces(drops: Tensor, masks: Tensor) -> Tensor:
    """Share each occlusion's drop among its pieces, so that summing a word's pieces counts it once.

    (..., occlusions, target pieces), (occlusions, pieces) -> (..., target pieces, pieces)
    """
    return drops.mT @ (masks / masks.sum(1, keepdim=True))


class _SourcePass(NamedTuple):
    drops: Tensor  # (samples, target pieces, source pieces)
    scores: Tensor  # (target pieces,), with nothing removed
    encoded: Tensor  # (1, source pieces, width), with nothing removed


class PredictionDifference:
    def __init__(
        self, translator: Translator, settings: AlignmentSettings, max_tokens: int, unigrams: Unigrams | None = None
    ) -> None:
        self.translator = translator
        self.settings = settings
        self.max_tokens = max_tokens
        self.unigrams = unigrams

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        return [self.matrices_by_sample(pair).mean(0) for pair in pairs]

    def matrices_by_sample(self, pair: EncodedPair) -> np.ndarray:
        """(samples, target words, source words). Zeroing counts as one sample."""
        batch = self.translator.batch([pair])  # one pair's occlusions fill a batch of their own, with no padding
        return batch.split(batch.to_words(self._occlude_source(batch).drops)[None])[0]

    def contribution(self, pair: EncodedPair) -> Contribution:
        batch = self.translator.batch([pair])
        source = self._occlude_source(batch)
        # The same merging of pieces into words, with the target in the source's place.
        own = Batch.of([replace(pair, source=pair.target)], 0, batch.target_ids.device)
        (history,) = own.split(own.to_words(self._occlude_history(batch, source)[None]))
        history[np.triu_indices(len(history))] = np.nan  # a word's own earlier pieces are not its history
        return Contribution(batch.split(batch.to_words(source.drops)[None])[0].mean(0), history)

    def _occlude_source(self, batch: Batch) -> _SourcePass:
        translator = self.translator
        masks = occlusion_masks(batch.source_words[0], self.settings.occlusion)
        embeddings, inputs = translator.embed_source(batch.source_ids), self._decoder_inputs(batch)
        if self.unigrams:
            drawn = self.unigrams.draw(batch.pairs[0].source, self.settings.samples, self.settings.seed)
            replacements = translator.embed_source(drawn.to(masks.device))
        else:
            replacements = torch.zeros_like(embeddings)

        # Variant 0 removes nothing. The others are every (sample, occlusion), built only as their turn comes.
        all_masks = torch.cat([masks.new_zeros(1, masks.shape[1]), masks])
        variants = [(0, 0)] + [(sample, k + 1) for sample in range(len(replacements)) for k in range(len(masks))]
        passes = math.ceil(len(variants) / self._rows_a_pass(batch))
        parts: list[Tensor] = []
        unchanged: list[Tensor] = []
        for part in torch.tensor(variants, device=masks.device).tensor_split(passes):
            source_mask = batch.source_mask.expand(len(part), -1)
            occluded = torch.where(all_masks[part[:, 1], :, None], replacements[part[:, 0]], embeddings)
            encoded = translator.run_encoder(occluded, source_mask)
            states = translator.run_decoder(inputs.expand(len(part), -1, -1), encoded, source_mask)
            parts.append(
                self._piece_scores(batch, states, (batch.target_words[:, :-1] != NO_WORD).expand(len(part), -1))
            )
            unchanged = unchanged or [encoded[:1]]
        scores = torch.cat(parts)
        drops = (scores[0] - scores[1:]).view(len(replacements), len(masks), scores.shape[1])
        return _SourcePass(spread_over_pieces(drops, masks), scores[0], unchanged[0])

    def _occlude_history(self, batch: Batch, source: _SourcePass) -> Tensor:
        """The drop of each target piece when an earlier word's piece is zeroed, (target pieces, target pieces)."""
        translator, words = self.translator, batch.target_words[0]
        # Nothing follows the last word, so removing it changes nothing.
        masks = occlusion_masks(words.masked_fill(words == words.max(), NO_WORD), self.settings.occlusion)
        if not len(masks):
            return source.scores.new_zeros(len(words), len(words))
        inputs = self._decoder_inputs(batch)
        cache = translator.decoder_cache(inputs, source.encoded, batch.source_mask)
        drops, waiting = [], masks
        while len(waiting):
            start = int(waiting[0].nonzero()[0]) + 1  # the steps before it are unchanged for the whole group
            size = min(max(_MIN_GROUP, _MIN_GROUP_STEPS // (len(words) - start)), self._rows_a_pass(batch))
            group, waiting = waiting[:size], waiting[size:]
            zeroed = group.roll(1, 1)[:, :-1]  # piece k is the input of step k + 1
            occluded = inputs[:, start:].masked_fill(zeroed[:, start:, None], 0)
            states = translator.continue_decoder(cache, start, occluded, source.encoded, batch.source_mask)
            later = words > (group * words).amax(1, keepdim=True)
            drops.append(later * (source.scores - self._piece_scores(batch, states, later[:, start:-1], start)))
        return spread_over_pieces(torch.cat(drops), masks)

    def _decoder_inputs(self, batch: Batch) -> Tensor:
        """(1, steps, width), without the last step, which predicts only the end of the sentence."""
        steps = max(1, batch.target_ids.shape[1] - 1)
        return self.translator.embed_target(self.translator.decoder_inputs(batch.target_ids)[:, :steps])

    def _rows_a_pass(self, batch: Batch) -> int:
        return max(1, self.max_tokens // sum(batch.pairs[0].lengths))

    def _piece_scores(self, batch: Batch, states: Tensor, wanted: Tensor, first_step: int = 0) -> Tensor:
        """
        The probability (or its log) of the target piece at each wanted step, and 0 at the others.

        (variants, steps, width), (variants, steps) -> (variants, target pieces)
        """
        variant, step = wanted.nonzero(as_tuple=True)
        values = self.translator.log_probabilities(states[variant, step], batch.target_ids[0, step + first_step])
        scores = values.new_zeros(len(states), batch.target_ids.shape[1])
        scores[variant, step + first_step] = values if self.settings.log_probs else values.exp()
        return scores
