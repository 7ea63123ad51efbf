"""Find a glossary's terms in a sentence, and their translations in its target."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import regex

from ..core.alignment import Alignment
from ..core.errors import AlignmentError
from ..core.languages import iso_code
from ..core.lemmas import has_lemmas, is_known_word, lemmatizer
from ..core.links import Span
from ..core.sentences import UNSPACED_SCRIPT, Sentence
from ..io.glossary_file import read_glossary
from ..io.text_file import StrPath
from ..projection.edges import elided_length, suffix_length
from ..projection.projector import words_touching

#: (source, target) pairs, or a dict of them.
Entries = Iterable[tuple[str, str]] | Mapping[str, str]

MAX_WORDS = 12  # of a term, with its punctuation

_POSSESSIVE = regex.compile(r"(?<=\w)['’]s$")
_HANGUL = regex.compile(r"\p{Hangul}")
_LEAST_IN_COMPOUND = 4  # letters. A shorter term is inside many words by chance
_LONGEST_ENDING = 3


class Term(NamedTuple):
    """A glossary's entry, and where its source is in a sentence. Any of the `targets` will do. The first is best."""

    source: str
    targets: Sequence[str]
    start: int
    end: int


class Form(NamedTuple):
    span: Span
    may_be_chance: bool = False  # as `Bau` is in `Baum`, but not in `Baustelle`. Only a link can tell


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("’", "'").split())


class _Words:
    """How one language inflects. Its dictionary is loaded only when a word is not found as it stands."""

    def __init__(self, language: str | None) -> None:
        self.code = iso_code(language or "")
        self.has_lemmas = bool(self.code and has_lemmas(self.code))
        self._lemmatize: Callable[[str], str] = lemmatizer(self.code) if self.code and self.has_lemmas else str

    def knows(self, word: str) -> bool:
        return bool(self.code and self.has_lemmas and is_known_word(word, self.code))

    def lemma(self, word: str) -> str:
        return _key(self._lemmatize(word)) if word.isalpha() else _key(word)


