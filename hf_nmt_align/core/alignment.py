"""One pair's result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .contribution import Contribution
from .decode import pair_score
from .findings import Doubts
from .links import Link
from .sentences import SentencePair


@dataclass(eq=False, repr=False)
class Alignment:
    """
    The links of one sentence pair, as `Aligner.align` yields them.

    Attributes:
        links: Sorted `(source word, target word)` indices, counted from 0.
        scores: For each link, a score from 0 to 1.
        score: The mean, over the words of both sides, of each word's best link score. An unlinked word counts as 0.
        source_words: The words that the first index of a link counts.
        target_words: The words that the second index counts.
        matrix: The method's raw scores, as an array of (target words, source words). NaN marks words that cannot link.
        unknown_words: The words, of either side, that the model can see only as unknown. Their links are guesses.

    Example:
        >>> (result,) = Aligner.load().align([("green door", "porte verte")])
        >>> [(result.source_words[i], result.target_words[j]) for i, j in result.links]
        [('green', 'verte'), ('door', 'porte')]
    """

    pair: SentencePair
    scored_links: Mapping[Link, float]
    matrix: np.ndarray | None = None  # ready-made links have none, nor has a pair that was aligned in parts
    prefix_words: int = 0  # how many of the source's first words are a task prefix, not text
    contribution: Contribution | None = None
    margin: float = 0.0
    criterion: str | None = None
    unknown_words: Sequence[str] = ()
    doubts: Doubts | None = None
    groups: Sequence[tuple[range, range]] = ()  # the words of each group of sentences, if the pair was too long

    @cached_property
    def links(self) -> list[Link]:
        return sorted(self.scored_links)

    @property
    def scores(self) -> list[float]:
        return [self.scored_links[link] for link in self.links]

    @cached_property
    def score(self) -> float:
        words = len(self.pair.source) - self.prefix_words + len(self.pair.translation)
        return pair_score(self.links, self.scores, max(words, 1))

    @property
    def source_words(self) -> list[str]:
        return self.pair.source.words

    @property
    def target_words(self) -> list[str]:
        return self.pair.translation.words

    def __repr__(self) -> str:
        return f"Alignment(links={self.links}, score={self.score:.2f})"

    def to_dict(self, return_matrix: bool = False) -> dict[str, Any]:
        """
        Convert the result to plain JSON values.

        Args:
            return_matrix: Include the `matrix`, with 0 in place of NaN.

        Returns:
            The dict that the pipeline returns, whose keys docs/align.md lists.

        Example:
            >>> (result,) = Aligner.load().align([("green door", "porte verte")])
            >>> result.to_dict()["target_offsets"]
            [[0, 5], [6, 11]]
        """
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
            "unknown_words": len(self.unknown_words),
        }
        if self.contribution:
            result |= self.contribution.to_dict(self.criterion, self.margin)
        if return_matrix and self.matrix is not None:
            result["matrix"] = np.nan_to_num(self.matrix).tolist()
            if relevance := self.contribution and self.contribution.relevance:
                result["history_matrix"] = np.nan_to_num(relevance.history).tolist()
        return result
