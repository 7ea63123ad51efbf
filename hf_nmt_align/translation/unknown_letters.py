"""Restore a capital that a model's vocabulary lacks. T5 has no `Ä`, so it writes `<unk>nderung`."""

import re

from ..core.languages import iso_code
from ..core.lemmas import has_lemmas, is_known_word
from ..models.pieces import WordTokenizer

_CAPITALS = [letter for letter in map(chr, range(0xC0, 0x220)) if letter.isupper()]


def with_capitals_restored(text: str, words: WordTokenizer, language: str | None) -> str:
    """A compound may be in no dictionary, so the capital that starts the longest known word wins."""
    unknown, code = words.tokenizer.unk_token, iso_code(language or "")
    if not unknown or unknown not in text or not code or not has_lemmas(code):
        return text
    lacking = [letter for letter, is_lost in zip(_CAPITALS, words.unreadable(_CAPITALS), strict=True) if is_lost]

    def restored(found: re.Match[str]) -> str:
        rest = found[1]
        for length in range(len(rest), 0, -1):
            fitting = [capital for capital in lacking if is_known_word(capital + rest[:length], code)]
            if fitting:
                return fitting[0] + rest if len(fitting) == 1 else found[0]
        return found[0]

    return re.sub(rf"(?<!\w){re.escape(unknown)}([^\W\d_]{{1,40}})", restored, text)
