"""Restore a letter that a model's vocabulary lacks. T5 has no `Ä` and no `ë`, so it writes `<unk>nderung`."""

import re

from ..core.languages import iso_code
from ..core.lemmas import has_lemmas, is_known_word
from ..models.pieces import WordTokenizer

_ACCENTED = [letter for letter in map(chr, range(0xC0, 0x220)) if letter.isalpha()]


def with_letters_restored(text: str, words: WordTokenizer, language: str | None) -> str:
    """A compound may be in no dictionary, so the letter that gives the longest known start wins, if only one does."""
    unknown, code = words.tokenizer.unk_token, iso_code(language or "")
    if not unknown or unknown not in text or not code or not has_lemmas(code):
        return text
    lacking = [letter for letter, is_lost in zip(_ACCENTED, words.unreadable(_ACCENTED), strict=True) if is_lost]

    def restored(found: re.Match[str]) -> str:
        before, after = found.groups()
        letters = [letter for letter in lacking if letter.isupper() != bool(before)]
        for length in range(len(after), 0, -1) if after else [0]:
            if fitting := [letter for letter in letters if is_known_word(before + letter + after[:length], code)]:
                return before + fitting[0] + after if len(fitting) == 1 else found[0]
        return found[0]

    return re.sub(rf"(?<!\w)([^\W\d_]{{0,40}}){re.escape(unknown)}([^\W\d_]{{0,40}})(?!\w)", restored, text)
