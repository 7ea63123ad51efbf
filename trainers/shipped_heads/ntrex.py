"""NTREX sentences, split into the words that `links.tsv` counts, and the labelled pairs."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from hf_nmt_align.core.pharaoh import parse_pharaoh
from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.io.text_file import TextFile
from hf_nmt_align.training.fitting.learned import POSSIBLE_LABEL

LINES = 1997
LANGUAGES = [
    "eng",
    "arb",
    "deu",
    "fin",
    "fra",
    "hin",
    "ita",
    "jpn",
    "kor",
    "ron",
    "rus",
    "spa",
    "tha",
    "tur",
    "vie",
    "zho-CN",
]

#: The corrector learns from the whole text of these pairs of languages.
CORPORA = [
    *(("eng", other) for other in ("deu", "fin", "jpn", "ron", "rus", "spa", "tur", "vie", "zho-CN")),
    ("deu", "ita"),
]

# The Unicode rules keep "l'homme" and "John's" whole, but most tokenised corpora do not.
_CLITICS = {"eng": re.compile(r"(?=['’]s$)"), "fra": re.compile(r"(?<=['’])"), "ita": re.compile(r"(?<=['’])")}
_FUNCTION_WORDS = 80  # so many of a language's commonest words are taken to be those


@dataclass(frozen=True)
class Linked:
    """A pair, and the probability of each link, as (words of the first side, words of the second)."""

    languages: tuple[str, str]
    sides: tuple[list[str], list[str]]
    links: np.ndarray
    line: int = 0

    @property
    def is_for_corrector(self) -> bool:
        """The corrector must see the heads' true mistakes, so they do not learn from these pairs."""
        return self.languages in CORPORA and self.line % 5 == 0


def labelled_rows() -> list[dict[str, str]]:
    with Path(__file__).with_name("links.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def reserved_lines() -> list[int]:
    """Return 500 lines that nothing may be fitted on, so that benchmarks have them."""
    return sorted(set(range(1, LINES + 1)) - {int(row["line"]) for row in labelled_rows()})[-500:]


class ParallelText:
    """The same lines in many languages."""

    def __init__(self, lines: dict[str, list[str]], usable_lines: list[int]) -> None:
        self.lines, self.usable_lines = lines, usable_lines
        self.words, self.function_words, self.content_words = map(cache, (self._words, self._common, self._content))

    def _words(self, language: str, line: int) -> list[str]:
        """`line` counts from 1."""
        words = Sentence.from_raw(self.lines[language][line - 1]).words
        if language in _CLITICS:
            words = [part for word in words for part in _CLITICS[language].split(word) if part]
        return words

    def _text(self, language: str) -> list[str]:
        return [word for line in self.usable_lines for word in self.words(language, line)]

    def _common(self, language: str) -> set[str]:
        return {word for word, _ in Counter(map(str.lower, self._text(language))).most_common(_FUNCTION_WORDS)}

    def _content(self, language: str) -> list[str]:
        return [word for word in self._text(language) if self.is_content(language, word)]

    def is_content(self, language: str, word: str) -> bool:
        is_long = len(word) >= (2 if language in ("jpn", "kor", "zho-CN") else 3)
        is_ending = language == "jpn" and re.fullmatch("[ぁ-ん]+", word)
        return is_long and word[0].isalpha() and not is_ending and word.lower() not in self.function_words(language)


class Ntrex(ParallelText):
    def __init__(self, folder: Path) -> None:
        lines = {language: list(TextFile(folder / f"{language}.txt")) for language in LANGUAGES}
        super().__init__(lines, sorted(set(range(1, LINES + 1)).difference(reserved_lines())))

    def for_heads(self) -> list[Linked]:
        return [pair for pair in self.labelled() if not pair.is_for_corrector]

    def labelled(self) -> Iterator[Linked]:
        for row in labelled_rows():
            line, languages = int(row["line"]), (row["source"], row["target"])
            sides = self.words(languages[0], line), self.words(languages[1], line)
            links, given = np.zeros((int(row["source_words"]), int(row["target_words"]))), parse_pharaoh(row["links"])
            if tuple(map(len, sides)) != links.shape:
                raise SystemExit(f"Line {line} of {languages} does not split into the words that were labelled.")
            for link in given.possible:
                links[link] = 1 if link in given.sure else POSSIBLE_LABEL
            yield Linked(languages, sides, links, line)
