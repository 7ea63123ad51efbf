"""The inputs of `nmt-align project` that are written pair by pair: lines of markup, spans and BIO tags."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from ...core.errors import AlignmentError, BadPairError
from ...core.sentences import MAX_CHARACTERS
from ...io.json_lines import json_line
from ...io.lines import json_record, require_equal_counts
from ...io.text_file import TextFile
from ..task import EMPTY_LINE
from .conll import ConllFile, ConllSentence, SentenceLines
from .labels import BioProjection, SpansProjection, span_columns
from .markup import MarkupProjection, conventions_of
from .projection import Projection, field_of

logger = logging.getLogger(__name__)

Result = Mapping[str, Any]


class ProjectionFiles(ABC):
    """A source file and a target file. Iterating yields (the place in the source, source, target)."""

    holds = "markup"  # the format of what `text` gives, to which the output's name must fit
    outcome = EMPTY_LINE  # what becomes of bad pairs

    def __init__(self, source: TextFile, target: TextFile) -> None:
        self.source, self.target = source, target

    def count(self) -> int:
        return require_equal_counts(self.source, self.target)

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        return ((f"line {k}", *sides) for k, sides in enumerate(zip(self.source, self.target, strict=False), 1))

    def about(self, target: Any) -> dict[str, Any]:
        """Return the fields that name a pair in JSON lines."""
        return {}

    @abstractmethod
    def projection(self, source: Any, target: Any, given: Mapping[str, Any]) -> Projection:
        """Make the projection of one pair. `given` is the pair's record in a link file, or is empty."""

    @abstractmethod
    def text(self, target: Any, result: Result | None) -> str:
        """Return the text to write for one pair. `result` is None for a bad pair."""


class MarkupFiles(ProjectionFiles):
    """Lines of tagged text, and their plain translations."""

    def __init__(self, source: TextFile, target: TextFile, placeholders: bool, dialect: str | None) -> None:
        super().__init__(source, target)
        self._conventions = conventions_of(placeholders, dialect)
        if dialect == "markdown" and self.holds == "markup":
            self.holds = "markdown"

    @cached_property
    def _line_end(self) -> str:
        """Markdown is a document, which is written back as it came. Other lines are results, and end as all do."""
        return self.target.line_end() if self._conventions.dialect == "markdown" else "\n"

    def projection(self, source: Any, target: Any, given: Mapping[str, Any]) -> Projection:
        return MarkupProjection(source, target, self._conventions)

    def text(self, target: Any, result: Result | None) -> str:
        return (result["target"] if result else "") + self._line_end


class WholeMarkupFiles(MarkupFiles):
    """One tagged document, and its plain translation."""

    @cached_property
    def _line_end(self) -> str:
        return self.target.line_end()

    def count(self) -> int:
        return 1

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        yield "line 1", self.source.text(MAX_CHARACTERS).rstrip(), self.target.text(MAX_CHARACTERS).rstrip()


class MarkupRecords(MarkupFiles):
    """JSON lines, whose segments can hold line breaks. One file has both sides, or each side has a file."""

    holds = "jsonl"

    def projection(self, source: str, target: str, given: Mapping[str, Any]) -> Projection:
        own = ("text",) * (self.source is not self.target)
        sides = field_of(_record(source), "source", *own), field_of(_record(target), "target", *own)
        return super().projection(*sides, given)

    def about(self, target: str) -> dict[str, Any]:
        return dict(_record(target))

    def text(self, target: str, result: Result | None) -> str:
        return json_line(self.about(target) | {"target": result["target"]}) + "\n" if result else "\n"


