"""Import what a table's row names. Rows name their code as text, so that reading a table does not load torch."""

from pkgutil import resolve_name
from typing import Any


def imported(name: str) -> Any:
    """Return the object that a name such as `methods.pmi:PMIScorer` stands for, inside this package."""
    return resolve_name(f"hf_nmt_align.{name}")
