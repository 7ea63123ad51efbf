"""Compare the links on a page with gold, or with a second system's, pair by pair and as a whole."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ...core.aer import AlignmentScore, LinkCounts, aer_of_counts
from ...core.links import LinkSet

#: Each comparison is of a system's links with a reference. The first that a page has is the one that it opens with.
_COMPARISONS = ("own", "gold"), ("against", "gold"), ("own", "against")


class Tally:
    """Counts the agreement between the named sets of links of each pair. `names` says what to call those sets."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names
        self.counts: dict[tuple[str, str], list[LinkCounts]] = defaultdict(list)

    def add(self, sets: Mapping[str, LinkSet]) -> dict[str, float]:
        """Count one pair, and return its AER in each comparison that it can take part in."""
        errors = {}
        for system, reference in _COMPARISONS:
            if system in sets and reference in sets:
                # Only gold may leave a link open. Of a system, `score` too counts the possible links as given.
                wanted = sets[reference] if reference == "gold" else LinkSet.of(sets[reference].possible)
                counts = LinkCounts.of(sets[system].possible, wanted)
                self.counts[system, reference].append(counts)
                errors[f"{system}-{reference}"] = float(aer_of_counts(np.array(counts)))
        return errors

    def comparisons(self) -> list[dict[str, Any]]:
        """Describe each comparison as the reader needs it."""
        return [self._described(*sets, AlignmentScore.from_counts(counts)) for sets, counts in self.counts.items()]

    def _described(self, system: str, reference: str, score: AlignmentScore) -> dict[str, Any]:
        one, other, pairs = self.names[system], self.names[reference], f"{len(score.sentence_counts):,} pairs"
        if reference == "gold":
            measure, verdicts = "AER", {verdict: verdict for verdict in ("right", "missing", "extra")}
            summary = (
                f"On {pairs}, {one} has an alignment error rate (AER) of {score.aer:.1f}%, with precision "
                f"{score.precision:.1f}% and recall {score.recall:.1f}%. A lower AER is better."
            )
        else:
            measure = "difference"
            verdicts = {"right": "in both", "missing": f"only in {other}", "extra": f"only in {one}"}
            summary = f"On {pairs}, {score.aer:.1f}% of the links of {one} and {other} are not in the other."
        fields = {"title": f"{one} with {other}", "summary": summary, "measure": measure, "verdicts": verdicts}
        return {"id": f"{system}-{reference}", "system": system, "reference": reference, **fields}


def worst_of_each(results: Iterable[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    """Return the results that are among so many worst in some comparison. `worst_in` lists those comparisons."""
    heaps: dict[str, list[tuple[float, int, dict[str, Any]]]] = defaultdict(list)
    for position, result in enumerate(results):
        for comparison, error in result["errors"].items():
            keep = heapq.heappush if len(heaps[comparison]) < count else heapq.heappushpop
            keep(heaps[comparison], (error, -position, result))
    chosen: dict[int, dict[str, Any]] = {}
    for comparison, heap in heaps.items():
        for _, position, result in heap:
            chosen.setdefault(position, result | {"worst_in": []})["worst_in"].append(comparison)
    return list(chosen.values())
