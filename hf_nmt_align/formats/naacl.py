"""Read the NAACL 2003 format: one link a line, as `sentence source target [S|P] [confidence]`, all one-based."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..core.errors import AlignmentError
from ..core.links import Link, LinkSet
from ..files.text_file import TextFile

MAX_SENTENCE_NUMBER = 10_000_000

NAACL_LINE = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SPsp]))?(?:\s+[\d.]+(?:[eE][-+]?\d+)?)?\s*")


def read_naacl(file: TextFile, base: int) -> Iterator[LinkSet]:
    """Yield each sentence's links, in the order of the sentence numbers. A number with no lines has no links."""
    sentences = 0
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
    for sentence in range(1, sentences + 1):
        yield LinkSet.of(sure.get(sentence, ()), possible.get(sentence, ()))
