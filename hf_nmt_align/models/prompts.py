"""What a model puts around the words: special tokens, language codes and task prefixes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import AlignmentError
from ..core.languages import find_language

NAME_THE_LANGUAGES = "Name the languages with --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python)."

_LANGUAGE_TOKEN = re.compile(r"[a-z]{2,3}_([A-Z]{2}|[A-Z][a-z]{3})|__[a-z]{2,3}(_[A-Z][a-z]{3})?__")
_BARE_CODE = re.compile(r"[a-z]{2,3}")


@dataclass(frozen=True)
class Prompt:
    """
    The source is `source_start + prefix + words + source_end`, and the target `target_start + words + target_end`.

    `prefix` is text: a T5 task or a Marian `>>tag<<`. `typed_prefix` matches a prefix that the user typed as part of
    a source sentence.
    """

    src_lang: str | None
    tgt_lang: str | None
    source_start: list[int]
    source_end: list[int]
    target_start: list[int]
    target_end: list[int]
    prefix: str = ""
    typed_prefix: re.Pattern[str] | None = None
    needs_prefix: bool = False  # the model has several target languages, and nothing has chosen one
    doubt: str = ""  # why the model may not know these languages
    reversible: bool = False  # the same model also translates the other way
    only_source: str | None = None  # the language, if the model can read only one

    def with_prefix(self, prefix: str | None) -> "Prompt":
        """Return the prompt with the user's own prefix, if there is one."""
        if not (prefix := (prefix or "").strip()):
            return self
        typed = re.escape(prefix) + (r"(?!\w)" if prefix[-1].isalnum() else "")
        either = f"{typed}|{self.typed_prefix.pattern}" if self.typed_prefix else typed
        return replace(self, prefix=prefix, typed_prefix=re.compile(either))


def plain_prompt(config: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str | None, choose: bool) -> Prompt:
    """Return a prompt of only the special tokens that the tokenizer adds. The families' own prompts start from it."""
    source, (target_start, target_end) = special_ids(tokenizer, "text"), special_ids(tokenizer, "text_target")
    return Prompt(src_lang, tgt_lang, *source, target_start, target_end or [config.eos_token_id])


def special_ids(tokenizer: Any, side: str = "text") -> tuple[list[int], list[int]]:
    """Return the ids that the tokenizer adds before and after a `text` or a `text_target`."""
    bare = tokenizer(**{side: "a"}, add_special_tokens=False)["input_ids"]
    framed = tokenizer(**{side: "a"})["input_ids"]
    start = next(k for k in range(len(framed)) if framed[k : k + len(bare)] == bare)
    return framed[:start], framed[start + len(bare) :]


def language_ids(tokenizer: Any, wanted: Collection[str | None] = ()) -> dict[str, int]:
    """
    Return the id of each language code, such as `de_DE`, `deu_Latn` or M2M100's `de`, and of those that a user added.

    A token as short as `qaa` could be a word, so it counts only if it is special or `wanted`.
    """
    ids = dict(getattr(tokenizer, "lang_code_to_id", {}))
    for piece, added in tokenizer.added_tokens_decoder.items():
        token = added.content
        if _LANGUAGE_TOKEN.fullmatch(token) or token in wanted or (added.special and _BARE_CODE.fullmatch(token)):
            ids.setdefault(token.strip("_"), piece)
    return ids


def own_code(language: str, codes: Collection[str]) -> str:
    """Return the one of a model's language `codes` that `language` means, or raise."""
    if (code := find_language(language, codes)) is None:
        raise AlignmentError(f"The model does not know the language {language!r}. It has: {', '.join(sorted(codes))}.")
    return code
