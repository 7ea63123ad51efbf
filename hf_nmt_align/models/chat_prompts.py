"""The text around a pair, for a model that translates by continuing a prompt."""

import re
from datetime import date
from typing import Any, NamedTuple

from jinja2 import TemplateError

from ..core.errors import AlignmentError
from ..core.languages import english_name, iso_code, locale_name
from .prompts import NAME_THE_LANGUAGES, Prompt, special_ids

SOURCE, TARGET = "{source}", "{target}"

# Some templates write today's date, and links must not change from day to day.
_FIXED_DAY = date(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(?P<format>.*?)\1\s*\)""")


class Template(NamedTuple):
    """The whole text is `before + source + between + target + after`."""

    before: str
    between: str
    after: str


def chat_prompt(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    """Return a prompt with the languages and no ids. Those depend on the user's prefix, so `template_for` adds them."""
    for code in filter(None, (src_lang, tgt_lang) if choose else ()):
        if not english_name(code):
            raise AlignmentError(f"Unknown language {code!r}. Use an ISO 639 code, or give a prompt as `prefix`.")
    reversible = choose and bool(src_lang and tgt_lang)
    return Prompt(src_lang, tgt_lang, [], [], [], [], needs_prefix=choose and not tgt_lang, reversible=reversible)


def template_for(config: Any, tokenizer: Any, prompt: Prompt, prefix: str | None) -> Template:
    """
    Return the template, with any special tokens written out.

    A `prefix` with `{target}` in it is the whole template. Any other is the instruction, for the model's chat template.
    """
    source, target = (locale_name(code or "") for code in (prompt.src_lang, prompt.tgt_lang))
    is_chat = bool(tokenizer.chat_template)
    takes_codes = "target_lang_code" in str(tokenizer.chat_template)  # as TranslateGemma's does
    if prefix is None and takes_codes:
        prefix = SOURCE
    elif prefix is None and is_chat:
        prefix = f"Translate this {source + ' ' if source else ''}text{' into ' + target if target else ''}."
        prefix += " Reply with the translation only."
    elif prefix is None and _is_seed_x(config, tokenizer):
        tag = iso_code(_both_languages(prompt)[1])
        prefix = f"Translate the following {source} sentence into {target}:\n{SOURCE} <{tag}>{TARGET}"
    elif prefix is None:
        prefix = f"{source or 'Text'}: {SOURCE}\n{target or 'Translation'}: {TARGET}\n"
    text = prefix if SOURCE in prefix else f"{prefix}\n\n{SOURCE}".lstrip()
    if TARGET not in text and is_chat:
        text = _as_chat(tokenizer, _with_codes(text, prompt) if takes_codes else text)
    else:
        start = tokenizer.decode(special_ids(tokenizer)[0])
        text = start + text.removeprefix(start) + ("" if TARGET in text else f"\n{TARGET}\n")
    before, _, rest = text.partition(SOURCE)
    between, found, after = rest.partition(TARGET)
    if not found or text.count(SOURCE) + text.count(TARGET) != 2:
        raise AlignmentError(f"The prompt must hold {SOURCE} once, and {TARGET} at most once after it. Got {prefix!r}.")
    return Template(before, between, after or tokenizer.eos_token)


def _is_seed_x(config: Any, tokenizer: Any) -> bool:
    """Seed-X is saved as a Mistral with no chat template. Its prompt must end in the target's tag, such as `<de>`."""
    has_tags = {"<de>", "<zh>"} <= tokenizer.get_vocab().keys()
    return config.model_type == "mistral" and (has_tags or "seed-x" in config.name_or_path.lower().replace("_", "-"))


def _both_languages(prompt: Prompt) -> tuple[str, str]:
    if not prompt.src_lang or not prompt.tgt_lang:
        raise AlignmentError(f"This model's prompt needs both languages. {NAME_THE_LANGUAGES}")
    return prompt.src_lang, prompt.tgt_lang


def _with_codes(text: str, prompt: Prompt) -> list[dict[str, str]]:
    source, target = (_short_code(language) for language in _both_languages(prompt))
    return [{"type": "text", "source_lang_code": source, "target_lang_code": target, "text": text}]


def _short_code(language: str) -> str:
    """`deu_Latn` -> `de`, and `pt_BR` -> `pt-BR`"""
    says_more = locale_name(language) != english_name(language)
    subtags = re.split("[-_]", language)[1:] if says_more else []
    return "-".join([iso_code(language) or language, *subtags])


def _as_chat(tokenizer: Any, request: str | list[dict[str, str]]) -> str:
    turns = [{"role": "user", "content": request}, {"role": "assistant", "content": TARGET}]
    template = _TODAY.sub(lambda call: repr(_FIXED_DAY.strftime(call["format"])), tokenizer.get_chat_template())
    try:
        return tokenizer.apply_chat_template(turns, chat_template=template, tokenize=False, enable_thinking=False)
    except TemplateError as error:
        advice = f"Give the whole prompt, with {SOURCE} and {TARGET}, as --prefix (`prefix=` in Python)."
        raise AlignmentError(f"The model's chat template refused our request ({error}). {advice}") from error
