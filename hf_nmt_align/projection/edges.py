"""Settle the edges of a tag or span by rule. Links say little about them, yet readers notice a mistake at once."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from ..core.links import Span

_BRACKETS = {"(": ")", "[": "]", "（": "）", "「": "」", "『": "』", "【": "】", "«": "»"}
# Japanese and Chinese set these around the name of a button or a page, where English needs only the tag.
_NAME_BRACKETS = {("[", "]"), ("「", "」"), ("『", "』"), ("【", "】")}
# Articles and prepositions that French, Italian and Catalan join to the next word.
_ELIDED = re.compile(
    r"(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:[dn]e|d?a|su|que)ll|un|quest)['’](?=[aeiouyhàâäéèêëíìîïóòôöúùûüœæ]\w)",
    re.IGNORECASE,
)
_MAY_BE_ELIDED = re.compile(  # their translations
    r"the|an?|of|to|from|in|on|at|by|i|it|me|you|that|this|not|d(?:er|ie|as|e[nms]?)|ein\w{0,2}|von|[ei]l|l[aeo]s?|un[ae]?",
    re.IGNORECASE,
)
# Korean particles. Some have one form after a final consonant, and another after a vowel.
_PARTICLES = "(?:에서|에게|한테|부터|까지|보다|처럼|에|의)(?:는|도|의|만)?|"
_AFTER_CONSONANT = re.compile(
    f"(?:{_PARTICLES}으로(?:는|도|서|의)?|과(?:는|의)?|이(?:다|며|고|라고|라는|었다)?|입니다|[은을])$"
)
_AFTER_VOWEL = re.compile(f"(?:{_PARTICLES}로(?:는|도|서|의)?|와(?:는|의)?|라고|라는|였다|입니다|[가는를])$")
_AFTER_APOSTROPHE = re.compile(r"(?<=\w\w)['’][^\W\d_A-ZÇĞİÖŞÜ]{1,12}$")  # Turkish `Ankara'da`, English `Paris's`


def elided_length(word: str, source: Sequence[str]) -> int:
    """
    Return how much of a span's first `word` is an elided article or preposition that does not belong to the span.

    It does belong if the `source` words start with it, as `L'Oréal` does, or with a word that it may translate.
    """
    elided = _ELIDED.match(word)
    if not elided or not source or _ELIDED.match(source[0]):
        return 0
    is_copied = word[elided.end() :] == source[0]
    return elided.end() if is_copied or not _MAY_BE_ELIDED.fullmatch(source[0]) else 0


def suffix_length(word: str, source: Sequence[str]) -> int:
    """Return how much of a span's last `word` is a Korean particle, or an ending after an apostrophe."""
    if suffix := _AFTER_APOSTROPHE.search(word):
        return 0 if source and _AFTER_APOSTROPHE.search(source[-1]) else len(suffix[0])
    for start in range(1, len(word)):
        final = (ord(word[start - 1]) - ord("가")) % 28 if "가" <= word[start - 1] <= "힣" else None
        is_rieul = final == 8 and word[start] == "로"  # after ㄹ the vowel's form is used
        patterns = [_AFTER_VOWEL] * (not final or is_rieul) + [_AFTER_CONSONANT] * (final != 0)
        if any(pattern.match(word, start) for pattern in patterns):
            return len(word) - start
    return 0


def _is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, word))


def with_punctuation(
    span: Span, words: Sequence[str], source: Sequence[str], source_span: Span, is_spare: Callable[[int], bool]
) -> Span:
    """
    Widen a `span` of the target's `words` over the punctuation that belongs inside its tag.

    It takes as many marks at each edge as `source_span` has there, a bracket that would otherwise be unmatched, and any
    `_NAME_BRACKETS` that the translator added. It takes only words that are spare, meaning that they are in no other
    element and not linked to other text.
    """
    (start, end), own = span, source[slice(*source_span)]

    def spare(index: int) -> str:
        return words[index] if 0 <= index < len(words) and is_spare(index) else ""

    def unclosed(opening: str) -> int:
        return words[start:end].count(opening) - words[start:end].count(_BRACKETS[opening])

    def marks(edge: Sequence[str]) -> int:
        """Count the punctuation marks that `edge` starts with."""
        return next((k for k, word in enumerate(edge) if not _is_punctuation(word)), len(edge))

    while spare(end) and _is_punctuation(words[end]) and marks(words[start:end][::-1]) < marks(own[::-1]):
        end += 1
    while spare(start - 1) and _is_punctuation(words[start - 1]) and marks(words[start:end]) < marks(own):
        start -= 1
    for opening, closing in _BRACKETS.items():
        end += unclosed(opening) > 0 and spare(end) == closing
        start -= unclosed(opening) < 0 and spare(start - 1) == opening
    quoted_in_source = source_span[0] > 0 and source[source_span[0] - 1] in (*_BRACKETS, '"', "“", "‘", "'")
    if (spare(start - 1), spare(end)) in _NAME_BRACKETS and not quoted_in_source:
        return start - 1, end + 1
    return start, end


def border(words: Sequence[str], offsets: Sequence[Span], start: int, end: int) -> int:
    """
    Return where to divide the words from `start` up to `end` between the block before them and the block after.

    The first block ends after its closing punctuation. If there is none, it takes only the words that are attached to
    it without a space, such as particles.
    """

    def is_attached(k: int) -> bool:
        return offsets[k][0] == offsets[k - 1][1]

    def opens(k: int) -> bool:
        if k and is_attached(k) != is_attached(k + 1):  # only spacing tells an opening " from a closing one
            return is_attached(k + 1)
        return unicodedata.category(words[k][0]) in ("Ps", "Pi")

    closing = [k for k in range(start - 1, end) if _is_punctuation(words[k]) and not opens(k)]
    cut = closing[0] + 1 if closing else start
    while cut < end and (cut in closing if closing else is_attached(cut) and not _is_punctuation(words[cut])):
        cut += 1
    return cut
