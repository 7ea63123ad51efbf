"""The table of tasks. Each row becomes a command that resumes, and that shares its work under a launcher."""

from typing import NamedTuple

from ..core.lazy import imported
from ..tasks.task import Task
from .options import (
    Documents,
    Explaining,
    Files,
    GoldOptions,
    Input,
    LabelOptions,
    LinkOptions,
    MethodOptions,
    Pairs,
    Sources,
    TaggedText,
    Translating,
)


class Row(NamedTuple):
    """
    A task, and the groups of flags that it takes besides its own, the model's and the output's.

    Attributes:
        task: Names its `Task` class.
        groups: With `LinkOptions` it also works on ready-made links, and with `MethodOptions` by any method.
        input: The group that names the input files.
        explains: Whether the aligner labels each target word.
    """

    task: str
    groups: tuple[type, ...] = (LinkOptions, MethodOptions)
    input: type[Input] = Pairs
    explains: bool = False

    def task_class(self) -> type[Task]:
        return imported(self.task)


TASKS = {
    "align": Row("tasks.align:AlignTask", (Translating, MethodOptions)),
    "view": Row("tasks.view.task:ViewTask", (GoldOptions, Explaining, Translating, LinkOptions, MethodOptions)),
    "explain": Row("tasks.align:ExplainTask", (LabelOptions, Translating), explains=True),
    "translate": Row("tasks.translate.task:TranslateTask", (), input=Sources),
    "project": Row("tasks.project.task:ProjectTask", input=TaggedText),
    "check": Row("tasks.check.task:CheckTask", (), input=Files),
    "filter": Row("tasks.filter.task:FilterTask"),
    "lexicon": Row("tasks.lexicon.task:LexiconTask"),
    "sentences": Row("tasks.sentences.task:SentencesTask", (), input=Documents),
}
