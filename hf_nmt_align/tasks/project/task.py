"""Project the tags or labels of a whole file."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from ...aligner import as_aligner
from ...core.bad_pairs import check_items
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.progress import Progress
from ...core.sentences import SentencePair
from ...io.cache import digest
from ...io.corpus import Corpus
from ...io.json_lines import json_line
from ...io.link_file import LinkFile, link_encodings
from ...io.markup.tokens import DIALECTS
from ...io.output_names import ending_of, refuse_misleading_name
from ...io.table import FORMATS, format_named_by
from ...io.text_file import StrPath, TextFile
from ...linker import require_fitting_links
from ..linking import Align
from ..running import run_on_file
from ..task import EMPTY_LINE, Output, Result, Task
from .documents import Document, MarkdownFiles, SquadFiles, UnitFiles
from .kinds import BioFiles, MarkupFiles, MarkupRecords, ProjectionFiles, SpansFiles, WholeMarkupFiles
from .projection import Projection, project_all, warn_if_unsegmented

logger = logging.getLogger(__name__)

KINDS = ("markup", "markdown", "bio", "spans", "squad")
_KINDS_OF_OPTION = {
    **dict.fromkeys(("placeholders", "dialect"), ("markup", "markdown")),
    **dict.fromkeys(("word_column", "tag_column", "raw"), ("bio",)),
    **dict.fromkeys(("span_column", "trim_suffixes"), ("spans",)),
}


class _Item(NamedTuple):
    projection: Any  # a `Projection`, or the `BadPairError` in its place
    target: Any  # as it was read


@dataclass
class ProjectTask(Task):
    """
    Carry tags or labels into a translation.

    The format text is the target with its tags, jsonl adds scores, and pairs lists the words that --links must count.
    """

    kind: Annotated[str | None, f"With TARGET, what SOURCE holds: {', '.join(KINDS)}."] = None
    placeholders: Annotated[bool, "For markup: carry {name} and %s too."] = True
    dialect: Annotated[str | None, f"For markup: {', '.join(DIALECTS)}. See docs/project.md."] = None
    word_column: Annotated[int | None, "For bio: SOURCE's column of words, from 1."] = None
    tag_column: Annotated[int | None, "For bio: SOURCE's column of tags, from 1."] = None
    raw: Annotated[bool, "For bio: TARGET is not tokenised."] = False
    span_column: Annotated[str | None, "For spans: the key that holds them. [default: spans]"] = None
    trim_suffixes: Annotated[bool, "For spans: leave out Korean particles."] = False

    formats = ("text", "jsonl", "pairs")
    counted = ("problems",)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("dialect", self.dialect or DIALECTS[0], DIALECTS)
        if any(column is not None and column < 1 for column in (self.word_column, self.tag_column)):
            raise AlignmentError("`word_column` and `tag_column` count from 1.")

    def has_links(self, corpus: Corpus) -> bool:
        return False

    def runs_no_model(self, format: str | None) -> bool:
        return format == "pairs"

    @cached_property
    def _kind(self) -> str:
        return _checked_kind(self.kind, self.pairs)

    @cached_property
    def _files(self) -> ProjectionFiles:
        corpus, kind = self.pairs, self._kind
        self._refuse_options_of_other_kinds()
        # A corpus blanks a line that is too long, which in a CoNLL file would end a sentence.
        files = [TextFile(path, corpus.encoding) for path in corpus.paths[:2]] if corpus.target else corpus.files
        source, target = files[0], files[-1]
        dialect = "markdown" if kind == "markdown" else self.dialect
        if corpus.whole_files:
            require_choice("kind for whole files", kind, ("markup", "markdown"))
            return WholeMarkupFiles(source, target, self.placeholders, dialect)
        if kind == "bio":
            word_column, tag_column = (column and column - 1 for column in (self.word_column, self.tag_column))
            return BioFiles(source, target, word_column, tag_column, self.raw)
        if kind == "spans":
            return SpansFiles(source, target, self.span_column, self.trim_suffixes)
        if kind == "squad":
            return SquadFiles(source, target)
        if not corpus.bilingual:
            return _markup_files(source, target, self.placeholders, dialect)
        if dialect not in (None, corpus.bilingual.dialect):
            raise AlignmentError(f"{corpus.name} has its own dialect, {corpus.bilingual.dialect}.")
        return UnitFiles(corpus.bilingual, corpus.format, self.placeholders)

    def _refuse_options_of_other_kinds(self) -> None:
        for field in fields(self):
            kinds = _KINDS_OF_OPTION.get(field.name, KINDS)
            if self._kind not in kinds and getattr(self, field.name) != field.default:
                raise AlignmentError(
                    f"`{field.name}` is an option of the kind {kinds[0]}, and cannot go with {self._kind}."
                )
        if self._kind == "markdown" and self.dialect not in (None, "markdown"):
            raise AlignmentError(f"The dialect {self.dialect} cannot go with the kind markdown.")

    @cached_property
    def _links(self) -> LinkFile | None:
        corpus = self.pairs
        encodings = link_encodings(corpus.encoding, corpus.links_encoding)
        return LinkFile(corpus.links, corpus.links_base, encodings) if corpus.links else None

    def start(self, align: Align, strict: bool) -> None:
        """The model is loaded only if some pair has something to place."""
        if self.format != "pairs" and (align is None) == (self._links is None):
            raise AlignmentError("Give either an aligner as `align`, or a file of ready-made links as `links`.")
        self._total, name = self._files.count(), self._files.source.name
        if self._links:
            self._links.expect(self._total, name)
        projections = (item.projection for item in self.read(self.pairs))
        _, sample, fault = check_items(projections, strict, lambda projection: require_fitting_links(projection.pair))
        if not sample:
            raise AlignmentError(f"No valid pair. {fault}." if self._total else f"{name} is empty.")
        warn_if_unsegmented(sample)
        if align is not None and self.format != "pairs" and any(one.needs_links for one in self._good()):
            self.linker = as_aligner(align, self.pairs_in(self.pairs))

    def read(self, pairs: Corpus) -> Iterator[_Item]:
        entries = self._links.entries() if self._links else repeat((None, {}))
        for (place, source, target), (links, stored) in zip(self._files, entries, strict=False):
            origin = f"{self._files.source.name}, {place}"
            try:
                if isinstance(links, BadPairError):
                    raise links
                projection = self._files.projection(source, target, stored)
                yield _Item(projection.located(origin, stored, {"links": links}), target)
            except BadPairError as error:
                yield _Item(BadPairError(error.cause, origin), target)

    def pairs_in(self, pairs: Corpus) -> Iterator[SentencePair]:
        return (projection.pair for projection in self._good())

    def _good(self) -> Iterator[Projection]:
        return (item.projection for item in self.read(self.pairs) if isinstance(item.projection, Projection))

    def total(self) -> int:
        return self._total

    def digest(self) -> str:
        corpus, files = self.pairs, [self._files.source, self._files.target]
        files += [self._links.file] if self._links else []
        reading = corpus.encoding, corpus.links_base, corpus.whole_files, corpus.src_lang, corpus.tgt_lang
        return digest([*(file.digest() for file in files), reading])

    def results(self, items: Sequence[_Item], progress: Progress | None) -> list[Result | BadPairError]:
        projections = [item.projection for item in items]
        if self.format == "pairs":
            return [one if isinstance(one, BadPairError) else {} for one in projections]
        return project_all(projections, self.linker, progress)

    def outputs(self, path: StrPath | None, format: str | None) -> list[Output]:
        files = self._files
        is_named_jsonl = ending_of(path) == ".jsonl" and self._kind != "squad"  # whose text is JSON already
        self.format = format or ("jsonl" if is_named_jsonl else "text")
        require_choice("format", self.format, self.formats)
        if self.format != "text":
            refuse_misleading_name(path, "bars" if self.format == "pairs" else "jsonl")
            return [Output(path, self.text)]
        if ending_of(path) != ending_of(files.target.name):
            refuse_misleading_name(path, files.holds)
        return [Output(path, self.text, files.assemble if isinstance(files, Document) else None)]

    def text(self, item: _Item, result: Result | None) -> str:
        if self.format == "text":
            return self._files.text(item.target, result)
        if result is None:
            return "\n"
        if self.format == "jsonl":
            return json_line(self._files.about(item.target) | result) + "\n"
        sides = item.projection.source, item.projection.target
        return " ||| ".join(" ".join(side.plain_words) for side in sides) + "\n"

    def warnings(self, item: _Item, result: Result) -> Sequence[str]:
        problems = item.projection.problems(result) if result else []
        return [f"{item.projection.pair.origin}: {problem}" for problem in problems]

    def counts(self, result: Result) -> Mapping[str, int]:
        return {"problems": len(result.get("warnings") or result.get("unplaced") or ())}

    def fate_of_bad_pairs(self) -> str:
        return self._files.outcome if self.format == "text" else EMPTY_LINE

    def report(self, totals: Mapping[str, int]) -> None:
        what = "tag(s) need a look" if self._kind in ("markup", "markdown") else "span(s) could not be placed"
        if totals["problems"]:
            logger.warning("%d %s. JSON lines (--format jsonl) name them all.", totals["problems"], what)


def _checked_kind(kind: str | None, corpus: Corpus) -> str:
    require_choice("kind", kind or KINDS[0], KINDS)
    if corpus.target:
        if (named := format_named_by(corpus.paths[0])) and FORMATS[named].is_bilingual:
            raise AlignmentError(f"{corpus.paths[0]} holds both sides, so give no TARGET. Name the output with -o.")
        if not kind:
            raise AlignmentError(f"Say what the source holds with --kind: {', '.join(KINDS)}.")
    elif not corpus.files or kind in ("bio", "squad"):
        raise AlignmentError("Give the file of translations as TARGET, after the source's file.")
    elif corpus.bilingual and kind not in (None, "markup"):
        raise AlignmentError(f"{corpus.name} holds markup, so it cannot go with the kind {kind}.")
    elif not corpus.bilingual and corpus.format != "jsonl":
        raise AlignmentError(f"{corpus.name} is not XLIFF, TMX, PO or JSON lines, so give the translations as TARGET.")
    return kind or "markup"


def _markup_files(source: TextFile, target: TextFile, placeholders: bool, dialect: str | None) -> ProjectionFiles:
    if source is target or format_named_by(source.name) == format_named_by(target.name) == "jsonl":
        return MarkupRecords(source, target, placeholders, dialect)
    is_named = {".md", ".markdown", ".mdx"}.intersection(
        suffix for file in (source, target) for suffix in Path(file.name.lower()).suffixes
    )
    if dialect == "markdown" and is_named and "\n\n" in "\n".join(line.strip() for line in source).strip():
        return MarkdownFiles(source, target, placeholders)
    return MarkupFiles(source, target, placeholders, dialect)


def project_file(
    source: StrPath | Corpus,
    target: StrPath | None = None,
    output: StrPath | None = None,
    *,
    kind: str | None = None,
    align: Align = None,
    links: StrPath | None = None,
    links_base: int = 0,
    links_encoding: str | None = None,
    format: str | None = None,
    placeholders: bool = True,
    dialect: str | None = None,
    word_column: int | None = None,
    tag_column: int | None = None,
    span_column: str | None = None,
    raw: bool = False,
    trim_suffixes: bool = False,
    encoding: str = "utf-8",
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Carry one file's tags or labels into its translation, as `nmt-align project` does. A stopped run can be resumed.

    Args:
        source: Tagged segments, a Markdown document, a CoNLL file, JSON lines with spans, or SQuAD data. With no
            `target`, an XLIFF, TMX or PO file, or JSON lines with both sides. A `Corpus` can choose a TMX's languages,
            or take `whole_files`.
        target: The translations, in the same order or, for `squad`, with the same question ids.
        output: The file to write, or None for standard output. If an earlier run on it was stopped, this one goes on.
        kind: `markup`, `markdown`, `bio`, `spans` or `squad`, which says what `source` holds. With no `target`, the
            default is `markup`.
        align: An `Aligner` or a pipeline, or a function that loads one. Give either this or `links`.
        links: A file of ready-made links.
        links_base: 1 if those count words from 1.
        links_encoding: The encoding of that file. By default it is UTF-8 or, failing that, `encoding`.
        format: `text` for the target with its tags, `jsonl` for whole results, or `pairs` for the words that `links`
            must count. The default is `text`, or `jsonl` if `output` is named so and the kind is not `squad`.
        placeholders: For `markup` and `markdown`, False to treat `{name}` and `%s` as ordinary text.
        dialect: For `markup`, as in `project_markup`. An XLIFF, TMX or PO file has its own.
        word_column: For `bio`, the source's column of words, from 1.
        tag_column: For `bio`, the source's column of tags, from 1.
        span_column: For `spans`, the key that holds them.
        raw: For `bio`, the target has an untokenised sentence a line, so split it by the Unicode rules.
        trim_suffixes: For `spans`, leave Korean particles and endings after an apostrophe out of a span.
        encoding: The encoding of `source` and `target`.
        strict: Raise a bad pair. If False, warn and write an empty line or the unit as it was. BIO leaves it out.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, how many were `bad`, and the number of `problems`: tags or spans that need a look.

    Example:
        >>> project_file("examples/markup.en", "examples/markup.de", "tagged.de", kind="markup", align=Aligner.load())
        {'pairs': 3, 'bad': 0, 'problems': 0}
    """
    if isinstance(source, Corpus) and target:
        raise AlignmentError("A `Corpus` names its own target. Give the file to write as `output=`.")
    corpus = source if isinstance(source, Corpus) else Corpus(source, target, encoding=encoding)
    if links:
        corpus = replace(corpus, links=links, links_base=links_base, links_encoding=links_encoding)
    task = ProjectTask(kind, placeholders, dialect, word_column, tag_column, raw, span_column, trim_suffixes)
    return run_on_file(task, corpus, output, align, format=format, strict=strict, restart=restart)
