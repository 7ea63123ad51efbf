"""Results go to standard output or to a file, and progress to standard error."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..cache import atomic_path
from ..errors import AlignmentError

# Valid inside a JSON string, but many readers take them for line ends.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@contextmanager
def open_output(path: Path | None, hold: bool = False) -> Iterator[TextIO]:
    """A failed run leaves whatever was at `path` untouched. With `hold`, it also prints nothing."""
    if hold:
        with open_output(path) as stream, tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, stream)
    elif path is None or str(path) in ("-", "/dev/stdout"):
        yield sys.stdout
        sys.stdout.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            yield stream
    elif not path.parent.is_dir():
        raise AlignmentError(f"Cannot write {path}: there is no folder {path.parent}.")
    else:
        with atomic_path(path.resolve()) as partial, partial.open("w", encoding="utf-8", newline="\n") as stream:
            yield stream


def refuse_to_overwrite(output: Path | None, *inputs: str | Path | None) -> None:
    for path in filter(None, inputs):
        if output and output.is_file() and Path(path).exists() and output.samefile(path):
            raise AlignmentError(f"The output would overwrite the input {path}. Choose another name.")


def json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_LINE_BREAKS)


def progress_bar(total: int, description: str) -> Any:
    from tqdm import tqdm

    # Outside a terminal the bar is a log, so keep it rare.
    seconds = 0.2 if sys.stderr.isatty() else 30
    return tqdm(total=total, desc=description, unit=" pairs", mininterval=seconds, delay=seconds, smoothing=0.05)
