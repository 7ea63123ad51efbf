"""Cache results between runs, and write files atomically."""

import hashlib
import json
import logging
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

logger = logging.getLogger(__name__)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and move it to `path` only if the block succeeds."""
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        move_into_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def move_into_place(partial: Path, path: Path) -> None:
    """Replace `path` with `partial`, keeping the old file's permissions so that a private file stays private."""
    with suppress(OSError):  # there may be no old file, or its file system may have no permissions
        shutil.copymode(path, partial)
    partial.replace(path)


def digest(values: Iterable[object]) -> str:
    """Hash the `repr` of each value into one hex digest."""
    state = hashlib.sha256()
    for value in values:
        state.update(repr(value).encode())
    return state.hexdigest()


def cache_folder() -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(os.environ.get("NMT_ALIGN_CACHE") or Path(HF_ASSETS_CACHE, "hf-nmt-align"))


def cached_json(kind: str, key: object, compute: Callable[[], Any], folder: Path | None = None) -> Any:
    """Return `compute()`, cached on disk under the `repr` of `key`. A damaged or read-only cache only costs time."""
    path = (folder or cache_folder()) / kind / f"{digest([key])[:32]}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    value = compute()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as partial:
            partial.write_text(json.dumps(value))
    except OSError as error:
        logger.warning("Could not write to the cache: %s", error)
    return value
