"""The options of `AlignmentTrainer`."""

import math
from dataclasses import dataclass

from transformers import Seq2SeqTrainingArguments
from transformers.trainer_utils import HubStrategy

from ..core.errors import AlignmentError, require_count
from .options import GuidanceOptions, option


@dataclass
class AlignmentTrainingArguments(GuidanceOptions, Seq2SeqTrainingArguments):
    """
    The options of `AlignmentTrainer`: all those of `Seq2SeqTrainingArguments`, and the ones below.

    By default the alignment loss trains the heads that already align or, in a model that has none, every head of the
    second-last decoder layer. Two inherited defaults are changed: `hub_strategy` is `"end"`, and
    `restore_callback_states_from_checkpoint` is True.

    Args:
        alignment_weight: The weight of the alignment loss, 0.5 by default. 0 is plain training, and needs no links.
        alignment_units: The heads to guide, from any layers: `(layer, head, shift)` triples, or text such as
            `"0:3:1,-2:*:0"`, in which `*` is every head. `"auto"` is the default.
        alignment_layer: Or one decoder layer to guide, counted from 0, or backwards from -1 for the last.
        alignment_heads: The indices of the heads to guide in that layer, from 0.
        alignment_smoothing: The share of a linked target piece's attention that should go to the source pieces that
            it is not linked to. It is 0 by default.
        alignment_shift: When a layer is guided, take the decoding step that has a piece as input, instead of the step
            that predicts it.
        alignment_unlinked_to_end: Guide the pieces of a target word that has no link to the source's end token, so
            that the heads learn to link nothing there. By default such pieces add nothing to the loss.
        alignment_full_context: Guide a second decoder pass, which sees the whole target.
        max_batch_tokens: Batch pairs of similar length, so that their number times the longest side stays within this
            limit. By default a batch has a fixed number of pairs.
        max_length: Truncate each side of a text to this many pieces. The default is the model's limit. Ids stay whole.
        early_stopping_patience: Stop after this many evaluations without a new best model, and keep the best.
        src_lang: The source language of rows that name none, as an ISO code.
        tgt_lang: The same for the target.
        prefix: The task prefix of a model such as T5. By default the languages choose it.
        hub_shim: Save one line of code that lets `pipeline(..., trust_remote_code=True)` load the model without
            importing this package.

    Example:
        >>> args = AlignmentTrainingArguments("runs/guided", alignment_layer=-1, alignment_heads=[0])
        >>> args.alignment_weight, args.alignment_heads
        (0.5, [0])
    """

    restore_callback_states_from_checkpoint: bool = option(True, "Keep early stopping's count in a resumed run.")
    hub_strategy: HubStrategy | str = option("end", "When to push to the Hub. Default: only the finished model.")

    def __post_init__(self) -> None:
        if self.names_a_layer and self.lists_units:
            raise AlignmentError("Give either `alignment_units`, or `alignment_layer` and `alignment_heads`.")
        weight, smoothing, heads = self.alignment_weight, self.alignment_smoothing, self.alignment_heads
        if not (math.isfinite(weight) and weight >= 0):
            raise AlignmentError(f"`alignment_weight` must be 0 or more, got {weight}.")
        if not 0 <= smoothing < 1:
            raise AlignmentError(f"`alignment_smoothing` must be at least 0 and below 1, got {smoothing}.")
        if heads is not None:
            if not isinstance(heads, list | tuple | range) or not heads or len(set(heads)) < len(heads):
                raise AlignmentError(f"`alignment_heads` must list distinct indices, such as [0, 1]. Got {heads!r}.")
            self.alignment_heads = list(heads)
        for name in ("max_batch_tokens", "max_length", "early_stopping_patience"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        if self.early_stopping_patience:
            self.load_best_model_at_end = True
        super().__post_init__()
        self.dataloader_pin_memory &= self.device.type == "cuda"  # or torch warns at every evaluation
        if self.early_stopping_patience and self.eval_strategy == "no":
            raise AlignmentError("`early_stopping_patience` needs evaluations: set `eval_strategy`.")
