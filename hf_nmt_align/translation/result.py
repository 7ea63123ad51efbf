"""A text's translation."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict

from ..core.alignment import Alignment


class TermReport(TypedDict):
    """One occurrence of a glossary's term. docs/translate.md describes the keys."""

    source: str
    target: str
    used: bool
    forced: bool
    source_span: list[int]
    target_span: list[int] | None


@dataclass(eq=False, repr=False)
class Translation(Alignment):
    """Both sides are whole texts, with any markup, and the offsets of their words point into those."""

    terms: Sequence[TermReport] = ()
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, alignment: Alignment, terms: Sequence[TermReport], warnings: Sequence[str]) -> "Translation":
        own = {field.name: getattr(alignment, field.name) for field in fields(Alignment)}
        return cls(**own, terms=terms, warnings=warnings)
