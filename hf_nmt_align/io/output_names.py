"""Refuse an output name that would destroy an input, or that promises another format than the file will have."""

from pathlib import Path

from ..core.errors import AlignmentError
from .compression import content_suffix
from .table import FORMATS, format_named_by
from .text_file import StrPath

_UNWRITABLE_SUFFIXES = (".arrow", ".xlsx", ".zip", ".zst")


def _is_data_file(path: StrPath) -> bool:
    return bool(format_named_by(path)) or content_suffix(Path(path)) in _UNWRITABLE_SUFFIXES


def refuse_to_overwrite(output: StrPath | None, *inputs: StrPath | None) -> None:
    """Raise if `output` is one of the `inputs`, or a data file inside one that is a dataset's folder."""
    if output is None or not Path(output).is_file():
        return
    for name in filter(None, inputs):
        path = Path("/dev/stdin" if name == "-" else name)
        in_dataset = path.resolve() in Path(output).resolve().parents and _is_data_file(output)
        if in_dataset or (path.exists() and path.samefile(output)):
            raise AlignmentError(f"Writing the output would overwrite the input {name}. Choose another name.")


def refuse_misleading_name(output: StrPath | None, format: str) -> None:
    """Raise if the name of `output` stands for another format. Spreadsheets go by the name, and so do our readers."""
    if output and _is_data_file(output) and content_suffix(Path(output)) not in FORMATS[format].suffixes:
        holds, (suffix, *_) = FORMATS[format].holds, FORMATS[format].suffixes or [".txt"]
        raise AlignmentError(f"{output} would be misread, because it would hold {holds}. Name it {suffix}.")
