"""The tasks in a projection's files, joined with their links and checked before any work starts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from ..cache import digest
from ..corpus.bad_pairs import check_items
from ..errors import AlignmentError, BadPairError
from ..linker import require_fitting_links
from ..links.files import LinkFile
from ..sentences import SentencePair
from .files import ProjectionFiles
from .task import Task, warn_if_unsegmented


@dataclass
class FileTasks:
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
        total = self.files.count()
        if self.links:
            self.links.expect(total, self.files.source.name)
        _, sample, first_fault = check_items((self._checked(task) for task, _ in self), strict)
        if not sample:
            raise AlignmentError(f"No valid pair. {first_fault}." if total else f"{self.files.source.name} is empty.")
        warn_if_unsegmented(sample)
        return total

    def _checked(self, task: Task | BadPairError) -> Task | BadPairError:
        if self.links and isinstance(task, Task) and isinstance(pair := task.pair(), SentencePair):
            require_fitting_links(pair)
        return task

    def digest(self) -> str:
        files = self.files.source, self.files.target, self.links and self.links.file
        return digest(file and file.digest() for file in files)


@dataclass
class TaskPairs:
    """The text that `pmi` and sampling count words in."""

    tasks: FileTasks

    def __iter__(self) -> Iterator[Any]:
        return (task.pair() for task, _ in self.tasks if isinstance(task, Task))
