"""Align in both directions: choose the settings of the reverse one, and combine the links of the two."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..core.alignment import Alignment
from ..core.errors import BadPairError
from ..core.links import swap
from ..core.symmetrize import symmetrize
from ..methods.settings import AlignmentSettings
from ..methods.table import OPTIONS
from .direction import Direction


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
    results: Sequence[Alignment | BadPairError], reverse: Direction, heuristic: str
) -> list[Alignment | BadPairError]:
    """Align the pairs of `results` the other way too, and combine the links. A link's score is the mean of its two."""

    def combined(one: Any, other: Any) -> Alignment | BadPairError:
        if isinstance(one, BadPairError):
            return one
        if isinstance(other, BadPairError):
            return BadPairError(f"in the reverse direction, {other.cause}", other.origin)
        scores = (reverse.link_scores(one.matrix) + reverse.link_scores(other.matrix).T) / 2
        links = symmetrize(set(one.links), swap(other.links), heuristic)
        return replace(one, scored_links={(i, j): float(scores[j, i]) for i, j in links if i >= one.prefix_words})

    swapped = [one.pair.swapped().with_fixed_words() if isinstance(one, Alignment) else one for one in results]
    return list(map(combined, results, reverse.align(swapped)))
