"""Put the alignments of a text's parts together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from ..core.alignment import Alignment
from ..core.contribution import Contribution, Relevance
from ..core.findings import Doubts
from ..core.links import Span
from ..core.sentences import MAX_WORDS, Sentence, SentencePair
from ..projection.projector import words_touching


def shifted(spans: Sequence[Span], by: int) -> list[Span]:
    return [(start + by, end + by) for start, end in spans]


def as_copy(text: str) -> Alignment:
    """Return the alignment of a text that needs no translation with itself."""
    sentence = Sentence.from_raw(text)
    return Alignment(SentencePair(sentence, sentence), {(k, k): 1.0 for k in range(len(sentence))})


def stitched(parts: Sequence[Alignment], source: Sentence, target: Sentence) -> Alignment:
    """`source` and `target` have the words of all the parts, in order. No word is related to those of another part."""
    sources = list(accumulate((len(part.pair.source) for part in parts), initial=0))
    targets = list(accumulate((len(part.pair.translation) for part in parts), initial=0))

    def diagonal(of_part: Callable[[Alignment], np.ndarray | None], columns: Sequence[int]) -> np.ndarray:
        whole = np.full((len(target), columns[-1]), np.nan, np.float32)
        for k, part in enumerate(parts):
            if (own := of_part(part)) is not None:
                whole[targets[k] : targets[k + 1], columns[k] : columns[k + 1]] = own
        return whole

    links = {
        (i + first_source, j + first_target): score
        for part, first_source, first_target in zip(parts, sources, targets, strict=False)
        for (i, j), score in part.scored_links.items()
    }
    result = Alignment(SentencePair(source, target), links)
    if max(len(source), len(target)) <= MAX_WORDS:
        result.matrix = diagonal(lambda part: part.matrix, sources)
    result.unknown_words = [word for part in parts for word in part.unknown_words]

    if explained := next((part for part in parts if part.contribution), None):
        result.criterion, result.margin = explained.criterion, explained.margin
        relevances = {part: part.contribution.relevance for part in parts if part.contribution}
        relevance = None
        if relevances[explained]:
            relevance = Relevance(
                diagonal(lambda part: getattr(relevances.get(part), "source", None), sources),
                diagonal(lambda part: getattr(relevances.get(part), "history", None), targets),
            )
        result.contribution = Contribution(np.concatenate(list(map(_gains, parts))), relevance)
    if any(part.doubts for part in parts):
        result.doubts = Doubts(*map(np.concatenate, zip(*map(_doubts, parts), strict=True)))
    return result


def _gains(part: Alignment) -> np.ndarray:
    return part.contribution.source_gain if part.contribution else np.full(len(part.pair.translation), np.nan)


def _doubts(part: Alignment) -> Doubts:
    return part.doubts or Doubts(np.zeros((len(part.pair.source), 3)), np.zeros((len(part.pair.translation), 3)))


def with_source_words(alignment: Alignment, source: Sentence) -> Alignment:
    """Restate an alignment for another split of its source's text into words."""
    overlaps = [range(*words_touching(source.offsets, *span)) for span in alignment.pair.source.offsets]
    old = [i for i, words in enumerate(overlaps) for _ in words]
    new = [word for words in overlaps for word in words]

    def merged(matrix: np.ndarray) -> np.ndarray:
        """(rows, old words) -> (rows, new words), with the highest value of those that each overlaps"""
        result = np.full((len(source), len(matrix)), np.nan, matrix.dtype)
        np.fmax.at(result, new, matrix.T[old])
        return result.T

    by_score = sorted(alignment.scored_links.items(), key=lambda link: link[1])  # so that the best one stays
    links = {(word, j): score for (i, j), score in by_score for word in overlaps[i]}
    result = replace(alignment, pair=replace(alignment.pair, source=source), scored_links=links)
    if alignment.matrix is not None:
        result.matrix = merged(alignment.matrix)
    if alignment.contribution and (relevance := alignment.contribution.relevance):
        relevance = replace(relevance, source=merged(relevance.source))
        result.contribution = replace(alignment.contribution, relevance=relevance)
    if alignment.doubts:
        result.doubts = Doubts(np.nan_to_num(merged(alignment.doubts.source.T).T), alignment.doubts.target)
    return result
