"""T5Gemma, which is Gemma with an encoder. It takes its task in words, or in its chat template."""

from dataclasses import replace
from typing import Any

from ..chat_prompts import chat_prompt, template_for
from ..prompts import Prompt, special_ids
from .family import SEQ2SEQ, CrossAttention, Family


def _cross_attention(layer: Any) -> CrossAttention:
    part = layer.cross_attn
    heads = part.config.num_attention_heads
    return CrossAttention(part.q_proj, part.k_proj, heads, part.scaling, part.attn_logit_softcapping)


def _prompt(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    """The encoder reads all of a decoder-only model's prompt, up to the place of the target."""
    prompt = chat_prompt(config, tokenizer, src_lang, tgt_lang, choose)
    start, end = special_ids(tokenizer)
    prompt = replace(prompt, source_start=start, source_end=end, target_end=[tokenizer.eos_token_id])
    if not choose:
        return prompt
    texts = template_for(config, tokenizer, prompt, None)
    before, between, after = (tokenizer(text, add_special_tokens=False)["input_ids"] for text in texts)
    if tokenizer.chat_template:
        return replace(prompt, source_start=before, source_end=between, target_end=after[:1] or prompt.target_end)
    instruction = texts.before.removeprefix(tokenizer.decode(start)).rstrip()
    cue = tokenizer(texts.between.rstrip(), add_special_tokens=False)["input_ids"]
    return replace(prompt, prefix=instruction, source_end=cue + end)


T5GEMMA = Family(
    "T5Gemma",
    SEQ2SEQ,
    "AutoModelForSeq2SeqLM",
    cross_attention=_cross_attention,
    needs_eager_attention=True,
    max_pieces=lambda config: min(config.decoder.max_position_embeddings, 2048),
    prompt=_prompt,
    decoder_start=lambda config, last_label: config.decoder.bos_token_id,
)
T5GEMMA_2 = T5GEMMA._replace(
    name="T5Gemma 2", cross_attention=None, encoder=lambda model: model.get_encoder().text_model
)
