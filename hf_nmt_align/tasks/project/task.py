"""Project the tags or labels of a whole file."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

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
from ...io.table import FORMATS, format_named_by
from ...io.text_file import StrPath, TextFile
from ...linker import GivenLinks, Linker, require_fitting_links
from ..running import EMPTY_LINE, Job, Written, run_job
from .documents import Document, MarkdownFiles, SquadFiles, UnitFiles
from .kinds import BioFiles, MarkupFiles, MarkupRecords, ProjectionFiles, SpansFiles, WholeMarkupFiles
from .projection import Task, run_tasks, warn_if_unsegmented

logger = logging.getLogger(__name__)

KINDS = ("markup", "markdown", "bio", "spans", "squad")


def project_file(
    source: StrPath | Corpus,
    target: StrPath | None = None,
    output: StrPath | None = None,
    *,
    kind: str | None = None,
    align: Any = None,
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
        strict: Raise a bad pair. If False, warn and write an empty line, only `O` tags, or the unit as it was.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, how many were `bad`, and the number of `problems`: tags or spans that need a look.

    Example:
        >>> project_file("examples/markup.en", "examples/markup.de", "tagged.de", kind="markup", align=Aligner.load())
        {'pairs': 3, 'bad': 0, 'problems': 0}
    """
    corpus = source if isinstance(source, Corpus) else Corpus(source, target, encoding=encoding)
    kind = _checked_kind(kind, corpus)
    format = format or ("jsonl" if format_named_by(output) == "jsonl" and kind != "squad" else "text")
    require_choice("format", format, ("text", "jsonl", "pairs"))
    if format != "pairs" and (align is None) == (links is None):
        raise AlignmentError("Give either an aligner as `align`, or a file of ready-made links as `links`.")
    used = {"markup": dialect or (not placeholders and kind != "markdown"), "bio": word_column or tag_column or raw}
    used["spans"] = span_column or trim_suffixes
    if others := [name for name, is_used in used.items() if is_used and name != kind]:
        raise AlignmentError(f"An option of the kind {others[0]} cannot go with the kind {kind}.")
    require_choice("dialect", dialect or DIALECTS[0], DIALECTS)
    if any(column is not None and column < 1 for column in (word_column, tag_column)):
        raise AlignmentError("`word_column` and `tag_column` count from 1.")

    # A corpus blanks a line that is too long, which in a CoNLL file would end a sentence.
    both = [TextFile(path, corpus.encoding) for path in corpus.paths[:2]] if corpus.target else corpus.files
    sides = both[0], both[-1]
    files: ProjectionFiles
    if corpus.whole_files:
        require_choice("kind for whole files", kind, ("markup", "markdown"))
        files = WholeMarkupFiles(*sides, placeholders, "markdown" if kind == "markdown" else dialect)
    elif kind == "bio":
        files = BioFiles(*sides, word_column and word_column - 1, tag_column and tag_column - 1, raw)
    elif kind in ("spans", "squad"):
        files = SpansFiles(*sides, span_column, trim_suffixes) if kind == "spans" else SquadFiles(*sides)
    elif corpus.bilingual:
        files = UnitFiles(corpus.bilingual, placeholders)
    else:
        files = _markup_files(*sides, placeholders, "markdown" if kind == "markdown" else dialect)

    def prepare() -> Job:
        encodings = link_encodings(encoding, links_encoding)
        tasks = _FileTasks(files, LinkFile(links, links_base, encodings) if links else None)
        needs_model = tasks.check(strict) and not links and format != "pairs"
        linker = as_aligner(align, tasks.pairs()) if needs_model else GivenLinks()
        options = {"kind": kind, "format": format, "placeholders": placeholders, "encoding": encoding}
        options |= {"columns": repr((word_column, tag_column, span_column)), "links_base": links_base}
        options["reading"] = repr((corpus.whole_files, dialect, raw, trim_suffixes, corpus.src_lang, corpus.tgt_lang))
        return Job(tasks, tasks, linker, partial(_work, files, linker, format), options)

    paths = [os.fspath(path) for path in (*corpus.paths, links) if path]
    assemble = files.assemble if isinstance(files, Document) and format == "text" else None
    outcome = files.outcome if format == "text" else EMPTY_LINE
    counts = run_job(prepare, paths, [output], strict=strict, restart=restart, outcome=outcome, assemblers=[assemble])
    if counts.setdefault("problems", 0):
        what = "tag(s) need a look" if kind in ("markup", "markdown") else "span(s) could not be placed"
        logger.warning("%d %s. JSON lines (--format jsonl) name them all.", counts["problems"], what)
    return counts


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
    is_named = {".md", ".markdown", ".mdx"}.intersection(Path(source.name.lower()).suffixes)
    if dialect == "markdown" and is_named and "\n\n" in "\n".join(line.strip() for line in source).strip():
        return MarkdownFiles(source, target, placeholders)
    return MarkupFiles(source, target, placeholders, dialect)


@dataclass
class _FileTasks:
    """Iterates over each pair's task, or its fault, beside the target as it was read."""

    files: ProjectionFiles
    links: LinkFile | None
    total: int = 0

    def __iter__(self) -> Iterator[tuple[Task | BadPairError, Any]]:
        entries = self.links.entries() if self.links else repeat((None, {}))
        for (place, source, target), (links, stored) in zip(self.files, entries, strict=False):
            origin = f"{self.files.source.name}, {place}"
            try:
                yield self.files.task(source, target, stored).located(origin, stored, {"links": links}), target
            except BadPairError as error:
                yield BadPairError(error.cause, origin), target

    def pairs(self) -> Iterator[SentencePair]:
        return (task.pair for task, _ in self if isinstance(task, Task))

    def check(self, strict: bool) -> bool:
        """Read everything once, so that faulty files are refused early. Return whether any pair needs links."""
        self.total, name = self.files.count(), self.files.source.name
        if self.links:
            self.links.expect(self.total, name)
        tasks = (task for task, _ in self)
        _, sample, fault = check_items(tasks, strict, lambda task: require_fitting_links(task.pair))
        if not sample:
            raise AlignmentError(f"No valid pair. {fault}." if self.total else f"{name} is empty.")
        warn_if_unsegmented(sample)
        return any(task.needs_links for task, _ in self if isinstance(task, Task))

    def digest(self) -> str:
        files = self.files.source, self.files.target, self.links and self.links.file
        return digest(file and file.digest() for file in files)


def _work(files: ProjectionFiles, linker: Linker, format: str, items: list[Any], progress: Progress) -> list[Written]:
    def written(task: Any, target: Any, result: Any) -> Written:
        if isinstance(result, BadPairError):
            return Written([files.text(target, None) if format == "text" else "\n"], result)
        if format == "pairs":
            return Written([" ||| ".join(" ".join(side.plain_words) for side in (task.source, task.target)) + "\n"])
        problems = [f"{task.pair.origin}: {problem}" for problem in task.problems(result)]
        text = files.text(target, result) if format == "text" else json_line(files.about(target) | result) + "\n"
        return Written([text], None, problems, {"problems": len(problems)})

    tasks, targets = [task for task, _ in items], [target for _, target in items]
    return list(map(written, tasks, targets, tasks if format == "pairs" else run_tasks(tasks, linker, progress)))
