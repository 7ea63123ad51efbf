"""Pick the terms out of linked phrases. docs/check.md gives the rules and the score."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import stopwordsiso
import wordfreq

from ...core.alignment import Alignment
from ...core.errors import AlignmentError
from ...core.languages import find_language, lowercased
from ...core.lemmas import lemmatizer
from ...core.links import Link, Span
from ...core.sentences import Sentence
from ...projection.edges import elided_length
from .phrases import phrase_pairs

_RAREST = 1e-6  # wordfreq's small lists stop at once in a million words
_FUNCTION_WORD = 4e-4  # a stop word this frequent is no term. Rarer ones, such as "system", may be
_COMMON_WORD = 4e-3  # without a list of stop words, this share of the corpus marks one
_CAPITAL_WEIGHT = 0.5  # for each side that is written like a name
_COPY_WEIGHT = 0.6

Key = tuple[str, ...]  # a phrase's lemmas


class _Language:
    """What is known of one side's words, in general and in this corpus."""

    def __init__(self, code: str) -> None:
        self._code, self._lemma_of = code, cache(lemmatizer(code))
        known, listed = (
            find_language(code, codes) for codes in (wordfreq.available_languages("small"), stopwordsiso.langs())
        )
        self.general: dict[str, float] = wordfreq.get_frequency_dict(known, "small") if known else {}
        self._stop_words: set[str] = stopwordsiso.stopwords(listed) if listed else set()
        self._forms: dict[str, Counter[str]] = defaultdict(Counter)  # each lemma's, in lower case
        self._cases: dict[str, Counter[str]] = defaultdict(Counter)  # each form's, away from the start of a sentence
        self._words = 0

    def lemmas(self, sentence: Sentence) -> list[str]:
        """Count a sentence's words, and return their lemmas."""
        lemmas = []
        for k, word in enumerate(map(_bare, sentence.words)):
            form = lowercased(word, self._code)
            lemmas.append(lowercased(self._lemma_of(word), self._code))
            self._forms[lemmas[-1]][form] += 1
            self._cases[form][word] += bool(k and sentence.words[k - 1][-1].isalnum())
        self._words += len(lemmas)
        return lemmas

    def frequency(self, lemma: str) -> float:
        """Return how frequent the lemma's forms are in the language at large."""
        return max(sum(self.general.get(form.casefold(), 0) for form in {lemma, *self._forms[lemma]}), _RAREST)

    def is_listed(self, lemma: str) -> bool:
        return lemma in self._stop_words or self._forms[lemma].most_common(1)[0][0] in self._stop_words

    def is_function_word(self, lemma: str) -> bool:
        if not any(map(str.isalpha, lemma)):
            return True
        if self.general and self._stop_words:
            return self.is_listed(lemma) and self.frequency(lemma) > _FUNCTION_WORD
        is_common = self._forms[lemma].total() > max(_COMMON_WORD * self._words, 20)
        return self.is_listed(lemma) or (not self._stop_words and is_common)

    def keyness(self, key: Key) -> float:
        """Return how many bits more frequent a phrase's words are here than at large, on average."""
        words = [lemma for lemma in key if not self.is_function_word(lemma)]
        return sum(math.log2(1 + self._forms[one].total() / self._words / self.frequency(one)) for one in words) / len(
            words
        )

    def usual(self, key: Key, forms: Counter[str]) -> str:
        """Return the dictionary form if it was seen, or else the commonest, cased as it is inside a sentence."""

        def recased(form: str) -> str:
            first, space, rest = form.partition(" ")
            cases = self._cases[lowercased(first, self._code)]
            if rest != rest.lower() or not cases:
                return form
            return (cases.most_common(1)[0][0] if cases.total() else min(cases, key=str.istitle)) + space + rest

        def rank(form: str) -> tuple[bool, int]:
            return lowercased(form, self._code).replace(" ", "") == "".join(key), forms[form]

        return recased(max(forms, key=rank))


@dataclass
class _Entry:
    count: int = 0
    forms: tuple[Counter[str], Counter[str]] = field(default_factory=lambda: (Counter(), Counter()))
    example: tuple[float, str, str] = (-1.0, "", "")


