"""Give a task's results back to `datasets`: as columns of a dataset, or as what a function in `map` returns."""

from __future__ import annotations

import logging
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import datasets
import pyarrow as pa
from datasets.formatting.formatting import LazyBatch, LazyDict

from ..core.errors import AlignmentError

if TYPE_CHECKING:
    from .results import Columnar, Run


logger = logging.getLogger(__name__)

_LINKS = ("links", "scores")  # later tasks read these by name, so a result must have them
_ALWAYS_IN_RESULTS = (*_LINKS, "score", "unknown_words", "source_offsets", "target_offsets")


class Cells(dict[str, Any]):
    """
    Results that read as Python values, but that `map` finds as typed Arrow values.

    `map` fixes each column's type by its first rows. An empty list or a None there would have no type, and a later
    value would fail.
    """

    def __getitem__(self, key: str) -> Any:
        return _in_python(super().__getitem__(key))

    def get(self, key: str, default: Any = None) -> Any:
        return _in_python(super().get(key, default))

    def items(self) -> Any:
        return {key: self[key] for key in self}.items()

    def values(self) -> Any:
        return {key: self[key] for key in self}.values()


def _in_python(value: Any) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], pa.Scalar):
        return [cell.as_py() for cell in value]
    return value[0].as_py() if isinstance(value, pa.ChunkedArray) else value


class Clashes(NamedTuple):
    """New names for the columns of the results, and of the input, that would otherwise overwrite each other."""

    results: dict[str, str]
    inputs: dict[str, str]

    @classmethod
    def of(cls, inputs: Collection[str], results: Iterable[str], replaced: Collection[str] = ()) -> Clashes:
        clashes = cls({}, {})
        is_aligned = "source_offsets" in inputs and "target_offsets" in inputs
        for name in results:
            is_earlier_result = is_aligned and name in _ALWAYS_IN_RESULTS and f"result_{name}" not in inputs
            if name not in inputs or name in replaced or is_earlier_result:
                continue
            if name in _LINKS:
                clashes.inputs[name] = _unused(name, "input_", inputs)
            else:
                clashes.results[name] = _unused(name, "result_", inputs)
        return clashes

    def messages(self) -> list[str]:
        stay = [f"`{old}`, so that result is in `{new}`" for old, new in self.results.items()]
        moved = [f"`{old}`, which is now `{new}`" for old, new in self.inputs.items()]
        return [f"The dataset has its own column {clash}." for clash in stay + moved]


def _unused(name: str, prefix: str, taken: Collection[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def _clashes(inputs: Collection[str], results: Iterable[str], shape: Columnar) -> Clashes:
    return Clashes.of(inputs, results, (*shape.replaced, *shape.kept))


@cache
def _warn_once(message: str) -> None:
    logger.warning("%s", message)


def with_results(
    inputs: Any, run: Run, columnar: Callable[[Mapping[str, Any]], Columnar], blank: Mapping[str, Any]
) -> Any:
    """Run a task on a `Dataset`, a `DatasetDict`, or the row or batch that `map` gives to a function."""
    if isinstance(inputs, datasets.DatasetDict):
        return datasets.DatasetDict({name: with_results(split, run, columnar, blank) for name, split in inputs.items()})
    if isinstance(inputs, LazyDict):
        return _for_map(inputs, run, columnar)
    plain, shape = inputs.with_format(None), columnar(inputs.features)
    if len(plain):
        table = _table(map(shape.cells, plain, run(plain, inputs.features)), shape, inputs.features)
    else:
        row = shape.cells(dict.fromkeys(plain.column_names), blank)
        table = _table(iter([row]), shape, inputs.features).slice(0, 0)
    features = datasets.Features.from_arrow_schema(table.schema)
    features.update({name: inputs.features[old] for name, old in shape.typed_like.items() if name in features})

    clashes = _clashes(plain.column_names, table.column_names, shape)
    for message in clashes.messages():
        logger.warning("%s", message)
    added = datasets.Dataset(table, datasets.DatasetInfo(features=features)).rename_columns(clashes.results)
    return _with_format_of(inputs, _joined(plain.rename_columns(clashes.inputs), added), added.column_names)


def _joined(inputs: datasets.Dataset, added: datasets.Dataset) -> datasets.Dataset:
    names = list(dict.fromkeys(inputs.column_names + added.column_names))
    kept = [name for name in inputs.column_names if name not in added.column_names]
    if not len(inputs):  # `concatenate_datasets` leaves empty ones out
        features = {**inputs.features, **added.features}
        return datasets.Dataset.from_dict({name: [] for name in names}, datasets.Features(features), split=inputs.split)
    joined = datasets.concatenate_datasets([inputs.select_columns(kept), added], axis=1) if kept else added
    joined = joined.select_columns(names)
    # Hashing the data would take long, and no cache can hold this dataset yet.
    return datasets.Dataset(joined.data, joined.info, inputs.split, fingerprint=secrets.token_hex(8))


def _with_format_of(inputs: datasets.Dataset, result: datasets.Dataset, added: list[str]) -> datasets.Dataset:
    """As `map` does, keep the input's format, and show the new columns in it."""
    format = inputs.format
    columns = None if format["columns"] == inputs.column_names else list(dict.fromkeys(format["columns"] + added))
    return result.with_format(format["type"], columns, format["output_all_columns"], **format["format_kwargs"])


def _for_map(given: LazyDict, run: Run, columnar: Callable[[Mapping[str, Any]], Columnar]) -> Cells:
    is_batch, features = isinstance(given, LazyBatch), given.formatter.features or {}
    # These may have been changed by the caller's function, so they are not read from the Arrow table.
    columns = dict(given)
    rows = (
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)] if is_batch else [columns]
    )
    shape = columnar(features)
    cells = list(map(shape.cells, rows, run(rows if is_batch else columns, features)))
    table, result = _table(iter(cells), shape, features), Cells()
    clashes = _clashes(columns, table.column_names, shape)
    for message in clashes.messages():
        _warn_once(message)
    for old, new in clashes.inputs.items():
        result[new] = columns[old]
    for name in table.column_names:
        if name in {*shape.examples, *shape.typed_like}:
            value = list(table[name]) if is_batch else table[name]
        else:
            value = [row.get(name) for row in cells] if is_batch else cells[0][name]
        result[clashes.results.get(name, name)] = value
    return result


def _table(rows: Iterator[dict[str, Any]], shape: Columnar, features: Mapping[str, Any]) -> pa.Table:
    """Convert the rows in chunks, which bounds the memory. The types are at least those of the shape's examples."""
    tables = []
    try:
        while chunk := list(islice(rows, 1000)):
            names = dict.fromkeys(name for row in chunk for name in row)
            tables.append(pa.table({name: [row.get(name) for row in chunk] for name in names}))
        names = dict.fromkeys(name for table in tables for name in table.column_names)
        examples = {name: [value] for name, value in shape.examples.items() if name in names}
        own = {name: pa.list_(pa.struct(fields)) for name, fields in shape.fields.items()}
        empty = [pa.table(examples).slice(0, 0), pa.schema(own).empty_table()]  # first, so they fix the fields' order
        table = pa.concat_tables(empty + tables, promote_options="permissive").select(list(names))
        types = datasets.Features({name: features[old] for name, old in shape.typed_like.items()}).arrow_schema
        return table.cast(pa.schema(types.field(one.name) if one.name in types.names else one for one in table.schema))
    except pa.ArrowException as error:
        raise AlignmentError(f"The results do not fit the columns of a dataset: {error}.") from error
