"""Run projections in three steps, so that pairs can share a batch: parse each one, align them all, finish each one."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from ...core.bad_pairs import caught
from ...core.errors import BadPairError, EmptyPairError
from ...core.links import Link
from ...core.progress import Progress
from ...core.sentences import Sentence, SentencePair, looks_unsegmented
from ...engine.linker import Linker

logger = logging.getLogger(__name__)


class Task(ABC):
    """The projection of one pair. The constructor parses the input, and `result` finishes once the links are known."""

    pair: SentencePair  # what the linker gets; see `located`

    def __init__(self, source: Sentence, target: Sentence, has_work: bool, may_be_empty: bool = False) -> None:
        """Check that both sides have words. Without `has_work`, the pair skips the model and its length limit."""
        for side, sentence in (("source", source), ("target", target)):
            if not len(sentence) and not may_be_empty:
                raise EmptyPairError(f"the {side} is empty")
        self.source, self.target = source, target
        self.needs_links = has_work and len(source) > 0 and len(target) > 0

    @abstractmethod
    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        """Project with these links and their scores, and return a JSON-serialisable dict."""

    def problems(self, result: Mapping[str, Any]) -> list[str]:
        """Return the warnings to show for a result."""
        return [f"{span['label']} {span['text']!r:.60} has no place in the target" for span in result["unplaced"]]

    def located(self, origin: str, record: Mapping[str, Any], links: Mapping[str, Any]) -> Self:
        """Set `pair`, with its origin, any ready-made `links`, and the `record` that holds their scores."""
        self.pair = SentencePair(self.source, self.target, origin, **links, record=record).with_fixed_words()
        return self


def field_of(row: Mapping[str, Any], *names: str) -> Any:
    """Return the value of the first of `names` that the row has."""
    for name in names:
        if name in row:
            return row[name]
    raise BadPairError(f"no {' or '.join(map(repr, names))} among the columns {list(row)!r:.200}")


def warn_if_unsegmented(tasks: Iterable[Task]) -> None:
    if looks_unsegmented(task.target for task in tasks if not task.target.raw):
        logger.warning(
            "The target looks like text written without spaces, so whole phrases will get one tag. "
            "Split it into tokens first, or project character spans."
        )


def run_tasks(
    tasks: Sequence[Task | BadPairError], linker: Linker, progress: Progress | None = None
) -> list[dict[str, Any] | BadPairError]:
    """Align the tasks that need links, all together. Return a result or a `BadPairError` for each task, in order."""
    waiting = {k: task.pair for k, task in enumerate(tasks) if isinstance(task, Task) and task.needs_links}
    if progress:
        progress(len(tasks) - len(waiting))
    alignments = dict(zip(waiting, linker.align_window(list(waiting.values()), progress), strict=True))

    def finish(task: Task, index: int) -> dict[str, Any] | BadPairError:
        if isinstance(found := alignments.get(index), BadPairError):
            return found
        return task.result(dict(zip(found.links, found.scores, strict=True)) if found else {})

    return [caught(finish, task, index) for index, task in enumerate(tasks)]
