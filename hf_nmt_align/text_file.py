"""A text file that can be read more than once, be it a path, a gzip file, a pipe or standard input."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path

from .errors import AlignmentError

StrPath = str | os.PathLike[str]

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]|\x00[^\x00]\x00[^\x00]\x00")  # the second is UTF-16, read as UTF-8


class TextFile:
    """Iterates over lines, without their ends. The path `-` is standard input."""

    def __init__(self, path: StrPath, encoding: str = "utf-8") -> None:
        self._given = Path(path)
        self.name = "standard input" if str(path) == "-" else str(path)
        self.encoding = encoding
        self.gzipped = self._given.suffix.lower() == ".gz"
        self.suffix = (self._given.with_suffix("") if self.gzipped else self._given).suffix.lower()

    @cached_property
    def path(self) -> Path:
        """Where the bytes are. A pipe is copied to disk, because we check the whole input before we answer."""
        if self._given.is_file():
            return self._given
        try:
            with nullcontext(sys.stdin.buffer) if str(self._given) == "-" else self._given.open("rb") as stream:
                descriptor, copy = tempfile.mkstemp(prefix="nmt-align-")
                weakref.finalize(self, os.unlink, copy)
                with os.fdopen(descriptor, "wb") as spool:
                    shutil.copyfileobj(stream, spool)
        except OSError as error:
            raise AlignmentError(f"Cannot read {self.name}: {error.strerror}.") from error
        return Path(copy)

    def __iter__(self) -> Iterator[str]:
        for number, line in enumerate(self._decoded_lines(), 1):
            if _UNDECODED_BYTE.search(line):
                raise self._encoding_error(f"{self.name}, line {number}")
            # An old Mac file has only carriage returns. Elsewhere a stray one must not put the lines out of step.
            parts = line.removesuffix("\r").split("\r") if number == 1 and not line.endswith("\n") else [line]
            for part in parts:
                yield part.lstrip("\ufeff").rstrip("\r\n")

    def _decoded_lines(self) -> Iterator[str]:
        opener = gzip.open if self.gzipped else open
        try:
            with opener(self.path, "rt", encoding=self.encoding, errors="surrogateescape", newline="\n") as stream:
                yield from stream
        except UnicodeError as error:
            raise self._encoding_error(self.name) from error
        except LookupError as error:
            raise AlignmentError(f"Unknown --encoding {self.encoding!r}. Examples: utf-8, utf-16, cp1252.") from error
        except (OSError, EOFError, zlib.error) as error:
            raise AlignmentError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.") from error

    def _encoding_error(self, place: str) -> AlignmentError:
        return AlignmentError(
            f"{place}: not {self.encoding} text. Name the file's encoding with --encoding (`encoding=` in Python), "
            "for example cp1252 or utf-16."
        )
