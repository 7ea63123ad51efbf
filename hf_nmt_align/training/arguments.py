"""The options of `AlignmentTrainer`."""

import math
from dataclasses import dataclass, field
from typing import Any

from transformers import Seq2SeqTrainingArguments
from transformers.trainer_utils import HubStrategy

from ..core.errors import AlignmentError, require_count


def option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass
class AlignmentTrainingArguments(Seq2SeqTrainingArguments):
    """`Seq2SeqTrainingArguments` with the options of the alignment loss. The defaults guide all heads, as in HA."""

    alignment_weight: float = option(0.5, "The weight of the alignment loss. 0 is plain training.")
    alignment_layer: int | None = option(None, "The guided decoder layer, from 0 or from -1. Default: the penultimate.")
    alignment_heads: list[int] | None = option(None, "The guided heads, from 0. Default: all.")
    alignment_smoothing: float = option(0.0, "The share of a linked row's prior that goes to unlinked source tokens.")
    alignment_shift: bool = option(False, "Guide the step that takes a token as input, not the one that predicts it.")
    alignment_full_context: bool = option(False, "Guide a second decoder pass that sees the whole target.")
    max_batch_tokens: int | None = option(None, "Batch by size (pairs times the longest side), not by pair count.")
    max_length: int | None = option(None, "Truncate each side to this many tokens. Default: the model's limit.")
    early_stopping_patience: int | None = option(None, "Stop after this many evaluations without a new best.")
    src_lang: str | None = option(None, "The source language, as an ISO code.")
    tgt_lang: str | None = option(None, "The target language, as an ISO code.")
    prefix: str | None = option(None, "The task prefix. Default: chosen by the languages.")
    hub_shim: bool = option(False, "Save the shim that loads the pipeline with `trust_remote_code=True`.")

    # Changed defaults: a resumed run remembers its patience, and only finished models go to the Hub.
    restore_callback_states_from_checkpoint: bool = option(True, "Restore the callbacks' states when resuming.")
    hub_strategy: HubStrategy | str = option("end", "When to push to the Hub.")

    def __post_init__(self) -> None:
        if not (math.isfinite(self.alignment_weight) and self.alignment_weight >= 0):
            raise AlignmentError(f"`alignment_weight` must be 0 or more, got {self.alignment_weight}.")
        if not 0 <= self.alignment_smoothing < 1:
            raise AlignmentError(
                f"`alignment_smoothing` must be at least 0 and below 1, got {self.alignment_smoothing}."
            )
        if (heads := self.alignment_heads) is not None:
            if not isinstance(heads, list | tuple | range) or not heads or len(set(heads)) < len(heads):
                raise AlignmentError(
                    f"`alignment_heads` must list distinct head indices, such as [0, 1]. Got {heads!r}."
                )
            self.alignment_heads = list(heads)
        for name in ("max_batch_tokens", "max_length", "early_stopping_patience"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        if self.early_stopping_patience:
            self.load_best_model_at_end = True
        super().__post_init__()
        if self.early_stopping_patience and self.eval_strategy == "no":
            raise AlignmentError("`early_stopping_patience` needs evaluations: set `eval_strategy`.")
