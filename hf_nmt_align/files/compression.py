"""A file's name says how it is compressed. Nothing is guessed from its bytes."""

import bz2
import gzip
import lzma
import zlib
from pathlib import Path
from typing import Any

_CODECS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}

SUFFIXES = ", ".join(_CODECS)
READ_ERRORS = OSError, EOFError, zlib.error, lzma.LZMAError


def opener_for(name: Path) -> Any:
    codec = _CODECS.get(name.suffix.lower())
    return codec.open if codec else open


def compressed_for(name: Path, content: bytes) -> bytes:
    """In all three formats, such parts that follow each other are one valid file."""
    codec = _CODECS.get(name.suffix.lower())
    if codec is gzip:
        return gzip.compress(content, mtime=0)
    return codec.compress(content) if codec else content


def content_suffix(name: Path) -> str:
    """`.tsv` for `a.tsv` and for `a.TSV.gz`."""
    return (name.with_suffix("") if name.suffix.lower() in _CODECS else name).suffix.lower()
