"""The `transformers` pipelines. Importing this package registers their tasks."""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM
from transformers.pipelines import PIPELINE_REGISTRY

from ..fitted.head import AlignmentHead, AlignmentHeadConfig
from .word_alignment import WordAlignmentPipeline
from .word_contribution import WordContributionPipeline

AutoConfig.register(AlignmentHeadConfig.model_type, AlignmentHeadConfig, exist_ok=True)
AutoModel.register(AlignmentHeadConfig, AlignmentHead, exist_ok=True)

PIPELINES = {"word-alignment": WordAlignmentPipeline, "word-contribution": WordContributionPipeline}

for task, pipeline_class in PIPELINES.items():
    PIPELINE_REGISTRY.register_pipeline(
        task,
        pipeline_class=pipeline_class,
        # The order matters: AutoModel would load a translation model without its output layer.
        pt_model=(AutoModelForSeq2SeqLM, AutoModel),
        default={"model": (pipeline_class._default_model, "main")},
        type="text",
    )
