"""Read the NAACL 2003 format: one link a line, as `sentence source target [S|P] [confidence]`, all one-based."""

import re
from collections import defaultdict

from ..core.errors import AlignmentError
from ..core.links import Link, LinkSet
from .text_file import TextFile

NAACL_LINE = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SPsp]))?(?:\s+[\d.]+(?:[eE][-+]?\d+)?)?\s*")


def read_naacl(file: TextFile, base: int) -> dict[int, LinkSet]:
    """Return the links of each sentence that the file names, by its number, in rising order."""
    sure: dict[int, set[Link]] = defaultdict(set)
    possible: dict[int, set[Link]] = defaultdict(set)
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        match = NAACL_LINE.fullmatch(line)
        if not match or not int(match[1]):
            raise AlignmentError(
                f"{file.name}, line {number}: expected `sentence source target [S|P] [confidence]` with a sentence "
                f"number from 1, got {line[:60]!r}."
            )
        sentence, i, j = map(int, match.groups()[:3])
        sure.setdefault(sentence, set())
        if i and j:  # position 0 is NULL
            (possible if match[4] in ("P", "p") else sure)[sentence].add((i - 1, j - 1))
    return {sentence: LinkSet.of(sure[sentence], possible[sentence]) for sentence in sorted(sure)}