def glossary_entries(
    alignments: Iterable[Alignment], languages: Sequence[str], max_words: int
) -> Iterator[dict[str, Any]]:
    """Yield an entry for each pair of terms, the most term-like first."""
    sides = [_Language(code) for code in languages]
    if not any(side.general for side in sides):
        raise AlignmentError(f"A glossary needs word frequencies, which neither {' nor '.join(languages)} has.")
    entries: dict[tuple[Key, ...], _Entry] = defaultdict(_Entry)
    for alignment in alignments:
        sentences = alignment.pair.source, alignment.pair.translation
        lemmas = [side.lemmas(sentence) for side, sentence in zip(sides, sentences, strict=True)]
        # A term often takes two words more in the other language: "Security Council", "Conseil de sécurité".
        phrases = phrase_pairs(sentences[0].words, sentences[1].words, alignment.links, max_words + 2)
        for spans in dict.fromkeys(tuple(map(_trimmed, sides, lemmas, spans)) for spans in phrases):
            keys = tuple(tuple(own[start:end]) for own, (start, end) in zip(lemmas, spans, strict=True))
            if min(map(len, keys)) <= max_words and _may_be_term(sides, keys) and _edges_link(spans, alignment.links):
                entry = entries[keys]
                entry.count += 1
                entry.example = max(entry.example, (alignment.score, sentences[0].text, sentences[1].text))
                for forms, sentence, span in zip(entry.forms, sentences, spans, strict=True):
                    forms[_bare(sentence.text_of(*span))] += 1
    return iter(sorted(_rows(sides, entries), key=lambda row: (-row["termhood"], row["source"], row["target"])))


def _bare(text: str) -> str:
    """Return the text without an elided article before it, or a possessive `'s` after it."""
    return unicodedata.normalize("NFC", re.sub(r"(?<=\w\w)['’]s$", "", text[elided_length(text, ["term"]) :]))


def _trimmed(side: _Language, lemmas: Sequence[str], span: Span) -> Span:
    kept = [k for k in range(*span) if not side.is_function_word(lemmas[k])]
    return (kept[0], kept[-1] + 1) if kept else (0, 0)


def _edges_link(spans: Sequence[Span], links: Iterable[Link]) -> bool:
    """Whether the first and last word of each span link into the other, which trimming one side may have undone."""
    inside = [link for link in links if all(start <= k < end for k, (start, end) in zip(link, spans, strict=True))]
    return all({start, end - 1} <= {link[side] for link in inside} for side, (start, end) in enumerate(spans))


def _may_be_term(sides: Sequence[_Language], keys: Sequence[Key]) -> bool:
    if not all(key and all(word in "-/" or any(map(str.isalnum, word)) for word in key) for key in keys):
        return False
    if any(side.is_function_word(key[edge]) for side, key in zip(sides, keys, strict=True) for edge in (0, -1)):
        return False
    # Lists of stop words are generous, but seldom in the same way for two languages.
    return not any(all(side.is_listed(key[edge]) for side, key in zip(sides, keys, strict=True)) for edge in (0, -1))


def _rows(sides: Sequence[_Language], entries: dict[tuple[Key, ...], _Entry]) -> Iterator[dict[str, Any]]:
    # Whether a word is a function word can turn on forms of it that came later.
    entries = {keys: entry for keys, entry in entries.items() if _may_be_term(sides, keys)}
    totals: list[Counter[Key]] = [Counter(), Counter()]
    for keys, entry in entries.items():
        for total, key in zip(totals, keys, strict=True):
            total[key] += entry.count
    nested: Counter[Key] = Counter()  # how often a phrase is only a part of one longer phrase
    for key, count in totals[0].items():
        for part in (
            {key[a:b] for a in range(len(key)) for b in range(a + 1, len(key) + 1)} - {key} if count > 1 else ()
        ):
            nested[part] = max(nested[part], count)
    for keys, entry in entries.items():
        shares = [entry.count / total[key] for total, key in zip(totals, keys, strict=True)]
        source, target = map(_Language.usual, sides, keys, entry.forms)
        keyness = min(side.keyness(key) for side, key in zip(sides, keys, strict=True) if side.general)
        own_count = entry.count * max(1 - nested[keys[0]] / totals[0][keys[0]], 0)
        termhood = math.log2(max(own_count, 1) + 0.1) * keyness * math.sqrt(min(len(keys[0]), 2) * shares[0])
        termhood *= _CAPITAL_WEIGHT ** sum(any(map(str.istitle, term.split())) for term in (source, target))
        yield {
            "source": source,
            "target": target,
            "count": entry.count,
            "p_target_given_source": shares[0],
            "p_source_given_target": shares[1],
            "example_source": entry.example[1],
            "example_target": entry.example[2],
            "termhood": termhood * _COPY_WEIGHT ** (source.casefold() == target.casefold()),
            "source_forms": "; ".join(form for form, _ in entry.forms[0].most_common()),
            "target_forms": "; ".join(form for form, _ in entry.forms[1].most_common()),
        }
