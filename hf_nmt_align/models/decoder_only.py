"""
The `Translator` for models that have only a decoder.

The source's pieces, with the prompt around them, and the target's pieces run as one sequence. Attention is the
library's own eager attention, so rotary positions, grouped keys, norms, caps and windows need no code here.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..core.units import Unit
from .batch import Batch, pad
from .chat_prompts import template_for
from .families import family_of
from .hooks import recording
from .interfaces import Encoder, Occlusion
from .logits import log_probabilities
from .occlusion import cache_argument, shared_cache
from .pieces import NO_WORD, UNMERGEABLE, EncodedPair, WordTokenizer
from .precision import with_modules
from .prompts import NAME_THE_LANGUAGES

logger = logging.getLogger(__name__)

_GROUP = 8  # so many neighbouring occlusions share a prefix


class _PromptedWords(WordTokenizer):
    """Words inside a prompt. A special token that is typed as a word is split like any other text."""

    follows_text = True

    def _tokenize(self, text: str) -> tuple[int, ...]:
        return self._encoded(text, split_special_tokens=True)


class _NotedCall(nn.Module):
    """Stands in for a layer, and only notes the masks and positions that the library would call it with."""

    def forward(self, states: Tensor, *arguments: Any, noted: list[Any], **options: Any) -> Tensor:
        noted.append((states, arguments, options))
        return states


class DecoderOnlyTranslator:
    """Implements `Translator`, which documents the methods."""

    is_prompted = True

    def __init__(
        self, model: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, prefix: str | None
    ) -> None:
        family = self._family = family_of(model)
        self.tokenizer, self._words = tokenizer, _PromptedWords(tokenizer)
        self.model = with_modules(model, {})  # the caller's own keeps its kind of attention
        self.model.set_attn_implementation("eager")
        self._stack = self.model.get_decoder()
        self._layers = family.layers(self._stack)
        self._rehearsal = with_modules(self._stack, {layer: _NotedCall() for layer in self._layers})
        self.depth, self.heads = len(self._layers), self._stack.config.num_attention_heads
        self.max_pieces = family.max_pieces(model.config)

        prompt = family.prompt(model.config, tokenizer, src_lang, tgt_lang, prefix is None)
        before, between, after = template_for(tokenizer, prompt, prefix)
        # A space belongs to the first piece of the word after it.
        self._spaces = before.endswith(" "), between.endswith(" ")
        start = list(self._words.prefix_ids(before.removesuffix(" ")))
        middle, end = self._continuing(between.removesuffix(" ")), self._continuing(after)[:1]
        self.prompt = replace(prompt, source_start=start, source_end=middle, target_end=end)
        self._ends_with_line = after.startswith("\n")
        self._warn_of_missing_prefix = prompt.needs_prefix

    def _continuing(self, text: str) -> list[int]:
        """Tokenise a part of the template without the word-start mark that the start of a text may get."""
        return list(self._words.prefix_ids(UNMERGEABLE + text)[len(self._words.prefix_ids(UNMERGEABLE)) :])

    def encode(self, pair: SentencePair) -> EncodedPair:
        if self._warn_of_missing_prefix:
            self._warn_of_missing_prefix = False
            logger.warning("The prompt names no target language, so the results may be poor. %s", NAME_THE_LANGUAGES)
        source = self._words(pair.source, space_before=self._spaces[0])
        target = self._words(pair.translation, space_before=self._spaces[1]).framed([], self.prompt.target_end)
        return EncodedPair(pair, source.framed(self.prompt.source_start, self.prompt.source_end), target)

    def batch(self, pairs: Sequence[EncodedPair]) -> Batch:
        return Batch.of(pairs, 0, self.model.device)

    def _joined(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each pair as one row of ids, and the step that predicts each target piece, (batch, T)."""
        ids = pad([pair.source.ids + pair.target.ids for pair in batch.pairs], 0, self.model.device)
        offsets = torch.arange(batch.target_ids.shape[1], device=ids.device) * batch.target_mask
        return ids, (batch.source_mask.sum(1, keepdim=True) - 1 + offsets).clamp(min=0)

    def attention(self, batch: Batch, units: Sequence[Unit], full_context: bool = False) -> Iterator[Tensor]:
        """Each row is renormalised over the source's words, since most attention rests on the prompt."""
        if full_context:
            raise AlignmentError("`full_context` needs a model with an encoder and a decoder.")
        (ids, steps), rows = self._joined(batch), torch.arange(len(batch.pairs), device=self.model.device)[:, None]
        is_word, waiting = batch.source_words[:, None] != NO_WORD, list(units)
        ready: dict[Unit, Tensor] = {}
        for layer, weights in zip(range(max(units).layer + 1), self._attention_by_layer(ids), strict=False):
            for unit in (unit for unit in units if unit.layer == layer):
                own = weights[rows, unit.head, steps + unit.shift, : is_word.shape[2]].float() * is_word
                ready[unit] = own / own.sum(-1, keepdim=True).clamp(min=1e-30)
            while waiting and waiting[0] in ready:
                yield ready.pop(waiting.pop(0))

    def _attention_by_layer(self, ids: Tensor) -> Iterator[Tensor]:
        """Run one layer at a time, and yield its weights, (batch, heads, steps, steps). Padding comes last, unseen."""
        calls: list[Any] = []
        self._rehearsal(input_ids=ids, use_cache=False, noted=calls)
        states, seen = calls[0][0], dict[int, Tensor]()
        for layer, (_, arguments, options) in zip(self._layers, calls, strict=True):
            with recording({0: self._family.causal_attention(layer)}, seen, part=1):  # type: ignore[misc]
                states = layer(states, *arguments, **options)
            yield seen.pop(0)

    def _last_states(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the states at the source's pieces, and at the steps that predict the target's."""
        ids, steps = self._joined(batch)
        states = self._stack(input_ids=ids, use_cache=False).last_hidden_state
        return states[:, : batch.source_ids.shape[1]], states.take_along_dim(steps[..., None], 1)

    def vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        embed, (source, target) = self.model.get_input_embeddings(), self._last_states(batch)
        sides = (embed(batch.source_ids), source), (embed(batch.target_ids), target)
        return torch.cat(sides[0], -1).float(), torch.cat(sides[1], -1).float()

    def target_log_probs(self, batch: Batch) -> Tensor:
        states, in_word = self._last_states(batch)[1], batch.target_words != NO_WORD
        found = log_probabilities(self.model, states[in_word], batch.target_ids[in_word])
        return found.new_zeros(in_word.shape).masked_scatter(in_word, found)

    def log_probs(self, pair: EncodedPair, hide: Sequence[Occlusion], max_tokens: int) -> Tensor:
        """Nothing before a variant's first hidden piece changes, so its keys and values come from the plain pass."""
        batch, sources, embed = self.batch([pair]), len(pair.source), self.model.get_input_embeddings()
        ids, steps = (one[0] for one in self._joined(batch))
        in_word, cache = batch.target_words[0] != NO_WORD, DynamicCache()

        def scores(inputs: Tensor, start: int, past: Any, usual: Tensor) -> Tensor:
            """(variants, steps from `start`, width) -> (variants, T)"""
            options = {cache_argument(self._stack.__class__): past}
            states = self._stack(inputs_embeds=inputs, use_cache=True, **options).last_hidden_state
            wanted, found = in_word & (steps >= start), usual.repeat(len(inputs), 1)
            pieces = batch.target_ids[0, wanted].repeat(len(inputs))
            own = log_probabilities(self.model, states[:, steps[wanted] - start].flatten(0, 1), pieces)
            found[:, wanted] = own.view(len(inputs), -1)
            return found

        plain = embed(ids)
        results = scores(plain[None], 0, cache, torch.zeros_like(steps).float()).repeat(1 + len(hide), 1)
        places = [[*one.source, *(sources + k for k in one.target)] for one in hide]
        order = sorted((k for k in range(len(hide)) if places[k]), key=lambda k: min(places[k]))
        size = max(1, min(_GROUP, max_tokens // len(ids)))
        for group in (order[k : k + size] for k in range(0, len(order), size)):
            start, inputs = min(places[group[0]]), plain.repeat(len(group), 1, 1)
            for row, k in zip(inputs, group, strict=True):
                row[places[k]] = embed(ids.new_tensor(hide[k].replacements)) if hide[k].replacements else 0
            past = shared_cache(cache, len(group), start) if start else DynamicCache()
            results[[k + 1 for k in group]] = scores(inputs[:, start:], start, past, results[0])
        return results

    def translate(self, pairs: Sequence[EncodedPair], **options: Any) -> list[str]:
        prompts, usual = [pair.source.ids[::-1] for pair in pairs], self.model.generation_config.eos_token_id
        ends = [*self.prompt.target_end, *filter(None, usual if isinstance(usual, list) else [usual])]
        defaults: dict[str, Any] = {
            "do_sample": False,
            "use_cache": True,
            "eos_token_id": ends,
            "pad_token_id": ends[0],
        }
        if "max_length" not in options:
            longest = max(sum(word != NO_WORD for word in pair.source.words) for pair in pairs)
            defaults["max_new_tokens"] = min(4 * longest + 20, self.max_pieces - 1)
        ids = pad(prompts, ends[0], self.model.device).flip(1)  # padded on the left
        mask = pad([[1] * len(prompt) for prompt in prompts], 0, self.model.device).flip(1)
        new = self.model.generate(ids, attention_mask=mask, **(defaults | options | {"num_return_sequences": 1}))
        rows = new[:, ids.shape[1] :].tolist()
        texts = [self._words.text_of(takewhile(lambda piece: piece not in ends, row)) for row in rows]
        has_ended = (
            set(row) & set(ends) or (self._ends_with_line and "\n" in text)
            for row, text in zip(rows, texts, strict=True)
        )
        if cut := len(rows) - sum(map(bool, has_ended)):
            logger.warning("%d translation(s) did not end within %d tokens, and were cut there.", cut, len(rows[0]))
        return [text.partition("\n")[0] for text in texts] if self._ends_with_line else texts

    def as_encoder(self) -> Encoder:
        raise AlignmentError("A decoder-only model has no encoder. Use a multilingual one, or the method `attention`.")
