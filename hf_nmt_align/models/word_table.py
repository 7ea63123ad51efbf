"""A table of word types, so that each is tokenised once however often it occurs."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

import numpy as np

from ..core.ragged import Ragged

Key = TypeVar("Key", bound=Hashable)

#: What is known of each type, by name. Each has a row for every type.
Columns = Mapping[str, Ragged]

MAX_TYPES = 1 << 18
MAX_SIZE = 1 << 23  # values in all columns and characters in all keys, since one "word" may be a whole page

_lock = threading.Lock()


class _Numbers(dict[Key, int]):
    """Gives each new key the next number."""

    def __init__(self) -> None:
        self.new: list[Key] = []

    def __missing__(self, key: Key) -> int:
        self.new.append(key)
        self[key] = number = len(self)
        return number


class WordTable(Generic[Key]):
    """Holds what `describe` says of each type that it has seen. When it is full, it starts again."""

    def __init__(self, describe: Callable[[list[Key]], Columns]) -> None:
        self._describe = describe
        self._clear()

    def __reduce__(self) -> tuple[object, ...]:
        return WordTable, (self._describe,)  # a copy for another process starts empty

    def __len__(self) -> int:
        return len(self._numbers)

    def _clear(self) -> None:
        self._numbers = _Numbers[Key]()
        self._columns: Columns = {}
        self._size = 0

    def look_up(self, sentences: Iterable[Iterable[Key]]) -> tuple[Ragged, Columns]:
        """Return each word's row number, and the columns. Those never change, so they may be kept."""
        with _lock:
            if len(self) > MAX_TYPES or self._size > MAX_SIZE:
                self._clear()
            rows: list[int] = []
            ends, number_of = [0], self._numbers.__getitem__
            try:
                for words in sentences:  # one at a time, so that its words are still in the processor's cache
                    rows += map(number_of, words)
                    ends.append(len(rows))
                if self._numbers.new or not self._columns:
                    self._add(self._numbers.new)
            except BaseException:  # some types have a number, but no row
                self._clear()
                raise
            return Ragged(np.fromiter(rows, np.int64, len(rows)), np.diff(ends)), self._columns

    def _add(self, keys: list[Key]) -> None:
        added = self._describe(keys)
        self._size += sum(len(column.values) for column in added.values()) + sum(map(len, map(str, keys)))
        if self._columns:
            added = {name: Ragged.joined([self._columns[name], column]) for name, column in added.items()}
        self._columns, self._numbers.new = added, []
