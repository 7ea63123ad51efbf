"""BART, and the multilingual models that share its layers and mark each side with a language code."""

from typing import Any

from ...core.errors import AlignmentError
from ..prompts import NAME_THE_LANGUAGES, Prompt, language_ids, own_code, plain_prompt, special_ids
from .family import SEQ2SEQ, CrossAttention, Family


def _cross_attention(part: Any) -> CrossAttention:
    return CrossAttention(part.q_proj, part.k_proj, part.num_heads, part.scaling)


def _is_small100(config: Any, tokenizer: Any) -> bool:
    """SMaLL-100 is saved as an M2M100, with that tokenizer's name. Only its own name and its shape show what it is."""
    shape = config.encoder_layers, config.decoder_layers, config.vocab_size
    names = f"{config.name_or_path} {type(tokenizer).__name__}".lower()
    return hasattr(tokenizer, "get_lang_id") and (shape == (12, 3, 128112) or "small100" in names.replace("-", ""))


def _prompt_with_codes(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    codes = language_ids(tokenizer, wanted=(src_lang, tgt_lang))
    if _is_small100(config, tokenizer):  # the target's code starts the source, and the target has none
        if not tgt_lang:
            raise AlignmentError(f"This model is multilingual. {NAME_THE_LANGUAGES}")
        code, end = codes[own_code(tgt_lang, codes)], [tokenizer.eos_token_id]
        return Prompt(src_lang, tgt_lang, [code], end, [], end, reversible=bool(src_lang))
    if not codes or not hasattr(tokenizer, "src_lang"):  # a tokenizer that was trained from scratch
        return plain_prompt(config, tokenizer, src_lang, tgt_lang, choose)
    # A tokenizer always has some source language. Only one with a different target was set on purpose.
    if tokenizer.tgt_lang not in (None, tokenizer.src_lang):
        src_lang, tgt_lang = src_lang or tokenizer.src_lang, tgt_lang or tokenizer.tgt_lang
    if not src_lang or not tgt_lang:
        raise AlignmentError(f"This model is multilingual. {NAME_THE_LANGUAGES}")
    source, target = codes[own_code(src_lang, codes)], codes[own_code(tgt_lang, codes)]

    def with_code(frame: list[int], code: int) -> list[int]:
        return [piece if piece == tokenizer.eos_token_id else code for piece in frame]

    # The tokenizer may refuse a code that the user has added, so it is asked only where a code goes.
    start, end = special_ids(tokenizer)
    frames = with_code(start, source), with_code(end, source), with_code(start, target), with_code(end, target)
    return Prompt(src_lang, tgt_lang, *frames, reversible=True)


BART = Family(
    "BART", SEQ2SEQ, "AutoModelForSeq2SeqLM", cross_attention=lambda layer: _cross_attention(layer.encoder_attn)
)
M2M100 = BART._replace(name="M2M100 and NLLB", prompt=_prompt_with_codes)
NLLB_MOE = M2M100._replace(name="NLLB-MoE", cross_attention=lambda layer: _cross_attention(layer.cross_attention))
MBART = M2M100._replace(
    name="mBART and mBART-50",
    # That is the language code in mBART-25, and the end token in mBART-50.
    decoder_start=lambda config, last_label: last_label,
    starts_with_last_label=True,
)
