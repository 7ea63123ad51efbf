"""Say in a sentence what each part of a study found."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.contribution import CFS, CFT

_Study = Mapping[str, Any]


def findings(study: _Study) -> dict[str, str]:
    """Return a sentence for each part that the study has."""
    parts: dict[str, Callable[[Any], str]] = {
        "methods": _methods,
        "heads": _heads,
        "sampling": _sampling,
        "classes": _classes,
        "source_gain_classes": _classes,
        "checkpoints": _checkpoints,
        "correlation": _correlation,
    }
    return {name: describe(study[name]) for name, describe in parts.items() if study.get(name)}


def _methods(methods: _Study) -> str:
    best, second, *_, worst = sorted(methods, key=lambda name: methods[name]["aer"])
    is_close = methods[second]["interval"][0] <= methods[best]["interval"][1]
    return (
        f"{best} aligns best, with an AER of {methods[best]['aer']:.1f}, and {worst} worst, with "
        f"{methods[worst]['aer']:.1f}." + is_close * f" The interval of {second} overlaps that of {best}."
    )


def _heads(heads: _Study) -> str:
    by_head, by_layer = np.array(heads["by_head"]), np.array(heads["by_layer"])
    shift, layer, head = np.unravel_index(by_head.argmin(), by_head.shape)
    return (
        f"The best head is head {head} of layer {layer}, at shift {shift}, with an AER of {by_head.min():.1f}. "
        f"The median head has {np.median(by_head):.1f}, and the best whole layer {by_layer.min():.1f}."
    )


def _sampling(sampling: _Study) -> str:
    most = sampling["sizes"][-1]
    return (
        f"Zeroing gives an AER of {sampling['deterministic_aer']:.1f} in one pass for each piece, and sampling gives "
        f"{most['mean_aer']:.1f} in {most['samples']}."
    )


def _classes(rows: Sequence[_Study]) -> str:
    source, target = (next(row for row in rows if row["words"] == label) for label in (CFS, CFT))
    shares = (
        f"At margin {source['margin']:g}, {source['share']:.0f}% of the words are CFS and {target['share']:.0f}% CFT."
    )
    if source["aer"] is None or target["aer"] is None:
        return shares
    return f"{shares} Prediction difference aligns them with an AER of {source['aer']:.1f} and {target['aer']:.1f}."


def _checkpoints(rows: Sequence[_Study]) -> str:
    translates = max(rows, key=lambda row: row["bleu"])
    aligns = min(rows, key=lambda row: row["prediction_difference_aer"])
    if len(rows) == 1:
        return f"The model translates with a BLEU of {translates['bleu']:.1f}. Give several models to compare them."
    return f"{translates['model']} translates best, and {aligns['model']} aligns best by prediction difference."


def _correlation(correlation: _Study) -> str:
    if (r := correlation["pearson"]["All"]) is None:
        return "BLEU or AER does not vary, so there is no correlation to measure."
    if abs(r) < 0.3:
        return f"Over all words r is {r:.2f}, so the quality of the translations says little about that of the links."
    return f"Over all words r is {r:.2f}, so better translations go with {'better' if r < 0 else 'worse'} links."
