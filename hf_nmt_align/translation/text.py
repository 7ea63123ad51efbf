"""What is to be translated, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, TypedDict

from ..core.alignment import Alignment
from .glossary import Glossary


class Text(NamedTuple):
    """
    Attributes:
        text: It may have any length.
        kind: One of `KINDS`, or `xliff`.
        origin: Where it came from, for messages.
        sample_count: For a plural form, a number that takes that form.
        glossary: The terms that its translation must use.
    """

    text: str
    kind: str = "text"
    origin: str = ""
    sample_count: int | None = None
    glossary: Glossary | None = None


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
