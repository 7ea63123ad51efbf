"""Prediction difference: how much a target piece's probability drops when a source piece is taken away."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import AlignmentError
from ..models.batch import Batch, EncodedPair, membership
from ..models.pieces import NO_WORD, Pieces
from ..models.translator import Translator
from ..settings import AlignmentSettings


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


class PredictionDifference:
    def __init__(
        self, translator: Translator, settings: AlignmentSettings, max_tokens: int, unigrams: Unigrams | None = None
    ) -> None:
        if settings.samples and unigrams is None:
            raise AlignmentError(
                "Sampled prediction difference draws replacement words from a corpus. "
                "Pass its source sentences, or its file, as `unigram_corpus`."
            )
        self.translator = translator
        self.settings = settings
        self.max_tokens = max_tokens
        self.unigrams = unigrams

    def __call__(self, pairs: Sequence[EncodedPair]) -> list[np.ndarray]:
        # One pair's occlusions fill a batch of their own, with no padding at all.
        batches = (self.translator.batch([pair]) for pair in pairs)
        return [batch.split(batch.to_words(self.relevance(batch).mean(0, keepdim=True)))[0] for batch in batches]

    def relevance(self, batch: Batch) -> Tensor:
        """For a batch of one pair, (samples, target pieces, source pieces). Zeroing counts as one sample."""
        masks = occlusion_masks(batch.source_words[0], self.settings.occlusion)
        embeddings = self.translator.embed_source(batch.source_ids)
        if self.settings.samples and self.unigrams:
            drawn = self.unigrams.draw(batch.pairs[0].source, self.settings.samples, self.settings.seed)
            replacements = self.translator.embed_source(drawn.to(masks.device))
        else:
            replacements = torch.zeros_like(embeddings)

        # Variant 0 removes nothing. The others are every (sample, occlusion), built only as their turn comes.
        all_masks = torch.cat([masks.new_zeros(1, masks.shape[1]), masks])
        variants = [(0, 0)] + [(sample, k + 1) for sample in range(len(replacements)) for k in range(len(masks))]
        rows = max(1, self.max_tokens // sum(batch.pairs[0].lengths))
        scores = torch.cat(
            [
                self._target_scores(
                    batch, torch.where(all_masks[part[:, 1], :, None], replacements[part[:, 0]], embeddings)
                )
                for part in torch.tensor(variants, device=masks.device).tensor_split(-(-len(variants) // rows))
            ]
        )
        drops = (scores[0] - scores[1:]).view(len(replacements), len(masks), scores.shape[1])
        return spread_over_pieces(drops, masks)

    def _target_scores(self, batch: Batch, embeddings: Tensor) -> Tensor:
        """(variants, source pieces, width) -> (variants, target pieces)"""
        translator, variants = self.translator, len(embeddings)
        # No word is predicted at the last step, only the end of the sentence.
        inputs = translator.embed_target(
            translator.decoder_inputs(batch.target_ids)[:, : max(1, batch.target_ids.shape[1] - 1)]
        )
        mask = batch.source_mask.expand(variants, -1)
        states = translator.run_decoder(inputs.expand(variants, -1, -1), translator.run_encoder(embeddings, mask), mask)
        return self.piece_scores(batch, states, (batch.target_words[:, :-1] != NO_WORD).expand(variants, -1))

    def piece_scores(self, batch: Batch, states: Tensor, wanted: Tensor, first_step: int = 0) -> Tensor:
        """
        The probability (or its log) of the target piece at each wanted step, and 0 at the others.

        (variants, steps, width), (variants, steps) -> (variants, target pieces)
        """
        variant, step = wanted.nonzero(as_tuple=True)
        values = self.translator.log_probabilities(states[variant, step], batch.target_ids[0, step + first_step])
        scores = values.new_zeros(len(states), batch.target_ids.shape[1])
        scores[variant, step + first_step] = values if self.settings.log_probs else values.exp()
        return scores
