"""Choose the heads for a runtime that can return the attention of only one layer."""

from collections.abc import Sequence

import numpy as np

from ..core.settings import AlignmentSettings
from ..core.units import Unit
from ..models.encoded import encode_items
from ..models.translator import Translator
from .probe import matrices_by_unit, on_the_copy, probe_pairs
from .scorer import Scorer

_MIN_SHARE_OF_BEST = 0.5  # in a mean of so few heads, a weak one does harm


def in_one_layer(scorer: Scorer) -> AlignmentSettings:
    """
    Return the settings of the method `attention`, with only those of its heads that share one layer and one shift.

    Of heads that are in several, the copy probe takes the layer of the best, and there those that come near it.
    """
    settings = scorer.settings.changed(full_context=None)
    heads = settings["heads"]
    if len({(unit.layer, unit.shift) for unit in heads}) == 1:
        return settings
    with scorer.model.inference():
        shares = dict(zip(heads, _shares_on_the_copy(scorer.need_translator(), heads), strict=True))
    best = max(heads, key=shares.__getitem__)
    beside = [unit for unit in heads if (unit.layer, unit.shift) == (best.layer, best.shift)]
    return settings.changed(heads=[unit for unit in beside if shares[unit] >= _MIN_SHARE_OF_BEST * shares[best]])


def _shares_on_the_copy(translator: Translator, heads: Sequence[Unit]) -> np.ndarray:
    pairs, orders = zip(*probe_pairs(), strict=True)
    encoded, fitting, _ = encode_items(translator.encode, pairs)
    if encoded is None:
        return np.zeros(len(heads))
    return on_the_copy(np.nan_to_num(matrices_by_unit(translator, encoded, heads)), np.array(orders)[fitting])
