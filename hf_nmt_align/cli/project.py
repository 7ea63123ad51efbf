"""`nmt-align project`"""

import logging
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from ..corpus.bad_pairs import BadPairs
from ..errors import AlignmentError, BadPairError, require_choice
from ..json_lines import json_line
from ..linker import GivenLinks, Linker
from ..models.batching import Progress
from ..projection.file_tasks import FileTasks, TaskPairs
from ..projection.files import BioFiles, MarkupFiles, ProjectionFiles, SpansFiles
from ..projection.task import Task, run_tasks
from ..text_file import TextFile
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
from .output import is_named_json, open_output, refuse_to_overwrite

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
        str | None,
        Option(
            help="text; jsonl, with scores; or pairs, the words that --links count, with no model. "
            "[default: text; jsonl for -o NAME.jsonl]"
        ),
    ] = None,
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
    format = format or ("jsonl" if is_named_json(output) else "text")
    require_choice("format", format, FORMATS)
    links.refuse_model(model, method)
    used = {"markup": not placeholders, "bio": word_column or tag_column, "spans": span_column}
    if others := [name for name, is_used in used.items() if is_used and name != kind]:
        raise AlignmentError(f"An option of --kind {others[0]} cannot go with --kind {kind}.")
    sides = TextFile(source, encoding), TextFile(target, encoding)
    files: ProjectionFiles
    if kind == "markup":
        files = MarkupFiles(*sides, placeholders)
    elif kind == "spans":
        files = SpansFiles(*sides, span_column)
    else:
        files = BioFiles(*sides, word_column and word_column - 1, tag_column and tag_column - 1)
    tasks = FileTasks(files, links.file())
    if format == "pairs":
        refuse_to_overwrite(output, source, target, links.links)
        total, bad_pairs = tasks.check(strict), BadPairs(strict)
        with open_output(output) as stream:
            stream.writelines(_as_pair(task, bad_pairs) + "\n" for task, _ in tasks)
        bad_pairs.summarize(total, EMPTY_LINE)
        return

    def prepare() -> Job:
        total = tasks.check(strict)
        text = InputOptions(source, target, src_lang, tgt_lang, raw=kind != "bio", encoding=encoding)
        linker = GivenLinks() if links.links else method.load_aligner(model, text, TaskPairs(tasks))
        options = {
            "kind": kind,
            "format": format,
            "placeholders": placeholders,
            "columns": (word_column, tag_column, span_column),
            "encoding": encoding,
            "links_base": links.links_base,
        }
        return Job(tasks, total, linker, partial(_work, files, linker, format), tasks.digest, options)

    outcome = "were bad and got only O tags" if (kind, format) == ("bio", "text") else EMPTY_LINE
    inputs = source, target, links.links, method.corpus
    counts = run_job(prepare, inputs, [output], strict=strict, restart=restart, outcome=outcome)
    if counts["problems"]:
        what = "tag(s) need a look" if kind == "markup" else "span(s) could not be placed"
        logger.warning("%d %s. JSON lines (--format jsonl) name them all.", counts["problems"], what)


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


def _as_pair(task: Task | BadPairError, bad_pairs: BadPairs) -> str:
    if isinstance(task, BadPairError):
        bad_pairs.report(task)
        return ""
    return " ||| ".join(" ".join(side.plain_words) for side in (task.source, task.target))
