"""
Output files that a killed run can go on with.

The text so far is in `FILE.partial`. `FILE.progress` says how much of it is safely on disk, and what it was made from.
"""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..cache import atomic_path
from ..errors import AlignmentError, BadPairError

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

_START_AGAIN = "To throw that work away and start again, add --restart."


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


class ResumableFiles:
    """`counts["pairs"]` is how many pairs the files hold."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.counts: Counter[str] = Counter()
        self._paths = paths
        self._partials = [_beside(path, ".partial") for path in paths]
        self._progress = _beside(paths[0], ".progress")
        self._sizes = [0] * len(paths)
        self._made_from: Mapping[str, str] = {}
        self._started = False

    @contextmanager
    def opened(self) -> Iterator[None]:
        """The files get their names only if the block succeeds."""
        lock = _beside(self._paths[0], ".lock")
        try:
            held = FileLock(lock).acquire(timeout=0)
        except Timeout:
            raise AlignmentError(f"Another run is writing {self._paths[0]}.") from None
        try:
            with held:
                yield
                self._finish()
        except BaseException as error:
            # After a bad pair under --strict the input has to change, so there is nothing to go on with.
            if self._started and (isinstance(error, BadPairError) or not self.counts["pairs"]):
                self._discard()
            raise
        finally:
            lock.unlink(missing_ok=True)

    def start(self, made_from: Mapping[str, str], restart: bool) -> None:
        """`made_from` holds all that decides the text, under names that a user would know."""
        self._made_from = {**made_from, "output files": repr([path.name for path in self._paths])}
        if restart:
            self._discard()
        if self._progress.exists():
            self._resume()
            logger.info("Resuming %s after %d pairs.", self._paths[0], self.counts["pairs"])
        self._started = True
        for partial, size in zip(self._partials, self._sizes, strict=True):
            partial.touch()
            os.truncate(partial, size)  # a kill may have left half a line

    def write(self, texts: Sequence[str], counts: Counter[str]) -> None:
        try:
            sizes = list(map(_append, self._partials, texts))
            state = {"made_from": self._made_from, "sizes": sizes, "counts": self.counts + counts}
            with atomic_path(self._progress) as fresh:
                _append(fresh, json.dumps({"format_version": FORMAT_VERSION, **state}))
        except OSError as error:
            raise AlignmentError(
                f"Cannot write {self._paths[0]}: {error.strerror}. The first {self.counts['pairs']} pairs are safe, "
                "and the same command goes on from there."
            ) from error
        self.counts += counts

    def _finish(self) -> None:
        self.write([""] * len(self._paths), Counter(finished=1))
        # The main file comes last, so whoever sees it has them all.
        for partial, path in reversed(list(zip(self._partials, self._paths, strict=True))):
            partial.replace(path)
        self._progress.unlink()

    def _resume(self) -> None:
        try:
            state = json.loads(self._progress.read_bytes())
            if state["format_version"] != FORMAT_VERSION:
                raise AlignmentError(f"A newer release of hf-nmt-align wrote {self._progress}. {_START_AGAIN}")
            changed = [name for name, value in self._made_from.items() if state["made_from"].get(name) != value]
            sizes, counts = list(map(int, state["sizes"])), Counter({k: int(n) for k, n in state["counts"].items()})
        except AlignmentError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise AlignmentError(f"{self._progress} is damaged, so the run cannot go on. {_START_AGAIN}") from None
        if changed:
            raise AlignmentError(
                f"Cannot resume {self._paths[0]}: the unfinished run had other {' and '.join(changed)}. {_START_AGAIN}"
            )
        for partial, path, size in zip(self._partials, self._paths, sizes, strict=True):
            if not partial.exists() and counts["finished"] and path.is_file() and path.stat().st_size == size:
                path.replace(partial)  # the kill came while the files were getting their names
            if (partial.stat().st_size if partial.exists() else 0) < size:
                raise AlignmentError(f"Cannot resume: {partial} is missing or has been cut short. {_START_AGAIN}")
        self._sizes, self.counts = sizes, counts

    def _discard(self) -> None:
        for path in (self._progress, *self._partials):
            path.unlink(missing_ok=True)


def _append(path: Path, text: str) -> int:
    """Returns the file's size, once all of it is on disk."""
    with path.open("ab") as stream:
        stream.write(text.encode())
        stream.flush()
        os.fsync(stream.fileno())
        return stream.tell()
