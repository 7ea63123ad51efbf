"""Keep a second run from writing where a first one is."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import AlignmentError


@contextmanager
def locked(output: Path, lock: Path) -> Iterator[None]:
    """Hold the file `lock` for the length of the block, or raise at once if another run holds it."""
    from filelock import FileLock, Timeout  # slow to import, and most commands never get here

    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise AlignmentError(f"Another run is writing {output}.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot remove an open file, and there filelock does it on release
                lock.unlink()
