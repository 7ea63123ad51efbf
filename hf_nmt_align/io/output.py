"""Write results to standard output, or to a file that appears only when it is complete."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..core.errors import AlignmentError
from .cache import atomic_path
from .compression import opener_for
from .text_file import NO_SPACE, StrPath

_DESCRIPTOR = re.compile(r"/dev/stderr|/(dev|proc/self)/fd/[0-9]+")  # these may point at a log, which must be kept


def is_standard_output(path: StrPath | None) -> bool:
    return path is None or str(path) in ("-", "/dev/stdout")


@contextmanager
def open_output(path: StrPath | None, hold: bool = False) -> Iterator[TextIO]:
    """
    Open a file, a pipe or standard output for writing. A file is replaced only if the block succeeds.

    With `hold`, all the text is held back until then, so a failed run prints nothing either.
    """
    if hold:
        with open_output(path) as stream, tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, stream)
    elif path is None or is_standard_output(path):
        yield sys.stdout
        sys.stdout.flush()
    elif file := replaceable_file(path):
        opener = opener_for(file)
        try:
            with atomic_path(file) as partial, opener(partial, "wt", encoding="utf-8", newline="\n") as stream:
                yield stream
        except OSError as error:
            if error.errno not in NO_SPACE:
                raise
            raise AlignmentError(f"Cannot write {path}: {error.strerror}.") from error
    else:
        with Path(path).open("a", encoding="utf-8", newline="\n") as stream:
            yield stream


def replaceable_file(path: StrPath | None) -> Path | None:
    """Return the file's real path, or None for standard output, a pipe or a device, which must be written in place."""
    if path is None or is_standard_output(path) or _DESCRIPTOR.fullmatch(str(path)):
        return None
    if (path := Path(path)).exists() and not path.is_file():
        return None
    if not path.parent.is_dir():
        raise AlignmentError(f"Cannot write {path}: there is no folder {path.parent}.")
    return Path(os.path.realpath(path))
