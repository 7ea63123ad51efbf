"""Marian, the family of OPUS-MT. A model with several target languages takes a `>>tag<<` before the source."""

import logging
import re
from dataclasses import replace
from typing import Any

from ...core.errors import AlignmentError
from ...core.languages import is_one_language, same_language
from ..prompts import Prompt, own_code, plain_prompt
from .bart import BART

logger = logging.getLogger(__name__)

_TAG = re.compile(r">>([\w-]+)<<")


def _prompt(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    tags = [match[1] for token in tokenizer.get_vocab() if (match := _TAG.fullmatch(token))]
    # The tokenizer's languages may name a group, such as `mul` or `ROMANCE`, and then they tell us nothing.
    named = getattr(tokenizer, "source_lang", None), getattr(tokenizer, "target_lang", None)
    own_source, own_target = (code if is_one_language(code) else None for code in named)
    doubt = ""
    for side, given, own in (("source", src_lang, own_source), ("target", tgt_lang, own_target)):
        if given and own and not same_language(given, own) and not (side == "target" and tags):
            doubt = f"This model's {side} language is {own}, not {given}"
            logger.warning("%s, so its links may be poor.", doubt)
    tgt_lang = tgt_lang or own_target
    prompt = plain_prompt(config, tokenizer, src_lang or own_source, tgt_lang, choose)
    prompt = replace(prompt, only_source=own_source, doubt=doubt)
    if tags:
        prompt = replace(prompt, typed_prefix=re.compile("|".join(re.escape(f">>{tag}<<") for tag in tags)))
    if not tags or not choose:
        return prompt
    if tgt_lang and tgt_lang != own_target:
        return replace(prompt, prefix=f">>{own_code(tgt_lang, tags)}<<")
    # A model for one language may still have tags, for its scripts or dialects.
    fitting = [tag for tag in tags if own_target and same_language(tag, own_target)]
    if not fitting:
        return replace(prompt, needs_prefix=not own_target)
    try:
        return replace(prompt, prefix=f">>{own_code(tgt_lang or '', fitting)}<<")
    except AlignmentError:
        return replace(prompt, needs_prefix=True)


MARIAN = BART._replace(name="Marian (OPUS-MT)", prompt=_prompt, has_target_vocabulary=True)
