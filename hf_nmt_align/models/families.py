"""The supported model families, and what sets them apart."""

from typing import Any

from ..errors import AlignmentError

FAMILIES = {
    "marian": "Marian (OPUS-MT)",
    "bart": "BART",
    "mbart": "mBART and mBART-50",
    "m2m_100": "M2M100 and NLLB",
    "t5": "T5",
    "mt5": "mT5",
}
ENCODERS = {"bert": "BERT (LaBSE, mBERT)", "xlm-roberta": "XLM-R"}

_RELATIVE_POSITION_LIMIT = 2048  # T5 has no limit of its own, but attention needs memory in the square of the length


def require_translation_model(model: Any) -> None:
    config = model.config
    # transformers loads an encoder-only T5 checkpoint as a whole T5 with a random decoder, so look at what was saved.
    saved_as = (config.architectures or [type(model).__name__])[0]
    whole = config.is_encoder_decoder and "EncoderModel" not in saved_as and model.get_output_embeddings() is not None
    if config.model_type not in FAMILIES or not whole:
        loaded_as = "" if saved_as == type(model).__name__ else f", loaded as {type(model).__name__}"
        raise AlignmentError(
            f"This model ({saved_as}{loaded_as}) is not supported. Expected a translation model, as loaded by "
            f"AutoModelForSeq2SeqLM, of one of these families: {', '.join(FAMILIES.values())}. For alignment alone, "
            f"a multilingual encoder will also do: {', '.join(ENCODERS.values())}."
        )


def is_t5(config: Any) -> bool:
    return config.model_type in ("t5", "mt5")


def encoder_module(model: Any) -> Any:
    if model.config.model_type in ENCODERS:
        return model.base_model
    if model.config.model_type not in FAMILIES or not model.config.is_encoder_decoder:
        raise AlignmentError(f"The encoder must be one of {', '.join(ENCODERS.values())}, or a translation model.")
    return model.get_encoder()


def max_pieces(config: Any) -> int:
    """The longest source or target, special tokens included."""
    if config.model_type == "xlm-roberta":  # its positions start after the padding id
        return config.max_position_embeddings - config.pad_token_id - 1
    return _RELATIVE_POSITION_LIMIT if is_t5(config) else config.max_position_embeddings


def save_trained_weights(model: Any) -> None:
    """
    Marian leaves its sinusoidal positions out of a checkpoint, yet a loaded model has them trainable.

    Without this, a fine-tuned model would silently lose part of what it learnt when it is saved.
    """
    if unsaved := getattr(model, "_keys_to_ignore_on_save", None):
        trainable = {name for name, weights in model.named_parameters() if weights.requires_grad}
        model._keys_to_ignore_on_save = set(unsaved) - trainable
