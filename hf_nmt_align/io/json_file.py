"""Read a file that is one JSON value, such as an array of pairs."""

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

from ..core.errors import AlignmentError, BadPairError
from .columns import Columns
from .json_lines import json_line
from .lines import Rows
from .records import Record
from .text_file import TextFile


def load_json(file: TextFile) -> Any:
    try:
        return json.loads(file.text())
    except (ValueError, RecursionError) as error:
        raise AlignmentError(f"{file.name} is not valid JSON: {error}.") from None


def _array_in(file: TextFile) -> list[Any]:
    if not isinstance(items := load_json(file), list):
        raise AlignmentError(f"{file.name} holds no JSON array. Expected a list of pairs.")
    return items


def read_json_array(file: TextFile, columns: Columns) -> Rows:
    def record(item: Any) -> Record | BadPairError:
        if isinstance(item, list) and len(item) == 2:
            return {"source": item[0], "target": item[1]}
        return item if isinstance(item, dict) else BadPairError("expected an object, or a source and a target")

    return enumerate(map(record, _array_in(file)), 1)


def write_some_of_array(file: TextFile, keeps: Iterable[bool], stream: BinaryIO) -> None:
    items = (f"\n{json_line(item)}" for item, keep in zip(_array_in(file), keeps, strict=True) if keep)
    stream.write(f"[{','.join(items)}\n]\n".encode())
