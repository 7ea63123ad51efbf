"""BART, and the multilingual models that share its layers and mark each side with a language code."""

import re
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ...core.errors import AlignmentError
from ..prompts import NAME_THE_LANGUAGES, Prompt, own_code, plain_prompt
from .family import Attention, Family, FeedForward

_LANGUAGE_TOKEN = re.compile(r"[a-z]{2,3}_([A-Z]{2}|[A-Z][a-z]{3})")


def _attention(part: Any, norm: Any) -> Attention:
    return Attention(part.q_proj, part.k_proj, part.v_proj, part.out_proj, part.num_heads, part.scaling, norm)


def _prompt_with_codes(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    added = filter(_LANGUAGE_TOKEN.fullmatch, tokenizer.get_added_vocab())
    codes = list(dict.fromkeys([*getattr(tokenizer, "lang_code_to_id", ()), *added]))
    if not codes or not hasattr(tokenizer, "src_lang"):  # a tokenizer that was trained from scratch
        return plain_prompt(config, tokenizer, src_lang, tgt_lang, choose)
    before = tokenizer.src_lang, tokenizer.tgt_lang
    # A tokenizer always has some source language. Only one with a different target was set on purpose.
    if tokenizer.tgt_lang not in (None, tokenizer.src_lang):
        src_lang, tgt_lang = src_lang or tokenizer.src_lang, tgt_lang or tokenizer.tgt_lang
    if not src_lang or not tgt_lang:
        raise AlignmentError(f"This model is multilingual. {NAME_THE_LANGUAGES}")
    try:
        tokenizer.src_lang, tokenizer.tgt_lang = own_code(src_lang, codes), own_code(tgt_lang, codes)
        return replace(plain_prompt(config, tokenizer, src_lang, tgt_lang, choose), reversible=True)
    finally:
        tokenizer.src_lang, tokenizer.tgt_lang = before


BART = Family(
    "BART",
    layers=attrgetter("layers"),
    self_attention=lambda layer: _attention(layer.self_attn, layer.self_attn_layer_norm),
    feed_forward=lambda layer: FeedForward(layer.fc1, layer.activation_fn, None, layer.fc2, layer.final_layer_norm),
    cross_attention=lambda layer: _attention(layer.encoder_attn, layer.encoder_attn_layer_norm),
    translator="models.seq2seq:Seq2SeqTranslator",
)
M2M100 = BART._replace(name="M2M100 and NLLB", prompt=_prompt_with_codes)
MBART = M2M100._replace(name="mBART and mBART-50", starts_with_last_label=True)
