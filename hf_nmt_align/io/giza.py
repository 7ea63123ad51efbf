"""Read GIZA++'s A3 format: a comment, the target sentence, then each source word with its target positions."""

import re
from collections.abc import Iterator

from ..core.errors import AlignmentError
from ..core.links import LinkSet
from .text_file import TextFile

GIZA_HEADER = "# Sentence pair"

_NUMBER = re.compile(r"\((\d{1,12})\)")
_POSITIONS = re.compile(r"\(\{((?: +\d{1,9})*) *\}\)")


def read_giza(file: TextFile, base: int) -> Iterator[LinkSet]:
    lines, previous = enumerate(file, 1), None
    for number, header in lines:
        if not header.strip():
            continue
        next(lines, None)
        _, source = next(lines, (0, ""))
        if not (header.startswith(GIZA_HEADER) and source.lstrip().startswith("NULL ({")):
            raise AlignmentError(
                f"{file.name}, line {number}: expected a GIZA++ record of three lines: `{GIZA_HEADER} ...`, "
                "the target, and `NULL ({ }) word ({ 1 }) ...`."
            )
        if found := _NUMBER.search(header):
            if previous is not None and int(found[1]) != previous + 1:
                raise AlignmentError(
                    f"{file.name}, line {number}: sentence pair {found[1]} follows {previous}, so the links would meet "
                    "the wrong text. If these are MGIZA's parts, join them with its merge_alignment.py."
                )
            previous = int(found[1])
        words = _POSITIONS.findall(source)[1:]  # the first is NULL
        yield LinkSet.of((i, int(j) - 1) for i, positions in enumerate(words) for j in positions.split() if int(j))
