"""The forward pass of guided training, which gives the model's output and the guided heads' attention."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from ..core.errors import AlignmentError
from ..core.units import Unit, parse_units
from ..models.cross_attention import AttentionRecorder
from ..models.seq2seq import Seq2SeqTranslator, full_context_mask
from .collator import IGNORED_LABEL, for_the_model
from .loss import alignment_loss
from .options import GuidanceOptions


class GuidedOutput(NamedTuple):
    model_output: ModelOutput
    alignment_loss: Tensor  # (batch,), summed over the target
    scores: Sequence[Tensor]  # for each shift that is guided: (batch, its heads, target pieces, source pieces)

    def attention(self) -> Tensor:
        """Return the mean of all the guided heads, (batch, target pieces, source pieces)."""
        return torch.cat(list(self.scores), 1).softmax(-1).mean(1)


def guided_units(translator: Seq2SeqTranslator, options: GuidanceOptions, aligning: Sequence[Unit]) -> list[Unit]:
    """Return the units that the user named, or else those that are `aligning` already, or else the paper's layer."""
    depth, every_head = translator.depth, range(translator.heads)

    def from_start(layer: int) -> int:
        return layer + depth if -depth <= layer < 0 else layer

    if options.lists_units:
        given: Any = options.alignment_units
        with suppress(TypeError, ValueError):  # `parse_units` then says what is wrong
            triples = [item.strip().split(":") for item in given.split(",")] if isinstance(given, str) else given
            given = [
                (from_start(int(layer)), int(head), int(shift))
                for layer, heads, shift in triples
                for head in (every_head if heads == "*" else [heads])
            ]
        return list(parse_units(given, "alignment_units"))
    if aligning and not options.names_a_layer:
        return list(aligning)
    layer = max(depth - 2, 0) if options.alignment_layer is None else from_start(options.alignment_layer)
    return [Unit(layer, head, int(options.alignment_shift)) for head in options.alignment_heads or every_head]


class Guidance:
    def __init__(self, translator: Seq2SeqTranslator, options: GuidanceOptions, units: Sequence[Unit]) -> None:
        translator.require_units(units)
        if options.alignment_unlinked_to_end and not translator.prompt.source_end:
            raise AlignmentError("`alignment_unlinked_to_end` needs an end token, and this tokenizer adds none.")
        self.translator, self.options, self.units = translator, options, units
        # Heads that see a piece find its link more easily than those that predict it. In one mean, they would do all
        # the work and leave the others unguided, so each shift has a loss of its own.
        by_shift = ([unit for unit in units if unit.shift == shift] for shift in (0, 1))
        self._groups = [group for group in by_shift if group]

    def __call__(self, model: nn.Module, batch: Mapping[str, Any], withheld: Sequence[str] = ()) -> GuidedOutput:
        """
        Run a batch. `model` is the translator's, inside any wrappers of the trainer's.

        It gets all of the batch that is not ours, except the `withheld` keys. A batch with no `links` is not guided.
        """
        inputs = {name: value for name, value in for_the_model(batch).items() if name not in withheld}
        labels = batch["labels"]
        if "links" not in batch:
            return GuidedOutput(model(**inputs), torch.zeros(len(labels), device=labels.device), ())

        recorder = AttentionRecorder(self.translator.layers, self.units)
        with nullcontext() if self.options.alignment_full_context else recorder.recording():
            output = model(**inputs)
        if self.options.alignment_full_context:
            bare = self.translator.model
            inputs["encoder_outputs"] = (output.encoder_last_hidden_state,)
            inputs["decoder_attention_mask"] = full_context_mask(labels != IGNORED_LABEL, bare)
            # The pass can stop at the guided layer, unless activation checkpointing needs that layer to finish.
            with recorder.recording(stop_early=not _is_checkpointing(bare)):
                bare(**inputs | {"use_cache": False})

        source_mask = batch.get("attention_mask", torch.ones_like(batch["input_ids"])).bool()
        scores = [recorder.logits(group, source_mask) for group in self._groups]
        if torch.is_grad_enabled() and model.training and not any(part.requires_grad for part in scores):
            raise AlignmentError(
                "The alignment loss would train nothing: the guided attention has no gradients. "
                "Unfreeze it or name another `alignment_layer`, and do not use `use_reentrant=True`."
            )
        losses = []
        for group, part in zip(self._groups, scores, strict=True):
            links = _with_a_next_step(batch["links"], labels) if group[0].shift else batch["links"]
            losses.append(alignment_loss(part, links, source_mask, self.options.alignment_smoothing))
        return GuidedOutput(output, torch.stack(losses).mean(0), scores)


def _with_a_next_step(links: Tensor, labels: Tensor) -> Tensor:
    """Drop the links of each target's last piece, which no step takes as input."""
    has_next = nn.functional.pad(labels[:, 1:] != IGNORED_LABEL, (0, 1))
    return links & has_next[:, :, None]


def _is_checkpointing(model: PreTrainedModel) -> bool:
    is_renamed = hasattr(model, "is_activation_checkpointing")  # by a newer transformers
    return model.is_activation_checkpointing if is_renamed else model.is_gradient_checkpointing
