"""A pair's links, score heat map and CFS/CFT colours, drawn from a pipeline's result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import BadPairError
from ..methods.contribution import LABELS
from ..sentences import SentencePair
from .html import render

MAX_HEAT_MAP_CELLS = 10_000

_POSSIBLE_SCORE = 0.3  # so that a possible link is drawn fainter than a sure one
_Result = Mapping[str, Any]


def draw_pairs(results: Sequence[_Result], total: int, page: bool = False) -> str:
    """A whole page, or a fragment for a notebook. `total` is how many pairs there were to choose from."""
    return render("view.html" if page else "pairs.html", pairs=list(map(_picture, results)), total=total)


def _picture(result: _Result) -> dict[str, Any]:
    sources, targets, links = result["source_words"], result["target_words"], result["links"]
    scores = result.get("scores") or [1.0] * len(links)
    matrix = np.zeros((len(targets), len(sources)))
    for (i, j), score in zip(links, scores, strict=True):
        matrix[j, i] = score
    if "matrix" in result:
        matrix = np.reshape(result["matrix"], matrix.shape)
    shades = matrix.clip(min=0) / max(matrix.max(initial=0), 1e-12)
    return {
        "sources": sources,
        "targets": targets,
        "links": [(i, j, round(score, 3)) for (i, j), score in zip(links, scores, strict=True)],
        "linked": {(i, j) for i, j in links},
        "source_partners": [[targets[j] for i, j in links if i == k] for k in range(len(sources))],
        "target_partners": [[sources[i] for i, j in links if j == k] for k in range(len(targets))],
        "labels": result.get("labels"),
        "score": result.get("score"),
        "cells": np.dstack([matrix, shades]).tolist() if 0 < matrix.size <= MAX_HEAT_MAP_CELLS else None,
    }


def stored_result(pair: SentencePair) -> dict[str, Any]:
    """A result for a pair that came with its links, with the scores and labels of its JSON line if it has any."""
    links = sorted(pair.reference.possible) if pair.reference else []
    result: dict[str, Any] = {"source_words": pair.source.words, "target_words": pair.translation.words, "links": links}
    if pair.reference and pair.reference.sure != pair.reference.possible:
        result["scores"] = [1.0 if link in pair.reference.sure else _POSSIBLE_SCORE for link in links]
    if pair.record.get("links") != [list(link) for link in links]:  # then its scores are for other links
        return result
    shapes = {"scores": (len(links),), "score": (), "matrix": (len(pair.translation), len(pair.source))}
    for name in shapes.keys() & pair.record.keys():
        try:
            values = np.array(pair.record[name], dtype=float)
        except (TypeError, ValueError, OverflowError):
            values = np.array(np.nan)
        if values.shape != shapes[name] or not np.isfinite(values).all():
            raise BadPairError(f"`{name}` does not fit the words and links beside it", pair.origin)
        result[name] = values.tolist()
    if labels := pair.record.get("labels"):
        if not (isinstance(labels, list) and len(labels) == len(pair.translation) and all(x in LABELS for x in labels)):
            raise BadPairError(f"`labels` must hold one of {', '.join(LABELS)} for each target word", pair.origin)
        result["labels"] = labels
    return result
