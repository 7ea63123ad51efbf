"""The one path from pairs to links: encode, batch, score, choose the links on the device, and bring them back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.alignment import Alignment
from ..core.contribution import Contribution, Relevance
from ..core.decode import UNLINKED, choose_links
from ..core.errors import BadPairError
from ..core.findings import Doubts
from ..core.links import Link
from ..core.progress import Progress
from ..core.sentences import Item
from ..core.settings import AlignmentSettings
from ..models.batch import Batch
from ..models.encoded import Encoded
from ..models.transfer import Download
from .scorer import Scorer

if TYPE_CHECKING:
    from torch import Tensor

#: Gives a batch's `matrix`, and may add `gains`, `relevance` and `history`, or `source doubts` and `target doubts`.
Measure = Callable[[Batch], Mapping[str, "Tensor | np.ndarray"]]


def link(
    scorer: Scorer, items: Sequence[Item], progress: Progress | None = None, measure: Measure | None = None
) -> list[Alignment | BadPairError]:
    """Return one result for each item, in order."""

    def start(encoded: Encoded) -> Iterator[Alignment]:
        measured: dict[str, Any] = dict((measure or scorer.measure)(scorer.batch(encoded)))
        links = choose_links(measured["matrix"], *scorer.settings.decoding, scorer.method.gives_scores)
        return _results(encoded, Download(measured | {"links": links}), scorer.settings)

    with scorer.model.inference():
        return scorer.budget.map(scorer.encode, start, items, progress)


def _results(encoded: Encoded, download: Download, settings: AlignmentSettings) -> Iterator[Alignment]:
    """Cut a batch's arrays into its pairs' results. As a generator, it waits for the device only when it is read."""
    arrays = download.result()
    rows, sources, targets, scores = _found_links(arrays["links"])
    pair_scores = _pair_scores(encoded, rows, sources, targets, scores).tolist()
    ends = np.bincount(rows, minlength=len(encoded)).cumsum().tolist()
    links, link_scores = _as_links(sources, targets), scores.tolist()

    matrices, prefix_words, unknown_words = arrays["matrix"], encoded.prefix_words.tolist(), encoded.unknown_words()
    start = 0
    for row, (source_words, target_words) in enumerate(encoded.word_counts.tolist()):
        own = slice(start, start := ends[row])
        scored_links = dict(zip(links[own], link_scores[own], strict=True))
        matrix = matrices[row, :target_words, :source_words].copy()  # or it would keep its whole batch in memory
        result = Alignment(encoded.pairs[row], scored_links, matrix, prefix_words[row])
        result.links = links[own]
        result.score, result.unknown_words = pair_scores[row], unknown_words.get(row, ())
        if "gains" in arrays:
            result.contribution = _contribution(arrays, row, source_words, target_words)
            result.criterion, result.margin = settings.criterion, settings.margin
        if "source doubts" in arrays:
            result.doubts = Doubts(
                arrays["source doubts"][row, :source_words], arrays["target doubts"][row, :target_words]
            )
        yield result


def _found_links(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the pair, source word, target word and score of each link that `choose_links` left, in that order."""
    is_link = (chosen != UNLINKED).mT
    rows, sources, targets = np.unravel_index(np.flatnonzero(is_link), is_link.shape)
    return rows, sources, targets, chosen[rows, targets, sources]


def _as_links(sources: np.ndarray, targets: np.ndarray) -> list[Link]:
    """Pair the indices up. A batch has few distinct links, so each is made only once."""
    width = int(targets.max(initial=0)) + 1
    cells = sources * width + targets
    used = np.flatnonzero(np.bincount(cells))
    table = np.empty(cells.max(initial=0) + 1, object)
    table[used] = np.fromiter((divmod(cell, width) for cell in used.tolist()), object, len(used))
    return table[cells].tolist()


def _pair_scores(
    encoded: Encoded, rows: np.ndarray, sources: np.ndarray, targets: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Do what `pair_score` does, for all the links of a batch at once. -> (pairs,)"""
    totals = np.zeros(len(encoded))
    for words, counts in ((sources, encoded.source.word_counts), (targets, encoded.target.word_counts)):
        best = np.zeros(len(encoded) * counts.max())
        np.maximum.at(best, rows * counts.max() + words, scores.astype(float))
        totals += best.reshape(len(encoded), counts.max()).sum(1)
    return totals / (encoded.word_counts.sum(1) - encoded.prefix_words).clip(1)


def _contribution(arrays: Mapping[str, np.ndarray], row: int, source_words: int, target_words: int) -> Contribution:
    gains = arrays["gains"][row, :target_words]
    if "history" not in arrays:
        return Contribution(gains)
    source = arrays["relevance"][row, :target_words, :source_words]
    return Contribution(gains, Relevance(source, arrays["history"][row, :target_words, :target_words]))
