"""The forward pass of guided training, which gives both losses and the guided heads' attention scores."""

from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..core.errors import AlignmentError
from ..core.settings import AlignmentSettings
from ..core.units import Unit, is_auto, parse_units
from ..methods.probe import with_probed_heads
from ..models.cross_attention import AttentionRecorder
from ..models.hooks import inference
from ..models.pieces import NO_WORD
from ..models.seq2seq import Seq2SeqTranslator, full_context_mask
from .arguments import AlignmentTrainingArguments
from .collator import IGNORED_LABEL
from .loss import alignment_loss


class GuidedOutput(NamedTuple):
    model_output: Any
    translation_loss: Tensor  # (batch,), summed over the target
    alignment_loss: Tensor  # (batch,), summed over the target
    scores: Tensor | None  # (batch, guided heads, target pieces, source pieces)


def guided_units(
    translator: Seq2SeqTranslator, args: AlignmentTrainingArguments, stored: AlignmentSettings
) -> list[Unit]:
    """Return the units that the arguments ask to guide. `stored` are the settings that came with the model."""
    depth, every_head = translator.depth, range(translator.heads)

    def from_start(layer: int) -> int:
        return layer + depth if -depth <= layer < 0 else layer

    given: Any = args.alignment_units
    if args.lists_units:
        with suppress(TypeError, ValueError):  # `parse_units` then says what is wrong
            triples = [item.strip().split(":") for item in given.split(",")] if isinstance(given, str) else given
            given = [
                (from_start(int(layer)), int(head), int(shift))
                for layer, heads, shift in triples
                for head in (every_head if heads == "*" else [heads])
            ]
        return list(parse_units(given, "alignment_units"))
    if is_auto(given) and not args.names_a_layer:
        with inference(translator.model):
            return list(with_probed_heads(translator, stored)["heads"])
    layer = max(depth - 2, 0) if args.alignment_layer is None else from_start(args.alignment_layer)
    return [Unit(layer, head, int(args.alignment_shift)) for head in args.alignment_heads or every_head]


class Guidance:
    def __init__(self, translator: Seq2SeqTranslator, args: AlignmentTrainingArguments, units: list[Unit]) -> None:
        translator.require_units(units)
        if args.alignment_unlinked_to_end and not translator.prompt.source_end:
            raise AlignmentError("`alignment_unlinked_to_end` needs an end token, and this tokenizer adds none.")
        self.translator, self.args, self.units = translator, args, units
        # Heads that see a piece find its link more easily than those that predict it. In one mean, they would do all
        # the work and leave the others unguided, so each shift has a loss of its own.
        by_shift = ([k for k, unit in enumerate(units) if unit.shift == shift] for shift in (0, 1))
        self._groups = [group for group in by_shift if group]

    def settings(self) -> AlignmentSettings:
        """Return the settings that align by the guided heads."""
        options = {"heads": self.units, "full_context": self.args.alignment_full_context}
        prompt = self.translator.prompt
        return AlignmentSettings(prompt.src_lang, prompt.tgt_lang, self.translator.given_prefix, options=options)

    def __call__(self, model: Any, inputs: dict[str, Any]) -> GuidedOutput:
        """Compute both losses for a batch. `model` is the translator's model, inside any wrappers of the trainer's."""
        guided = self.args.alignment_weight > 0 or not model.training
        labels, source_mask = inputs["labels"], inputs["attention_mask"].bool()
        arguments = {name: inputs[name] for name in ("input_ids", "attention_mask", "decoder_input_ids")}
        recorder = AttentionRecorder(self.translator.layers, self.units)
        with recorder.recording() if guided and not self.args.alignment_full_context else nullcontext():
            output = model(**arguments, use_cache=False)
        cross_entropy = torch.nn.CrossEntropyLoss(reduction="none", label_smoothing=self.args.label_smoothing_factor)
        translation = cross_entropy(output.logits.flatten(0, 1).float(), labels.flatten()).view_as(labels).sum(1)
        if not guided:
            return GuidedOutput(output, translation, torch.zeros_like(translation), None)

        if self.args.alignment_full_context:
            bare, encoded = self.translator.model, (output.encoder_last_hidden_state,)
            mask = full_context_mask(labels != IGNORED_LABEL, bare)
            # The pass can stop at the guided layer, unless activation checkpointing needs that layer to finish.
            with recorder.recording(stop_early=not _is_checkpointing(bare)):
                bare(**arguments, encoder_outputs=encoded, decoder_attention_mask=mask, use_cache=False)
        scores = recorder.logits(self.units, source_mask)
        if torch.is_grad_enabled() and model.training and not scores.requires_grad:
            raise AlignmentError(
                "The alignment loss would train nothing: the guided attention has no gradients. "
                "Unfreeze it, and do not use `use_reentrant=True` with activation checkpointing."
            )
        links = self._with_end_links(inputs) if self.args.alignment_unlinked_to_end else inputs["links"]
        smoothing = self.args.alignment_smoothing
        losses = [alignment_loss(scores[:, group], links, source_mask, smoothing) for group in self._groups]
        return GuidedOutput(output, translation, torch.stack(losses).mean(0), scores)

    def _with_end_links(self, inputs: dict[str, Any]) -> Tensor:
        """Return the batch's links, plus one from each piece of an unlinked target word to the source's end token."""
        cells, encoded = [], inputs["pairs"]
        for row, pair in enumerate(encoded.pairs):
            # A pair with no links at all says nothing about its words.
            if linked := {j for _, j in pair.silver or ()}:
                end = int(encoded.source.lengths[row]) - len(self.translator.prompt.source_end)
                cells += [
                    (row, t, end) for t, j in enumerate(encoded.target.words[row]) if j != NO_WORD and j not in linked
                ]
        links = inputs["links"].clone()
        links[torch.tensor(cells, dtype=torch.long).view(-1, 3).unbind(1)] = True
        return links


def _is_checkpointing(model: Any) -> bool:
    is_renamed = hasattr(model, "is_activation_checkpointing")  # by a newer transformers
    return model.is_activation_checkpointing if is_renamed else model.is_gradient_checkpointing
