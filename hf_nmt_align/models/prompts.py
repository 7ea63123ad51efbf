"""What each family puts around the words: special tokens, language codes and task prefixes."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..errors import AlignmentError
from ..languages import english_name, find_language, is_one_language, same_language
from .families import is_t5

logger = logging.getLogger(__name__)

_MARIAN_TAG = re.compile(r">>([\w-]+)<<")
_T5_TASK = re.compile(r"translate [A-Z]\w+ to [A-Z]\w+ ?:")
_LANGUAGE_TOKEN = re.compile(r"[a-z]{2,3}_([A-Z]{2}|[A-Z][a-z]{3})")
_NAME_LANGUAGES = "Name the languages with --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python)."


@dataclass(frozen=True)
class Prompt:
    """
    The source is `source_start + prefix + words + source_end`, and the labels `target_start + words + target_end`.

    `prefix` is text: a T5 task or a Marian `>>tag<<`. `typed_prefix` matches one that a sentence brings itself.
    """

    src_lang: str | None
    tgt_lang: str | None
    source_start: list[int]
    source_end: list[int]
    target_start: list[int]
    target_end: list[int]
    decoder_start: int
    prefix: str = ""
    typed_prefix: re.Pattern[str] | None = None
    needs_prefix: bool = False  # the model has several targets, and nothing has chosen one
    reversible: bool = False  # the same model also translates the other way


def build_prompt(model: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, prefix: str | None) -> Prompt:
    config = model.config
    if codes := _language_codes(config, tokenizer):
        # A tokenizer always has some source language. Only one with another target was set on purpose.
        if getattr(tokenizer, "tgt_lang", None) not in (None, tokenizer.src_lang):
            src_lang, tgt_lang = src_lang or tokenizer.src_lang, tgt_lang or tokenizer.tgt_lang
        if not src_lang or not tgt_lang:
            raise AlignmentError(f"This model is multilingual. {_NAME_LANGUAGES}")
        frames = _frames_for_languages(tokenizer, _own_code(src_lang, codes), _own_code(tgt_lang, codes))
    else:
        frames = special_frames(tokenizer)
    source_start, source_end, target_start, target_end = frames
    target_end = target_end or [config.eos_token_id]
    # mBART rotates the last label to the front: the language code in mBART-25, the end token in mBART-50.
    decoder_start = target_end[-1] if config.model_type == "mbart" else getattr(config, "decoder_start_token_id", None)
    if decoder_start is None:
        decoder_start = config.pad_token_id
    prompt = Prompt(
        src_lang, tgt_lang, source_start, source_end, target_start, target_end, decoder_start, reversible=bool(codes)
    )

    if is_t5(config):
        prompt = _with_t5_task(prompt, config, choose=prefix is None)
    elif config.model_type == "marian":
        prompt = _with_marian_languages(prompt, tokenizer, choose=prefix is None)
    if prefix := (prefix or "").strip():
        typed = re.escape(prefix) + (r"(?!\w)" if prefix[-1].isalnum() else "")
        either = f"{typed}|{prompt.typed_prefix.pattern}" if prompt.typed_prefix else typed
        prompt = replace(prompt, prefix=prefix, typed_prefix=re.compile(either))
    return prompt


def _language_codes(config: Any, tokenizer: Any) -> list[str]:
    if config.model_type not in ("mbart", "m2m_100") or not hasattr(tokenizer, "src_lang"):
        return []
    added = filter(_LANGUAGE_TOKEN.fullmatch, tokenizer.get_added_vocab())
    return list(dict.fromkeys([*getattr(tokenizer, "lang_code_to_id", ()), *added]))


def _own_code(language: str, codes: Iterable[str]) -> str:
    if (code := find_language(language, codes)) is None:
        raise AlignmentError(f"The model does not know the language {language!r}. It has: {', '.join(sorted(codes))}.")
    return code


def special_frames(tokenizer: Any) -> list[list[int]]:
    """The ids before and after a source, and before and after a target, as the tokenizer itself adds them."""
    frames = []
    for side in ("text", "text_target"):
        bare = tokenizer(**{side: "a"}, add_special_tokens=False)["input_ids"]
        framed = tokenizer(**{side: "a"})["input_ids"]
        start = next(k for k in range(len(framed)) if framed[k : k + len(bare)] == bare)
        frames += [framed[:start], framed[start + len(bare) :]]
    return frames


def _frames_for_languages(tokenizer: Any, source: str, target: str) -> list[list[int]]:
    before = tokenizer.src_lang, tokenizer.tgt_lang
    try:
        tokenizer.src_lang, tokenizer.tgt_lang = source, target
        return special_frames(tokenizer)
    finally:
        tokenizer.src_lang, tokenizer.tgt_lang = before


def _with_t5_task(prompt: Prompt, config: Any, choose: bool) -> Prompt:
    prompt = replace(prompt, typed_prefix=_T5_TASK)
    if not choose:
        return prompt
    parameters = getattr(config, "task_specific_params", None) or {}
    tasks = [match.groups() for name in parameters if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))]

    def listed(source: str | None, target: str | None) -> list[tuple[str, ...]]:
        return [
            task
            for task in tasks
            if all(not wanted or same_language(wanted, own) for wanted, own in zip((source, target), task, strict=True))
        ]

    if len(matching := listed(prompt.src_lang, prompt.tgt_lang)) == 1:
        source, target = matching[0]
        prefix = parameters[f"translation_{source}_to_{target}"].get("prefix", "").strip()
        return replace(prompt, src_lang=source, tgt_lang=target, prefix=prefix, reversible=bool(listed(target, source)))
    if not prompt.src_lang or not prompt.tgt_lang:
        return replace(prompt, needs_prefix=bool(tasks))

    names = [english_name(code) for code in (prompt.src_lang, prompt.tgt_lang)]
    if None in names:
        unknown = prompt.tgt_lang if names[0] else prompt.src_lang
        raise AlignmentError(f"Unknown language {unknown!r}. Use an ISO 639 code, or give the task as `prefix`.")
    if tasks:
        logger.warning(
            "This model lists the tasks %s, but not %s to %s, so its links may be poor.",
            ", ".join(" to ".join(task) for task in tasks),
            prompt.src_lang,
            prompt.tgt_lang,
        )
    return replace(prompt, prefix=f"translate {names[0]} to {names[1]}:", reversible=not tasks)


def _with_marian_languages(prompt: Prompt, tokenizer: Any, choose: bool) -> Prompt:
    tags = [match[1] for token in tokenizer.get_vocab() if (match := _MARIAN_TAG.fullmatch(token))]
    # These may name a group, such as `mul` or `ROMANCE`, and then they tell us nothing.
    own_source, own_target = (
        code if is_one_language(code) else None
        for code in (getattr(tokenizer, "source_lang", None), getattr(tokenizer, "target_lang", None))
    )
    for side, given, own in (("source", prompt.src_lang, own_source), ("target", prompt.tgt_lang, own_target)):
        if given and own and not same_language(given, own) and not (side == "target" and tags):
            logger.warning("This model's %s language is %s, not %s, so its links may be poor.", side, own, given)
    prompt = replace(prompt, src_lang=prompt.src_lang or own_source, tgt_lang=prompt.tgt_lang or own_target)
    if not tags:
        return prompt
    prompt = replace(prompt, typed_prefix=re.compile("|".join(re.escape(f">>{tag}<<") for tag in tags)))
    if not choose:
        return prompt
    if prompt.tgt_lang and prompt.tgt_lang != own_target:
        return replace(prompt, prefix=f">>{_own_code(prompt.tgt_lang, tags)}<<")
    # A model for one language may still have tags, for its scripts or dialects.
    fitting = [tag for tag in tags if own_target and same_language(tag, own_target)]
    if not fitting:
        return replace(prompt, needs_prefix=not own_target)
    try:
        return replace(prompt, prefix=f">>{_own_code(prompt.tgt_lang or '', fitting)}<<")
    except AlignmentError:
        return replace(prompt, needs_prefix=True)
