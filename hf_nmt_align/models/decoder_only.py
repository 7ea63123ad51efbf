"""
The `Translator` for models that have only a decoder.

The source's pieces, with the prompt around them, and the target's pieces run as one sequence. Attention is the
library's own eager attention, so rotary positions, grouped keys, norms, caps and windows need no code here.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel, PreTrainedTokenizerBase

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..core.units import Unit
from .batch import Batch
from .chat_prompts import template_for
from .encoded import Encoded, Generated
from .encoder import Encoder
from .hooks import watching, zeroing
from .occlusion import Occlusions, Pass, cache_argument, cache_for, occluded_log_probs
from .pieces import NO_WORD, UNMERGEABLE, WordTokenizer
from .prompts import NAME_THE_LANGUAGES, special_ids
from .translator import SeeAttention, Translator, embeddings_of

logger = logging.getLogger(__name__)


class _PromptedWords(WordTokenizer):
    """Words inside a prompt. A special token that is typed as a word is split like any other text."""

    follows_text = True

    def _word_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return self._call_tokenizer(texts, split_special_tokens=True)


class DecoderOnlyTranslator(Translator):
    is_prompted = True

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        src_lang: str | None,
        tgt_lang: str | None,
        prefix: str | None,
    ) -> None:
        super().__init__(model, tokenizer)
        self._words, self._stack = _PromptedWords(tokenizer), model.get_decoder()
        self.source_words = self.target_words = self._words
        self._attention = self.family.attention_modules(self._stack)
        self.depth, self.heads = len(self._attention), self._stack.config.num_attention_heads
        # Any other kind of layer keeps a running state, which cannot be wound back to an earlier step.
        self._can_resume = self.depth == len(self.family.layers(self._stack))

        prompt = self.family.prompt(model.config, tokenizer, src_lang, tgt_lang, prefix is None)
        before, between, after = template_for(model.config, tokenizer, prompt, prefix)
        # A space belongs to the first piece of the word after it.
        self._spaces = before.endswith(" "), between.endswith(" ")
        start, middle = self._opening(before.removesuffix(" ")), self._continuing(between.removesuffix(" "))
        self.prompt = replace(prompt, source_start=start, source_end=middle, target_end=self._continuing(after)[:1])
        self._ends_with_line = after.startswith("\n")
        self._warn_of_missing_prefix = prompt.needs_prefix

    def _opening(self, text: str) -> list[int]:
        """Tokenise the template's start. A base model's text gets the word-start mark that a typed `<s>` would cost."""
        start = special_ids(self.tokenizer)[0]
        written = self.tokenizer.decode(start)
        if self.tokenizer.chat_template or not text.startswith(written):
            return self._words.prefix_ids(text)
        return start + self._words.prefix_ids(text.removeprefix(written))

    def _continuing(self, text: str) -> list[int]:
        """Tokenise a part of the template without the word-start mark that the start of a text may get."""
        return self._words.prefix_ids(UNMERGEABLE + text)[len(self._words.prefix_ids(UNMERGEABLE)) :]

    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        if self._warn_of_missing_prefix:
            self._warn_of_missing_prefix = False
            logger.warning("The prompt names no target language, so the results may be poor. %s", NAME_THE_LANGUAGES)
        source = self._words([pair.source for pair in pairs], after_space=[self._spaces[0]] * len(pairs))
        target = self._words([pair.translation for pair in pairs], after_space=[self._spaces[1]] * len(pairs))
        source = source.framed(self.prompt.source_start, self.prompt.source_end)
        target = target.framed([], self.prompt.target_end)
        return Encoded(pairs, source, target, np.zeros(len(pairs), np.int64), self.max_pieces, pad_id=0)

    def as_encoder(self) -> Encoder:
        raise AlignmentError("A decoder-only model has no encoder. Use a multilingual one, or the method `attention`.")

    # The forward pass

    def _joined(self, batch: Batch, source_ids: Tensor | None = None) -> Tensor:
        """Return each pair as one row of ids, (pairs, steps). Padding comes last, so no real step sees it."""
        source_ids = batch.source.ids if source_ids is None else source_ids
        steps = torch.arange(int(batch.encoded.lengths.sum(1).max()), device=batch.device)
        source_lengths = batch.source.lengths[:, None]
        sides = torch.cat([source_ids, batch.target.ids], 1)
        positions = torch.where(steps < source_lengths, steps, steps - source_lengths + source_ids.shape[1])
        return sides.gather(1, positions.clamp(max=sides.shape[1] - 1))

    def _target_steps(self, batch: Batch) -> Tensor:
        """Return the step that predicts each target piece, (pairs, T)."""
        offsets = torch.arange(batch.target.ids.shape[1], device=batch.device) * batch.target.mask
        return (batch.source.lengths[:, None] - 1 + offsets).clamp(min=0)

    def _run(self, ids: Tensor, cache: DynamicCache | None = None) -> Tensor:
        options = {cache_argument(self._stack.__class__): cache}
        return self._stack(input_ids=ids, use_cache=cache is not None, **options).last_hidden_state.to(ids.device)

    def _attend(self, batch: Batch, by_layer: Mapping[int, list[Unit]], full_context: bool, see: SeeAttention) -> None:
        """Each row is renormalised over the source's words, since most attention rests on the prompt."""
        if full_context:
            raise AlignmentError("`full_context` needs a model with an encoder and a decoder.")
        steps, is_word = self._target_steps(batch)[..., None], batch.source.words[:, None, None] != NO_WORD

        def read(layer: int, output: tuple[Tensor, ...]) -> None:
            units, to_source = by_layer[layer], output[1][..., : is_word.shape[-1]].to(batch.device)
            rows = [to_source[:, head].take_along_dim(steps + shift, 1) for _, head, shift in units]
            weights = torch.stack(rows, 1).float() * is_word
            see(units, weights / weights.sum(-1, keepdim=True).clamp(min=1e-30))

        with self._running(), watching({layer: self._attention[layer] for layer in by_layer}, read, stop_early=True):
            self._run(self._joined(batch))

    def vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with self._running():
            states = self._run(self._joined(batch))
        embed = self.model.get_input_embeddings()
        source = embed(batch.source.ids).to(batch.device), states[:, : batch.source.ids.shape[1]]
        target = (
            embed(batch.target.ids).to(batch.device),
            states.take_along_dim(self._target_steps(batch)[..., None], 1),
        )
        return torch.cat(source, -1).float(), torch.cat(target, -1).float()

    def hiding_source(self, batch: Batch, rows: Occlusions, max_tokens: int, stand_ins: Tensor | None = None) -> Tensor:
        return self._hiding(batch, rows, max_tokens, None if stand_ins is None else self._joined(batch, stand_ins))

    def hiding_target(self, batch: Batch, rows: Occlusions, max_tokens: int) -> Tensor:
        return self._hiding(batch, rows.shifted(batch.encoded.source.lengths[rows.pair]), max_tokens)

    def _hiding(self, batch: Batch, rows: Occlusions, max_tokens: int, stand_ins: Tensor | None = None) -> Tensor:
        """Nothing before a row's first hidden piece changes, so its keys and values come from the plain pair's."""
        joined, embeddings, plain = self._joined(batch), embeddings_of(self._stack), DynamicCache()
        target_step = (batch.encoded.source.lengths - 1).clip(0)
        hides = rows.stop > rows.start
        resumes = self._can_resume and hides.any()
        first_step = np.where(hides, rows.start, target_step[rows.pair]) * resumes

        def run(part: Pass) -> Tensor:
            ids, hidden = joined[part.pair, part.steps], part.hidden(part.steps)
            if stand_ins is not None:
                ids = torch.where(hidden, stand_ins[part.pair, part.steps], ids)
            with zeroing(embeddings, hidden if stand_ins is None else None):
                return self._run(ids, cache_for(plain, part.pair, part.steps.start) if part.steps.start else None)

        with self._running():
            if resumes:
                self._run(joined, plain)
            return occluded_log_probs(self.model, batch, rows, run, max_tokens, first_step, target_step)

    # Translating

    def translate(self, encoded: Encoded, **options: Any) -> list[Generated]:
        usual = self.model.generation_config.eos_token_id
        ends = [*self.prompt.target_end, *filter(None, usual if isinstance(usual, list) else [usual])]
        defaults: dict[str, Any] = {
            "do_sample": False,
            "use_cache": True,
            "eos_token_id": ends,
            "pad_token_id": ends[0],
        }
        if "max_length" not in options:
            words = encoded.source.words
            longest = int(words.where(words.values != NO_WORD).lengths.max())
            defaults["max_new_tokens"] = min(4 * longest + 20, self.max_pieces - 1)
        source = self.batch(encoded).source
        mask = source.mask.flip(1)  # padded on the left
        ids = torch.full_like(source.ids, ends[0]).masked_scatter(mask, source.ids[source.mask])
        with self._running():
            whole = self.model.generate(
                ids, attention_mask=mask.long(), **(defaults | options | {"num_return_sequences": 1})
            )
        return [self._read(row, ends) for row in whole[:, ids.shape[1] :].tolist()]

    def _read(self, generated: list[int], ends: list[int]) -> Generated:
        text = self._words.text_of(takewhile(lambda piece: piece not in ends, generated))
        if self._ends_with_line and "\n" in text:
            return Generated(text.partition("\n")[0], is_cut=False)
        return Generated(text, is_cut=set(generated).isdisjoint(ends))
