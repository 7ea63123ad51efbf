"""A cache on disk with a value for each pair, so that a stopped run, a shuffled corpus or a longer one reuses them."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from .. import __version__
from .cache import cache_folder, digest

logger = logging.getLogger(__name__)


class PairCache:
    """Holds one `kind` of value, from a maker with this `identity`. A damaged or read-only cache only costs time."""

    def __init__(self, kind: str, identity: object) -> None:
        self._path = cache_folder() / kind / f"{digest([__version__, identity])[:32]}.sqlite"
        self._has_warned = False

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """Return the values of those keys that have one."""
        stored: dict[bytes, bytes] = {}
        with self._database() as database:
            for key in keys:
                stored.update(database.execute("SELECT pair, value FROM pairs WHERE pair = ?", [key]))
        return stored

    def put(self, values: Mapping[bytes, bytes]) -> None:
        with self._database() as database:
            database.executemany("INSERT OR REPLACE INTO pairs VALUES (?, ?)", values.items())

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            database = _opened(str(self._path))
        except (OSError, sqlite3.Error) as error:
            self._warn(error)
            database = _opened(":memory:")
        try:
            with closing(database), database:
                yield database
        except sqlite3.Error as error:
            self._warn(error)

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            logger.warning("Could not use the cache %s: %s", self._path, error)
        self._has_warned = True


def _opened(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=60)
    database.execute("CREATE TABLE IF NOT EXISTS pairs (pair BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID")
    return database
