"""The text around a pair, for a model that translates by continuing a prompt."""

from typing import Any, NamedTuple

from jinja2 import TemplateError

from ..core.errors import AlignmentError
from ..core.languages import english_name
from .prompts import Prompt, special_ids

SOURCE, TARGET = "{source}", "{target}"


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


def template_for(tokenizer: Any, prompt: Prompt, prefix: str | None) -> Template:
    """
    Return the template, with any special tokens written out.

    A `prefix` with `{target}` in it is the whole template. Any other is the instruction, for the model's chat template.
    """
    source, target = (english_name(code or "") for code in (prompt.src_lang, prompt.tgt_lang))
    is_chat = bool(tokenizer.chat_template)
    if prefix is None and is_chat:
        prefix = f"Translate this {source + ' ' if source else ''}text{' into ' + target if target else ''}."
        prefix += " Reply with the translation only."
    elif prefix is None:
        prefix = f"{source or 'Text'}: {SOURCE}\n{target or 'Translation'}: {TARGET}\n"
    text = prefix if SOURCE in prefix else f"{prefix}\n\n{SOURCE}".lstrip()
    if TARGET not in text and is_chat:
        text = _as_chat(tokenizer, text)
    else:
        start = tokenizer.decode(special_ids(tokenizer)[0])
        text = start + text.removeprefix(start) + ("" if TARGET in text else f"\n{TARGET}\n")
    before, _, rest = text.partition(SOURCE)
    between, found, after = rest.partition(TARGET)
    if not found or text.count(SOURCE) + text.count(TARGET) != 2:
        raise AlignmentError(f"The prompt must hold {SOURCE} once, and {TARGET} at most once after it. Got {prefix!r}.")
    return Template(before, between, after or tokenizer.eos_token)


def _as_chat(tokenizer: Any, request: str) -> str:
    turns = [{"role": "user", "content": request}, {"role": "assistant", "content": TARGET}]
    try:
        # Some templates write today's date, and links must not change from day to day.
        return tokenizer.apply_chat_template(turns, tokenize=False, date_string="26 Jul 2024")
    except TemplateError as error:
        advice = f"Give the whole prompt, with {SOURCE} and {TARGET}, as --prefix (`prefix=` in Python)."
        raise AlignmentError(f"The model's chat template refused our request ({error}). {advice}") from error
