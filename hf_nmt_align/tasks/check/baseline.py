"""The findings that a team has accepted, kept in a file beside the translations."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...core.errors import AlignmentError
from ...core.findings import WORD_KINDS
from ...io.json_file import load_json
from ...io.text_file import StrPath, TextFile

FORMAT_VERSION = 1


class Entry(NamedTuple):
    """An accepted finding. It has no line, so it holds wherever its unit moves, until the unit's own text changes."""

    file: str
    language: str
    source: str
    target: str
    kind: str
    text: str

    def key(self) -> tuple[str, ...]:
        # A model's spans, and even its kinds, differ a little between machines.
        what = ("words",) if self.kind in WORD_KINDS else (self.kind, " ".join(self.text.split()))
        return self.language, " ".join(self.source.split()), " ".join(self.target.split()), *what


class Baseline:
    def __init__(self, path: StrPath, may_be_new: bool) -> None:
        self.path = Path(path)
        if not self.path.exists() and not may_be_new:
            raise AlignmentError(f"There is no baseline {path}. To make it, add --update-baseline.")
        self.entries = self._read() if self.path.exists() else []
        self._keys = {entry.key() for entry in self.entries}

    def _read(self) -> list[Entry]:
        content = load_json(TextFile(self.path))
        if not isinstance(content, dict) or not isinstance(content.get("accepted"), list):
            raise AlignmentError(f"{self.path} is not a baseline that `check` wrote.")
        if content.get("format_version") != FORMAT_VERSION:
            raise AlignmentError(f"The format of {self.path} is unknown. If a newer release wrote it, upgrade.")
        for row in content["accepted"]:
            if not isinstance(row, dict) or not all(isinstance(row.get(name), str) for name in Entry._fields):
                raise AlignmentError(f"In {self.path}, {row!r:.80} lacks one of {', '.join(Entry._fields)}.")
        return [Entry(*(row[name] for name in Entry._fields)) for row in content["accepted"]]

    def name_of(self, file: str) -> str:
        """Name a file from the baseline's own folder, so that it does not matter where the command is run."""
        return Path(os.path.relpath(file, self.path.parent)).as_posix()

    def accepts(self, entry: Entry) -> bool:
        return entry.key() in self._keys

    def write(self, found: Iterable[Entry], is_checked: Callable[[Entry], bool], stream: BinaryIO) -> None:
        """Accept what was `found`. An old entry stays unless it `is_checked`, and so would have been found again."""
        kept = [entry for entry in self.entries if not is_checked(entry)]
        rows: list[Mapping[str, Any]] = [entry._asdict() for entry in sorted({*kept, *found})]
        text = json.dumps({"format_version": FORMAT_VERSION, "accepted": rows}, ensure_ascii=False, indent=1)
        stream.write(f"{text}\n".encode())
