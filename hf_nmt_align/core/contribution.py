"""Label each target word by whether the source drove it (CFS), or the earlier target words did (CFT)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

CFS, CFT, UNDECIDED = LABELS = ("CFS", "CFT", "undecided")
RELEVANCE, SOURCE_GAIN = CRITERIA = ("relevance", "source-gain")

MIN_GAIN = 2.0  # a word is CFS if the source makes it e^2, or 7.4, times as likely
NOISE = 1e-6  # a smaller drop in probability says nothing
_GAIN_TIE = 0.005
_RELEVANCE_TIE = 1e-4  # as a share of the larger


def _best(matrix: np.ndarray) -> tuple[list[int | None], np.ndarray]:
    """Return each row's best column and its value, or None and 0 for a row that is all NaN."""
    empty = np.isnan(matrix).all(1)
    if empty.all():
        return [None] * len(matrix), np.zeros(len(matrix))
    columns = np.where(np.isnan(matrix), -np.inf, matrix).argmax(1)
    values = np.where(empty, 0, matrix[np.arange(len(matrix)), columns])
    return [None if blank else int(column) for blank, column in zip(empty, columns, strict=True)], values


@dataclass(frozen=True, eq=False)
class Relevance:
    """How relevant each source word and each earlier target word is to each target word. Other cells are NaN."""

    source: np.ndarray  # (target words, source words)
    history: np.ndarray  # (target words, target words)

    @property
    def lead(self) -> np.ndarray:
        """Each target word's best source relevance minus its best history relevance. The shape is (target words,)."""
        return _best(self.source)[1] - _best(self.history)[1]

    def labels(self, margin: float) -> list[str]:
        source, history = _best(self.source)[1], _best(self.history)[1]
        return label_words(np.where(is_tie(source, history), 0, source - history), margin)

    def to_dict(self) -> dict[str, Any]:
        (best_source, source_relevance), (best_history, history_relevance) = _best(self.source), _best(self.history)
        return {
            "best_source": best_source,
            "source_relevance": source_relevance.tolist(),
            "best_history": best_history,
            "history_relevance": history_relevance.tolist(),
        }


@dataclass(frozen=True, eq=False)
class Contribution:
    """The evidence for one pair's labels. `relevance` costs a pass for each piece, so it is there only if needed."""

    source_gain: np.ndarray  # (target words,), NaN for a word with no pieces
    relevance: Relevance | None = None

    def labels(self, criterion: str | None, margin: float) -> list[str]:
        if criterion == RELEVANCE and self.relevance:
            return self.relevance.labels(margin)
        return gain_labels(self.source_gain, margin)

    def to_dict(self, criterion: str | None, margin: float) -> dict[str, Any]:
        labels = self.labels(criterion, margin)
        by_relevance: dict[str, Any] = {}
        if self.relevance:
            by_relevance = {"relevance_labels": self.labels(RELEVANCE, margin), **self.relevance.to_dict()}
        return {
            "labels": labels,
            "source_gain": np.nan_to_num(self.source_gain).tolist(),
            **by_relevance,
            "shares": {label: labels.count(label) / max(len(labels), 1) for label in LABELS},
        }


def is_tie(source: np.ndarray, history: np.ndarray) -> np.ndarray:
    """Whether the best relevances of the two sides are all but equal, or are both only noise."""
    larger = np.maximum(source, history)
    return (larger <= NOISE) | (abs(source - history) <= _RELEVANCE_TIE * larger)


def gain_labels(gains: Iterable[float], margin: float) -> list[str]:
    return label_words([gain - MIN_GAIN for gain in gains], max(margin, _GAIN_TIE))


def label_words(lead: Any, margin: float) -> list[str]:
    """Label a word CFS if its `lead` is above `margin`, CFT if it is below `-margin`, and otherwise undecided."""
    return [CFS if value > margin else CFT if value < -margin else UNDECIDED for value in lead]
