"""One pair's result."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .links.decode import pair_score
from .links.types import Link
from .methods.contribution import Contribution
from .sentences import SentencePair


@dataclass(frozen=True, eq=False)
class Alignment:
    """`matrix` holds the method's raw scores and `confidence` the link scores, both (target words, source words)."""

    pair: SentencePair
    chosen: Iterable[Link]
    matrix: np.ndarray
    confidence: np.ndarray
    prefix_words: int = 0
    contribution: Contribution | None = None
    margin: float = 0.0

    @cached_property
    def links(self) -> list[Link]:
        return sorted(self.chosen)

    @cached_property
    def scores(self) -> list[float]:
        return [float(self.confidence[j, i]) for i, j in self.links]

    @property
    def score(self) -> float:
        words = len(self.pair.source) - self.prefix_words + len(self.pair.translation)
        return pair_score(self.links, self.scores, words)

    def to_dict(self, return_matrix: bool = False) -> dict[str, Any]:
        source, target = self.pair.source, self.pair.translation
        result: dict[str, Any] = {
            "source": source.text,
            "target": target.text,
            "source_words": source.words,
            "target_words": target.words,
            "source_offsets": list(map(list, source.offsets)),
            "target_offsets": list(map(list, target.offsets)),
            "links": list(map(list, self.links)),
            "scores": self.scores,
            "score": self.score,
        }
        if self.contribution:
            result |= self.contribution.to_dict(self.margin)
        if return_matrix:
            result["matrix"] = np.nan_to_num(self.matrix).tolist()
            if self.contribution:
                result["history_matrix"] = np.nan_to_num(self.contribution.history).tolist()
        return result
