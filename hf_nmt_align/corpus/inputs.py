"""The input forms of a Python call."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import AlignmentError, BadPairError, EmptyPairError
from ..sentences import SentencePair
from .columns import Columns
from .corpus import Corpus
from .records import as_records, pair_from_record


def is_one_pair(inputs: Any) -> bool:
    if isinstance(inputs, tuple):
        return len(inputs) == 2 and all(isinstance(side, str | list) for side in inputs)
    return isinstance(inputs, str | Mapping) or _is_pandas_row(inputs)


def _is_pandas_row(item: Any) -> bool:
    """A Series is otherwise a column of sentences."""
    return getattr(item, "ndim", 0) == 1 and hasattr(item, "to_dict") and "target" in item


def combine_sides(source: Any, target: Any) -> Any:
    """`pipe(source, target)` as one argument."""
    if isinstance(source, str) and isinstance(target, str):
        return source, target
    source, target = map(_as_list, (source, target))
    if not isinstance(source, list) or not isinstance(target, list):
        raise AlignmentError(
            f"Expected two strings or two lists of sentences, got {type(source).__name__} and {type(target).__name__}."
        )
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
    if _is_pandas_row(item):
        return item.to_dict()
    if not isinstance(item, Mapping):
        raise BadPairError(f"expected a dict, a (source, target) tuple or a string, got {item!r:.60}", origin)
    return item


def rows_of(items: Any) -> Iterator[tuple[str, Any]]:
    """Each item, after its name in messages."""
    if isinstance(items, str | os.PathLike):
        raise AlignmentError(f"Expected pairs, got {items!r:.60}. To read a file, use `load_corpus`.")
    if not isinstance(items, Iterable) and not hasattr(items, "__getitem__"):
        raise AlignmentError(f"Expected a pair, or a list, generator or dataset of pairs, got {items!r:.60}.")
    return ((f"item {index}", item) for index, item in enumerate(as_records(items)))


def in_kind(inputs: Any, results: Iterator[Any]) -> Any:
    """A result for a pair, a list for a list, and an iterator for anything else."""
    if is_one_pair(inputs):
        return next(results)
    return list(results) if isinstance(inputs, list | tuple) else results


def to_pair(item: Any, columns: Columns, origin: str = "", use_links: bool = False) -> SentencePair:
    """With `use_links`, the strings of a row that has links are split at spaces, as they are for training."""
    if isinstance(item, SentencePair):
        return item
    record = as_record(item, origin)
    pair = pair_from_record(record, columns, raw=True, origin=origin, need_target=False)
    if use_links and pair.has_links:
        return pair_from_record(record, columns, raw=False, origin=origin)
    return pair


def to_pairs(items: Any, columns: Columns, use_links: bool = False) -> Iterator[SentencePair]:
    return (to_pair(item, columns, origin, use_links) for origin, item in rows_of(items))


class ReferenceCorpus:
    """The pairs of a file or of any pipeline input, for counting words in. Empty and malformed lines add nothing."""

    def __init__(self, data: Any, columns: Columns, swap: bool = False) -> None:
        if isinstance(data, str | os.PathLike):
            data = Corpus(data, columns=columns, need_target=False)
        self._data, self._columns, self._swap = as_records(data), columns, swap

    def __iter__(self) -> Iterator[SentencePair]:
        for index, item in enumerate(self._data):
            try:
                if not isinstance(item, BadPairError):
                    pair = to_pair(item, self._columns, f"item {index} of the corpus", use_links=True)
                    yield pair.swapped() if self._swap else pair
            except EmptyPairError:
                continue

    def swapped(self) -> "ReferenceCorpus":
        return ReferenceCorpus(self._data, self._columns, not self._swap)
