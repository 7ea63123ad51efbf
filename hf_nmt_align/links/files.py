"""Read a file of links in any supported format, told apart by its first line of text."""

import json
import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, repeat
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
        self._is_json = first.startswith('{"')
        self.is_naacl = bool(NAACL_LINE.fullmatch(first))
        self.fixes_base = self._giza or self.is_naacl
        self._sentences = 0

    def __iter__(self) -> Iterator[GoldLinks]:
        if self._giza:
            return read_giza(self.file)
        return iter(read_naacl(self.file, self._sentences)) if self.is_naacl else self._read_lines()

    def records(self) -> Iterator[dict[str, Any]]:
        """Each sentence's `links`, with the scores and words of a JSON line. None if `align` found the pair bad."""
        for links, line in zip(self, repeat("") if self.fixes_base else self.file, strict=False):
            stored = json.loads(line) if line.startswith('{"') and not self.base else {}
            if self._is_json and not line.strip():
                stored = {"links": None}
            kept = stored.keys() & {"links", "scores", "source_words", "target_words"}
            yield {"links": links} | {key: stored[key] for key in kept}

    def count(self) -> int:
        return self._counts[1]

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """Of sentences, without and with the blank lines at the end."""
        return (sum(1 for _ in self),) * 2 if self.fixes_base else self.file.count()

    def expect(self, sentences: int, other: str) -> None:
        """Refuse the file unless it covers as many sentences as the file named `other`."""
        filled, count = self._counts
        self._sentences = sentences
        if self.is_naacl and count < sentences:
            logger.warning("%s has no links after sentence %d, though %s has %d.", self.name, count, other, sentences)
        elif not filled <= sentences <= count:  # blank lines after the other file's end do not count
            raise AlignmentError(f"{self.name} has links for {count} sentences, but {other} has {sentences}.")

    def check_to_learn_from(self, sentences: int | None, base_option: str) -> None:
        """Of the first `sentences`. Without this, blank or shifted links would give a poor fit and no hint of why."""
        links = (link for sentence in islice(self, sentences) for link in sentence.possible)
        if (first := next(links, None)) is None:
            raise AlignmentError(
                f"{self.name} has no links" + (f" in its first {sentences} lines." if sentences else ".")
            )
        if not (self.base or self.fixes_base or 0 in first or any(0 in link for link in links)):
            self.warn_of_base(base_option)

    def warn_of_base(self, option: str) -> None:
        logger.warning("%s never uses index 0, so it looks one-based. If it is, add %s 1.", self.name, option)

    def _read_lines(self) -> Iterator[GoldLinks]:
        for number, line in enumerate(islice(self.file, self._sentences or None), 1):
            try:
                yield _parse_line(line, self.base)
            except BadPairError as error:
                raise AlignmentError(f"{self.name}, line {number}: {error.cause}.") from None


def require_same_length(first: LinkFile, second: LinkFile) -> int:
    shorter, longer = sorted([first, second], key=LinkFile.count)
    if not longer.count():
        raise AlignmentError(f"{first.name} and {second.name} are empty.")
    # A NAACL file does not show unlinked sentences at its end, so there the longer file sets the length.
    sets_length, follows = (longer, shorter) if shorter.is_naacl or not shorter.count() else (shorter, longer)
    follows.expect(sets_length.count(), sets_length.name)
    return sets_length.count()


def _parse_line(line: str, base: int) -> GoldLinks:
    """Bare links, `id<TAB>links`, a pair with links as its third field, or a JSON line from `nmt-align align`."""
    separator = "|||" if "|||" in line else "\t"
    if line.startswith('{"'):
        try:
            links = json.loads(line)["links"]
        except (ValueError, KeyError, RecursionError):
            raise BadPairError('expected a JSON object with "links"') from None
        return parse_links(links, base)
    if separator in line and not is_pharaoh(line):
        fields = line.split(separator)
        numbered = separator == "\t" and fields[0].strip().isdigit() and not "".join(fields[2:]).strip()
        line = fields[1] if numbered and is_pharaoh(fields[1]) else " ".join(fields[2:] or fields)
    return parse_pharaoh(line, base)
