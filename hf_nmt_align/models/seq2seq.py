"""The `Translator` for models with an encoder and a decoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache, PreTrainedModel, PreTrainedTokenizerBase

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..core.units import Unit
from .batch import Batch
from .cross_attention import AttentionRecorder
from .encoded import Encoded, Generated
from .encoder import Encoder
from .families.family import Family
from .hooks import watching, zeroing
from .masks import additive_mask, padding_mask
from .occlusion import Occlusions, Pass, cache_argument, cache_for, occluded_log_probs
from .pair_tokenizer import Direction, PairTokenizer
from .translator import SeeAttention, Translator, embeddings_of


def full_context_mask(real_steps: Tensor, model: PreTrainedModel) -> Tensor:
    """Return a decoder mask that lets every step see the whole target. (pairs, steps) -> (pairs, 1, steps, steps)"""
    visible = real_steps[:, None, None, :].expand(-1, 1, real_steps.shape[1], -1)
    return additive_mask(visible, model.dtype)


def require_cross_attention(family: Family) -> None:
    """Raise if the family has no cross-attention to guide."""
    if family.cross_attention:
        return
    if family.is_seq2seq:
        raise AlignmentError(f"{family.name} attends to both sides at once. Training needs cross-attention of its own.")
    kind = "a decoder" if family.translator else "an encoder"
    raise AlignmentError(f"{family.name} is {kind} alone. Training needs a translation model that has both.")


class Seq2SeqTranslator(Translator):
    is_prompted = False

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        prefix: str | None = None,
    ) -> None:
        super().__init__(model, tokenizer)
        family, layers = self.family, self.family.layers(model.get_decoder())
        self.layers = [family.cross_attention(layer) for layer in layers] if family.cross_attention else []
        self.depth = len(layers)
        self.heads = self.layers[0].heads if self.layers else model.get_decoder().config.num_attention_heads
        self._text = PairTokenizer(model.config, tokenizer)
        self.source_words, self.target_words = self._text.source, self._text.target
        self.prompt = self._text.prompt(Direction(src_lang, tgt_lang, prefix))
        self.decoder_start = self._text.forced_start(self.prompt)[0]

    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        return self._text.encode(pairs, self.prompt)

    def as_encoder(self) -> Encoder:
        prompt = self.prompt
        if prompt.only_source:
            raise AlignmentError(f"This model's encoder knows only {prompt.only_source}. Use a multilingual one.")
        prompts = [prompt, prompt]
        if prompt.reversible:  # each side is read as a source in its own language, with no request around it
            directions = (prompt.src_lang, prompt.tgt_lang), (prompt.tgt_lang, prompt.src_lang)
            prompts = [self.family.prompt(self.model.config, self.tokenizer, *way, False) for way in directions]
        return Encoder(self.model, self.tokenizer, [(own.source_start, own.source_end) for own in prompts])

    # The forward pass

    def decoder_inputs(self, target_ids: Tensor) -> Tensor:
        """Shift the target, so that step t predicts piece t and step t + 1 takes it as input. (pairs, T)"""
        return torch.nn.functional.pad(target_ids[:, :-1], (1, 0), value=self.decoder_start)

    def run(self, batch: Batch, full_context: bool = False, cache: Any = None) -> tuple[Tensor, Tensor]:
        """Return the last states of the encoder and of the decoder, which is fed the batch's own targets."""
        memory = self._run_encoder(batch.source.ids, batch.source.mask)
        mask = full_context_mask(batch.target.mask, self.model) if full_context else None
        inputs = self.decoder_inputs(batch.target.ids)
        return memory, self._run_decoder(inputs, memory, batch.source.mask, mask, cache)

    def _run_encoder(self, ids: Tensor, mask: Tensor) -> Tensor:
        encoder = self.model.get_encoder()
        return encoder(input_ids=ids, attention_mask=padding_mask(mask, encoder)).last_hidden_state.to(ids.device)

    def _run_decoder(
        self, ids: Tensor, memory: Tensor, source_mask: Tensor, mask: Tensor | None = None, cache: Any = None
    ) -> Tensor:
        decoder = self.model.get_decoder()
        output = decoder(
            input_ids=ids,
            attention_mask=mask,  # padding comes last, so a causal decoder needs none
            encoder_hidden_states=memory,
            encoder_attention_mask=padding_mask(source_mask, decoder),
            use_cache=cache is not None,
            **{cache_argument(decoder.__class__): cache},
        )
        return output.last_hidden_state.to(ids.device)

    def _attend(self, batch: Batch, by_layer: Mapping[int, list[Unit]], full_context: bool, see: SeeAttention) -> None:
        if not self.layers:
            self._attend_merged(batch, by_layer, full_context, see)
            return
        recorder = AttentionRecorder(self.layers, [unit for units in by_layer.values() for unit in units])
        with self._running(), recorder.recording(stop_early=True):
            self.run(batch, full_context)
        for units in by_layer.values():
            see(units, recorder.logits(units, batch.source.mask).softmax(-1))

    def _attend_merged(
        self, batch: Batch, by_layer: Mapping[int, list[Unit]], full_context: bool, see: SeeAttention
    ) -> None:
        """For a decoder that attends to both sides at once, renormalise each row over the source."""
        if full_context:
            raise AlignmentError(f"`full_context` needs cross-attention of its own, which {self.family.name} lacks.")

        def read(layer: int, output: tuple[Tensor, ...]) -> None:
            units = by_layer[layer]
            weights = torch.stack([output[-1][:, head].roll(-shift, 1) for _, head, shift in units], 1)
            weights = weights.float().to(batch.device)
            see(units, weights / weights.sum(-1, keepdim=True).clamp(min=1e-30))

        modules = self.family.attention_modules(self.model.get_decoder())
        with self._running(), watching({layer: modules[layer] for layer in by_layer}, read, stop_early=True):
            self.run(batch)

    def vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        encoder, decoder = self.model.get_encoder(), self.model.get_decoder()
        with self._running():
            memory, states = self.run(batch)
        # Marian scales outside its embedding module, and the others inside.
        source = embeddings_of(encoder)[0](batch.source.ids).to(batch.device) * getattr(encoder, "embed_scale", 1)
        target = embeddings_of(decoder)[0](batch.target.ids).to(batch.device)
        return torch.cat([source, memory], -1).float(), torch.cat([target, states], -1).float()

    def log_probs_of_variants(self, batch: Batch, max_tokens: int) -> Tensor:
        inputs = self.decoder_inputs(batch.target.ids)
        first_row: dict[tuple[int, ...], int] = {}
        rows = [first_row.setdefault(tuple(batch.encoded.source.ids[row]), row) for row in range(len(batch))]
        distinct, owners = (torch.from_numpy(part).to(batch.device) for part in np.unique(rows, return_inverse=True))

        def run(part: Pass) -> Tensor:
            positions = slice(0, part.source_length)
            mask = batch.source.mask[part.pair, positions]
            return self._run_decoder(inputs[part.pair, part.steps], memory[owners[part.pair], positions], mask)

        with self._running():
            memory = self._run_encoder(batch.source.ids[distinct], batch.source.mask[distinct])
            return occluded_log_probs(self.model, batch, Occlusions.none(len(batch)), run, max_tokens)

    def hiding_source(self, batch: Batch, rows: Occlusions, max_tokens: int, stand_ins: Tensor | None = None) -> Tensor:
        inputs, embeddings = self.decoder_inputs(batch.target.ids), embeddings_of(self.model.get_encoder())

        def run(part: Pass) -> Tensor:
            positions = slice(0, part.source_length)
            ids, mask = batch.source.ids[part.pair, positions], batch.source.mask[part.pair, positions]
            hidden = part.hidden(positions)
            if stand_ins is not None:
                ids = torch.where(hidden, stand_ins[part.pair, positions], ids)
            with zeroing(embeddings, hidden if stand_ins is None else None):
                memory = self._run_encoder(ids, mask)
            return self._run_decoder(inputs[part.pair, part.steps], memory, mask)

        with self._running():
            return occluded_log_probs(self.model, batch, rows, run, max_tokens)

    def hiding_target(self, batch: Batch, rows: Occlusions, max_tokens: int) -> Tensor:
        """The rows share the encoder's output, and the decoder's keys and values up to their first hidden piece."""
        inputs, embeddings = self.decoder_inputs(batch.target.ids), embeddings_of(self.model.get_decoder())
        plain = EncoderDecoderCache(DynamicCache(), DynamicCache())

        def run(part: Pass) -> Tensor:
            source = part.pair, slice(0, part.source_length)
            cache = EncoderDecoderCache(
                cache_for(plain.self_attention_cache, part.pair, part.steps.start),
                cache_for(plain.cross_attention_cache, part.pair, part.source_length),
            )
            with zeroing(embeddings, part.hidden(part.steps)):
                ids = inputs[part.pair, part.steps]
                return self._run_decoder(ids, memory[source], batch.source.mask[source], cache=cache)

        with self._running():
            memory, _ = self.run(batch, cache=plain)
            by_step = rows.shifted(1)  # piece k is the input of step k + 1
            return occluded_log_probs(self.model, batch, by_step, run, max_tokens, by_step.start)

    # Translating

    def translate(self, encoded: Encoded, **options: Any) -> list[Generated]:
        ids = self.generate(encoded, **options)
        is_at_limit = ids.shape[1] >= self._most_new(encoded, options)
        # Many models force the last token within the limit to be the end, so that one shows nothing.
        return [
            Generated(self._text.decode(row, self.prompt), is_at_limit and self.prompt.target_end[0] not in row[:-1])
            for row in ids.tolist()
        ]

    def generate(self, encoded: Encoded, **options: Any) -> Tensor:
        """Return the model's own translations, (pairs, pieces), without the decoder's start or the language code."""
        start, source = self._text.forced_start(self.prompt), self.batch(encoded).source
        defaults: dict[str, Any] = {"use_cache": True}
        if "max_new_tokens" not in options:
            defaults["max_length"] = self._usual_length(encoded)
        with self._running():
            ids = self.family.generate(self.model)(
                input_ids=source.ids,
                attention_mask=source.mask.long(),
                decoder_input_ids=source.ids.new_tensor([start] * len(encoded)),
                decoder_start_token_id=start[0],
                **(defaults | options | {"num_return_sequences": 1}),
            )
        return ids[:, len(start) :]

    def _usual_length(self, encoded: Encoded) -> int:
        return self._text.usual_length(int(encoded.source.lengths.max()), self.prompt)

    def _most_new(self, encoded: Encoded, options: dict[str, Any]) -> int:
        """Return the most tokens that `generate` can give with these options."""
        length = options.get("max_length") or self._usual_length(encoded)
        new = options.get("max_new_tokens") or self.model.generation_config.max_new_tokens
        return new or length - 1 - len(self.prompt.target_start)
