"""What happens to a bad pair: in strict mode it is raised, and otherwise it is reported, counted and passed over."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from .errors import AlignmentError, BadPairError

logger = logging.getLogger(__name__)

T = TypeVar("T")

NO_GOOD_PAIR = "No valid pair: every one was bad, for the reasons above."
MAX_WARNINGS = 20
SAMPLE_SIZE = 100  # how many pairs or lines are read to see what a file is like


def caught(function: Callable[..., T], item: Any, *arguments: Any) -> T | BadPairError:
    """Return `function(item, ...)`, or the `BadPairError` that it raises. An item that is already bad stays so."""
    try:
        return item if isinstance(item, BadPairError) else function(item, *arguments)
    except BadPairError as error:
        return error


def check_items(
    items: Iterable[T | BadPairError], strict: bool, inspect: Callable[[T], None] | None = None
) -> tuple[int, list[T], BadPairError | None]:
    """`inspect` every good item. Return the count, the first good ones and the first bad one, which `strict` raises."""
    sample: list[T] = []
    total, first_fault = 0, None
    for item in items:
        total += 1
        if not isinstance(item, BadPairError):
            if inspect:
                inspect(item)
            if len(sample) < SAMPLE_SIZE:
                sample.append(item)
        elif strict:
            raise item
        else:
            first_fault = first_fault or item
    return total, sample, first_fault


class Warnings:
    """Logs the first few warnings, and counts them all."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, message: object) -> None:
        self.count += 1
        if self.count <= MAX_WARNINGS:
            logger.warning("%s", message)


class BadPairs(Warnings):
    """Raises the first bad pair if `strict`. Otherwise warns of each."""

    def __init__(self, strict: bool) -> None:
        super().__init__()
        self.strict = strict

    def report(self, error: BadPairError) -> None:
        if self.strict:
            raise error
        self.add(error)

    def reported(self, items: Iterable[T | BadPairError], outcome: str = "") -> Iterator[T | BadPairError]:
        """Yield every item, reporting the bad ones. An `outcome` says at the end what was done with those."""
        total = 0
        for item in items:
            total += 1
            if isinstance(item, BadPairError):
                self.report(item)
            yield item
        if outcome:
            self.summarize(total, outcome)

    def marked(
        self, results: Iterable[dict[str, Any] | BadPairError], empty: Mapping[str, Any]
    ) -> Iterator[dict[str, Any]]:
        """Yield each result, or `empty` for a bad pair. Unless strict, each has an `error`, or None there."""
        for result in self.reported(results):
            if isinstance(result, BadPairError):
                yield {**copy.deepcopy(empty), "error": str(result)}
            else:
                yield result if self.strict else result | {"error": None}

    def blank(self, empty: Mapping[str, Any]) -> dict[str, Any]:
        """Return `empty` with the keys that `marked` gives."""
        return dict(empty) if self.strict else {**empty, "error": None}

    def require_some_good(self, total: int) -> None:
        if self.count >= total:
            raise AlignmentError(NO_GOOD_PAIR)

    def skip(self, items: Iterable[T | BadPairError]) -> Iterator[T]:
        """Yield the good items, and report the bad ones."""
        return (item for item in self.reported(items, "were left out") if not isinstance(item, BadPairError))

    def summarize(self, total: int, outcome: str) -> None:
        if self.count:
            shown = f" At most {MAX_WARNINGS} are named above." if self.count > MAX_WARNINGS else ""
            logger.warning("%d of %d pairs were bad and %s.%s", self.count, total, outcome, shown)
