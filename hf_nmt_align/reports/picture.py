"""Draw a pipeline's results in HTML: each pair's links, a heat map of its scores, and colours for CFS and CFT."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .html import render

MAX_HEAT_MAP_CELLS = 10_000

_Result = Mapping[str, Any]


def pairs_html(results: Sequence[_Result], total: int, page: bool = False) -> str:
    """Return a whole page, or a fragment for a notebook. `total` also counts the pairs that are not shown."""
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
