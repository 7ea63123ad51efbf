"""A parallel corpus in any supported form, streamed pair by pair."""

import logging
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ..cache import digest
from ..errors import AlignmentError, BadPairError, require_choice
from ..sentences import SentencePair, looks_unsegmented
from ..text_file import OVERLONG, StrPath, TextFile
from . import arrow, lines, tables
from .bad_pairs import SAMPLE_SIZE, check_items
from .columns import Columns
from .records import as_records, pair_from_record

logger = logging.getLogger(__name__)

INPUT_FORMATS = ("bars", "tsv", "csv", "jsonl", "parquet", "dataset")

_FORMATS_BY_SUFFIX = {".tsv": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".json": "jsonl", ".parquet": "parquet"}


class Corpus:
    """
    Iterates over one item for each pair of the input: a `SentencePair`, or the `BadPairError` that stands for it.

    Faults of the whole file are raised instead. `check` finds them all before any work starts.
    """

    def __init__(
        self,
        data: Any,
        target: StrPath | None = None,
        *,
        columns: Columns = Columns(),
        raw: bool = False,
        input_format: str | None = None,
        encoding: str = "utf-8",
        dataset_config: str | None = None,
        split: str | None = None,
        need_target: bool = True,
        link_base: int = 0,
    ) -> None:
        if input_format is not None:
            require_choice("input format", input_format, INPUT_FORMATS)
        self.encoding = encoding
        self.columns, self.raw, self.need_target, self.link_base = columns, raw, need_target, link_base
        self.file = self.target_file = self._dataset = None
        if not isinstance(data, str | os.PathLike):
            self.name, self._dataset = "the dataset", arrow.choose_split(as_records(data), split, "The dataset")
        elif target is None and (input_format == "dataset" or split or dataset_config or Path(data).is_dir()):
            self.name, self._dataset = str(data), arrow.open_dataset(str(data), dataset_config, split)
        else:
            self.file = TextFile(data, encoding, blanks_overlong=True)
            self.target_file = None if target is None else TextFile(target, encoding, blanks_overlong=True)
            self.name = self.file.name if target is None else f"{self.file.name} and {target}"
            input_format = "parallel" if target else input_format or _guess_format(self.file, need_target)
        self.format = input_format
        self.total = 0  # known after `check`

    def rows(self) -> lines.Rows:
        if self.file is None:
            return enumerate(self._dataset or (), 1)
        if self.target_file is not None:
            return lines.read_parallel(self.file, self.target_file)
        match self.format:
            case "tsv":
                return tables.read_tsv(self.file, self.columns)
            case "csv":
                return tables.read_csv(self.file, self.columns)
            case "jsonl":
                return lines.read_json_lines(self.file)
            case "parquet":
                return arrow.read_parquet(self.file)
            case "bars":
                return lines.read_bars(self.file)
        return lines.read_sources(self.file)

    def __iter__(self) -> Iterator[SentencePair | BadPairError]:
        unit = "row" if self.file is None or self.format == "parquet" else "line"
        # A table's reader has already picked its columns, and given them the standard names.
        columns = Columns() if self.format in ("tsv", "csv") else self.columns
        files = list(filter(None, (self.file, self.target_file)))
        rows = self.rows()
        if self.file and self.format in ("tsv", "csv", "jsonl"):  # plain lines are answered line for line, to the end
            rows = lines.without_blank_end(rows, self.file.overlong)
        for number, record in rows:
            origin = f"{self.name}, {unit} {number}"
            try:
                if any(number in file.overlong for file in files):
                    raise BadPairError(OVERLONG)
                if isinstance(record, BadPairError):
                    raise record
                if not isinstance(record, Mapping):
                    raise BadPairError(f"expected a dict with a source and a target, got {record!r:.60}")
                yield pair_from_record(
                    record,
                    columns,
                    raw=self.raw,
                    origin=origin,
                    need_target=self.need_target,
                    link_base=self.link_base,
                )
            except BadPairError as error:
                yield type(error)(error.cause, origin)

    def digest(self) -> str:
        """A hash of the content, and of how it is read."""
        content = [file.digest() for file in (self.file, self.target_file) if file] or [digest(self.rows())]
        return digest([*content, self.format, self.encoding, self.columns, self.raw, self.need_target, self.link_base])

    def check(self, strict: bool = False) -> int:
        """Read everything once and return the number of pairs, good and bad. With `strict`, a bad one is raised."""
        total, sample, first_fault = check_items(self, strict)
        if not sample:
            advice = (
                " To choose the columns of a table, use --source-column and --target-column."
                if self.format in ("tsv", "csv", "jsonl", "parquet")
                else ""
            )
            raise AlignmentError(
                f"No valid pair in {self.name}" + (f". {first_fault}.{advice}" if first_fault else ": it is empty.")
            )
        if not self.raw:
            _warn_if_unsegmented(sample)
        self.total = total
        return total


def _guess_format(file: TextFile, need_target: bool) -> str:
    if file.suffix in _FORMATS_BY_SUFFIX:
        return _FORMATS_BY_SUFFIX[file.suffix]
    top = list(islice(filter(None, (line.strip(" \t") for line in file)), SAMPLE_SIZE))
    votes = {
        "jsonl": sum(line.startswith("{") and line.endswith("}") and '":' in line for line in top),
        "bars": sum("|||" in line for line in top),
        "tsv": sum("\t" in line for line in top) if need_target else 0,
    }
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "bars" if need_target else "sources"


def _warn_if_unsegmented(pairs: list[SentencePair]) -> None:
    for side in ("source", "target"):
        if looks_unsegmented(sentence for pair in pairs if (sentence := getattr(pair, side))):
            logger.warning(
                "The %s looks like text written without spaces, so whole phrases will count as words. "
                "Use --raw (`raw=True` in Python) to split it.",
                side,
            )
