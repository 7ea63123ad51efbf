"""The `Translator` for models with an encoder and a decoder."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..core.units import Unit
from .batch import Batch, pad
from .cross_attention import AttentionRecorder
from .encoder import TorchEncoder
from .families import family_of
from .families.family import Attention, Family
from .interfaces import Encoder, Occlusion
from .logits import log_probabilities
from .occlusion import OccludedPair, cache_argument
from .packed import can_pack, last_states
from .pieces import NO_WORD, EncodedPair, Pieces, WordTokenizer
from .prompts import NAME_THE_LANGUAGES

logger = logging.getLogger(__name__)

_Text = str | None


def full_context_mask(real_steps: Tensor, model: Any) -> Tensor:
    """Return a decoder mask that lets every step see the whole target. (batch, steps) -> (batch, 1, steps, steps)"""
    visible = real_steps[:, None, None, :].expand(-1, 1, real_steps.shape[1], -1)
    return torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)


def require_both_stacks(family: Family) -> Callable[[Any], Attention]:
    """Return the family's `cross_attention`, or raise if it has none."""
    if family.cross_attention is None:
        kind = "a decoder" if family.translator else "an encoder"
        raise AlignmentError(f"{family.name} is {kind} alone. Training needs a translation model that has both.")
    return family.cross_attention


