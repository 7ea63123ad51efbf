"""One pair's projection, in two halves with the aligner between them, so that many pairs can share a batch."""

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
    pair: SentencePair  # what the linker gets; see `located`

    def __init__(self, source: Sentence, target: Sentence, has_work: bool, may_be_empty: bool = False) -> None:
        """A task without work needs no links, so it costs no model time and cannot be too long for the model."""
        for side, sentence in (("source", source), ("target", target)):
            if not len(sentence) and not may_be_empty:
                raise EmptyPairError(f"the {side} is empty")
        self.source, self.target = source, target
        self.needs_links = has_work and len(source) > 0 and len(target) > 0

    @abstractmethod
    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        """A JSON-serialisable dict."""

    def problems(self, result: Mapping[str, Any]) -> list[str]:
        """What to warn of."""
        return [f"{span['label']} {span['text']!r:.60} has no place in the target" for span in result["unplaced"]]

    def located(self, origin: str, record: Mapping[str, Any], links: Mapping[str, Any]) -> Self:
        """Say where the task is from, and give it any ready-made `links`, with the `record` that holds their scores."""
        self.pair = SentencePair(self.source, self.target, origin, **links, record=record).with_fixed_words()
        return self


def field_of(row: Mapping[str, Any], *names: str) -> Any:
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
    waiting = {k: task.pair for k, task in enumerate(tasks) if isinstance(task, Task) and task.needs_links}
    if progress:
        progress(len(tasks) - len(waiting))
    alignments = dict(zip(waiting, linker.align_window(list(waiting.values()), progress), strict=True))

    def finish(index: int, task: Task | BadPairError) -> dict[str, Any] | BadPairError:
        found = alignments.get(index)
        if isinstance(task, BadPairError):
            return task
        if isinstance(found, BadPairError):
            return found
        return caught(task.result, dict(zip(found.links, found.scores, strict=True)) if found else {})

    return [finish(index, task) for index, task in enumerate(tasks)]
