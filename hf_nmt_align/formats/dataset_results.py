"""Give a job's results back to `datasets`: as columns of a dataset, or as what a function in `map` returns."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import datasets
import pyarrow as pa
from datasets.formatting.formatting import LazyBatch, LazyDict

from ..core.errors import AlignmentError
from .results import Columnar, Run


class ResultDataset(datasets.Dataset):
    """A dataset on which `next` works too, as it does on the results of any other collection."""

    def __next__(self) -> Any:
        return next(vars(self).setdefault("_rest", super().__iter__()))

    def __iter__(self) -> Iterator[Any]:
        return vars(self).pop("_rest", None) or super().__iter__()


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
    return value.as_py() if isinstance(value, pa.Scalar) else value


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
    table = _table(rows, shape)
    features = datasets.Features.from_arrow_schema(table.schema)
    features.update({name: inputs.features[old] for name, old in shape.typed_like.items() if name in features})
    added = datasets.Dataset(table.cast(features.arrow_schema), datasets.DatasetInfo(features=features))
    kept = [name for name in plain.column_names if name not in table.column_names]
    joined = datasets.concatenate_datasets([plain.select_columns(kept), added], axis=1) if kept else added
    joined = joined.select_columns(list(dict.fromkeys(plain.column_names + table.column_names)))
    return ResultDataset(joined.data, joined.info, inputs.split, fingerprint=joined._fingerprint)


def _for_map(given: LazyDict, run: Run, columnar: Callable[[Mapping[str, Any]], Columnar]) -> Cells:
    is_batch, features = isinstance(given, LazyBatch), given.formatter.features or {}
    # These may have been changed by the caller's function, so they are not read from the Arrow table.
    columns = dict(given)
    rows = (
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)] if is_batch else [columns]
    )
    shape = columnar(features)
    cells = list(map(shape.cells, rows, run(rows if is_batch else columns, features)))
    table, result = _table(iter(cells), shape), Cells()
    for name in table.column_names:
        values = list(table[name]) if name in shape.examples else [row.get(name) for row in cells]
        result[name] = values if is_batch else values[0]
    return result


def _table(rows: Iterator[dict[str, Any]], shape: Columnar) -> pa.Table:
    """Convert the rows in chunks, which bounds the memory. The types are at least those of the shape's examples."""
    tables = []
    try:
        while chunk := list(islice(rows, 1000)):
            names = dict.fromkeys(name for row in chunk for name in row)
            tables.append(pa.table({name: [row.get(name) for row in chunk] for name in names}))
        examples = {name: [value] for name, value in shape.examples.items() if name in tables[0].column_names}
        tables.append(pa.table(examples).slice(0, 0))
        for name, fields in shape.fields.items():
            tables.append(pa.schema({name: pa.list_(pa.struct(fields))}).empty_table())
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise AlignmentError(f"The results do not fit the columns of a dataset: {error}.") from error