class Seq2SeqTranslator:
    """Implements `Translator`, which documents the methods that they share. Training uses the others too."""

    is_prompted = False

    def __init__(
        self, model: Any, tokenizer: Any, src_lang: _Text = None, tgt_lang: _Text = None, prefix: _Text = None
    ) -> None:
        family, config = family_of(model), model.config
        cross_attention = require_both_stacks(family)
        self.model, self.tokenizer, self.given_prefix, self.pad_id = model, tokenizer, prefix, config.pad_token_id
        self.prompt = family.prompt(config, tokenizer, src_lang, tgt_lang, prefix is None).with_prefix(prefix)
        self.layers = list(map(cross_attention, family.layers(model.get_decoder())))
        self.depth, self.heads, self.max_pieces = len(self.layers), self.layers[0].heads, family.max_pieces(config)
        start = getattr(config, "decoder_start_token_id", None)
        if family.starts_with_last_label:  # which is the language code in mBART-25, and the end token in mBART-50
            start = self.prompt.target_end[-1]
        self.decoder_start = self.pad_id if start is None else start
        self._end = self.prompt.target_end[0]
        self._source_words = self._target_words = WordTokenizer(tokenizer)
        if family.has_target_vocabulary:
            self._target_words = WordTokenizer(tokenizer, target=True)
        self._warn_of_missing_prefix = self.prompt.needs_prefix

    def encode(self, pair: SentencePair) -> EncodedPair:
        source, prompt = pair.source, self.prompt
        prefix, prefix_words = prompt.prefix, 0
        if typed := prompt.typed_prefix and prompt.typed_prefix.match(source.text):
            prefix, prefix_words = typed[0], sum(end <= typed.end() for _, end in source.offsets)
            if source.provisional and not pair.has_links:  # otherwise someone counts on the words' indices
                source, prefix_words = replace(source, offsets=source.offsets[prefix_words:]), 0
        elif self._warn_of_missing_prefix:
            self._warn_of_missing_prefix = False
            logger.warning("This model has several target languages, so its links may be poor. %s", NAME_THE_LANGUAGES)
        start = [*prompt.source_start, *self._source_words.prefix_ids(prefix)]
        pieces = self._source_words(source, prefix_words, space_before=bool(prefix)).framed(start, prompt.source_end)
        target = self._target_words(pair.translation).framed(prompt.target_start, prompt.target_end)
        return EncodedPair(replace(pair, source=source), pieces, target, prefix_words)

    def batch(self, pairs: Sequence[EncodedPair]) -> Batch:
        return Batch.of(pairs, self.pad_id, self.model.device)

    def attention(self, batch: Batch, units: Sequence[Unit], full_context: bool = False) -> Iterator[Tensor]:
        recorder = AttentionRecorder(self.layers, units)
        with recorder.recording(stop_early=True):  # no layer after the last wanted one is run
            self.run(batch, full_context)
        return (recorder.logits([unit], batch.source_mask)[:, 0].softmax(-1) for unit in units)

    def vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        encoded, decoded = self.run(batch)
        source, target = self.embed_source(batch.source_ids), self.embed_target(batch.target_ids)
        return torch.cat([source, encoded], -1).float(), torch.cat([target, decoded], -1).float()

    def target_log_probs(self, batch: Batch) -> Tensor:
        states, in_word = self.run(batch)[1], batch.target_words != NO_WORD
        found = log_probabilities(self.model, states[in_word], batch.target_ids[in_word])
        return found.new_zeros(in_word.shape).masked_scatter(in_word, found)

    def log_probs(self, pair: EncodedPair, hide: Sequence[Occlusion], max_tokens: int) -> Tensor:
        return OccludedPair(self, pair, max_tokens).log_probs(hide)

    def translate(self, pairs: Sequence[EncodedPair], **options: Any) -> list[str]:
        sources = [pair.source for pair in pairs]
        ids = self.generate(sources, **options)
        # Many models force the last token within the limit to be the end, so only the length shows a cut.
        if cut := int((ids[:, :-1] != self._end).all(1).sum()) * (ids.shape[1] >= self._most_new(sources, options)):
            logger.warning("%d translation(s) did not end within %d tokens, and were cut there.", cut, ids.shape[1])
        return self.decode(ids)

    def as_encoder(self) -> Encoder:
        prompt = other = self.prompt
        if prompt.only_source:
            raise AlignmentError(f"This model's encoder knows only {prompt.only_source}. Use a multilingual one.")
        model, tokenizer = self.model, self.tokenizer
        if prompt.reversible:  # the target is read as a source in its own language
            other = family_of(model).prompt(model.config, tokenizer, prompt.tgt_lang, prompt.src_lang, False)
        return TorchEncoder(model, tokenizer, [(one.source_start, one.source_end) for one in (prompt, other)])

    # The forward pass, in stages

    def decoder_inputs(self, target_ids: Tensor) -> Tensor:
        """Shift the target, so that step t predicts piece t and step t + 1 takes it as input. (batch, pieces)"""
        return torch.nn.functional.pad(target_ids[:, :-1], (1, 0), value=self.decoder_start)

    def embed_source(self, ids: Tensor) -> Tensor:
        """(..., pieces) -> (..., pieces, width). Marian scales outside its embedding module, and the others inside."""
        encoder = self.model.get_encoder()
        return encoder.embed_tokens(ids) * getattr(encoder, "embed_scale", 1)

    def embed_target(self, ids: Tensor) -> Tensor:
        """(..., pieces) -> (..., pieces, width), as the decoder takes them."""
        return self.model.get_decoder().embed_tokens(ids)

    def run_encoder(self, embeddings: Tensor, source_mask: Tensor) -> Tensor:
        """Return the encoder's last states. (batch, source pieces, width) -> the same"""
        stack = self.model.get_encoder()
        run = partial(stack, inputs_embeds=embeddings, attention_mask=source_mask)
        return last_states(stack, run, source_mask) if can_pack(stack) else run().last_hidden_state

    def run_decoder(
        self,
        embeddings: Tensor,
        encoded: Tensor,
        source_mask: Tensor,
        target_mask: Tensor | None = None,
        full_context: bool = False,
        cache: Any = None,
    ) -> Tensor:
        """Return the decoder's last states. `target_mask` is False on any padding. (batch, steps, width) -> the same"""
        stack = self.model.get_decoder()
        real_steps = source_mask.new_ones(embeddings.shape[:2]) if target_mask is None else target_mask
        run = partial(
            stack,
            inputs_embeds=embeddings,
            attention_mask=full_context_mask(real_steps, self.model) if full_context else None,
            encoder_hidden_states=encoded,
            encoder_attention_mask=source_mask,
            use_cache=cache is not None,
            **{cache_argument(stack.__class__): cache},
        )
        if cache is None and can_pack(stack):
            return last_states(stack, run, real_steps, (encoded, source_mask), not full_context)
        return run().last_hidden_state

    def run(self, batch: Batch, full_context: bool = False) -> tuple[Tensor, Tensor]:
        """Return the last states of the encoder and of the decoder, which is fed the batch's own targets."""
        encoded = self.run_encoder(self.embed_source(batch.source_ids), batch.source_mask)
        inputs = self.embed_target(self.decoder_inputs(batch.target_ids))
        return encoded, self.run_decoder(inputs, encoded, batch.source_mask, batch.target_mask, full_context)

    def generate(self, sources: Sequence[Pieces], **options: Any) -> Tensor:
        """Return the model's own translations, (batch, pieces), without the decoder's start or the language code."""
        start = [self.decoder_start, *self.prompt.target_start]
        defaults: dict[str, Any] = {"use_cache": True}
        if "max_new_tokens" not in options:
            defaults["max_length"] = self._usual_length(sources)
        return self.model.generate(
            input_ids=pad([source.ids for source in sources], self.pad_id, self.model.device),
            attention_mask=pad([[1] * len(source) for source in sources], 0, self.model.device),
            decoder_input_ids=pad([start] * len(sources), 0, self.model.device),
            decoder_start_token_id=start[0],
            **(defaults | options | {"num_return_sequences": 1}),
        )[:, len(start) :]

    def _usual_length(self, sources: Sequence[Pieces]) -> int:
        return min(3 * max(map(len, sources)) + 20, self.max_pieces - len(self.prompt.target_end))

    def _most_new(self, sources: Sequence[Pieces], options: dict[str, Any]) -> int:
        """Return the most tokens that `generate` can give with these options."""
        length = options.get("max_length") or self._usual_length(sources)
        new = options.get("max_new_tokens") or self.model.generation_config.max_new_tokens
        return new or length - 1 - len(self.prompt.target_start)

    def decode(self, ids: Tensor) -> list[str]:
        """Turn each row of generated ids into text, up to its end token."""
        return [self._target_words.text_of(takewhile(lambda piece: piece != self._end, row)) for row in ids.tolist()]