class SpansFiles(ProjectionFiles):
    """JSON lines with character spans, and their translations as plain lines or JSON lines."""

    holds = "jsonl"

    def __init__(self, source: TextFile, target: TextFile, column: str | None, trim_suffixes: bool) -> None:
        super().__init__(source, target)
        first_source, first_target = (next((line for line in file if line.strip()), "") for file in (source, target))
        if first_source.lstrip().startswith("["):
            raise AlignmentError(f"{source.name} holds a JSON array. Expected JSON lines, with one object a line.")
        self._target_is_json = isinstance(json_record(first_target), dict) and first_target.strip() != "{}"
        # Some tools omit the key from a record that has no spans. Allow that if any other record has the key.
        records = (record for record in map(json_record, source) if isinstance(record, dict))
        keys = (key for record in records for key in (record.keys() & {column} if column else span_columns(record)))
        self._column, self._no_spans = column, dict.fromkeys(islice(keys, 1))
        self._ids_agree, self._trim_suffixes = True, trim_suffixes

    def projection(self, source: str, target: str, given: Mapping[str, Any]) -> Projection:
        record = _record(source)
        if self._target_is_json:
            translated = {key: value for key, value in _record(target).items() if not isinstance(value, dict)}
            target = field_of(translated, "target", "translation", *("text",) * (self.source is not self.target))
            ids = record.get("id"), translated.get("id")
            if self._ids_agree and None not in ids and ids[0] != ids[1]:
                self._ids_agree = False
                logger.warning("The source's id is %r but the target's is %r. Lines are paired by their order.", *ids)
        words = {key: given[key] for key in ("source_words", "target_words") if key in given}
        return SpansProjection.of(
            {**self._no_spans, **record, **words, "target": target}, self._column, self._trim_suffixes
        )

    def text(self, target: str, result: Result | None) -> str:
        return f"{json_line(result)}\n" if result else "\n"


class BioFiles(ProjectionFiles):
    """A tagged CoNLL file, and its translation as CoNLL or as one tokenised sentence a line."""

    holds = "conll"
    outcome = "were left out"

    def __init__(
        self, source: TextFile, target: TextFile, word_column: int | None, tag_column: int | None, raw: bool
    ) -> None:
        super().__init__(source, target)
        self._sources, targets = ConllFile(source, word_column, tag_column), ConllFile(target)
        labels: set[str] = set()
        self._count = 0
        for sentence in self._sources:
            labels.update(tag[2:] for tag in self._sources.tags(sentence) if tag != "O")
            self._count += 1
        if self._sources.tag_column is None and not labels:
            raise AlignmentError(
                f"{source.name} has no column of BIO tags. Expected a token a line, as in `Paris<TAB>B-LOC`, and an "
                "empty line after each sentence."
            )
        if tag_column is None and len(self._sources.labels) > 1:
            message = "%s has tags in several columns. Took number %d; --tag-column chooses another."
            logger.warning(message, source.name, (self._sources.tag_column or 0) + 1)
        self._replaced = targets.column_for(labels)
        filled, lines = target.count()
        self._targets: ConllFile | SentenceLines = targets
        has_a_line_each = filled <= self._count <= lines  # as CoNLL it would need twice the lines
        if has_a_line_each and (raw or not targets.has_columns):
            self._targets = SentenceLines(target, raw)
        elif raw and targets.has_columns:
            raise AlignmentError(f"{target.name} is CoNLL, which is tokenised already, so it cannot be raw.")
        elif (blocks := sum(1 for _ in targets)) != self._count:
            found = f"{blocks}" if targets.has_columns else f"{lines} lines, which as CoNLL make {blocks}"
            raise AlignmentError(f"{source.name} has {self._count} sentences, but {target.name} has {found}.")

    def count(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        return (
            (f"line {one.line_number}", one, other) for one, other in zip(self._sources, self._targets, strict=False)
        )

    def projection(self, source: ConllSentence, target: ConllSentence, given: Mapping[str, Any]) -> Projection:
        words = source.column(self._sources.word_column), target.column(self._targets.word_column)
        return BioProjection.of({"source": words[0], "target": words[1], "tags": self._sources.tags(source)})

    def text(self, target: ConllSentence, result: Result | None) -> str:
        if result is None:  # any tags that it got would be trained on as if they were right
            return self._targets.without_tokens(target)
        return self._targets.retagged(target, result["tags"], self._replaced)


def _record(line: str) -> Any:
    if isinstance(record := json_record(line), BadPairError):
        raise record
    return record
