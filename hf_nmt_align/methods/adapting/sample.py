"""Choose the pairs to learn from, so that time and memory do not grow with the corpus."""

import heapq
from collections.abc import Iterable, Iterator

from ...core.sentences import SentencePair
from ...io.cache import digest
from ...io.inputs import Read
from ...models.corpus.remembering import key_of

MAX_PAIRS = 100_000
MAX_CELLS = 32_000_000  # source words times target words, which is about 50,000 pairs of news
_MOST_WORDS = 512  # no encoder takes more


def good_pairs(items: Iterable[object]) -> Iterator[SentencePair]:
    for item in items:
        if isinstance(item, SentencePair) and item.target is not None:
            lengths = len(item.source), len(item.target)
            if min(lengths) > 0 and max(lengths) <= _MOST_WORDS:
                yield item


class Sample:
    """The distinct pairs with the highest hashes. So the corpus's order does not matter, and nor do its repeats."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._keys: set[bytes] = set()
        heap: list[tuple[bytes, int]] = []
        cells, highest_dropped = 0, b""
        for pair in good_pairs(read()):
            key = key_of(pair)
            if key in self._keys or key <= highest_dropped:
                continue
            own_cells = len(pair.source) * len(pair.translation)
            heapq.heappush(heap, (key, own_cells))
            self._keys.add(key)
            cells += own_cells
            while cells > MAX_CELLS or len(heap) > MAX_PAIRS:
                highest_dropped, freed = heapq.heappop(heap)
                self._keys.remove(highest_dropped)
                cells -= freed

    def __len__(self) -> int:
        return len(self._keys)

    def digest(self) -> str:
        return digest(sorted(self._keys))[:16]

    def __iter__(self) -> Iterator[SentencePair]:
        """Read the corpus again, and yield each chosen pair once."""
        left = set(self._keys)
        for pair in good_pairs(self._read()):
            if (key := key_of(pair)) in left:
                left.remove(key)
                yield pair
