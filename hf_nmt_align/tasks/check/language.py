"""Find text that was not translated or is in the wrong language, and languages that the model does not know."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from ...core.findings import SIDES, Finding
from ...core.languages import english_name, iso_code
from ...core.sentences import Sentence

# The identifier cannot be trusted to tell these apart.
_CLOSE = "ar ary arz|zh wuu yue|en pcm|hr bs sr|id ms|no nn|es ext an|fr gcf gcr|uz uzs|ku sdh|he hbo|el grc"
_SYMBOL = re.compile("[a-z]{1,3}(?::[a-z]{1,3})*")
_LEAD = 12  # by which another language's log-likelihood must beat that of the expected one
_LEAD_A_LETTER = 0.5
_UNKNOWN_SHARE = 0.25
_LEAST_COPIED_WORDS = 2


@lru_cache(maxsize=1024)
def _group(code: str) -> str:
    code = iso_code(code) or code
    return next((group[:2] for group in _CLOSE.split("|") if code in group.split()), code)


def own_words(sentence: Sentence, other: Sentence) -> str:
    """Return the words that show a side's language: those with letters that the other side does not have too."""
    shared = {word.lower() for word in other.words if word[:1].isupper() or (word.isascii() and len(word) > 3)}
    return " ".join(word for word in sentence.words if any(map(str.isalpha, word)) and word.lower() not in shared)


@lru_cache(maxsize=4)
def _likelihoods(text: str) -> dict[str, float]:
    import py3langid

    ranked = py3langid.rank(text.lower() if text.isupper() else text)
    return {_group(code): score for code, score in reversed(ranked) if code != "zxx"}


def likeliest_language(text: str) -> str:
    scores = _likelihoods(text[:1000])
    return max(scores, key=scores.__getitem__)


def other_language(text: str, expected: Collection[str]) -> str | None:
    """Return the language of `text` if it is clearly none of the `expected` ones."""
    scores = _likelihoods(text[:1000])
    best, known = max(scores, key=scores.__getitem__), scores.keys() & set(map(_group, expected))
    lead = scores[best] - max(map(scores.__getitem__, known), default=scores[best])
    return best if lead > max(_LEAD, _LEAD_A_LETTER * len(text[:1000])) else None


def is_copy(source: Sentence, target: Sentence) -> bool:
    """Whether the sides have the same words, and more than a name, a number or a term that languages share."""
    ours, theirs = ([word for word in side.words if any(map(str.isalpha, word))] for side in (source, target))
    if list(map(str.casefold, ours)) != list(map(str.casefold, theirs)):
        return False
    ordinary = [word for word in ours if not word[0].isupper() and not any(map(str.isdigit, word))]
    if all(_SYMBOL.fullmatch(word) for word in ordinary) and not source.text.isupper():
        ordinary = ordinary if source.text.rstrip()[-1:] in ".!?" else []  # symbols, as in `h:mm a` or `km/h`
    is_sentence = source.text.rstrip()[-1:] in ".!?。！？" and len(ours) > 2
    return len(ordinary) >= _LEAST_COPIED_WORDS + (not is_sentence and len(ordinary) < len(ours) - 1) or (
        is_sentence and (bool(ordinary) or source.text.isupper())
    )


def language_findings(sides: list[Sentence], texts: list[str], languages: Sequence[str | None]) -> list[Finding]:
    """`sides` have their codes blanked out, and `texts` are whole."""
    if is_copy(*sides) and not (languages[0] and languages[1] and _group(languages[0]) == _group(languages[1])):
        # A source that is already in the target's language needs no translation.
        found = languages[0] and other_language(sides[0].text, [languages[0]])
        is_as_wanted = languages[1] and found == _group(languages[1])
        return [Finding("copy", SIDES[1], 0, len(texts[1]), texts[1], 1.0, "minor" if is_as_wanted else "major")]
    return [
        Finding("language", SIDES[k], 0, len(texts[k]), texts[k])
        for k, language in enumerate(languages)
        if language and other_language(own_words(sides[k], sides[1 - k]), [language])
    ]


def why_unjudged(
    sides: list[Sentence], languages: Sequence[str | None], known: Collection[str], unknown: int
) -> str | None:
    """Say why the model cannot judge the words, if it cannot. It knows the languages in `known`, if that has any."""
    for k, language in enumerate(languages if known else ()):
        found = language or other_language(own_words(sides[k], sides[1 - k]), known)
        if found and _group(found) not in map(_group, known):
            return f"the model does not know {english_name(found) or found}"
    if unknown > _UNKNOWN_SHARE * min(map(len, sides)) and unknown > 1:
        return "the model does not know many of the words"
    return None
