"""The `transformers` pipelines. Importing this package registers their tasks."""

import logging

from transformers.pipelines import PIPELINE_REGISTRY

from ..models.heads.shipped import DEFAULT_MODEL, pinned_revision
from .aligned_translation import AlignedTranslationPipeline
from .deferred import DeferredModel, explain_fast_in_pipeline
from .translation_check import TranslationCheckPipeline
from .word_alignment import WordAlignmentPipeline
from .word_contribution import WordContributionPipeline

_SHIPPED = DEFAULT_MODEL, pinned_revision(DEFAULT_MODEL)
_T5 = "google-t5/t5-small", "main"

for task, pipeline_class, default in (
    ("word-alignment", WordAlignmentPipeline, _SHIPPED),
    ("translation-check", TranslationCheckPipeline, _SHIPPED),
    ("word-contribution", WordContributionPipeline, _T5),
    ("aligned-translation", AlignedTranslationPipeline, _T5),
):
    PIPELINE_REGISTRY.register_pipeline(
        task, pipeline_class=pipeline_class, pt_model=(DeferredModel,), default={"model": default}, type="text"
    )
explain_fast_in_pipeline()


def _is_not_about_our_default(record: logging.LogRecord) -> bool:
    """transformers advises against a task's default model, but ours is the one that we measure and recommend."""
    return f"No model was supplied, defaulted to {DEFAULT_MODEL} " not in record.getMessage()


logging.getLogger("transformers.pipelines").addFilter(_is_not_about_our_default)
