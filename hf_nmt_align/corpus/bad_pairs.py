"""The one rule for bad pairs: refuse the first, or warn, count and go on."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ..errors import BadPairError

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WARNINGS = 20
SAMPLE_SIZE = 100  # of the pairs or lines that show what a file is like


def check_items(items: Iterable[T | BadPairError], strict: bool) -> tuple[int, list[T], BadPairError | None]:
    """How many items there are, the first good ones and the first bad one. With `strict`, a bad one is raised."""
    total, first_fault = 0, None
    sample: list[T] = []
    for item in items:
        total += 1
        if not isinstance(item, BadPairError):
            if len(sample) < SAMPLE_SIZE:
                sample.append(item)
        elif strict:
            raise item
        else:
            first_fault = first_fault or item
    return total, sample, first_fault


class Warnings:
    """Shows the first few, and counts them all."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, message: object) -> None:
        self.count += 1
        if self.count <= MAX_WARNINGS:
            logger.warning("%s", message)


class BadPairs(Warnings):
    def __init__(self, strict: bool) -> None:
        super().__init__()
        self.strict = strict

    def report(self, error: BadPairError) -> None:
        if self.strict:
            raise error
        self.add(error)

    def skip(self, items: Iterable[T | BadPairError]) -> Iterator[T]:
        for item in items:
            if isinstance(item, BadPairError):
                self.report(item)
            else:
                yield item

    def summarize(self, total: int, outcome: str) -> None:
        if self.count:
            shown = f" At most {MAX_WARNINGS} are named above." if self.count > MAX_WARNINGS else ""
            logger.warning("%d of %d pairs %s.%s", self.count, total, outcome, shown)
