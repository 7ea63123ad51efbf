"""The target's probabilities under an encoder-decoder model, when pieces of the source or of the target are hidden."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache

from .interfaces import Occlusion
from .logits import log_probabilities
from .pieces import NO_WORD, EncodedPair

if TYPE_CHECKING:
    from .seq2seq import Seq2SeqTranslator

# Neighbouring target occlusions share one prefix. A large group recomputes more of it, but a small pass is slow.
_MIN_GROUP = 8
_MIN_GROUP_STEPS = 320


class OccludedPair:
    """Runs the variants of one pair. They are all of one length, so they fill batches of their own with no padding."""

    def __init__(self, translator: Seq2SeqTranslator, pair: EncodedPair, max_tokens: int) -> None:
        self._translator, self._batch = translator, translator.batch([pair])
        self._rows_a_pass = max(1, max_tokens // sum(pair.lengths))
        # The last step predicts only the end of the sentence, so it is left out.
        steps = translator.decoder_inputs(self._batch.target_ids)[:, : max(1, len(pair.target) - 1)]
        self._inputs = translator.embed_target(steps)  # (1, steps, width)
        self._predicts_word = self._batch.target_words[:, : steps.shape[1]] != NO_WORD

    def log_probs(self, hide: Sequence[Occlusion]) -> Tensor:
        """See `Translator.log_probs`. -> (1 + occlusions, target pieces)"""
        rows = sorted(range(len(hide)), key=lambda k: min(hide[k].target, default=-1))
        scores, encoded = self._hide_source([Occlusion(), *(hide[k] for k in rows if not hide[k].target)])
        later = self._hide_target([hide[k] for k in rows if hide[k].target], scores[0], encoded)
        return torch.cat([scores, *later])[[0, *(np.argsort(rows) + 1).tolist()]]

    def _hide_source(self, hide: Sequence[Occlusion]) -> tuple[Tensor, Tensor]:
        """Return the scores of each variant, and the encoder's output for the first."""
        translator, ids = self._translator, self._batch.source_ids.cpu().repeat(len(hide), 1)
        zeroed = torch.zeros_like(ids, dtype=torch.bool)
        for row, (positions, _, replacements) in enumerate(hide):
            if replacements:
                ids[row, list(positions)] = torch.tensor(replacements)
            else:
                zeroed[row, list(positions)] = True
        scores, first = [], list[Tensor]()
        for rows in torch.arange(len(hide)).tensor_split(math.ceil(len(hide) / self._rows_a_pass)):
            mask = self._batch.source_mask.expand(len(rows), -1)
            embeddings = translator.embed_source(ids[rows].to(mask.device))
            encoded = translator.run_encoder(embeddings.masked_fill(zeroed[rows, :, None].to(mask.device), 0), mask)
            states = translator.run_decoder(self._inputs.expand(len(rows), -1, -1), encoded, mask)
            wanted = self._predicts_word.expand(len(rows), -1)
            scores.append(self._scores(states, wanted, torch.zeros_like(self._batch.target_ids[0]).float()))
            first = first or [encoded[:1]]
        return torch.cat(scores), first[0]

    def _hide_target(self, hide: Sequence[Occlusion], unchanged: Tensor, encoded: Tensor) -> Iterator[Tensor]:
        """Yield the scores of each group of variants. They are sorted, and reuse the steps before their first piece."""
        if not hide:
            return
        run, mask, steps = self._translator.run_decoder, self._batch.source_mask, self._inputs.shape[1]
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        run(self._inputs, encoded, mask, cache=cache)
        while hide:
            start = min(min(hide[0].target) + 1, steps - 1)  # piece k is the input of step k + 1
            size = min(max(_MIN_GROUP, _MIN_GROUP_STEPS // (steps + 1 - start)), self._rows_a_pass)
            group, hide = hide[:size], hide[size:]
            zeroed = mask.new_tensor([[step - 1 in one.target for step in range(start, steps)] for one in group])
            own, source = cache.self_attention_cache, cache.cross_attention_cache
            past = EncoderDecoderCache(shared_cache(own, len(group), start), shared_cache(source, len(group)))
            inputs = self._inputs[:, start:].masked_fill(zeroed[..., None], 0)
            memory = encoded.expand(len(group), -1, -1), mask.expand(len(group), -1)
            states = run(inputs, *memory, cache=past)
            yield self._scores(states, self._predicts_word[:, start:] & (zeroed.cumsum(1) > 0), unchanged, start)

    def _scores(self, states: Tensor, wanted: Tensor, others: Tensor, first_step: int = 0) -> Tensor:
        """
        Return log P of the target piece at each wanted step, and the value in `others` elsewhere.

        (variants, steps, width), (variants, steps), (target pieces,) -> (variants, target pieces)
        """
        variant, step = wanted.nonzero(as_tuple=True)
        scores, ids = others.repeat(len(states), 1), self._batch.target_ids[0, step + first_step]
        scores[variant, step + first_step] = log_probabilities(self._translator.model, states[variant, step], ids)
        return scores


def shared_cache(cache: Any, variants: int, steps: int | None = None) -> Any:
    """Return the first `steps` of one pair's keys and values, as a cache for so many variants."""
    copy = DynamicCache()
    for index, layer in enumerate(cache.layers):
        copy.update(*(kept[:, :, :steps].expand(variants, -1, -1, -1) for kept in (layer.keys, layer.values)), index)
    return copy


@lru_cache
def cache_argument(decoder: Any) -> str:
    """Return the name by which a decoder class takes its cache. transformers renamed it, and ignores a wrong one."""
    return "cache" if "cache" in signature(decoder.forward).parameters else "past_key_values"
