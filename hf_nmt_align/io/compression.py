"""Choose a file's compression from its name. It is never guessed from the content."""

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
    """Compress `content` as `name` asks. The result can be appended: gzip, bz2 and xz all allow concatenation."""
    codec = _CODECS.get(name.suffix.lower())
    if codec is gzip:
        return gzip.compress(content, mtime=0)
    return codec.compress(content) if codec else content


def content_suffix(name: Path) -> str:
    """Return the lowercase suffix, ignoring any compression: `.tsv` for both `a.tsv` and `a.TSV.gz`."""
    return (name.with_suffix("") if name.suffix.lower() in _CODECS else name).suffix.lower()
