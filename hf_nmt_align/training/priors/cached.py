"""Links from a model, remembered pair by pair. So a stopped run, a shuffled corpus or a longer one reuses them."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from ... import __version__
from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.bad_pairs import caught
from ...core.batching import windows
from ...core.errors import BadPairError, OutOfMemoryPairError
from ...core.links import Link
from ...core.progress import Progress, progress_bar
from ...core.sentences import Item, SentencePair
from ...io.cache import cache_folder, digest

logger = logging.getLogger(__name__)

Links = list[Link] | BadPairError


class CachedAligner:
    """Aligns only the pairs that this aligner has not aligned before. A damaged or read-only cache only costs time."""

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self._path = cache_folder() / "silver" / f"{digest([__version__, aligner.identity()])[:32]}.sqlite"
        self._has_warned = False

    def links(self, pairs: Sequence[SentencePair], progress: Progress | None = None) -> list[Links]:
        pairs = [pair.with_fixed_words() for pair in pairs]
        keys = list(map(_key_of, pairs))
        stored: dict[bytes, str] = {}
        with self._database() as database:
            for key in keys:
                stored.update(database.execute("SELECT pair, links FROM links WHERE pair = ?", [key]))
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in stored}
        if progress:
            progress(len(pairs) - len(missing))
        if missing:
            results = self._aligner.align(list(missing.values()), progress=progress)
            made = dict(zip(missing, map(_to_cache, results), strict=True))
            with self._database() as database:
                database.executemany("INSERT OR REPLACE INTO links VALUES (?, ?)", made.items())
            stored |= made
        return [_from_cache(stored[key], pair) for key, pair in zip(keys, pairs, strict=True)]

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
    database.execute("CREATE TABLE IF NOT EXISTS links (pair BLOB PRIMARY KEY, links TEXT) WITHOUT ROWID")
    return database


def _key_of(pair: SentencePair) -> bytes:
    sides = [(side.text, side.words, side.raw) for side in (pair.source, pair.translation)]
    return hashlib.blake2b(repr(sides).encode(), digest_size=16).digest()


def _to_cache(result: Alignment | BadPairError) -> str:
    if isinstance(result, OutOfMemoryPairError):  # no fault of the pair, so it must not be remembered as one
        raise result
    return json.dumps(result.cause if isinstance(result, BadPairError) else result.links, separators=(",", ":"))


def _from_cache(stored: str, pair: SentencePair) -> Links:
    result = json.loads(stored)
    return BadPairError(result, pair.origin) if isinstance(result, str) else [(i, j) for i, j in result]


def links_from_model(items: Iterable[Item], aligner: Aligner) -> list[Links]:
    """Return each pair's links. An item that is already bad stays so."""
    items, cached = list(items), CachedAligner(aligner)
    pairs = [item for item in items if isinstance(item, SentencePair)]
    with progress_bar(len(pairs), "Aligning") as bar:
        results = iter([links for some in windows(pairs, aligner.window) for links in cached.links(some, bar.update)])
    return [caught(lambda _: next(results), item) for item in items]
