"""Refuse the set-ups that guided training cannot work in, and make a model ready for it."""

import logging
import os
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel, TrainerCallback, TrainingArguments
from transformers.integrations import is_deepspeed_zero3_enabled

from ..core.errors import AlignmentError
from ..models.families import family_of
from ..models.saving import adapters_of, kind_of, refuse_other_kind, require_room_for_shim, save_trained_weights
from ..models.seq2seq import require_cross_attention
from .options import GuidanceOptions

logger = logging.getLogger(__name__)

_SHARDING_REFUSAL = (
    "{} is not supported, because alignments are read from parts of the model while its weights are sharded. "
    "Use plain `accelerate launch`, which gives each process the whole model."
)


def check_arguments(args: TrainingArguments, options: GuidanceOptions) -> None:
    if args.n_gpu > 1:
        raise AlignmentError(
            "Several GPUs in one process (DataParallel) are not supported. Start the script with `accelerate launch`, "
            "or choose one GPU with CUDA_VISIBLE_DEVICES."
        )
    if args.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true":  # as a launcher's config sets it
        raise AlignmentError(_SHARDING_REFUSAL.format("FSDP"))
    if is_deepspeed_zero3_enabled() or getattr(args.deepspeed_plugin, "zero_stage", None) == 3:
        raise AlignmentError(_SHARDING_REFUSAL.format("DeepSpeed ZeRO-3"))
    checkpointing = getattr(args, "activation_checkpointing_kwargs", None) or args.gradient_checkpointing_kwargs
    if options.alignment_weight and (checkpointing or {}).get("use_reentrant"):
        raise AlignmentError("With `use_reentrant=True` the alignment loss gets no gradients. Set it to False.")


def prepare_model(model: PreTrainedModel, args: TrainingArguments, options: GuidanceOptions) -> None:
    """Raise if the model cannot be trained or saved, and otherwise change what would spoil its training."""
    if any(type(weights).__name__ == "DTensor" for weights in model.parameters()):
        raise AlignmentError(_SHARDING_REFUSAL.format("FSDP"))
    if any(hasattr(weights, "ds_id") for weights in model.parameters()):
        raise AlignmentError(_SHARDING_REFUSAL.format("DeepSpeed ZeRO-3"))
    require_cross_attention(family_of(model))
    if any(adapter.is_prompt_learning for adapter in adapters_of(model).values()):
        raise AlignmentError("An adapter that adds virtual tokens cannot be guided. Use another kind, such as LoRA.")
    require_room_for_shim(model, options.hub_shim)
    refuse_other_kind(Path(args.output_dir), kind_of(model))

    if any(weights.requires_grad and weights.dtype.itemsize == 2 for weights in model.parameters()):
        logger.warning(
            "Converted the model from %s to float32, because half precision loses or inflates small updates. "
            "For half-precision arithmetic, set `bf16` or `fp16`.",
            str(model.dtype).removeprefix("torch."),
        )
        model.float()
    if options.alignment_weight and getattr(model.get_decoder(), "layerdrop", 0):
        logger.warning("Turned the decoder's layerdrop off, because it would skip the guided layer.")
        model.get_decoder().layerdrop = 0.0
    if options.alignment_weight and family_of(model).needs_eager_attention:
        model.set_attn_implementation("eager")
    save_trained_weights(model)


class KeepStartAtZero(TrainerCallback):
    """
    Keeps the decoder's start embedding at zero, if it began so, as it does in OPUS-MT.

    The output layer shares that row and would train it, but Marian and CTranslate2 take it to be zero.
    """

    _row: torch.Tensor | None = None

    def on_train_begin(self, *_: Any, model: PreTrainedModel, **__: Any) -> None:
        start = getattr(model.config, "decoder_start_token_id", None)
        row = None if start is None else model.get_decoder().embed_tokens.weight.detach()[start]
        self._row = None if row is None or row.any() else row

    def on_optimizer_step(self, *_: Any, **__: Any) -> None:
        if self._row is not None:
            self._row.zero_()
