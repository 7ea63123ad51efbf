"""The NAACL 2003 format: one link a line, as `sentence source target [S|P] [confidence]`, all one-based."""

import re
from collections import defaultdict

from ..errors import AlignmentError
from ..text_file import TextFile
from .types import GoldLinks, Link

MAX_SENTENCE_NUMBER = 10_000_000

NAACL_LINE = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SPsp]))?(?:\s+[\d.]+(?:[eE][-+]?\d+)?)?\s*")


def read_naacl(file: TextFile, sentences: int = 0) -> list[GoldLinks]:
    """Links by sentence number. A sentence with no lines has none, so the list is padded up to `sentences`."""
    sure: dict[int, set[Link]] = defaultdict(set)
    possible: dict[int, set[Link]] = defaultdict(set)
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        match = NAACL_LINE.fullmatch(line)
        if not match or not 1 <= int(match[1]) <= MAX_SENTENCE_NUMBER:
            raise AlignmentError(
                f"{file.name}, line {number}: expected `sentence source target [S|P] [confidence]` with a sentence "
                f"number from 1 to {MAX_SENTENCE_NUMBER:,}, got {line[:60]!r}."
            )
        sentence, i, j = map(int, match.groups()[:3])
        sentences = max(sentences, sentence)
        if i and j:  # position 0 is NULL
            (possible if match[4] in ("P", "p") else sure)[sentence].add((i - 1, j - 1))
    links = [GoldLinks.of()] * sentences
    for sentence in sure.keys() | possible.keys():
        links[sentence - 1] = GoldLinks.of(sure[sentence], possible[sentence])
    return links
