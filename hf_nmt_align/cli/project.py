"""`nmt-align project`"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Annotated, Any

from typer import Argument, Option

from ..cache import digest
from ..errors import AlignmentError, BadPairError, require_choice
from ..linker import GivenLinks, Linker, require_fitting_links
from ..links.files import LinkFile
from ..models.batching import Progress
from ..projection.files import BioFiles, MarkupFiles, ProjectionFiles, SpansFiles
from ..projection.task import Task, run_tasks
from ..sentences import SentencePair
from ..text_file import TextFile, json_line
from .job import EMPTY_LINE, Job, Written, run_job
from .linking import LinkOptions
from .options import (
    Encoding,
    InputOptions,
    MethodOptions,
    ModelOptions,
    Output,
    Restart,
    SourceLanguage,
    Strict,
    TargetLanguage,
    with_option_groups,
)
from .output import open_output, refuse_to_overwrite

logger = logging.getLogger(__name__)

KINDS = ("markup", "bio", "spans")
FORMATS = ("text", "jsonl", "pairs")


@with_option_groups
def project(
    source: Annotated[str, Argument(metavar="SOURCE", help="Tagged segments, a CoNLL file, or JSON lines with spans.")],
    target: Annotated[str, Argument(metavar="TARGET", help="The translations, in the same order.")],
    kind: Annotated[str, Option(help=", ".join(KINDS))],
    links: LinkOptions,
    model: ModelOptions,
    method: MethodOptions,
    src_lang: SourceLanguage = None,
    tgt_lang: TargetLanguage = None,
    format: Annotated[
        str, Option(help="text; jsonl, with scores; or pairs, the words that --links count, with no model.")
    ] = "text",
    placeholders: Annotated[bool, Option(help="markup: carry {name} and %s too.")] = True,
    word_column: Annotated[int | None, Option(min=1, help="bio: SOURCE's column of words, from 1.")] = None,
    tag_column: Annotated[int | None, Option(min=1, help="bio: SOURCE's column of tags, from 1.")] = None,
    span_column: Annotated[str | None, Option(help="spans: the key that holds them. [default: spans]")] = None,
    strict: Strict = False,
    encoding: Encoding = "utf-8",
    output: Output = None,
    restart: Restart = False,
) -> None:
    """Carry tags or labels into the translation."""
    require_choice("kind", kind, KINDS)
    require_choice("format", format, FORMATS)
    links.refuse_model(model, method)
    sides = TextFile(source, encoding), TextFile(target, encoding)
    files: ProjectionFiles
    if kind == "markup":
        files = MarkupFiles(*sides, placeholders)
    elif kind == "spans":
        files = SpansFiles(*sides, span_column)
    else:
        files = BioFiles(*sides, word_column and word_column - 1, tag_column and tag_column - 1)
    tasks = _Tasks(files, links.file(encoding))
    if format == "pairs":
        refuse_to_overwrite(output, source, target)
        tasks.check(strict)
        with open_output(output) as stream:
            stream.writelines(_as_pair(task) + "\n" for task, _ in tasks)
        return

    def prepare() -> Job:
        total = tasks.check(strict)
        text = InputOptions(source, target, src_lang, tgt_lang, raw=kind != "bio", encoding=encoding)
        linker = GivenLinks() if links.links else method.load_aligner(model, text, _Pairs(tasks))
        options = kind, format, placeholders, word_column, tag_column, span_column, encoding, links.links_base
        return Job(tasks, total, linker, partial(_work, files, linker, format), tasks.digest, options)

    outcome = "were bad and got only O tags" if (kind, format) == ("bio", "text") else EMPTY_LINE
    inputs = source, target, links.links, method.corpus
    counts = run_job(prepare, inputs, [output], strict=strict, restart=restart, outcome=outcome)
    if counts["problems"]:
        what = "tag(s) had no anchor" if kind == "markup" else "span(s) could not be placed"
        logger.warning("%d %s. JSON lines (--format jsonl) name them all.", counts["problems"], what)


@dataclass
class _Tasks:
    """Iterates over each pair's task, or its fault, beside the target as it was read."""

    files: ProjectionFiles
    links: LinkFile | None

    def __iter__(self) -> Iterator[tuple[Task | BadPairError, Any]]:
        records: Iterator[Mapping[str, Any]] = self.links.records() if self.links else repeat({})
        for (number, source, target), given in zip(self.files, records, strict=False):
            origin = f"{self.files.source.name}, line {number}"
            try:
                task = self.files.task(source, target, given)
                task.origin, task.given = origin, given
                yield task, target
            except BadPairError as error:
                yield BadPairError(error.cause, origin), target

    def check(self, strict: bool) -> int:
        total, faults = self.files.count(), 0
        if self.links:
            self.links.expect(total, self.files.source.name)
        first_fault = None
        for task, _ in self:
            if isinstance(task, BadPairError):
                if strict:
                    raise task
                faults, first_fault = faults + 1, first_fault or task
            elif self.links and isinstance(pair := task.pair(), SentencePair):
                require_fitting_links(pair)
        if faults == total:
            raise AlignmentError(f"No valid pair. {first_fault}." if total else f"{self.files.source.name} is empty.")
        return total

    def digest(self) -> str:
        files = self.files.source, self.files.target, self.links and self.links.file
        return digest(file and file.digest() for file in files)


@dataclass
class _Pairs:
    """The text that `pmi` and sampling count words in."""

    tasks: _Tasks

    def __iter__(self) -> Iterator[Any]:
        return (task.pair() for task, _ in self.tasks if isinstance(task, Task))


def _work(files: ProjectionFiles, linker: Linker, format: str, items: list[Any], progress: Progress) -> list[Written]:
    written = []
    for (task, target), result in zip(items, run_tasks([task for task, _ in items], linker, progress), strict=True):
        if isinstance(result, BadPairError):
            written.append(Written([files.text(target, None) if format == "text" else "\n"], result))
            continue
        problems = [f"{task.origin}: {problem}" for problem in task.problems(result)]
        text = files.text(target, result) if format == "text" else json_line(result) + "\n"
        written.append(Written([text], None, problems, {"problems": len(problems)}))
    return written


def _as_pair(task: Task | BadPairError) -> str:
    if isinstance(task, BadPairError):
        return ""
    sides = task.source.words, task.target.words
    return " ||| ".join(" ".join(word.replace(" ", "_").replace("|||", "_") for word in side) for side in sides)
