"""Read a file of links in any supported format, told apart by its first line of text."""

import json
import logging
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from ..errors import AlignmentError, BadPairError
from ..text_file import TextFile
from .giza import GIZA_HEADER, read_giza
from .naacl import NAACL_LINE, read_naacl
from .pharaoh import is_pharaoh, parse_links, parse_pharaoh
from .types import GoldLinks

logger = logging.getLogger(__name__)


class LinkFile:
    """Iterates over each sentence's links, zero-based. `base` is ignored for formats that fix their own."""

    def __init__(self, file: TextFile, base: int = 0) -> None:
        if base not in (0, 1):
            raise AlignmentError(f"The base of the links must be 0 or 1, not {base!r}.")
        self.file = file
        self.name = file.name
        self.base = base
        first = next((line for line in file if line.strip()), "")
        self._giza = first.startswith(GIZA_HEADER)
        self._naacl = bool(NAACL_LINE.fullmatch(first))
        self.fixes_base = self._giza or self._naacl
        self._sentences = 0

    def __iter__(self) -> Iterator[GoldLinks]:
        if self._giza:
            return read_giza(self.file)
        return iter(read_naacl(self.file, self._sentences)) if self._naacl else self._read_lines()

    def records(self) -> Iterator[dict[str, Any]]:
        """Each sentence's `links`, with the scores and words beside them if it is a JSON line."""
        for links, line in zip(self, repeat("") if self.fixes_base else self.file, strict=False):
            stored = json.loads(line) if line.startswith('{"') and not self.base else {}
            kept = stored.keys() & {"links", "scores", "source_words", "target_words"}
            yield {"links": sorted(links.possible)} | {key: stored[key] for key in kept}

    def count(self) -> int:
        return sum(1 for _ in (self if self.fixes_base else self.file))

    def expect(self, sentences: int, other: str) -> None:
        """Refuse the file unless it covers as many sentences as the file named `other`."""
        if self._naacl and 0 < (last := self.count()) < sentences:
            logger.warning("%s has no links after sentence %d, though %s has %d.", self.name, last, other, sentences)
        self._sentences = sentences
        if (count := self.count()) != sentences:
            raise AlignmentError(f"{self.name} has links for {count} sentences, but {other} has {sentences}.")

    def _read_lines(self) -> Iterator[GoldLinks]:
        for number, line in enumerate(self.file, 1):
            try:
                yield _parse_line(line, self.base)
            except BadPairError as error:
                raise AlignmentError(f"{self.name}, line {number}: {error.cause}.") from None


def require_same_length(first: LinkFile, second: LinkFile) -> int:
    # NAACL files do not show unlinked sentences at their end, so let the longer file set the length.
    (length, longer), (_, shorter) = sorted([(first.count(), first), (second.count(), second)], key=lambda x: -x[0])
    if not length:
        raise AlignmentError(f"{first.name} and {second.name} are empty.")
    shorter.expect(length, longer.name)
    return length


def _parse_line(line: str, base: int) -> GoldLinks:
    """Bare links, `id<TAB>links`, a pair with links as its third field, or a JSON line from `nmt-align align`."""
    separator = "|||" if "|||" in line else "\t"
    if line.startswith('{"'):
        try:
            return parse_links(json.loads(line)["links"], base)
        except (json.JSONDecodeError, KeyError, RecursionError):
            raise BadPairError('expected a JSON object with "links"') from None
    if separator in line and not is_pharaoh(line):
        fields = line.split(separator)
        numbered = separator == "\t" and fields[0].strip().isdigit() and not "".join(fields[2:]).strip()
        line = fields[1] if numbered and is_pharaoh(fields[1]) else " ".join(fields[2:] or fields)
    return parse_pharaoh(line, base)
