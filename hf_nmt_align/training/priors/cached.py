"""Links from a model, remembered pair by pair. So a stopped run, a shuffled corpus or a longer one reuses them."""

import hashlib
import json
from collections.abc import Iterable, Sequence

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.bad_pairs import caught
from ...core.batching import windows
from ...core.errors import BadPairError, OutOfMemoryPairError
from ...core.links import Link
from ...core.progress import Progress, progress_bar
from ...core.sentences import Item, SentencePair
from ...io.pair_cache import PairCache

Links = list[Link] | BadPairError


class CachedAligner:
    """Aligns only the pairs that this aligner has not aligned before."""

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self._cache = PairCache("silver", aligner.identity())

    def links(self, pairs: Sequence[SentencePair], progress: Progress | None = None) -> list[Links]:
        pairs = [pair.with_fixed_words() for pair in pairs]
        keys = list(map(_key_of, pairs))
        stored = self._cache.get(keys)
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in stored}
        if progress:
            progress(len(pairs) - len(missing))
        if missing:
            parts = windows(missing.values(), self._aligner.window)
            results = (result for part in parts for result in self._aligner.align_window(part, progress))
            made = dict(zip(missing, map(_to_cache, results), strict=True))
            self._cache.put(made)
            stored |= made
        return [_from_cache(stored[key], pair) for key, pair in zip(keys, pairs, strict=True)]


def _key_of(pair: SentencePair) -> bytes:
    sides = [(side.text, side.words, side.raw) for side in (pair.source, pair.translation)]
    return hashlib.blake2b(repr(sides).encode(), digest_size=16).digest()


def _to_cache(result: Alignment | BadPairError) -> bytes:
    if isinstance(result, OutOfMemoryPairError):  # no fault of the pair, so it must not be remembered as one
        raise result
    value = result.cause if isinstance(result, BadPairError) else result.links
    return json.dumps(value, separators=(",", ":")).encode()


def _from_cache(stored: bytes, pair: SentencePair) -> Links:
    result = json.loads(stored)
    return BadPairError(result, pair.origin) if isinstance(result, str) else [(i, j) for i, j in result]


def links_from_model(items: Iterable[Item], aligner: Aligner) -> list[Links]:
    """Return each pair's links, from an aligner that first learns from them if it can. A bad item stays so."""
    items = list(items)
    cached = CachedAligner(aligner.learning_if_able.for_corpus(lambda: items))
    pairs = [item for item in items if isinstance(item, SentencePair)]
    with progress_bar(len(pairs), "Aligning") as bar:
        results = iter([links for some in windows(pairs, aligner.window) for links in cached.links(some, bar.update)])
    return [caught(lambda _: next(results), item) for item in items]
