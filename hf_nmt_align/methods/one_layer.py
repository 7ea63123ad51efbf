"""Choose the heads for a runtime that can return the attention of only one layer."""

import numpy as np

from ..core.settings import AlignmentSettings
from ..core.units import Unit
from ..models.encoded import encode_items
from .probe import matrices_by_unit, probe_pairs
from .scorer import Scorer


def in_one_layer(scorer: Scorer) -> AlignmentSettings:
    """
    Return the settings of the method `attention`, with only those of its heads that share one layer and one shift.

    The copy probe decides between the layers.
    """
    settings, translator = scorer.settings.changed(full_context=None), scorer.need_translator()
    groups: dict[tuple[int, int], list[Unit]] = {}
    for unit in settings["heads"]:
        groups.setdefault((unit.layer, unit.shift), []).append(unit)
    pairs, orders = zip(*probe_pairs(), strict=True)
    encoded, fitting, _ = encode_items(translator.encode, pairs)

    def on_the_copy(units: list[Unit]) -> float:
        if encoded is None:
            return 0
        matrices = np.nan_to_num(matrices_by_unit(translator, encoded, units))  # (pairs, units, targets, sources)
        return np.take_along_axis(matrices, np.array(orders)[fitting][:, None, :, None], axis=3).mean()

    with scorer.model.inference():
        return settings.changed(heads=max(groups.values(), key=on_the_copy))
