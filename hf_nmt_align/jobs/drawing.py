"""Draw pairs and their links as one HTML page."""

from typing import Any

import numpy as np

from ..core.alignment import Alignment
from ..core.bad_pairs import BadPairs, caught
from ..core.contribution import LABELS
from ..core.errors import AlignmentError, BadPairError, require_count
from ..engine.linker import is_stored_result
from ..formats.corpus import Corpus
from ..reports.picture import pairs_html
from .linking import alignments_of, with_linker

_POSSIBLE_SCORE = 0.3  # so that a possible link is drawn fainter than a sure one


def draw_pairs(pairs: Any, *, align: Any = None, max_pairs: int = 50, strict: bool = True) -> str:
    """
    Draw pairs with their links and scores, as `nmt-align view` does.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes. Or a `Corpus`.
        align: An `Aligner` or a pipeline. Without one, each pair's own links are drawn, with any scores and labels.
        max_pairs: Draw at most this many pairs, from the top.
        strict: Raise a bad pair. If False, warn and leave it out.

    Returns:
        A whole HTML page, which works offline.

    Example:
        >>> page = draw_pairs({"source": "green door", "target": "porte verte", "links": "0-1 1-0"})
        >>> _ = Path("links.html").write_text(page, encoding="utf-8")
    """
    require_count("max_pairs", max_pairs)
    pairs, linker = with_linker(pairs, align, strict)
    results = alignments_of(pairs, linker, max_pairs)
    drawn = list(BadPairs(strict).skip(caught(_drawable, result) for result in results))
    if not drawn:
        raise AlignmentError("There is no valid pair to draw.")
    total = pairs.total if isinstance(pairs, Corpus) else len(pairs) if isinstance(pairs, list) else len(drawn)
    return pairs_html(drawn, total, page=True)


def _drawable(alignment: Alignment) -> dict[str, Any]:
    """Return a result's dict. Ready-made links keep the score, matrix and labels that were stored with them."""
    result, pair = alignment.to_dict(return_matrix=True), alignment.pair
    if alignment.matrix is not None:
        return result
    sure = pair.ready_links.sure
    result["scores"] = [alignment.scored_links[link] if link in sure else _POSSIBLE_SCORE for link in alignment.links]
    stored, result["score"] = pair.record if is_stored_result(pair) else {}, None
    shapes = {"score": (), "matrix": (len(pair.translation), len(pair.source))}
    for name in shapes.keys() & stored.keys():
        try:
            values = np.array(stored[name], dtype=float)
        except (TypeError, ValueError, OverflowError):
            values = np.array(np.nan)
        if values.shape != shapes[name] or not np.isfinite(values).all():
            raise BadPairError(f"`{name}` does not fit the words and links beside it", pair.origin)
        result[name] = values.tolist()
    labels = result["labels"] = stored.get("labels")
    if labels and not (
        isinstance(labels, list) and len(labels) == len(pair.translation) and all(x in LABELS for x in labels)
    ):
        raise BadPairError(f"`labels` must hold one of {', '.join(LABELS)} for each target word", pair.origin)
    return result
