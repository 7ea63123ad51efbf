"""Read text more than once, whether it comes from a plain file, a compressed file, a pipe or standard input."""

import codecs
import errno
import hashlib
import logging
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from itertools import chain, count
from pathlib import Path

from ..core.errors import AlignmentError
from .compression import READ_ERRORS, SUFFIXES, opener_for

logger = logging.getLogger(__name__)

StrPath = str | os.PathLike[str]

MAX_LINE = 32_000_000  # in characters; a JSON line that holds a score matrix can have millions
OVERLONG = f"the line has more than {MAX_LINE:,} characters, which is the limit"
NO_SPACE = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

_BYTE_ORDER_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-8": codecs.BOM_UTF8,
}

_BLOCK = 1 << 16  # characters
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]|\x00[^\x00]\x00[^\x00]\x00")  # the second is UTF-16, read as UTF-8


class TextFile:
    """
    An iterable over a file's lines, without their line ends. The path `-` is standard input.

    A line longer than `MAX_LINE` is an error. With `blanks_overlong`, it is yielded as an empty line instead, and its
    number is added to `overlong`.
    """

    def __init__(self, path: StrPath, encoding: str = "utf-8", blanks_overlong: bool = False) -> None:
        self.overlong: set[int] = set()
        self._blanks_overlong = blanks_overlong
        self._warned: set[str] = set()
        self._counts: dict[Hashable, tuple[int, int]] = {}
        self.given = Path(path)
        self.name = "standard input" if str(path) == "-" else str(path)
        self._encoding = _known(encoding)

    @property
    def encoding(self) -> str:
        return self.marked_encoding or self._encoding

    @cached_property
    def marked_encoding(self) -> str | None:
        """The encoding that a byte-order mark names, which counts before any other."""
        head = next(self.chunks(), b"")
        return next((name for name, mark in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)

    @cached_property
    def path(self) -> Path:
        """A file that holds the bytes. A pipe is copied to disk, because all input is checked before any is used."""
        if self.given.is_file():
            return self.given
        try:
            with nullcontext(sys.stdin.buffer) if str(self.given) == "-" else self.given.open("rb") as stream:
                descriptor, copy = tempfile.mkstemp(prefix="nmt-align-")
                weakref.finalize(self, os.unlink, copy)
                with os.fdopen(descriptor, "wb") as spool:
                    shutil.copyfileobj(stream, spool)
        except OSError as error:
            place = f" into {tempfile.gettempdir()} (TMPDIR)" if error.errno in NO_SPACE else ""
            raise AlignmentError(f"Cannot read {self.name}{place}: {error.strerror}.") from error
        return Path(copy)

    def choose_encoding(self, encodings: Sequence[str]) -> None:
        """Take the first of `encodings` that decodes the whole file, or else the last."""
        *others, last = map(_known, encodings)
        for encoding in others:
            self._encoding = encoding
            with suppress(AlignmentError):
                self.count()
                return
        self._encoding = last

    def warn_once(self, message: str, *values: object) -> None:
        """Warn of something in this file, but not again each time that it is read."""
        if message not in self._warned:
            self._warned.add(message)
            logger.warning(message, *values)

    def count(self) -> tuple[int, int]:
        """Count the lines twice over: first without the blank ones at the end, and then with them."""
        status = self.path.stat()
        version = self.encoding, status.st_ino, status.st_size, status.st_mtime_ns
        if version not in self._counts:
            self._counts = {version: self._count()}
        return self._counts[version]

    def _count(self) -> tuple[int, int]:
        filled = total = 0
        for block in map(list, self._checked_blocks()):
            start, total = total, total + len(block)
            numbers = range(total, start, -1)
            from_end = (k for k in numbers if block[k - start - 1].strip(" \t") or k in self.overlong)
            filled = next(from_end, filled)
        return filled, total

    def digest(self) -> str:
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def chunks(self) -> Iterator[bytes]:
        """Yield the bytes, decompressed, for a format that names its own encoding."""
        try:
            with opener_for(self.given)(self.path, "rb") as stream:
                yield from iter(partial(stream.read, 1 << 16), b"")
        except READ_ERRORS as error:
            raise self._read_error(error) from error

    def content(self, limit: int) -> bytes:
        """Return the bytes, decompressed. Stop reading, and raise, past `limit` of them."""
        content = bytearray()
        for chunk in self.chunks():
            content += chunk
            if len(content) > limit:
                raise AlignmentError(f"{self.name} has more than {limit:,} bytes, which is the limit.")
        return bytes(content)

    def text(self, limit: int | None = None) -> str:
        """Return the whole content, however long its lines are. Stop reading, and raise, past `limit` characters."""
        parts, length = [], 0
        try:
            for part in codecs.iterdecode(self.chunks(), self.encoding):
                parts.append(part)
                if limit and (length := length + len(part)) > limit:
                    raise AlignmentError(f"{self.name} has more than {limit:,} characters, which is the limit.")
            if limit and _UNDECODED_BYTE.search("".join(parts[:1])):
                raise self._encoding_error(self.name)
            return "".join(parts).lstrip("\ufeff")
        except UnicodeError as error:
            raise self._encoding_error(self.name) from error

    def head(self) -> str:
        """Return the start of the content, after any white space, to tell its format by."""
        return next(self.chunks(), b"").decode(self.encoding, "ignore").replace("\0", "").lstrip("\ufeff \t\r\n")

    def line_end(self) -> str:
        """Return CRLF if the first line ends so, and otherwise LF."""
        start = next(self.chunks(), b"").decode(self.encoding, "ignore")
        return "\r\n" if start.partition("\n")[0].endswith("\r") and "\n" in start else "\n"

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._checked_blocks())

    def _checked_blocks(self) -> Iterator[Iterable[str]]:
        """Yield runs of lines. Most runs have nothing odd in them, so their lines need no look one by one."""
        first = 1
        for block, end in self._blocks():
            lines = block.split(end)
            is_odd = len(block) > MAX_LINE or "\r" in block or "\ufeff" in block or not _is_decoded(block)
            yield map(self._checked, lines, count(first)) if is_odd else lines
            first += len(lines)

    def _checked(self, line: str, number: int) -> str:
        if len(line) > MAX_LINE:
            self.overlong.add(number)
            if not self._blanks_overlong:
                raise AlignmentError(f"{self.name}, line {number}: {OVERLONG}.")
            return ""
        if not line.isascii() and _UNDECODED_BYTE.search(line):
            raise self._encoding_error(f"{self.name}, line {number}")
        return line.lstrip("\ufeff").rstrip("\r\n")

    def _blocks(self) -> Iterator[tuple[str, str]]:
        """Yield whole lines, with what divides them. A line past `MAX_LINE` is cut short, so it is never held whole."""
        open_text = partial(opener_for(self.given), self.path, "rt", encoding=self.encoding, errors="surrogateescape")
        try:
            with open_text(newline="\n") as stream:
                first = stream.readline(MAX_LINE)
            # Old Mac files end their lines with "\r". In any other file, a stray "\r" must not split a line.
            end = "\r" if "\r" in first and not first.endswith("\n") else "\n"
            with open_text(newline=end) as stream:
                while block := stream.read(_BLOCK):
                    rest = "" if block.endswith(end) else stream.readline(MAX_LINE + 1)
                    yield (block + rest).removesuffix(end), end
                    while len(rest) > MAX_LINE and not rest.endswith(end):
                        rest = stream.readline(MAX_LINE + 1)
        except UnicodeError as error:
            raise self._encoding_error(self.name) from error
        except READ_ERRORS as error:
            raise self._read_error(error) from error

    def _read_error(self, error: Exception) -> AlignmentError:
        return AlignmentError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.")

    def _encoding_error(self, place: str) -> AlignmentError:
        return AlignmentError(
            f"{place}: not {self.encoding} text. Name the file's encoding with --encoding (`encoding=` in Python), "
            f"for example cp1252 or utf-16. Archives and spreadsheets are not read, apart from files named {SUFFIXES}."
        )


def _is_decoded(text: str) -> bool:
    """Return True if `_UNDECODED_BYTE` cannot be in the text. This is ten times as fast as searching for it."""
    try:
        text.encode("utf-16")  # which refuses the stand-in for an undecoded byte
    except UnicodeError:
        return False
    return "\0" not in text


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError as error:
        raise AlignmentError(f"Unknown encoding {encoding!r}. Examples: utf-8, utf-16, cp1252.") from error
    return encoding
