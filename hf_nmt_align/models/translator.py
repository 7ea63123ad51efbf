"""One interface to every supported translation model."""

import hashlib
import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache

from ..errors import AlignmentError
from ..sentences import Sentence, SentencePair
from . import families
from .batch import Batch, EncodedPair, pad
from .blocks import Stack, cross_attention_layers
from .cross_attention import AttentionRecorder
from .packed import can_pack, last_states
from .pieces import Pieces, WordTokenizer
from .prompts import build_prompt

logger = logging.getLogger(__name__)

_LOGITS_AT_ONCE = 1 << 23  # 32 MB, unless the vocabulary is so large that this is under `_LEAST_ROWS`
_LEAST_ROWS = 128  # with fewer, the time goes on reading the vocabulary's weights again and again


@contextmanager
def inference(model: Any) -> Iterator[None]:
    """Run without dropout or gradients, and leave every module in the mode it had."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        with torch.no_grad():
            yield
    finally:
        for module in training:
            module.training = True


def full_context_mask(real_steps: Tensor, model: Any) -> Tensor:
    """A decoder mask that lets every step see the whole target. (batch, steps) bool -> (batch, 1, steps, steps)"""
    visible = real_steps[:, None, None, :].expand(-1, 1, real_steps.shape[1], -1)
    return torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)


class Translator:
    """A translation model and its tokenizer, set up for one direction."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        prefix: str | None = None,
    ) -> None:
        families.require_translation_model(model)
        self.model, self.tokenizer = model, tokenizer
        self.given_prefix, self.pad_id = prefix, model.config.pad_token_id
        self.prompt = build_prompt(model, tokenizer, src_lang, tgt_lang, prefix)
        self.layers = cross_attention_layers(model)
        self.max_pieces = families.max_pieces(model.config)
        self._source_words = WordTokenizer(tokenizer)
        # Only Marian has a second vocabulary, and M2M100 refuses `text_target` until it is given a language.
        is_marian = model.config.model_type == "marian"
        self._target_words = WordTokenizer(tokenizer, target=True) if is_marian else self._source_words
        self._warn_of_missing_prefix = self.prompt.needs_prefix

    # Words to pieces

    def encode(self, pair: SentencePair) -> EncodedPair:
        source, pieces, prefix_words = self.encode_source(pair)
        target = self._target_words(pair.translation).framed(self.prompt.target_start, self.prompt.target_end)
        return EncodedPair(replace(pair, source=source), pieces, target, prefix_words)

    def encode_source(self, pair: SentencePair) -> tuple[Sentence, Pieces, int]:
        """The source, its pieces, and how many of its first words are a prefix that the caller typed."""
        source, prefix, prefix_words = pair.source, self.prompt.prefix, 0
        if typed := self.prompt.typed_prefix and self.prompt.typed_prefix.match(source.text):
            prefix, prefix_words = typed[0], sum(end <= typed.end() for _, end in source.offsets)
            if source.provisional and not pair.has_links:  # otherwise someone counts on the words' indices
                source, prefix_words = replace(source, offsets=source.offsets[prefix_words:]), 0
        elif self._warn_of_missing_prefix:
            self._warn_of_missing_prefix = False
            logger.warning(
                "This model has several target languages. Name the languages with --src-lang and --tgt-lang "
                "(`src_lang=` and `tgt_lang=` in Python) for better results."
            )
        start = self.prompt.source_start + self._source_words(Sentence.from_words([prefix])).ids
        pieces = self._source_words(source, prefix_words, space_before=bool(prefix))
        return source, pieces.framed(start, self.prompt.source_end), prefix_words

    def batch(self, pairs: Sequence[EncodedPair]) -> Batch:
        return Batch.of(pairs, self.pad_id, self.model.device)

    def decoder_inputs(self, target_ids: Tensor) -> Tensor:
        """Step t predicts target piece t, and step t + 1 takes it as input. (batch, pieces) -> (batch, pieces)"""
        return torch.nn.functional.pad(target_ids[:, :-1], (1, 0), value=self.prompt.decoder_start)

    # The forward pass, in stages

    def embed_source(self, ids: Tensor) -> Tensor:
        """(..., pieces) -> (..., pieces, width). Marian scales outside its embedding module, the others inside."""
        encoder = self.model.get_encoder()
        return encoder.embed_tokens(ids) * getattr(encoder, "embed_scale", 1)

    def embed_target(self, ids: Tensor) -> Tensor:
        """(..., pieces) -> (..., pieces, width), as the decoder takes them."""
        return self.model.get_decoder().embed_tokens(ids)

    def run_encoder(self, embeddings: Tensor, source_mask: Tensor) -> Tensor:
        """(batch, source pieces, width) -> the same"""
        stack = Stack(self.model.get_encoder())
        run = partial(stack.module, inputs_embeds=embeddings, attention_mask=source_mask)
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
        """(batch, steps, width) -> the same. `target_mask` is False on padding, if there is any."""
        stack = Stack(self.model.get_decoder())
        real_steps = source_mask.new_ones(embeddings.shape[:2]) if target_mask is None else target_mask
        run = partial(
            stack.module,
            inputs_embeds=embeddings,
            attention_mask=full_context_mask(real_steps, self.model) if full_context else None,
            encoder_hidden_states=encoded,
            encoder_attention_mask=source_mask,
            cache=cache,
            use_cache=cache is not None,
        )
        if cache is None and can_pack(stack):
            return last_states(stack, run, real_steps, (encoded, source_mask), causal=not full_context)
        return run().last_hidden_state

    def run(self, batch: Batch, full_context: bool = False) -> tuple[Tensor, Tensor]:
        """The last states of the encoder and the decoder, with the given target forced."""
        encoded = self.run_encoder(self.embed_source(batch.source_ids), batch.source_mask)
        inputs = self.embed_target(self.decoder_inputs(batch.target_ids))
        return encoded, self.run_decoder(inputs, encoded, batch.source_mask, batch.target_mask, full_context)

    def decoder_cache(self, embeddings: Tensor, encoded: Tensor, source_mask: Tensor) -> Any:
        """The decoder's keys and values for one pair, for `continue_decoder`."""
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        self.run_decoder(embeddings, encoded, source_mask, cache=cache)
        return cache

    def continue_decoder(
        self, cache: Any, step: int, embeddings: Tensor, encoded: Tensor, source_mask: Tensor
    ) -> Tensor:
        """Run variants of one target from `step` on, reusing the steps before. (variants, steps, width) -> the same"""
        variants = len(embeddings)

        def shared(part: Any, end: int | None) -> Any:
            copy = DynamicCache()
            for index, layer in enumerate(part.layers):
                copy.update(
                    *(kept[:, :, :end].expand(variants, -1, -1, -1) for kept in (layer.keys, layer.values)), index
                )
            return copy

        past = EncoderDecoderCache(shared(cache.self_attention_cache, step), shared(cache.cross_attention_cache, None))
        return self.run_decoder(
            embeddings, encoded.expand(variants, -1, -1), source_mask.expand(variants, -1), cache=past
        )

    def log_probabilities(self, states: Tensor, ids: Tensor) -> Tensor:
        """log P(id) under each decoder state, in bounded memory. (n, width), (n,) -> (n,)"""
        head = self.model.get_output_embeddings()
        if getattr(self.model.config, "scale_decoder_outputs", False):
            states = states * states.shape[-1] ** -0.5
        rows = max(_LEAST_ROWS, _LOGITS_AT_ONCE // head.out_features)
        parts = []
        for some_states, some_ids in zip(states.split(rows), ids.split(rows), strict=True):
            logits = head(some_states).float()
            if hasattr(self.model, "final_logits_bias"):
                logits += self.model.final_logits_bias
            parts.append(logits.log_softmax(-1).gather(-1, some_ids[:, None])[:, 0])
        return torch.cat(parts)

    def record_attention(self, batch: Batch, layers: Collection[int], full_context: bool = False) -> AttentionRecorder:
        """Run only as far as the last of `layers`."""
        recorder = AttentionRecorder(self.layers, layers)
        with recorder.recording(stop_early=True):
            self.run(batch, full_context)
        return recorder

    def generate(self, sources: Sequence[Pieces], **options: Any) -> Tensor:
        """The model's own translations, (batch, pieces), without the decoder's start or the language code."""
        start = [self.prompt.decoder_start, *self.prompt.target_start]
        defaults: dict[str, Any] = {"use_cache": True}
        if "max_new_tokens" not in options:
            defaults["max_length"] = min(3 * max(map(len, sources)) + 20, self.max_pieces - len(self.prompt.target_end))
        return self.model.generate(
            input_ids=pad([source.ids for source in sources], self.model.config.pad_token_id, self.model.device),
            attention_mask=pad([[1] * len(source) for source in sources], 0, self.model.device),
            decoder_input_ids=pad([start] * len(sources), 0, self.model.device),
            decoder_start_token_id=start[0],
            **(defaults | options | {"num_return_sequences": 1}),
        )[:, len(start) :]

    def decode(self, ids: Tensor) -> list[str]:
        """An unknown piece stays in the text, since dropping it would hide that a word is missing."""
        control = self._target_words.control_ids
        rows = [[piece for piece in row if piece not in control] for row in ids.tolist()]
        return [self.tokenizer.decode(row, clean_up_tokenization_spaces=False).strip() for row in rows]

    def translate(self, sources: Sequence[Pieces], **options: Any) -> list[str]:
        ids = self.generate(sources, **options)
        if cut := int((ids != self.model.config.eos_token_id).all(1).sum()):
            logger.warning("%d translation(s) did not end within %d tokens, and were cut there.", cut, ids.shape[1])
        return self.decode(ids)

    def require_head(self, layer: int, head: int) -> None:
        if not (0 <= layer < len(self.layers) and 0 <= head < self.layers[layer].heads):
            raise AlignmentError(
                f"There is no layer {layer}, head {head}: the decoder has {len(self.layers)} layers of "
                f"{self.layers[0].heads} heads, counted from 0."
            )


def fingerprint(model: Any) -> str:
    """A quick hash of a sample of every weight tensor, which any training changes."""
    digest = hashlib.sha256(model.config.model_type.encode())
    for weights in model.parameters():
        sample = weights.detach().flatten()[:: weights.numel() // 256 + 1]
        digest.update(repr(tuple(weights.shape)).encode() + sample.float().cpu().numpy().tobytes())
    return digest.hexdigest()
