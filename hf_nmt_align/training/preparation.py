"""Refuse the set-ups that guided training cannot work in, and make a model ready for it."""

import logging
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback
from transformers.integrations import is_deepspeed_zero3_enabled

from ..core.errors import AlignmentError
from ..models.families import family_of
from ..models.saving import kind_of, refuse_other_kind, require_room_for_shim, save_trained_weights
from ..models.seq2seq import Seq2SeqTranslator
from .arguments import AlignmentTrainingArguments

logger = logging.getLogger(__name__)

SHARDING_REFUSAL = (
    "{} is not supported, because alignments are read from parts of the model while its weights are sharded. "
    "Use plain `accelerate launch`, which gives each process the whole model."
)


def check_set_up(model: Any, args: Any, tokenizer: Any) -> None:
    if model is None or tokenizer is None:
        raise AlignmentError("AlignmentTrainer needs a `model`, and its tokenizer as `processing_class`.")
    if not isinstance(args, AlignmentTrainingArguments):
        raise AlignmentError(f"`args` must be AlignmentTrainingArguments, not {type(args).__name__}.")
    if args.n_gpu > 1:
        raise AlignmentError(
            "Several GPUs in one process (DataParallel) are not supported. Start the script with `accelerate launch`, "
            "or choose one GPU with CUDA_VISIBLE_DEVICES."
        )
    if args.fsdp or any(type(weights).__name__ == "DTensor" for weights in model.parameters()):
        raise AlignmentError(SHARDING_REFUSAL.format("FSDP"))
    if is_deepspeed_zero3_enabled() or any(hasattr(weights, "ds_id") for weights in model.parameters()):
        raise AlignmentError(SHARDING_REFUSAL.format("DeepSpeed ZeRO-3"))
    if args.alignment_weight and (args.gradient_checkpointing_kwargs or {}).get("use_reentrant"):
        raise AlignmentError("With `use_reentrant=True` the alignment loss gets no gradients. Set it to False.")
    if args.train_sampling_strategy in ("group_by_length", "batch_rebalance"):
        raise AlignmentError("To batch pairs of similar length, set `max_batch_tokens`, not `train_sampling_strategy`.")
    require_room_for_shim(model, args.hub_shim)
    refuse_other_kind(Path(args.output_dir), kind_of(model))


def prepare_model(model: Any, args: AlignmentTrainingArguments) -> None:
    if any(weights.requires_grad and weights.dtype.itemsize == 2 for weights in model.parameters()):
        logger.warning(
            "Converted the model from %s to float32, because half precision loses or inflates small updates. "
            "For half-precision arithmetic, set `bf16` or `fp16`.",
            str(model.dtype).removeprefix("torch."),
        )
        model.float()
    if args.alignment_weight and getattr(model.get_decoder(), "layerdrop", 0):
        logger.warning("Turned the decoder's layerdrop off, because it would skip the guided layer.")
        model.get_decoder().layerdrop = 0.0
    if family_of(model).needs_eager_attention:
        model.set_attn_implementation("eager")
    save_trained_weights(model)


class KeepStartAtZero(TrainerCallback):
    """
    Keeps the decoder's start embedding at zero, if it began so, as it does in OPUS-MT.

    The output layer shares that row and would train it, but Marian and CTranslate2 take it to be zero.
    """

    def __init__(self, translator: Seq2SeqTranslator) -> None:
        self._embeddings, self._start = translator.model.get_decoder().embed_tokens, translator.decoder_start
        self._was_zero = not self._embeddings.weight[self._start].any()

    @torch.no_grad()
    def on_optimizer_step(self, *_: Any, **__: Any) -> None:
        if self._was_zero:
            self._embeddings.weight[self._start] = 0
