"""Align in both directions: choose the settings of the reverse one, and combine the links of the two."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..core.alignment import Alignment
from ..core.decode import link_scores
from ..core.errors import BadPairError
from ..core.links import swap
from ..core.method_table import OPTIONS
from ..core.settings import AlignmentSettings
from ..core.symmetrize import symmetrize
from .linking import link
from .scorer import Scorer


def reverse_settings(forward: AlignmentSettings, own: AlignmentSettings | None) -> AlignmentSettings:
    """Return the settings for the other direction. `own` are the reverse model's, if that is a different model."""
    languages = {"src_lang": forward.tgt_lang, "tgt_lang": forward.src_lang}
    shared = forward.changed(**languages, prefix=None, symmetrize=None, reverse_model=None, unlink_cft=False)
    if own is None:
        return shared
    # The method's options are shared, but each model has its own heads, prefix and threshold.
    own = own.override(method=forward.method)
    keeps_threshold = own.threshold is not None and own.decoding[0] == forward.decoding[0]
    return shared.changed(
        **{name: own[name] for name, option in OPTIONS.items() if option.per_model},
        **{name: getattr(own, name) or code for name, code in languages.items()},
        prefix=own.prefix,
        threshold=(own if keeps_threshold else forward).threshold,
    )


def symmetrized(
    results: Sequence[Alignment | BadPairError], reverse: Scorer, heuristic: str
) -> list[Alignment | BadPairError]:
    """Align the pairs of `results` the other way too, and combine the links. A link's score is the mean of its two."""

    def combined(forward: Any, backward: Any) -> Alignment | BadPairError:
        if isinstance(forward, BadPairError):
            return forward
        if isinstance(backward, BadPairError):
            return type(backward)(f"in the reverse direction, {backward.cause}", backward.origin)
        holds_scores = reverse.method.gives_scores
        scores = (link_scores(forward.matrix, holds_scores) + link_scores(backward.matrix, holds_scores).T) / 2
        links = symmetrize(set(forward.links), swap(backward.links), heuristic)
        kept = {(i, j): float(scores[j, i]) for i, j in links if i >= forward.prefix_words}
        return replace(forward, scored_links=kept)

    swapped = [
        result.pair.swapped().with_fixed_words() if isinstance(result, Alignment) else result for result in results
    ]
    return list(map(combined, results, link(reverse, swapped)))
