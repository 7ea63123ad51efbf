"""
Write output files so that a killed run can be resumed.

The text so far is in `FILE.partial`. `FILE.partial.json` says how much of it is on disk, and what it was made from.
"""

import json
import logging
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

from ..core.errors import AlignmentError, BadPairError, OutOfMemoryPairError
from .cache import atomic_path, move_into_place
from .compression import compressed_for
from .lock import locked
from .output import open_output

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

_START_AGAIN = "To throw that work away and start again, add --restart (`restart=True` in Python)."


#: Writes a whole document, such as an XLIFF file, given the JSON value that was written for each pair, or None.
Assemble = Callable[[Iterator[Any], BinaryIO], None]


def write_document(lines: TextIO, assemble: Assemble, stream: TextIO) -> None:
    stream.flush()
    assemble((json.loads(line) if line.strip() else None for line in lines), stream.buffer)


def side_files(path: Path) -> list[Path]:
    """Return the paths of an output's partial text, its progress file and its lock."""
    return [path.with_name(f"{path.name}.partial{suffix}") for suffix in ("", ".json", ".lock")]


class _Saved(NamedTuple):
    """The size and checksum of the part of a partial file that is safely on disk."""

    size: int = 0
    checksum: int = 0

    def plus(self, content: bytes) -> "_Saved":
        return _Saved(self.size + len(content), zlib.crc32(content, self.checksum))

    def starts(self, path: Path) -> bool:
        """Return True if the file at `path` starts with the saved bytes."""
        found = _Saved()
        with suppress(FileNotFoundError), path.open("rb") as stream:
            while block := stream.read(min(1 << 20, self.size - found.size)):
                found = found.plus(block)
        return found == self


class ResumableFiles:
    """
    The output files of one run, which grow in step. `counts["pairs"]` is how many pairs they hold.

    The partial file of an output that has an assembler holds JSON lines, and stays until the document is whole.
    """

    def __init__(self, paths: Sequence[Path], assemblers: Sequence[Assemble | None]) -> None:
        self._assemblers = assemblers
        self.counts: Counter[str] = Counter()
        self._paths = paths
        self._partials = [side_files(path)[0] for path in paths]
        self._progress = side_files(paths[0])[1]
        self._saved = [_Saved()] * len(paths)
        self._made_from: Mapping[str, str] = {}
        self._started = False

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Lock the files for the length of the block, and give them their final names only if it succeeds."""
        with ExitStack() as locks:
            for path in self._paths:
                locks.enter_context(locked(path, side_files(path)[2]))
            try:
                yield
                self._finish()
            except BaseException as error:
                if self._started and self.counts["pairs"] == self.counts["bad"]:
                    self._discard()
                elif self._started and isinstance(error, BadPairError) and not isinstance(error, OutOfMemoryPairError):
                    self._record(self._saved, self.counts, at_bad_pair=True)
                raise

    def start(self, made_from: Mapping[str, str], restart: bool, strict: bool) -> None:
        """
        Resume an unfinished run if there is one, unless `restart` is set.

        `made_from` holds everything that the output depends on, and must match the unfinished run's. Its keys appear in
        messages, so they should be names that a user knows. But if that run stopped at a bad pair, the user is expected
        to mend the input, and so a change starts it again.
        """
        self._made_from = {**made_from, "output names": repr([path.name for path in self._paths])}
        if restart:
            self._discard()
        if self._progress.exists():
            self._resume()
        if strict and self.counts["bad"]:
            raise AlignmentError(f"Cannot resume {self._paths[0]} strictly: it has skipped bad pairs. {_START_AGAIN}")
        if self.counts["pairs"]:
            logger.info("Resuming %s after %d pairs.", self._paths[0], self.counts["pairs"])
        self._started = True
        for partial, saved in zip(self._partials, self._saved, strict=True):
            partial.touch()
            os.truncate(partial, saved.size)  # a kill may have left half a line

    def write(self, texts: Sequence[str], counts: Counter[str]) -> None:
        """Append one text to each file, and then record the progress."""
        contents = [
            text.encode() if assemble else compressed_for(path, text.encode())
            for path, assemble, text in zip(self._paths, self._assemblers, texts, strict=True)
        ]
        saved = list(map(_Saved.plus, self._saved, contents))
        try:
            for partial, content, (size, _) in zip(self._partials, contents, saved, strict=True):
                if _append(partial, content) != size:
                    raise AlignmentError(f"{partial} was removed or changed during the run. {_START_AGAIN}")
            self._record(saved, self.counts + counts)
        except OSError as error:
            raise AlignmentError(
                f"Cannot write {self._paths[0]}: {error.strerror}. The first {self.counts['pairs']} pairs are safe, "
                "and the same command goes on from there."
            ) from error
        self._saved, self.counts = saved, self.counts + counts

    def _record(self, saved: Sequence[_Saved], counts: Counter[str], at_bad_pair: bool = False) -> None:
        state = {"made_from": self._made_from, "saved": saved, "counts": counts, "at_bad_pair": at_bad_pair}
        with atomic_path(self._progress) as fresh:
            _append(fresh, json.dumps({"format_version": FORMAT_VERSION, **state}).encode())

    def _finish(self) -> None:
        self.write([""] * len(self._paths), Counter(finished=1))
        # The main file comes last, so that once it exists all the others do too.
        for partial, path, assemble in reversed(list(zip(self._partials, self._paths, self._assemblers, strict=True))):
            if assemble:
                with partial.open(encoding="utf-8") as lines, open_output(path) as stream:
                    write_document(lines, assemble, stream)
            else:
                move_into_place(partial, path)
        self._discard()

    def _resume(self) -> None:
        try:
            state = json.loads(self._progress.read_bytes())
            if state["format_version"] != FORMAT_VERSION:
                raise AlignmentError(f"A newer release of hf-nmt-align wrote {self._progress}. {_START_AGAIN}")
            changed = [name for name, value in self._made_from.items() if state["made_from"].get(name) != value]
            saved = [_Saved(int(size), int(checksum)) for size, checksum in state["saved"]]
            counts = Counter({name: int(count) for name, count in state["counts"].items()})
        except AlignmentError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise AlignmentError(f"{self._progress} is damaged, so the run cannot go on. {_START_AGAIN}") from None
        if changed and state.get("at_bad_pair"):
            self._discard()
            return
        if changed:
            names = ", ".join(changed[:4])  # another model or method changes most of them
            cause = f"the unfinished run differs in its {names}"
            raise AlignmentError(f"Cannot resume {self._paths[0]}: {cause}. {_START_AGAIN}")
        for partial, path, part in zip(self._partials, self._paths, saved, strict=True):
            if not partial.exists() and counts["finished"] and path.is_file() and part.starts(path):
                path.replace(partial)  # the run was killed while it was renaming the files
            if not part.starts(partial):
                raise AlignmentError(f"Cannot resume: {partial} is missing, cut short or changed. {_START_AGAIN}")
        self._saved, self.counts = saved, counts

    def _discard(self) -> None:
        for path in (self._progress, *self._partials):
            path.unlink(missing_ok=True)


def _append(path: Path, content: bytes) -> int:
    """Append `content`, wait until it is on disk, and return the file's new size."""
    with path.open("ab") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
        return stream.tell()
