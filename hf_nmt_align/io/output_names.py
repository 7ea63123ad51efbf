"""What an output's name says. Its ending chooses the format, and it may not be the name of an input."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import AlignmentError, require_choice
from .compression import content_suffix
from .table import FORMATS
from .text_file import StrPath

#: What a file of each format holds, and the endings that suit it. Any other format is plain text.
_KINDS: dict[str, tuple[str, tuple[str, ...]]] = {
    **{name: (row.holds, row.suffixes) for name, row in FORMATS.items()},
    "json": ("JSON", (".json",)),
    "html": ("a web page", (".html", ".htm")),
    "sarif": ("SARIF", (".sarif", ".json")),
    "junit": ("JUnit XML", (".xml",)),
    "pharaoh": ("Pharaoh lines", ()),
    "xliff": ("XLIFF", (*FORMATS["xliff"].suffixes, ".xml")),
    "tmx": ("TMX", (".tmx", ".xml")),
    "markup": ("tagged text", (".txt", ".html", ".htm", ".xml", ".svg")),
    "markdown": ("Markdown", (".md",)),
    "conll": ("CoNLL columns", (".conll", ".tsv")),
}
_PLAIN_TEXT = "plain text", ()
_UNWRITABLE = (".arrow", ".docx", ".ods", ".pdf", ".tar", ".tgz", ".xls", ".xlsx", ".zip", ".zst")
_DATA_ENDINGS = {*_UNWRITABLE, *(suffix for row in FORMATS.values() for suffix in row.suffixes)}
_TELLING_ENDINGS = {
    *_DATA_ENDINGS,
    ".conll",
    ".htm",
    ".html",
    ".jpg",
    ".png",
    ".sarif",
    ".svg",
    ".xml",
    ".yaml",
    ".yml",
}


def ending_of(path: StrPath | None) -> str:
    return content_suffix(Path(path or ""))


def chosen_format(output: StrPath | None, given: str | None, choices: Sequence[str]) -> str | None:
    """Return the `given` format, or else the one that the name asks for. None means that the first will do."""
    if given:
        require_choice("format", given, choices)
    # Many programs call JSON lines `.json`, but others could not open such a file. So that takes the user's word.
    if not given and ending_of(output) == ".json" and "jsonl" in choices:
        raise AlignmentError(f"{output} would be misread, because it would hold JSON lines. Name it .jsonl.")
    named = [format for format in choices if ending_of(output) in _KINDS.get(format, _PLAIN_TEXT)[1]]
    format = given or next(iter(named), None)
    refuse_misleading_name(output, format or choices[0])
    return format


def refuse_to_overwrite(output: StrPath | None, *inputs: StrPath | None) -> None:
    """Raise if `output` is one of the `inputs`, or a data file inside one that is a dataset's folder."""
    if output is None or not Path(output).is_file():
        return
    for name in filter(None, inputs):
        path = Path("/dev/stdin" if name == "-" else name)
        in_dataset = path.resolve() in Path(output).resolve().parents and ending_of(output) in _DATA_ENDINGS
        if in_dataset or (path.exists() and path.samefile(output)):
            raise AlignmentError(f"Writing the output would overwrite the input {name}. Choose another name.")


def refuse_misleading_name(output: StrPath | None, format: str) -> None:
    """Raise if the name of `output` stands for another format. Spreadsheets go by the name, and so do our readers."""
    holds, suffixes = _KINDS.get(format, _PLAIN_TEXT)
    if ending_of(output) in _TELLING_ENDINGS.difference(suffixes):
        usual = suffixes[0] if suffixes else ".txt"
        raise AlignmentError(f"{output} would be misread, because it would hold {holds}. Name it {usual}.")
