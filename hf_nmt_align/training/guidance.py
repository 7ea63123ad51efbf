"""The forward pass of guided training, which gives both losses and the guided heads' attention scores."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..core.errors import AlignmentError
from ..core.units import Unit
from ..methods.settings import AlignmentSettings
from ..models.cross_attention import AttentionRecorder
from ..models.interfaces import require_units
from ..models.seq2seq import Seq2SeqTranslator, full_context_mask
from .arguments import AlignmentTrainingArguments
from .collator import IGNORED_LABEL
from .loss import alignment_loss


class GuidedOutput(NamedTuple):
    model_output: Any
    translation_loss: Tensor  # (batch,), summed over the target
    alignment_loss: Tensor  # (batch,), summed over the target
    scores: Tensor | None  # (batch, guided heads, target pieces, source pieces)


class Guidance:
    def __init__(self, translator: Seq2SeqTranslator, args: AlignmentTrainingArguments) -> None:
        self.translator, self.args, depth = translator, args, translator.depth
        layer = max(depth - 2, 0) if args.alignment_layer is None else args.alignment_layer
        layer = layer + depth if -depth <= layer < 0 else layer
        heads = args.alignment_heads or range(translator.heads)
        self.units = [Unit(layer, head, int(args.alignment_shift)) for head in heads]
        require_units(translator, self.units)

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
            with recorder.recording(stop_early=not bare.is_activation_checkpointing):
                bare(**arguments, encoder_outputs=encoded, decoder_attention_mask=mask, use_cache=False)
        scores = recorder.logits(self.units, source_mask)
        if torch.is_grad_enabled() and model.training and not scores.requires_grad:
            raise AlignmentError(
                "The alignment loss would train nothing: the guided attention has no gradients. "
                "Unfreeze it, and do not use `use_reentrant=True` with activation checkpointing."
            )
        alignment = alignment_loss(scores, inputs["links"], source_mask, self.args.alignment_smoothing)
        return GuidedOutput(output, translation, alignment, scores)
