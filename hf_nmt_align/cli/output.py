"""Results go to standard output or to a file, and progress to standard error."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..cache import atomic_path
from ..compression import content_suffix, opener_for
from ..errors import AlignmentError
from ..text_file import NO_SPACE

JSON_SUFFIXES = ".jsonl", ".json"

_DESCRIPTOR = re.compile(r"/dev/stderr|/(dev|proc/self)/fd/[0-9]+")  # it may lead to a log that must not be replaced
_DATA_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".parquet", ".arrow")
_UNWRITABLE_SUFFIXES = (".xlsx", ".zip", ".zst")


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
        try:
            with (
                atomic_path(file) as partial,
                opener_for(file)(partial, "wt", encoding="utf-8", newline="\n") as stream,
            ):
                yield stream
        except OSError as error:
            if error.errno not in NO_SPACE:
                raise
            raise AlignmentError(f"Cannot write {path}: {error.strerror}.") from error
    else:
        with path.open("a", encoding="utf-8", newline="\n") as stream:
            yield stream


def replaceable_file(path: Path | None) -> Path | None:
    """Where the file really is, or None for standard output, a pipe or a device, which must be written in place."""
    if path is None or is_standard_output(path) or _DESCRIPTOR.fullmatch(str(path)):
        return None
    if path.exists() and not path.is_file():
        return None
    if not path.parent.is_dir():
        raise AlignmentError(f"Cannot write {path}: there is no folder {path.parent}.")
    return Path(os.path.realpath(path))


def refuse_to_overwrite(output: Path | None, *inputs: str | Path | None) -> None:
    if output is None or not output.is_file():
        return
    for name in filter(None, inputs):
        path = Path("/dev/stdin" if name == "-" else name)
        in_dataset = path.resolve() in output.resolve().parents and content_suffix(output) in _DATA_SUFFIXES
        if in_dataset or (path.exists() and output.samefile(path)):
            raise AlignmentError(f"Writing the output would overwrite the input {name}. Choose another name.")


def refuse_misleading_name(output: Path | None, content: str, *suffixes: str) -> None:
    """`suffixes` are those that suit the `content`. Our own readers go by the name, as spreadsheets do."""
    suffix = content_suffix(output) if output else ""
    if suffix in _DATA_SUFFIXES + _UNWRITABLE_SUFFIXES and suffix not in suffixes:
        raise AlignmentError(f"{output} would be misread, because it would hold {content}. Name it {suffixes[0]}.")


def is_named_json(output: Path | None) -> bool:
    return output is not None and content_suffix(output) in JSON_SUFFIXES


def progress_bar(total: int, description: str, done: int = 0, hidden: bool = False) -> Any:
    from tqdm import tqdm

    # Outside a terminal the bar is a log, so keep it rare, and on lines of its own.
    log = {"mininterval": 30, "delay": 30, "bar_format": "{desc}: {n}/{total} pairs, {remaining} to go\n"}
    pace = {"smoothing": 0.05} | ({"mininterval": 0.2} if sys.stderr.isatty() else log)
    return tqdm(total=total, initial=done, desc=description, unit=" pairs", disable=hidden, **pace)
