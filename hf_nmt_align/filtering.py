"""Tell true translations from misaligned or truncated ones."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from .alignment import Alignment
from .corpus.bad_pairs import BadPairs
from .corpus.inputs import in_kind
from .errors import AlignmentError, BadPairError
from .linker import Linker, alignments_of, linker_of
from .links.decode import best_link_scores

# Each keeps about 98% of true development pairs: the default aligner's for EVWA, and t5-small's attention for Hansards.
_MIN_SCORE = 0.5
_MIN_SHARE = 0.3


@dataclass(frozen=True)
class Filter:
    min_score: float | None
    min_coverage: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0 <= float(value) <= 1) and (name, value) != ("min_score", None):
                raise AlignmentError(f"`{name}` must be from 0 to 1, got {value!r}.")

    def least_score(self, linker: Linker) -> float:
        usual = _MIN_SCORE if linker.gives_scores else _MIN_SHARE
        return usual if self.min_score is None else self.min_score

    def judge(self, alignment: Alignment, linker: Linker) -> dict[str, Any]:
        """The weaker side sets the score: in a truncated pair the short side is linked well, and would lift a mean."""
        by_word = sorted(best_link_scores(alignment.links, alignment.scores).items())
        sizes = len(alignment.pair.source) - alignment.prefix_words, len(alignment.pair.translation)
        scores, coverages = [], []
        for side, size in enumerate(sizes):
            best = [score for word, score in by_word if word[0] == side]
            scores.append(sum(best) / max(size, 1))
            coverages.append(len(best) / max(size, 1))
        return {
            "keep": min(scores) >= self.least_score(linker) and min(coverages) >= self.min_coverage,
            "score": min(scores),
            "source_coverage": coverages[0],
            "target_coverage": coverages[1],
        }


def filter_pairs(
    pairs: Any, *, align: Any = None, min_score: float | None = None, min_coverage: float = 0.0, strict: bool = True
) -> Any:
    """
    For each pair, `keep`, `score`, `source_coverage` and `target_coverage`. See docs/filter.md.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes.
        align: A word-alignment pipeline. Without one, each pair's own `links` and `scores` are used.
        min_score: Keep a pair if, on each side, the words' best link scores average at least this: 0.5, or 0.3
            for a translation model's own scores.
        min_coverage: And if, on each side, at least this share of the words is linked.
        strict: Refuse a bad pair, such as one with an empty side. If False, warn and drop it with a score of 0.
    """
    rule, linker, bad_pairs = Filter(min_score, min_coverage), linker_of(align), BadPairs(strict)

    def verdict(result: Alignment | BadPairError) -> dict[str, Any]:
        if isinstance(result, Alignment):
            return rule.judge(result, linker)
        bad_pairs.report(result)
        return {"keep": False, "score": 0.0, "source_coverage": 0.0, "target_coverage": 0.0}

    return in_kind(pairs, map(verdict, alignments_of(pairs, align)))
