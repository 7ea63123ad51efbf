"""Make a command of a row of the table of tasks."""

import inspect
import logging
import sys
from dataclasses import asdict
from functools import wraps
from typing import Annotated, Any, TypeVar

from typer import Exit, Option

from ..core.errors import AlignmentError
from ..io.corpus import Corpus
from ..tasks.linking import Align
from ..tasks.running import run_on_file
from ..tasks.task import Task
from .options import (
    Documents,
    Explaining,
    GoldOptions,
    Input,
    LabelOptions,
    LinkOptions,
    ModelOptions,
    RunOptions,
    Translating,
)
from .signature import Command, among, given, refuse_unused, with_parameters
from .table import Row

logger = logging.getLogger(__name__)

T = TypeVar("T")


def command_of(row: Row) -> Command:
    task_class = row.task_class()

    def command(task: Task, run: RunOptions, format: str | None = None, **groups: Any) -> None:
        flags = _Flags(row, task, format, list(groups.values()))
        corpus = flags.corpus()
        align = flags.align(corpus)
        totals = run_on_file(task, corpus, run.output, align, format=format, strict=run.strict, restart=run.restart)
        raise Exit(int(any(totals[name] for name in task.failures)))

    command.__doc__ = task_class.__doc__
    shared = {group.__name__: group for group in (row.input, *row.groups, ModelOptions)}
    annotations: dict[str, Any] = {"task": task_class, "run": RunOptions, **shared}
    parameters = {name: _parameter(name, annotation) for name, annotation in annotations.items()}
    if len(task_class.formats) > 1:
        about = f"{', '.join(task_class.formats)}. [default: by the ending of -o, else {task_class.formats[0]}]"
        option = Option(help=about, rich_help_panel=RunOptions.section)
        parameters["format"] = _parameter("format", Annotated[str | None, option]).replace(default=None)
    flat = with_parameters(command, parameters)
    return _with_status_2_for_errors(flat) if task_class.failures else flat


def _with_status_2_for_errors(command: Command) -> Command:
    """For a task whose status 1 reports what it found."""

    @wraps(command)
    def guarded(**values: Any) -> None:
        try:
            command(**values)
        except (AlignmentError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            raise Exit(2) from error

    return guarded


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation)


class _Flags:
    """What the user gave in the shared groups. A group that the command lacks has its defaults."""

    def __init__(self, row: Row, task: Task, format: str | None, groups: list[Any]) -> None:
        def group(kind: type[T]) -> T:
            return next((one for one in groups if isinstance(one, kind)), None) or kind()

        self.row, self.task, self.format = row, task, format
        self.input, self.model, self.method = group(Input), group(ModelOptions), group(LabelOptions)
        self.links, self.gold = group(LinkOptions), group(GoldOptions)
        self.translating, self.explaining = group(Translating), group(Explaining)

    def corpus(self) -> Corpus:
        options = {**asdict(self.links), **self.gold.for_corpus()}
        if self.translating.translate:
            options["need_target"] = False
        corpus = self.input.corpus(**options)
        if self.gold.gold_base is not None and not (corpus.gold_links or corpus.has_links()):
            refuse_unused(["gold_base"], "there are no gold links")
        return corpus

    def align(self, corpus: Corpus) -> Align:
        """Return what loads the aligner, or None if the links come from --links or, with no model asked for, INPUT."""
        of_model = given(self.model, self.method, self.translating, self.explaining)
        has_link_file = bool(self.links.links or getattr(self.task, "against", None))
        if self.task.runs_no_model(self.format):
            refuse_unused(of_model + given(self.links), f"--format {self.format} needs no links")
            return None
        if self.links.links:
            refuse_unused(of_model, "--links runs no model")
            return None
        if LinkOptions in self.row.groups and not of_model and self.task.has_links(corpus):
            logger.info("Using the links in %s. To align it afresh, add --method auto.", corpus.name)
            if not has_link_file:
                refuse_unused(among(given(self.links), "links_encoding"), "no file of links is read")
            return None
        if not has_link_file:
            refuse_unused(given(self.links), "no ready-made links are used")
        if isinstance(self.input, Documents):
            refuse_unused(among(given(self.model), "prefix"), "pairing sentences translates nothing")
        explain = self.row.explains or self.explaining.explain
        words = self.task.with_words(corpus) if self.method.corpus else corpus  # which --corpus is split like
        return self.model.loader(words, explain=explain, **asdict(self.method))
