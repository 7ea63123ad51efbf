"""Read plain text. If it came from a PDF, it loses its page furniture, its line-end hyphens and its ligatures."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import itemgetter

import regex

from ...core.layout import wrap_width
from ...core.lemmas import has_lemmas, is_known_word
from .document import Document, Run
from .pages import Line, lines_of, page_furniture

_Edit = tuple[int, int, str]  # a span of the file, and what to read in its place

_HYPHENS = "-\u2010\u00ad"
_BEFORE_HYPHEN = regex.compile(rf"((?:[\p{{L}}\p{{M}}\p{{N}}]+-)*[\p{{L}}\p{{M}}\p{{N}}]+)[{_HYPHENS}]$")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:-[\p{L}\p{M}\p{N}]+)*")
_PRINTED_FORM = re.compile("[\ufb00-\ufb06\ufb50-\ufdef\ufe70-\ufefc\u00ad\u202a-\u202e]")
# After these, a hyphen stands for the rest of a word, as in `Ein- und Ausgang`.
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "sowie", "och", "eller", "og", "és", "vagy"})
# These write a compound as one word, so its two halves being words says nothing for a hyphen.
_COMPOUNDING = frozenset({"da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "no", "sv"})


def read_plain(typed: str) -> Document:
    lines = lines_of(typed)
    furniture = page_furniture(lines)
    edits = sorted([*_joins(typed, lines, furniture), *_spelt_out(typed)], key=itemgetter(0))

    parts, runs, length, done = [], [], 0, 0
    for start, end, replacement in [*edits, (len(typed), len(typed), "")]:
        if start < done:  # inside a line that is gone
            continue
        for text, span in ((typed[done:start], (done, start)), (replacement, (start, end))):
            if text:
                parts.append(text)
                runs.append(Run(length, span))
                length += len(text)
        done = end
    width = wrap_width(typed[line.start : line.end] for k, line in enumerate(lines) if k not in furniture)
    return Document("".join(parts), runs or [Run(0, (0, 0))], typed=typed, width=width)


def _spelt_out(typed: str) -> Iterator[_Edit]:
    for found in _PRINTED_FORM.finditer(typed):
        is_letter = unicodedata.category(found[0]) != "Cf"
        yield found.start(), found.end(), unicodedata.normalize("NFKC", found[0]) if is_letter else ""


def _joins(typed: str, lines: Sequence[Line], furniture: set[int]) -> Iterator[_Edit]:
    """Join each line to the next, where a page ends or a word is broken between them."""
    kept = [k for k in range(len(lines)) if k not in furniture]
    if not kept:
        return
    if kept[0] > 0:
        yield 0, lines[kept[0]].start, ""
    if kept[-1] < len(lines) - 1:
        yield lines[kept[-1]].end, len(typed), "\n"
    spelling = _Spelling(typed)
    for first, second in pairwise(kept):
        line, following = lines[first], lines[second]
        turns_page = second > first + 1 or following.starts_page
        ending = typed[max(line.start, line.end - 60) : line.end]
        before = _BEFORE_HYPHEN.search(ending) if ending[-1] in _HYPHENS else None
        after = _WORD.match(following.text[:60])
        if before and after and (turns_page or following.number == line.number + 1 or after[0].islower()):
            hyphen = "" if before[0].endswith("\u00ad") else spelling.between(before[1], after[0])
            yield line.end - 1, following.start, hyphen
        elif turns_page:
            yield line.end, following.start, "\n"


class _Spelling:
    """Tells a hyphen that only breaks a word from one that belongs in it, by the text's words and a dictionary."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._text.lower()))

    @cached_property
    def _language(self) -> str:
        import py3langid

        return py3langid.classify(" ".join(self._text[:5000].split()))[0]

    def _is_word(self, word: str) -> bool:
        return has_lemmas(self._language) and is_known_word(word, self._language)

    def between(self, start: str, rest: str) -> str:
        """Return what stands between the two parts when they are on one line."""
        start, rest = (unicodedata.normalize("NFKC", part) for part in (start, rest))
        if (start + rest).lower() in self._words:
            return ""
        if f"{start}-{rest}".lower() in self._words:
            return "-"
        start, end = start.rpartition("-")[2], rest.partition("-")[0]
        if end in _CONJUNCTIONS and not self._is_word(start + end):
            return "- "
        is_cased_alike = end.islower() or (start.isupper() and end.isupper()) or end.lower() == end.upper()
        if not ((start + end).isalpha() and is_cased_alike):
            return "-"
        if start.isupper() and len(start) > 1 and end.islower():  # as in `US-led`
            return "-"
        if self._language in _COMPOUNDING or self._is_word(start + end):
            return ""
        return "-" if min(len(start), len(end)) > 1 and self._is_word(start) and self._is_word(end) else ""
