"""What a model card says of a training run."""

from collections.abc import Mapping
from typing import Any

from transformers import TrainingArguments

from .options import GuidanceOptions

# A stock script describes its run in the terms of transformers' own card. The model itself says what it came from.
_RENAMED = {"dataset_tags": "datasets", "tasks": "pipeline_tag"}
_LEFT_OUT = ("finetuned_from", "dataset", "dataset_args", "model_name")


def training_facts(
    args: TrainingArguments, options: GuidanceOptions, updates: int, pairs: int | None
) -> dict[str, Any]:
    """`pairs` is None for a stream."""
    facts = {name: getattr(options, name) for name in ("alignment_weight", "alignment_smoothing")}
    facts |= {name: getattr(args, name) for name in ("learning_rate", "label_smoothing_factor", "seed")}
    facts["updates"] = updates
    return facts if pairs is None else facts | {"training pairs": pairs}


def card_metadata(given: Mapping[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in given.items() if name not in _LEFT_OUT}


def quality_scores(metrics: Mapping[str, float]) -> dict[str, float]:
    """Keep the metrics that say how good the model is."""
    wanted = "_aer", "_bleu", "_brevity_penalty", "_translation_loss"
    return {name: value for name, value in metrics.items() if name.endswith(wanted)}
