"""Read Parquet files and `datasets`. Both libraries are slow to import, so they are imported only when needed."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import AlignmentError
from .columns import Columns
from .lines import Rows
from .text_file import TextFile


def read_parquet(file: TextFile, columns: Columns) -> Rows:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path, pre_buffer=False) as table:  # buffering keeps all that is read
            yield from enumerate((record for batch in table.iter_batches(1024) for record in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise AlignmentError(f"Cannot read {file.name} as Parquet: {error}") from error


def write_some_of_parquet(file: TextFile, keeps: Iterable[bool], stream: BinaryIO) -> None:
    import pyarrow.parquet

    keeps = iter(keeps)
    with (
        pyarrow.parquet.ParquetFile(file.path, pre_buffer=False) as table,
        pyarrow.parquet.ParquetWriter(stream, table.schema_arrow) as writer,
    ):
        for batch in table.iter_batches():
            writer.write_batch(batch.filter(pyarrow.array(islice(keeps, len(batch)), pyarrow.bool_())))


def open_dataset(name: str, config: str | None, split: str | None) -> Any:
    """Load one split of a dataset on the Hub, a folder of data files, or a folder written by `save_to_disk`."""
    import datasets

    saved = any(Path(name, marker).is_file() for marker in ("state.json", "dataset_dict.json"))
    try:
        is_csv = not saved and datasets.load_dataset_builder(name, config).name == "csv"
        options = {"keep_default_na": False, "na_values": [""]} if is_csv else {}  # `null` and `NA` are words
        dataset = datasets.load_from_disk(name) if saved else datasets.load_dataset(name, config, **options)
    except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
        raise AlignmentError(f"Cannot load the dataset {name}: {error.__cause__ or error}") from error
    return choose_split(dataset, split, name)


def choose_split(dataset: Any, split: str | None, name: str) -> Any:
    if not isinstance(dataset, dict):
        return dataset
    if split is None and len(dataset) == 1:
        return next(iter(dataset.values()))
    if split not in dataset:
        raise AlignmentError(
            f"{name} has the splits {', '.join(dataset)}. Choose one with --split or, in Python, by its name."
        )
    return dataset[split]
