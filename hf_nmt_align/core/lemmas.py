"""The dictionary forms of words."""

import logging
from collections.abc import Callable
from functools import partial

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
