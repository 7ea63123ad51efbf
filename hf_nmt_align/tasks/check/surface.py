"""Find the faults that show in the characters alone: another mark at the end, and text that was decoded wrongly."""

import re
from collections.abc import Iterator, Sequence

import ftfy
import regex

from ...core.findings import SIDES, Finding
from ...core.languages import iso_code
from ...core.links import Span

_END = regex.compile(r"""(\.\.+|…+|[\p{Sentence_Terminal}:：;]+)?[\s\p{Cf}\p{Pe}\p{Pf}\p{Pi}"']*+\Z""")
_QUESTION_MARKS = "?？؟;՞"  # the last two are Greek and Armenian
_UNPUNCTUATED = regex.compile(r"[\p{Thai}\p{Lao}]")
_JAPANESE_QUESTION = regex.compile(r"\p{Hiragana}[。.]?\W*\Z")
_SHORT = 100  # characters. A longer text may rightly end in a reported or rhetorical question on one side only
_WORD = re.compile(r"[^ \t\r\n]+")
_LOST_LETTER = regex.compile(r"\uFFFD|(?<![\w/=&.?-])\p{L}+\?+\p{Ll}+(?![\w=])|\?{2,} \?{2,}")


def _ending(text: str, language: str | None) -> tuple[str, Span]:
    """Return what a text ends with, and where that is."""
    found = _END.search(text, max(len(text) - 40, 0))
    if not (found and found[1]):
        return "no mark", (len(text), len(text))
    marks, span = found[1], found.span(1)
    is_greek = iso_code(language or "") == "el" or bool(regex.search(r"\p{Greek}\W*\Z", text[-40:]))
    if any(mark in marks for mark in _QUESTION_MARKS + ";" * is_greek):
        return "a question mark", span
    if marks.startswith(("..", "…")):
        return "an ellipsis", span
    return "a colon" if marks[-1] in ":：" else "a stop", span


def punctuation_findings(texts: Sequence[str], languages: Sequence[str | None]) -> Iterator[Finding]:
    """A question that became a statement has changed its meaning. Any other difference is one of style."""
    endings = list(map(_ending, texts, languages))
    names = [name for name, _ in endings]
    if names[0] == names[1] or any(map(_UNPUNCTUATED.search, texts)):
        return
    severity = "minor"
    if "a question mark" in names:
        other = 1 - names.index("a question mark")
        if any(mark in texts[other] for mark in _QUESTION_MARKS) or _JAPANESE_QUESTION.search(texts[other]):
            return
        is_plain = names[other] == "a stop" and max(map(len, texts)) <= _SHORT
        severity = "major" if is_plain else "minor"
    side = int(names[1] != "no mark")
    start, end = endings[side][1]
    detail = f"the {SIDES[1 - side]} ends with {names[1 - side]}"
    yield Finding("punctuation", SIDES[side], start, end, texts[side][start:end], 1.0, severity, detail)


def encoding_findings(texts: Sequence[str]) -> Iterator[Finding]:
    """A word that both sides have is meant to look as it does."""
    for side, text in enumerate(texts):
        is_mojibake = not text.isascii() and ftfy.is_bad(text)
        if not is_mojibake and not _LOST_LETTER.search(text):
            continue
        for word in _WORD.finditer(text):
            # A non-breaking space in mojibake has often become a plain one.
            meant = ftfy.fix_encoding(text[word.start() : word.end() + 1]).strip() if is_mojibake else word[0]
            is_damaged = _LOST_LETTER.search(word[0]) or (word[0].count("?") > 1 and not word[0].strip("?."))
            if (meant != word[0].strip() or is_damaged) and word[0] not in texts[1 - side]:
                detail = "a character was lost" if is_damaged else f"it was probably {meant!r:.60}"
                yield Finding("encoding", SIDES[side], *word.span(), word[0], 1.0, "major", detail)
