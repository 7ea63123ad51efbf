"""Project the tags or labels of a whole file."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any

from ...core.bad_pairs import check_items
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.progress import Progress
from ...core.sentences import SentencePair
from ...engine.linker import GivenLinks, Linker, require_fitting_links
from ...files.cache import digest
from ...files.json_lines import json_line
from ...files.text_file import StrPath, TextFile
from ...formats.link_file import LinkFile, link_encodings
from ...formats.table import format_named_by
from ...runner.job import EMPTY_LINE, Job, Written, run_job
from ..linking import as_aligner
from .kinds import BioFiles, MarkupFiles, ProjectionFiles, SpansFiles
from .task import Task, run_tasks, warn_if_unsegmented

logger = logging.getLogger(__name__)

KINDS = ("markup", "bio", "spans")


def project_file(
    source: StrPath,
    target: StrPath,
    output: StrPath | None = None,
    *,
    kind: str,
    align: Any = None,
    links: StrPath | None = None,
    links_base: int = 0,
    links_encoding: str | None = None,
    format: str | None = None,
    placeholders: bool = True,
    word_column: int | None = None,
    tag_column: int | None = None,
    span_column: str | None = None,
    encoding: str = "utf-8",
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Carry one file's tags or labels into its translation, as `nmt-align project` does. A stopped run can be resumed.

    Args:
        source: Tagged segments, a CoNLL file, or JSON lines with spans.
        target: The translations, in the same order.
        output: The file to write, or None for standard output. If an earlier run on it was stopped, this one goes on.
        kind: `markup`, `bio` or `spans`, which says what `source` holds.
        align: An `Aligner` or a pipeline, or a function that loads one. Give either this or `links`.
        links: A file of ready-made links.
        links_base: 1 if those count words from 1.
        links_encoding: The encoding of that file. By default it is UTF-8 or, failing that, `encoding`.
        format: `text` for the target with its tags, `jsonl` for whole results, or `pairs` for the words that `links`
            must count. The default is `text`, or `jsonl` if `output` is named so.
        placeholders: For `markup`, False to treat `{name}` and `%s` as ordinary text.
        word_column: For `bio`, the source's column of words, from 1.
        tag_column: For `bio`, the source's column of tags, from 1.
        span_column: For `spans`, the key that holds them.
        encoding: The encoding of `source` and `target`.
        strict: Raise a bad pair. If False, warn and write an empty line or, in a CoNLL file, only `O` tags.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, how many were `bad`, and the number of `problems`: tags or spans that need a look.

    Example:
        >>> project_file("examples/markup.en", "examples/markup.de", "tagged.de", kind="markup", align=Aligner.load())
        {'pairs': 3, 'bad': 0, 'problems': 0}
    """
    require_choice("kind", kind, KINDS)
    format = format or ("jsonl" if format_named_by(output) == "jsonl" else "text")
    require_choice("format", format, ("text", "jsonl", "pairs"))
    if format != "pairs" and (align is None) == (links is None):
        raise AlignmentError("Give either an aligner as `align`, or a file of ready-made links as `links`.")
    used = {"markup": not placeholders, "bio": word_column or tag_column, "spans": span_column}
    if others := [name for name, is_used in used.items() if is_used and name != kind]:
        raise AlignmentError(f"An option of the kind {others[0]} cannot go with the kind {kind}.")
    if any(column is not None and column < 1 for column in (word_column, tag_column)):
        raise AlignmentError("`word_column` and `tag_column` count from 1.")

    def prepare() -> Job:
        sides = TextFile(source, encoding), TextFile(target, encoding)
        files: ProjectionFiles
        if kind == "bio":
            files = BioFiles(*sides, word_column and word_column - 1, tag_column and tag_column - 1)
        else:
            files = MarkupFiles(*sides, placeholders) if kind == "markup" else SpansFiles(*sides, span_column)
        encodings = link_encodings(encoding, links_encoding)
        tasks = _FileTasks(files, LinkFile(links, links_base, encodings) if links else None)
        tasks.check(strict)
        linker = GivenLinks() if links or format == "pairs" else as_aligner(align, tasks.pairs())
        options = {"kind": kind, "format": format, "placeholders": placeholders, "encoding": encoding}
        options |= {"columns": repr((word_column, tag_column, span_column)), "links_base": links_base}
        return Job(tasks, tasks, linker, partial(_work, files, linker, format), options)

    outcome = "got only O tags" if (kind, format) == ("bio", "text") else EMPTY_LINE
    paths = [os.fspath(path) for path in (source, target, links) if path]
    counts = run_job(prepare, paths, [output], strict=strict, restart=restart, outcome=outcome)
    if counts.setdefault("problems", 0):
        what = "tag(s) need a look" if kind == "markup" else "span(s) could not be placed"
        logger.warning("%d %s. JSON lines (--format jsonl) name them all.", counts["problems"], what)
    return counts


@dataclass
class _FileTasks:
    """Iterates over each pair's task, or its fault, beside the target as it was read."""

    files: ProjectionFiles
    links: LinkFile | None
    total: int = 0

    def __iter__(self) -> Iterator[tuple[Task | BadPairError, Any]]:
        entries = self.links.entries() if self.links else repeat((None, {}))
        for (number, source, target), (links, stored) in zip(self.files, entries, strict=False):
            origin = f"{self.files.source.name}, line {number}"
            try:
                yield self.files.task(source, target, stored).located(origin, stored, {"links": links}), target
            except BadPairError as error:
                yield BadPairError(error.cause, origin), target

    def pairs(self) -> Iterator[SentencePair]:
        return (task.pair for task, _ in self if isinstance(task, Task))

    def check(self, strict: bool) -> None:
        """Read everything once, so that faulty files are refused before any work starts."""
        self.total, name = self.files.count(), self.files.source.name
        if self.links:
            self.links.expect(self.total, name)
        tasks = (task for task, _ in self)
        _, sample, fault = check_items(tasks, strict, lambda task: require_fitting_links(task.pair))
        if not sample:
            raise AlignmentError(f"No valid pair. {fault}." if self.total else f"{name} is empty.")
        warn_if_unsegmented(sample)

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
        text = files.text(target, result) if format == "text" else json_line(result) + "\n"
        return Written([text], None, problems, {"problems": len(problems)})

    tasks, targets = [task for task, _ in items], [target for _, target in items]
    return list(map(written, tasks, targets, tasks if format == "pairs" else run_tasks(tasks, linker, progress)))
