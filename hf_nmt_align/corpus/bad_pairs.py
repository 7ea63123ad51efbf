"""The one rule for bad pairs: refuse the first, or warn, count and go on."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ..errors import BadPairError

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WARNINGS = 20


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
