"""The text model of SeamlessM4T, which is NLLB with other names and other language codes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...core.errors import AlignmentError
from ..prompts import NAME_THE_LANGUAGES, Prompt, language_ids, own_code
from .bart import NLLB_MOE


def _prompt(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    if not src_lang or not tgt_lang:  # the tokenizer's own are English and French, whatever the model is for
        raise AlignmentError(f"This model is multilingual. {NAME_THE_LANGUAGES}")
    codes = language_ids(tokenizer, wanted=(src_lang, tgt_lang))
    source, target = (codes[own_code(language.strip("_"), codes)] for language in (src_lang, tgt_lang))
    end = [tokenizer.eos_token_id]
    return Prompt(src_lang, tgt_lang, [source], end, [target], end, reversible=True)


def _plain_generate(model: Any) -> Callable[..., Any]:
    """The model's own `generate` warns that it lacks the target language, even if the decoder's input has the code."""
    from transformers import GenerationMixin

    return partial(GenerationMixin.generate, model)


SEAMLESS = NLLB_MOE._replace(name="SeamlessM4T", prompt=_prompt, generate=_plain_generate)
