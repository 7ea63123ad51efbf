"""The dictionary forms of words."""

import logging
from collections.abc import Callable

from .errors import AlignmentError
from .languages import iso_code

logger = logging.getLogger(__name__)


def lemmatizer(language: str) -> Callable[[str], str]:
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if (code := iso_code(language)) is None:
        raise AlignmentError(f"Unknown language {language!r}. Use an ISO 639 code.")
    code = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs", "fil": "tl"}.get(code, code)
    if code not in SUPPORTED_LANGUAGES:
        logger.warning("simplemma has no lemmas for %s, so those words stay as they are.", language)
        return str
    return lambda word: simplemma.lemmatize(word, lang=code)
