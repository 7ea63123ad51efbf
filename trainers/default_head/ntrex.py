"""NTREX sentences, split into the words that `links.tsv` counts."""

import re
from functools import cache
from pathlib import Path

from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.files.text_file import TextFile

# The Unicode rules keep "l'homme" and "John's" whole, but most tokenised corpora do not.
_CLITICS = {"eng": re.compile(r"(?=['’]s$)"), "fra": re.compile(r"(?<=['’])"), "ita": re.compile(r"(?<=['’])")}


@cache
def _lines(folder: Path, language: str) -> list[str]:
    return list(TextFile(folder / f"{language}.txt"))


def ntrex_words(folder: Path, language: str, line: int) -> list[str]:
    """`line` counts from 1."""
    words = Sentence.from_raw(_lines(folder, language)[line - 1]).words
    if language in _CLITICS:
        words = [part for word in words for part in _CLITICS[language].split(word) if part]
    return words
