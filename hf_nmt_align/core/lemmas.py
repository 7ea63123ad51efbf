"""The dictionary forms of words."""

import logging
from collections.abc import Callable
from functools import lru_cache, partial

from .errors import AlignmentError
from .languages import iso_code

logger = logging.getLogger(__name__)


_IN_SIMPLEMMA = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs", "fil": "tl"}


def has_lemmas(code: str) -> bool:
    """`code` is an ISO code."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return _IN_SIMPLEMMA.get(code, code) in SUPPORTED_LANGUAGES


def is_known_word(word: str, code: str) -> bool:
    """Whether the dictionary of a language that `has_lemmas` holds the word."""
    import simplemma

    return simplemma.is_known(word, lang=_IN_SIMPLEMMA.get(code, code))


def lemmatizer(language: str) -> Callable[[str], str]:
    import simplemma

    if (code := iso_code(language)) is None:
        raise AlignmentError(f"Unknown language {language!r}. Use an ISO 639 code.")
    if not has_lemmas(code):
        logger.warning("simplemma has no lemmas for %s, so those words stay as they are.", language)
        return str
    return partial(simplemma.lemmatize, lang=_IN_SIMPLEMMA.get(code, code))


@lru_cache(maxsize=4096)
def inflections(word: str, language: str | None) -> list[str]:
    """Return the word, and then the other forms of its lemma that differ from it only in the last two letters."""
    code = iso_code(language or "")
    if not (code and has_lemmas(code) and word.isalpha() and is_known_word(word, code)):
        return [word]
    page = ord(word[-1]) // 128 * 128  # a script's small letters lie together in Unicode
    letters = ["", *filter(str.islower, map(chr, range(page, page + 128)))]
    stems = [word[:length] for length in range(max(len(word) - 2, 1), len(word) + 1)]
    candidates = {stem + first + second for stem in stems for first in letters for second in letters} - {word}
    lemma = lemmatizer(code)
    forms = (form for form in sorted(candidates) if is_known_word(form, code))
    return [word, *(form for form in forms if lemma(form).lower() == lemma(word).lower())]
