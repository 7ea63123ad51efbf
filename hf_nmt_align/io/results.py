"""Give a Python call's results in the form that its input had."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .inputs import is_one_pair

#: Makes a result for each pair of some input. It also gets the features, if the input is part of a dataset.
Run = Callable[[Any, Mapping[str, Any]], Iterator[Any]]

_TEXT = ("source", "target", "source_words", "target_words")
_FROM_DATASETS = {"Dataset", "DatasetDict", "LazyDict"}


@dataclass(frozen=True)
class Columnar:
    """
    How a task's results become columns beside a dataset's own.

    Attributes:
        examples: A typical value for each key that may be empty or None, which settles its type.
        fields: For a key that holds a list of dicts, the Arrow fields that the user's data add to those dicts.
        kept: The input columns that a result replaces, and that therefore move to `source_<name>`.
        unchanged: The input columns that a result only repeats.
        replaced: The input columns that the task is there to fill in.
        copies: New columns, each with the result's key that it repeats.
        typed_like: New columns, each with the input column whose feature it takes, such as a `ClassLabel`.
    """

    examples: Mapping[str, Any]
    fields: Mapping[str, list[Any]] = field(default_factory=dict)
    kept: tuple[str, ...] = ()
    unchanged: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()
    copies: Mapping[str, str] = field(default_factory=dict)
    typed_like: Mapping[str, str] = field(default_factory=dict)

    def cells(self, row: Mapping[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
        repeated = {name for name in (*self.unchanged, *_TEXT) if name in row and name not in self.replaced}
        cells = {key: value for key, value in result.items() if key not in repeated}
        cells |= {name: result[key] for name, key in self.copies.items()}
        if result.get("error"):  # a bad row keeps its text
            cells |= {side: row[side] for side in self.replaced if side in cells and side in _TEXT and side in row}
        return cells | {f"source_{name}": row[name] for name in self.kept}


def is_from_datasets(inputs: Any) -> bool:
    """Whether this is a `Dataset`, a `DatasetDict`, or the row or batch that their `map` gives to a function."""
    return any(
        kind.__name__ in _FROM_DATASETS and kind.__module__.startswith("datasets.") for kind in type(inputs).__mro__
    )


def in_kind(inputs: Any, run: Run, columnar: Callable[[Mapping[str, Any]], Columnar], blank: Mapping[str, Any]) -> Any:
    """
    Return a result for a pair, a list for a list, a dataset for a dataset, and an iterator for anything else.

    `blank` is a result with every key, from which an empty dataset gets its columns.
    """
    if is_from_datasets(inputs):
        from .dataset_results import with_results  # only those who use `datasets` wait for its import

        return with_results(inputs, run, columnar, blank)
    results = run(inputs, getattr(inputs, "features", None) or {})
    if is_one_pair(inputs):
        return next(results)
    return list(results) if isinstance(inputs, list | tuple) else results
