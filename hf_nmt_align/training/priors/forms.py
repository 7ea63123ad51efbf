"""Normalise words for a statistical aligner. With fewer distinct forms, it has more evidence for each."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

from ...core.errors import AlignmentError
from ...core.languages import lowercased
from ...core.lemmas import lemmatizer
from ...core.sentences import Sentence
from ...io.text_file import StrPath, TextFile


def word_normalizer(lowercase: bool, language: str | None, lemmas: bool) -> Callable[[str], str]:
    lemmatize = lemmatizer(language) if lemmas and language else str

    @cache
    def normalize(word: str) -> str:
        word = unicodedata.normalize("NFC", word)
        lemma = lemmatize(word) if word.strip() else word
        return lowercased(lemma, language) if lowercase else lemma

    return normalize


def read_lemmas(path: StrPath, encoding: str, word_counts: list[int | None]) -> Iterator[list[str]]:
    """
    Yield the lemmas of each good pair, from a file with a line for each pair and a lemma for each word.

    `word_counts` says how many lemmas to expect on each line, with None for a bad pair.
    """
    file = TextFile(path, encoding)
    filled, lines = file.count()
    if not filled <= len(word_counts) <= lines:
        raise AlignmentError(f"{file.name} has {lines} lines, but the corpus has {len(word_counts)} pairs.")
    for number, (line, words) in enumerate(zip(file, word_counts, strict=False), 1):
        if words is not None:
            lemmas = Sentence.from_tokenized(line).words
            if len(lemmas) != words:
                raise AlignmentError(f"{file.name}, line {number}: {len(lemmas)} lemmas for {words} words.")
            yield lemmas
