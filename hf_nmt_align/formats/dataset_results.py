"""Give a job's results back to `datasets`: as columns of a dataset, or as what a function in `map` returns."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import datasets
import pyarrow as pa
from datasets.formatting.formatting import LazyBatch, LazyDict

from ..core.errors import AlignmentError

if TYPE_CHECKING:
    from .results import Columnar, Run


class ResultDataset(datasets.Dataset):
    """A dataset that is also an iterator over the results alone, as a job gives for any other collection."""

    result_columns: list[str]
    _rest: Iterator[Any] | None = None

    def __next__(self) -> Any:
        self._rest = self._rest or iter(self.select_columns(self.result_columns))
        return next(self._rest)

    def __iter__(self) -> Iterator[Any]:
        rest, self._rest = self._rest, None
        return rest or super().__iter__()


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


def with_results(inputs: Any, run: Run, columnar: Callable[[Mapping[str, Any]], Columnar]) -> Any:
    """Run a job on a `Dataset`, a `DatasetDict`, or the row or batch that `map` gives to a function."""
    if isinstance(inputs, datasets.DatasetDict):
        return datasets.DatasetDict({name: with_results(split, run, columnar) for name, split in inputs.items()})
    if isinstance(inputs, LazyDict):
        return _for_map(inputs, run, columnar)
    plain, shape = inputs.with_format(None), columnar(inputs.features)
    if not len(plain):
        return inputs
    rows = map(shape.cells, plain, run(plain, inputs.features))
    table = _table(rows, shape, inputs.features)
    features = datasets.Features.from_arrow_schema(table.schema)
    features.update({name: inputs.features[old] for name, old in shape.typed_like.items() if name in features})
    added = datasets.Dataset(table, datasets.DatasetInfo(features=features))
    kept = [name for name in plain.column_names if name not in table.column_names]
    joined = datasets.concatenate_datasets([plain.select_columns(kept), added], axis=1) if kept else added
    joined = joined.select_columns(list(dict.fromkeys(plain.column_names + table.column_names)))
    # Hashing the data would take long, and no cache can hold this dataset yet.
    result = ResultDataset(joined.data, joined.info, inputs.split, fingerprint=secrets.token_hex(8))
    result.result_columns = table.column_names
    return result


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
    for name in table.column_names:
        if name in {*shape.examples, *shape.typed_like}:
            result[name] = list(table[name]) if is_batch else table[name]
        else:
            result[name] = [row.get(name) for row in cells] if is_batch else cells[0][name]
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