class Glossary:
    """Entries are looked up by their source, so their number costs nothing once they are read."""

    def __init__(self, entries: Entries, src_lang: str | None, tgt_lang: str | None) -> None:
        self.entries = list(entries.items() if isinstance(entries, Mapping) else entries)
        self._source, self._target = _Words(src_lang), _Words(tgt_lang)
        self._has_lowercase_entries = False  # if so, a capital in another entry is there on purpose
        self._by_key: dict[str, list[tuple[str, str]]] = {}
        for entry in self.entries:
            is_pair = isinstance(entry, Sequence) and not isinstance(entry, str) and len(entry) == 2
            if not is_pair or not all(isinstance(side, str) and side.strip() for side in entry):
                raise AlignmentError(f"A term must be a (source, target) pair of words, got {entry!r:.60}.")
            source, target = entry
            self._has_lowercase_entries |= source.islower()
            self._by_key.setdefault(_key(source), []).append((source.strip(), " ".join(target.split())))

    def terms_in(self, sentence: Sentence) -> list[Term]:
        """Return the terms from left to right. Of those that start at the same word, the longest wins."""
        terms: list[Term] = []
        for first, (start, _) in enumerate(sentence.offsets):
            if terms and start < terms[-1].end:
                continue
            ends = reversed(sentence.offsets[first : first + MAX_WORDS])
            found = (self._term_at(sentence.text, start, last) for last in ends)
            if term := next(filter(None, found), None):
                terms.append(term)
        return terms

    def _term_at(self, text: str, start: int, last_word: Span) -> Term | None:
        """Its last word or all of them may be inflected, and the first may have an elided article."""
        last, end = last_word
        bare_end = last + len(_POSSESSIVE.sub("", text[last:end]))
        if _HANGUL.match(text, end - 1):
            bare_end -= suffix_length(text[last:end], ())
        bare_start = start + elided_length(text[start:end], ["term"])
        last = max(last, bare_start)
        for span, phrase in (
            ((start, end), text[start:end]),
            ((bare_start, bare_end), text[bare_start:bare_end]),
            ((bare_start, bare_end), text[bare_start:last] + self._uninflected(text[last:bare_end])),
            ((bare_start, bare_end), " ".join(map(self._uninflected, text[bare_start:bare_end].split()))),
        ):
            typed = text[slice(*span)]
            # An entry in the very case of the text comes first.
            fitting = [one for one in self._by_key.get(_key(phrase), ()) if self._fits_case(*one, typed)]
            if entries := [one for one in fitting if one[0] == typed] or fitting:
                return Term(entries[0][0], list(dict.fromkeys(target for _, target in entries)), *span)
        return None

    def _fits_case(self, source: str, target: str, typed: str) -> bool:
        """`US` is not `us`, nor `Windows` `windows`. But some glossaries give every entry a capital."""
        if source == source.lower() or typed.isupper():
            return True
        if source.isupper():
            return typed.startswith(source)
        is_a_name = (
            self._has_lowercase_entries or source == target or source not in (source.capitalize(), source.title())
        )
        return not is_a_name or typed != typed.lower()

    def _uninflected(self, word: str) -> str:
        # English "booked" and "leading" are seldom the nouns that a glossary lists, but "books" is.
        if self._source.code == "en" and not word.endswith(("s", "men", "ren")):
            return word
        return self._source.lemma(word) if len(word) > 3 else word

    def places(
        self, alignment: Alignment, terms: Sequence[Term], trusts_links: bool = True
    ) -> list[tuple[Term, Span | None]]:
        """
        Find each term in the target. A form that is linked to the term's source comes first.

        Another form counts too, unless the links show that it translates another word and the term went elsewhere.
        """
        source, target = alignment.pair.source, alignment.pair.translation
        places: dict[int, Span] = {}
        for must_be_linked in (True, False):
            for k, term in enumerate(terms):
                own = range(*words_touching(source.offsets, term.start, term.end))
                is_translated = any(i in own for i, _ in alignment.links)
                for form, may_be_chance in () if k in places else self.forms_in(target, term):
                    words = range(*words_touching(target.offsets, *form))
                    linked_to = {i for i, j in alignment.links if j in words}
                    is_anothers = trusts_links and is_translated and bool(linked_to)
                    fits = not linked_to.isdisjoint(own) or not (must_be_linked or may_be_chance or is_anothers)
                    if fits and not overlaps(form, list(places.values())):
                        places[k] = form
                        break
        return [(term, places.get(k)) for k, term in enumerate(terms)]

    def is_split_form(self, words: Sequence[str], term: Term) -> bool:
        """Whether some words that stand apart are a form of the term, as `melden` and `an` are of `anmelden`."""
        joined = [last + first for first, last in combinations(words, 2)]
        for wanted in term.targets:
            parts = Sentence.from_raw(wanted).words
            if all(any(self._is_form(word, part) for word in (*words, *joined)) for part in parts):
                return True
        return False

    def forms_in(self, target: Sentence, term: Term) -> Iterator[Form]:
        """Yield each span of the target that is a form of the term: first those that hold it, then inflected ones."""
        for wanted in term.targets:
            # `CDU Fraktion`, `CDU-Fraktion` and `Dopingkontrolle` differ only in how their words are joined.
            pattern = r"[\s-]?".join(map(regex.escape, regex.split(r"[\s-]+", unicodedata.normalize("NFC", wanted))))
            for found in regex.finditer(f"(?i){pattern}".replace("'", "['’]"), target.text):
                if found[0].isupper() or not wanted.isupper():
                    yield Form(found.span(), may_be_chance=_may_be_chance(wanted, found))
        words = target.words
        for wanted in term.targets:
            parts = Sentence.from_raw(wanted).words
            for first in range(len(words) - len(parts) + 1):
                if all(map(self._is_form, words[first : first + len(parts)], parts)):
                    yield Form((target.offsets[first][0], target.offsets[first + len(parts) - 1][1]))

    def _is_form(self, word: str, wanted: str) -> bool:
        word = word[elided_length(word, [wanted]) :]
        if _key(word) == _key(wanted):
            return True
        if self._target.has_lemmas and self._target.lemma(word) in (_key(wanted), self._target.lemma(wanted)):
            return True
        if self._target.knows(word) and self._target.knows(wanted):
            return False
        # With no dictionary, an ending is what is left after most of the word.
        stem = _key(wanted)[:-1] if len(wanted) > _LEAST_IN_COMPOUND else _key(wanted)
        longest = len(wanted) + _LONGEST_ENDING * (len(wanted) >= _LEAST_IN_COMPOUND)
        return _key(word).startswith(stem) and len(word) <= longest


def require_glossary_file(terms: StrPath | Entries | None) -> None:
    """Raise if `terms` is a path, and there is no such file."""
    if isinstance(terms, str | os.PathLike) and not os.path.exists(terms):  # noqa: PTH110 (`Path` raises for a long text)
        raise AlignmentError(f"There is no glossary {terms!s:.200}. Give a file, or a list of pairs.")


def open_glossary(terms: StrPath | Entries, src_lang: str | None, tgt_lang: str | None) -> Glossary:
    if not isinstance(terms, str | os.PathLike):
        return Glossary(terms, src_lang, tgt_lang)
    status = Path(terms).stat()
    return _glossary_in(os.fspath(terms), (status.st_ino, status.st_size, status.st_mtime_ns), src_lang, tgt_lang)


@lru_cache(maxsize=4)  # a server calls its pipeline with the same file again and again
def _glossary_in(path: str, _version: object, src_lang: str | None, tgt_lang: str | None) -> Glossary:
    return Glossary(read_glossary(path, src_lang, tgt_lang), src_lang, tgt_lang)


def overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _may_be_chance(wanted: str, found: regex.Match[str]) -> bool:
    before, after = found.string[: found.start()][-1:], found.string[found.end() :][:1]
    has_no_word_borders = any(script.search(wanted + before + after) for script in (UNSPACED_SCRIPT, _HANGUL))
    is_inside_a_word = (before.isalpha() or after.isalpha()) and not has_no_word_borders
    return is_inside_a_word and len(wanted) < _LEAST_IN_COMPOUND
