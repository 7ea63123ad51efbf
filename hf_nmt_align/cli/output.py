"""Results go to standard output or to a file, and progress to standard error."""

import gzip
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..cache import atomic_path
from ..errors import AlignmentError
from ..text_file import is_gzip


def is_standard_output(path: Path | None) -> bool:
    return path is None or str(path) in ("-", "/dev/stdout")


@contextmanager
def open_output(path: Path | None, hold: bool = False) -> Iterator[TextIO]:
    """A failed run leaves whatever was at `path` untouched. With `hold`, it also prints nothing."""
    if hold:
        with open_output(path) as stream, tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, stream)
    elif path is None or is_standard_output(path):
        yield sys.stdout
        sys.stdout.flush()
    elif file := replaceable_file(path):
        opener: Any = gzip.open if is_gzip(file) else open
        with atomic_path(file) as partial, opener(partial, "wt", encoding="utf-8", newline="\n") as stream:
            yield stream
    else:
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            yield stream


def replaceable_file(path: Path | None) -> Path | None:
    """Where the file really is, or None for standard output, a pipe or a device, which must be written in place."""
    if path is None or is_standard_output(path) or (path.exists() and not path.is_file()):
        return None
    if not path.parent.is_dir():
        raise AlignmentError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path.resolve()


def refuse_to_overwrite(output: Path | None, *inputs: str | Path | None) -> None:
    for path in filter(None, inputs):
        if output and output.is_file() and Path(path).exists() and output.samefile(path):
            raise AlignmentError(f"Writing the output would overwrite the input {path}. Choose another name.")


def progress_bar(total: int, description: str, done: int = 0, hidden: bool = False) -> Any:
    from tqdm import tqdm

    # Outside a terminal the bar is a log, so keep it rare, and on lines of its own.
    log = {"mininterval": 30, "delay": 30, "bar_format": "{desc}: {n}/{total} pairs, {remaining} to go\n"}
    pace = {"smoothing": 0.05} | ({"mininterval": 0.2} if sys.stderr.isatty() else log)
    return tqdm(total=total, initial=done, desc=description, unit=" pairs", disable=hidden, **pace)
