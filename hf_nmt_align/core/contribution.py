"""Whether the source (CFS) or the target's own history (CFT) drove each target word."""

from dataclasses import dataclass
from typing import Any

import numpy as np

CFS, CFT, UNDECIDED = LABELS = ("CFS", "CFT", "undecided")


def _best(matrix: np.ndarray) -> tuple[list[int | None], np.ndarray]:
    """Each row's best column and value, or None and 0 for a row that is all NaN."""
    empty = np.isnan(matrix).all(1)
    if empty.all():
        return [None] * len(matrix), np.zeros(len(matrix))
    columns = np.where(np.isnan(matrix), -np.inf, matrix).argmax(1)
    values = np.where(empty, 0, matrix[np.arange(len(matrix)), columns])
    return [None if blank else int(column) for blank, column in zip(empty, columns, strict=True)], values


@dataclass(frozen=True, eq=False)
class Contribution:
    """The relevance to each target word of each source word and each earlier target word, and NaN elsewhere."""

    source: np.ndarray  # (target words, source words)
    history: np.ndarray  # (target words, target words)

    @property
    def lead(self) -> np.ndarray:
        """(target words,): the best source relevance minus the best history relevance."""
        return _best(self.source)[1] - _best(self.history)[1]

    def to_dict(self, margin: float) -> dict[str, Any]:
        labels = label_words(self.lead, margin)
        (best_source, source_relevance), (best_history, history_relevance) = _best(self.source), _best(self.history)
        return {
            "labels": labels,
            "best_source": best_source,
            "source_relevance": source_relevance.tolist(),
            "best_history": best_history,
            "history_relevance": history_relevance.tolist(),
            "shares": {label: labels.count(label) / max(len(labels), 1) for label in LABELS},
        }


def label_words(lead: Any, margin: float) -> list[str]:
    return [CFS if value > margin else CFT if value < -margin else UNDECIDED for value in lead]
