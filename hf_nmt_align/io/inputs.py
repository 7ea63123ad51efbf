"""The input forms of a Python call."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

from ..core.alignment import Alignment
from ..core.bad_pairs import caught
from ..core.errors import AlignmentError, BadPairError, EmptyPairError
from ..core.sentences import Item, SentencePair
from .columns import Columns
from .corpus import Corpus
from .records import as_records, pair_from_record

#: Starts a new pass over some pairs, among which there may be bad ones.
Read = Callable[[], Iterable[object]]


def can_be_read_again(inputs: Any) -> bool:
    """Whether this holds its pairs, and is not a stream. A stream may have a length, as in `tqdm`."""
    if isinstance(inputs, Iterator) or any(kind.__name__ == "IterableDataset" for kind in type(inputs).__mro__):
        return False
    return isinstance(inputs, Corpus | Alignment) or (isinstance(inputs, Sized) and hasattr(inputs, "__getitem__"))


def is_one_pair(inputs: Any) -> bool:
    if isinstance(inputs, tuple):
        return len(inputs) == 2 and all(isinstance(side, str | list) for side in inputs)
    return isinstance(inputs, str | Mapping | Alignment) or _is_pandas_row(inputs)


def _is_pandas_row(item: Any) -> bool:
    """A Series is otherwise a column of sentences."""
    return getattr(item, "ndim", 0) == 1 and hasattr(item, "to_dict") and "target" in item


def combine_sides(source: Any, target: Any) -> Any:
    """`pipe(source, target)` as one argument."""
    if isinstance(source, str) and isinstance(target, str):
        return source, target
    source, target = map(_as_list, (source, target))
    if not isinstance(source, list) or not isinstance(target, list):
        kinds = " and ".join(type(side).__name__ for side in (source, target))
        raise AlignmentError(f"Expected two strings or two lists of sentences, got {kinds}.")
    if len(source) != len(target):
        raise AlignmentError(
            f"Got {len(source)} sources and {len(target)} targets. A list is a batch of sentences; "
            'to give one pair as words, use {"source": [...], "target": [...]}.'
        )
    return list(zip(source, target, strict=True))


def _as_list(side: Any) -> Any:
    """From a column of pandas, NumPy or `datasets`."""
    if hasattr(side, "tolist"):
        return side.tolist()
    return list(side) if isinstance(side, Sequence) and not isinstance(side, str) else side


def as_record(item: Any, origin: str = "") -> Mapping[str, Any]:
    if isinstance(item, str):
        return {"source": item}
    if isinstance(item, tuple) and len(item) == 2:
        return {"source": item[0], "target": item[1]}
    if isinstance(item, Alignment) or _is_pandas_row(item):
        return item.to_dict()
    if not isinstance(item, Mapping):
        raise BadPairError(f"expected a dict, a (source, target) tuple or a string, got {item!r:.60}", origin)
    return item


def rows_of(items: Any) -> Iterator[tuple[str, Any]]:
    """Yield each item of a collection, or a lone pair, after the name by which messages refer to it."""
    if isinstance(items, str | os.PathLike):
        raise AlignmentError(f"Expected pairs, got {items!r:.60}. To read a file, give `Corpus(path)`.")
    if is_one_pair(items):
        return iter([("", items)])
    if not isinstance(items, Iterable) and not hasattr(items, "__getitem__"):
        raise AlignmentError(f"Expected a pair, or a list, generator or dataset of pairs, got {items!r:.60}.")
    return ((f"item {index}", item) for index, item in enumerate(as_records(items)))


def read_pairs(inputs: Any, columns: Columns, use_links: bool = False, use_gold: bool = False) -> Iterator[Item]:
    """
    Yield a `SentencePair`, or a `BadPairError`, for each pair of any Python input, a `Corpus` included.

    A string is raw text. But with `use_links`, a row that has links is split at spaces, as it would be in a file.
    With `use_gold`, so is one that has gold links.
    """

    def read(item: Any, origin: str) -> SentencePair:
        if isinstance(item, SentencePair):
            return item
        record = as_record(item, origin)
        pair = pair_from_record(record, columns, True, origin, need_target=False)
        counts_spaces = (use_links and pair.has_links) or (use_gold and pair.gold and pair.gold.possible)
        return pair_from_record(record, columns, False, origin) if counts_spaces else pair

    return (caught(read, item, origin) for origin, item in rows_of(inputs))


@dataclass(frozen=True)
class ReferenceCorpus:
    """The pairs that a method counts words in. Empty pairs, and the malformed lines of a file, add nothing."""

    data: Any
    columns: Columns
    swap: bool = False

    @property
    def paths(self) -> list[str]:
        return [os.fspath(self.data)] if isinstance(self.data, str | os.PathLike) else getattr(self.data, "paths", [])

    def __iter__(self) -> Iterator[SentencePair]:
        data = self.data
        if isinstance(data, str | os.PathLike):
            data = Corpus(data, src_lang=self.columns.src_lang, tgt_lang=self.columns.tgt_lang, need_target=False)
        for item in read_pairs(data, self.columns, use_links=True):
            if isinstance(item, SentencePair):
                yield item.swapped() if self.swap else item
            elif not isinstance(item, EmptyPairError) and not isinstance(data, Corpus):
                raise BadPairError(item.cause, f"{item.origin} of the corpus")
