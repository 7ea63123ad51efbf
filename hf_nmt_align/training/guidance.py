"""The guided forward pass: a model's translation loss, and the attention scores of its guided heads."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..errors import AlignmentError
from ..models.cross_attention import AttentionRecorder
from ..models.translator import Translator, full_context_mask
from ..settings import AlignmentSettings, Head
from .arguments import AlignmentTrainingArguments
from .collator import IGNORED_LABEL
from .loss import alignment_loss


class GuidedOutput(NamedTuple):
    model_output: Any
    translation_loss: Tensor  # (batch,), summed over the target
    alignment_loss: Tensor  # (batch,), summed over the target
    scores: Tensor | None  # (batch, guided heads, target pieces, source pieces)


class Guidance:
    def __init__(self, translator: Translator, args: AlignmentTrainingArguments) -> None:
        self.translator, self.args = translator, args
        depth = len(translator.layers)
        layer = max(depth - 2, 0) if args.alignment_layer is None else args.alignment_layer
        self.layer = layer + depth if -depth <= layer < 0 else layer
        self.heads = args.alignment_heads or list(range(translator.layers[0].heads))
        for head in self.heads:
            translator.require_head(self.layer, head)

    def settings(self) -> AlignmentSettings:
        """The settings that read the guided heads."""
        prompt = self.translator.prompt
        heads = tuple(Head(self.layer, head, int(self.args.alignment_shift)) for head in self.heads)
        prefix, full_context = self.translator.given_prefix, self.args.alignment_full_context
        return AlignmentSettings(prompt.src_lang, prompt.tgt_lang, prefix, heads=heads, full_context=full_context)

    def __call__(self, model: Any, inputs: dict[str, Any]) -> GuidedOutput:
        """`model` is the translator's own, in whatever wrappers the trainer has put round it."""
        guided = self.args.alignment_weight > 0 or not model.training
        labels, source_mask = inputs["labels"], inputs["attention_mask"].bool()
        arguments = {name: inputs[name] for name in ("input_ids", "attention_mask", "decoder_input_ids")}
        recorder = AttentionRecorder(self.translator.layers, [self.layer])
        with recorder.recording() if guided and not self.args.alignment_full_context else nullcontext():
            output = model(**arguments, use_cache=False)
        translation = (
            torch.nn.functional.cross_entropy(
                output.logits.flatten(0, 1).float(),
                labels.flatten(),
                reduction="none",
                label_smoothing=self.args.label_smoothing_factor,
            )
            .view_as(labels)
            .sum(1)
        )
        if not guided:
            return GuidedOutput(output, translation, torch.zeros_like(translation), None)

        if self.args.alignment_full_context:
            bare = self.translator.model
            # A checkpointed layer has to run to its end.
            with recorder.recording(stop_early=not bare.is_gradient_checkpointing):
                bare(
                    **arguments,
                    encoder_outputs=(output.encoder_last_hidden_state,),
                    decoder_attention_mask=full_context_mask(labels != IGNORED_LABEL, bare),
                    use_cache=False,
                )
        scores = recorder.logits(self.layer, self.heads, source_mask)
        if torch.is_grad_enabled() and model.training and not scores.requires_grad:
            raise AlignmentError(
                "The alignment loss would train nothing: the guided attention has no gradients. "
                "Unfreeze it, and do not use `use_reentrant=True` with activation checkpointing."
            )
        if self.args.alignment_shift:
            scores = scores.roll(-1, 2)  # the row that wraps round lands on the end token or padding, never linked
        alignment = alignment_loss(scores, inputs["links"], source_mask, self.args.alignment_smoothing)
        return GuidedOutput(output, translation, alignment, scores)
