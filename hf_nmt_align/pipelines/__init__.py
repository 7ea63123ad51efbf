"""The `transformers` pipelines. Importing this package registers their tasks."""

import logging

from transformers import AutoModel, AutoModelForSeq2SeqLM
from transformers.pipelines import PIPELINE_REGISTRY

from ..engine.aligner import DEFAULT_MODEL
from ..methods import stored_head  # noqa: F401 (lets `pipeline` load a fitted head)
from ..models.loading import AutoDecoderOnly
from .translation_check import TranslationCheckPipeline
from .word_alignment import WordAlignmentPipeline
from .word_contribution import WordContributionPipeline

for task, pipeline_class, default in (
    ("word-alignment", WordAlignmentPipeline, DEFAULT_MODEL),
    ("translation-check", TranslationCheckPipeline, DEFAULT_MODEL),
    ("word-contribution", WordContributionPipeline, "google-t5/t5-small"),
):
    PIPELINE_REGISTRY.register_pipeline(
        task,
        pipeline_class=pipeline_class,
        # The order matters: AutoModel would load a translation model without its output layer.
        pt_model=(AutoModelForSeq2SeqLM, AutoDecoderOnly, AutoModel),
        default={"model": (default, "main")},
        type="text",
    )


def _is_not_about_our_default(record: logging.LogRecord) -> bool:
    """transformers advises against a task's default model, but ours is the one that we measure and recommend."""
    return f"No model was supplied, defaulted to {DEFAULT_MODEL} " not in record.getMessage()


logging.getLogger("transformers.pipelines").addFilter(_is_not_about_our_default)
