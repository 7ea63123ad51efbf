"""The inputs of `nmt-align project` that are written back whole: XLIFF, TMX, PO, Markdown and SQuAD files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

from ...core.errors import AlignmentError, BadPairError
from ...core.links import Link, Span
from ...io.json_file import load_json
from ...io.json_lines import json_line
from ...io.l10n.bilingual import BilingualFile, Repair, Unit
from ...io.lines import json_record
from ...io.markup.markdown import blocks_of, labels_in
from ...io.markup.segment import Conventions
from ...io.markup.syntax import NO_PLACEHOLDERS
from ...io.text_file import TextFile
from ...projection.faults import critical_faults
from .answers import AnswersProjection, Group, fill_in, origin_of, question_groups
from .kinds import ProjectionFiles, Result
from .markup import MarkupProjection, conventions_of
from .projection import Projection


class Document(ProjectionFiles):
    """Each pair's `text` is a line of JSON, and `assemble` makes the document of all those values."""

    outcome = "stayed as they were"

    def count(self) -> int:
        return sum(1 for _ in self)

    def text(self, target: Any, result: Result | None) -> str:
        return json_line(result and result["target"]) + "\n"

    def assemble(self, values: Iterator[Any], stream: BinaryIO) -> None:
        raise NotImplementedError


class UnitProjection(MarkupProjection):
    """Its result also says whether the unit `needs_review`: if it is still broken, or has changed in a doubtful way."""

    def __init__(self, unit: Unit, conventions: Conventions) -> None:
        super().__init__(unit.source, unit.target, conventions)
        self._unit = unit

    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        result = super().result(links)
        warnings, is_changed = result["warnings"], result["target"] != self._unit.target
        if self._unit.is_approved and is_changed and not warnings:
            warnings.append("the target had been approved, and has now changed")
        return result | {"needs_review": bool(self._unrepaired) or (is_changed and bool(warnings))}


class UnitFiles(Document):
    """One XLIFF, TMX or PO file."""

    def __init__(self, bilingual: BilingualFile, format: str, placeholders: bool) -> None:
        super().__init__(bilingual.file, bilingual.file)
        self.holds = format
        if bilingual.is_reversed:
            source, target = bilingual.languages
            raise AlignmentError(f"{self.source.name} is from {target} to {source}, and only its targets are repaired.")
        self._bilingual, self._placeholders = bilingual, placeholders

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        for unit in self._bilingual.translated():
            yield f"line {unit.line}" + (f" (unit {unit.id!r:.40})" if unit.id else ""), unit, unit

    def projection(self, source: Unit, target: Unit, given: Mapping[str, Any]) -> Projection:
        conventions = source.conventions if self._placeholders else replace(source.conventions, syntax=NO_PLACEHOLDERS)
        return UnitProjection(source, conventions)

    def text(self, target: Unit, result: Result | None) -> str:
        if result is None:  # it stays as it was, but must not be used if that would break a program
            repair = Repair(target.target, bool(critical_faults(target.source, target.target, target.conventions)))
        else:
            repair = Repair(result["target"], result["needs_review"])
        return json_line(repair if repair != (target.target, False) else None) + "\n"

    def about(self, target: Unit) -> dict[str, Any]:
        return {"id": target.id} | ({} if target.plural_form is None else {"plural_form": target.plural_form})

    def assemble(self, values: Iterator[Any], stream: BinaryIO) -> None:
        self._bilingual.write_targets((value and Repair(*value) for value in values), stream)


class MarkdownFiles(Document):
    """Two Markdown documents, whose paragraphs, headings, list items and table rows are paired in order."""

    holds = "markdown"

    def __init__(self, source: TextFile, target: TextFile, placeholders: bool) -> None:
        super().__init__(source, target)
        self._lines = list(source), list(target)
        labels = labels_in("\n".join(self._lines[0]))
        self._conventions = replace(conventions_of(placeholders, "markdown"), labels=labels)
        ours, theirs = map(blocks_of, self._lines)
        blanks = [[not line.strip() for line in "\n".join(lines).rstrip().split("\n")] for lines in self._lines]
        if blanks[0] == blanks[1]:  # a target that has lost its `#` and `-` would be cut differently
            theirs = ours
        if len(ours) != len(theirs):
            raise AlignmentError(
                f"{source.name} has {len(ours)} paragraphs, headings and list items, but {target.name} has "
                f"{len(theirs)}. They are paired in order."
            )
        self._blocks: list[tuple[Span, Span]] = list(zip(ours, theirs, strict=True))

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        for spans in self._blocks:
            source, target = ("\n".join(lines[a:b]) for lines, (a, b) in zip(self._lines, spans, strict=True))
            yield f"line {spans[0][0] + 1}", source, target

    def projection(self, source: str, target: str, given: Mapping[str, Any]) -> Projection:
        return MarkupProjection(source, target, self._conventions)

    def assemble(self, values: Iterator[Any], stream: BinaryIO) -> None:
        lines = list(self._lines[1])
        for (_, (start, end)), block in reversed(list(zip(self._blocks, values, strict=True))):
            lines[start:end] = lines[start:end] if block is None else [block]
        line_end = self.target.line_end()
        stream.writelines(f"{line}\n".replace("\n", line_end).encode() for line in lines)


class SquadFiles(Document):
    """Two SQuAD files, each nested JSON, an array of rows, or a row a line."""

    holds = "jsonl"  # whose endings include that of JSON
    outcome = "got no answers, and an `error`"

    def __init__(self, source: TextFile, target: TextFile) -> None:
        super().__init__(source, target)
        (ours, _), (self._data, self._is_lines) = _read_squad(source), _read_squad(target)
        self._groups = question_groups(ours, self._data, (source.name, target.name))

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        return ((origin_of(group), group, None) for group in self._groups)

    def projection(self, source: Group, target: None, given: Mapping[str, Any]) -> Projection:
        return AnswersProjection(source)

    def text(self, target: None, result: Result | None) -> str:
        return json_line(result) + "\n"

    def assemble(self, values: Iterator[Any], stream: BinaryIO) -> None:
        fill_in(self._groups, values)
        indent = 2 if "\n" in self.target.text().strip() else None
        texts = (
            map(json_line, self._data)
            if self._is_lines
            else [json.dumps(self._data, ensure_ascii=False, indent=indent)]
        )
        stream.writelines(f"{text}\n".encode(errors="backslashreplace") for text in texts)


def _read_squad(file: TextFile) -> tuple[Any, bool]:
    """Return the data, and whether it is JSON lines. A whole data set is often one line, so lines are not limited."""
    lines = [(number, line) for number, line in enumerate(file.text().split("\n"), 1) if line.strip()]
    if len(lines) < 2 or not isinstance(json_record(lines[0][1]), dict):
        return load_json(file), False
    rows = [json_record(line) for _, line in lines]
    for (number, _), row in zip(lines, rows, strict=True):
        if isinstance(row, BadPairError):
            raise AlignmentError(f"{file.name}, line {number}: {row.cause}.")
    return rows, True
