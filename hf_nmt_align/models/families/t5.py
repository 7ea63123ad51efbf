"""T5 and mT5, which take their task before the source, in words or as a tag."""

import logging
import re
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ...core.errors import AlignmentError
from ...core.languages import english_name, same_language
from ..prompts import Prompt, own_code, plain_prompt
from .family import SEQ2SEQ, CrossAttention, Family

logger = logging.getLogger(__name__)

_TASK = re.compile(r"translate [A-Z]\w+ to [A-Z]\w+ ?:")
_TAG = re.compile(r"<2([a-z]{2,3}(?:[-_]\w+)*)>")


def _cross_attention(layer: Any) -> CrossAttention:
    part = layer.layer[1].EncDecAttention
    return CrossAttention(part.q, part.k, part.n_heads, 1.0)


def _prompt(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    """Take the prefix of the one task in the config that fits the languages, or else write one from their names."""
    prompt = replace(plain_prompt(config, tokenizer, src_lang, tgt_lang, choose), typed_prefix=_TASK)
    if tags := [match[1] for token in tokenizer.get_vocab() if (match := _TAG.fullmatch(token))]:
        return _with_tag(prompt, tags, choose)
    if not choose:
        return prompt
    parameters = getattr(config, "task_specific_params", None) or {}
    tasks = [match.groups() for name in parameters if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))]

    def listed(*wanted: str | None) -> list[tuple[str, ...]]:
        return [task for task in tasks if all(not a or same_language(a, b) for a, b in zip(wanted, task, strict=True))]

    if len(matching := listed(src_lang, tgt_lang)) == 1:
        source, target = matching[0]
        prefix = parameters[f"translation_{source}_to_{target}"].get("prefix", "").strip()
        return replace(prompt, src_lang=source, tgt_lang=target, prefix=prefix, reversible=bool(listed(target, source)))
    if not src_lang or not tgt_lang:
        return replace(prompt, needs_prefix=bool(tasks))
    for code in (src_lang, tgt_lang):
        if not english_name(code):
            raise AlignmentError(f"Unknown language {code!r}. Use an ISO 639 code, or give the task as `prefix`.")
    if tasks:
        known = ", ".join(" to ".join(task) for task in tasks)
        prompt = replace(prompt, doubt=f"This model lists {known}, but not {src_lang} to {tgt_lang}")
        logger.warning("%s, so its links may be poor.", prompt.doubt)
    prefix = f"translate {english_name(src_lang)} to {english_name(tgt_lang)}:"
    return replace(prompt, prefix=prefix, reversible=not tasks)


def _with_tag(prompt: Prompt, tags: list[str], choose: bool) -> Prompt:
    """Name the target language as MADLAD-400 does, by a tag such as `<2de>`."""
    typed = re.compile("|".join(re.escape(f"<2{tag}>") for tag in tags))
    prompt = replace(prompt, typed_prefix=typed, reversible=choose and bool(prompt.src_lang and prompt.tgt_lang))
    if choose and prompt.tgt_lang:
        return replace(prompt, prefix=f"<2{own_code(prompt.tgt_lang, tags)}>")
    return replace(prompt, needs_prefix=choose)


T5 = Family(
    "T5",
    SEQ2SEQ,
    "AutoModelForSeq2SeqLM",
    layers=attrgetter("block"),
    cross_attention=_cross_attention,
    max_pieces=lambda config: 2048,  # T5 has no limit of its own, but attention's memory grows with the square
    prompt=_prompt,
    depth_keys=("num_layers", "num_decoder_layers"),
)
MT5 = T5._replace(name="mT5 and UMT5")
