"""The table of model families. To add one, write its `Family` in a new file here, and give it a row."""

from typing import Any

from ...core.errors import AlignmentError, require_choice
from ...core.lazy import imported
from .family import Family

#: By the `model_type` of a model's config.
FAMILIES = {
    "marian": "marian:MARIAN",
    "bart": "bart:BART",
    "mbart": "bart:MBART",
    "m2m_100": "bart:M2M100",
    "t5": "t5:T5",
    "mt5": "t5:MT5",
    "llama": "llama:LLAMA",
    **dict.fromkeys(("qwen2", "qwen3"), "llama:QWEN"),
    **dict.fromkeys(("gemma", "gemma2", "gemma3", "gemma3_text"), "llama:GEMMA"),
    "mistral": "llama:MISTRAL",
    "gpt2": "llama:GPT2",
    "bert": "bert:BERT",
    "xlm-roberta": "bert:XLM_R",
}


def family_of(model: Any) -> Family:
    """Return the family of a loaded model. Raise if it has none, or if a part of the model is missing."""
    config = model.config
    # transformers loads an encoder-only T5 checkpoint as a whole T5 with a random decoder, so look at what was saved.
    saved_as = (config.architectures or [type(model).__name__])[0]
    if config.model_type in FAMILIES:
        family = family_named(config.model_type)
        if not family.translator or (model.get_output_embeddings() is not None and "EncoderModel" not in saved_as):
            return family
    families = dict.fromkeys(map(family_named, FAMILIES))
    translators, encoders = (", ".join(one.name for one in families if bool(one.translator) == k) for k in (1, 0))
    loaded_as = "" if saved_as == type(model).__name__ else f", loaded as {type(model).__name__}"
    raise AlignmentError(
        f"This model ({saved_as}{loaded_as}) is not supported. Expected a translation model, as loaded by "
        f"AutoModelForSeq2SeqLM or AutoModelForCausalLM, of one of these families: {translators}. For alignment alone, "
        f"a multilingual encoder will also do: {encoders}."
    )


def family_named(model_type: str) -> Family:
    require_choice("model type", model_type, FAMILIES)
    return imported(f"models.families.{FAMILIES[model_type]}")


def is_decoder_only(config: Any) -> bool:
    return config.model_type in FAMILIES and family_named(config.model_type).causal_attention is not None
