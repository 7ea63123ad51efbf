"""The table of model families. To add one, write its `Family` in a new file here, and give it a row."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from ...core.errors import AlignmentError, require_choice
from ...core.lazy import imported
from ..export_format import is_exported
from .family import EXPORTED, Family

if TYPE_CHECKING:
    from transformers import PretrainedConfig, PreTrainedModel

#: By the `model_type` of a model's config.
FAMILIES = {
    "marian": "marian:MARIAN",
    "bart": "bart:BART",
    "mbart": "bart:MBART",
    "m2m_100": "bart:M2M100",
    "nllb-moe": "bart:NLLB_MOE",
    **dict.fromkeys(("seamless_m4t", "seamless_m4t_v2"), "seamless:SEAMLESS"),
    "t5": "t5:T5",
    **dict.fromkeys(("mt5", "umt5"), "t5:MT5"),
    "t5gemma": "t5gemma:T5GEMMA",
    "t5gemma2": "t5gemma:T5GEMMA_2",
    "llama": "llama:LLAMA",
    **dict.fromkeys(("qwen2", "qwen2_moe", "qwen3", "qwen3_moe"), "llama:QWEN"),
    **dict.fromkeys(("qwen3_5", "qwen3_5_text", "qwen3_5_moe", "qwen3_5_moe_text"), "llama:QWEN"),
    **dict.fromkeys(("gemma", "gemma2", "gemma3", "gemma3_text"), "llama:GEMMA"),
    **dict.fromkeys(("gemma3n", "gemma3n_text", "gemma4", "gemma4_text"), "llama:GEMMA"),
    **dict.fromkeys(("mistral", "ministral", "ministral3"), "llama:MISTRAL"),
    "mistral3": "llama:MISTRAL_3",
    "hunyuan_v1_dense": "llama:HUNYUAN",
    **dict.fromkeys(("cohere", "cohere2"), "llama:AYA"),
    "granite": "llama:GRANITE",
    "phi3": "llama:PHI",
    "smollm3": "llama:SMOLLM",
    "gpt2": "llama:GPT2",
    "bert": "bert:BERT",
    "xlm-roberta": "bert:XLM_R",
}


def family_named(model_type: str) -> Family:
    require_choice("model type", model_type, FAMILIES)
    return imported(f"models.families.{FAMILIES[model_type]}")


def family_for(config: PretrainedConfig) -> Family:
    """Return the family of a model that is yet to be downloaded, or raise if it has none."""
    saved_as = (config.architectures or [config.model_type])[0]
    # transformers would load an encoder-only T5 with a random decoder, and an embedding model as a language model.
    sees_ahead = getattr(config.get_text_config(), "use_bidirectional_attention", None) in (True, "all")
    if config.model_type not in FAMILIES or "EncoderModel" in saved_as or sees_ahead:
        refuse_model(saved_as)
    family = family_named(config.model_type)
    return family._replace(translator=EXPORTED) if is_exported(config) else family


def family_of(model: PreTrainedModel) -> Family:
    """Return the family of a loaded model. Raise if it has none, or if its output layer is missing."""
    family = family_for(model.config)
    if family.translator not in (None, EXPORTED) and model.get_output_embeddings() is None:
        refuse_model(f"loaded as {type(model).__name__}")
    return family


def refuse_model(name: str) -> NoReturn:
    families = list(map(family_named, FAMILIES))
    translators = ", ".join(dict.fromkeys(family.name for family in families if family.translator))
    encoders = ", ".join(dict.fromkeys(family.name for family in families if not family.translator))
    raise AlignmentError(
        f"This model ({name}) is not supported. Expected a translation model, as loaded by "
        f"AutoModelForSeq2SeqLM or AutoModelForCausalLM, of one of these families: {translators}. For alignment alone, "
        f"a multilingual encoder will also do: {encoders}."
    )
