"""Score a run's model before and after training, and set the two side by side."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..aligner import Aligner
from .data import CheckedRows
from .reading import linked_pairs, score_of
from .trainer import AlignmentTrainer

logger = logging.getLogger(__name__)

BEFORE = "before_"

_SPLITS = {"eval": "Dev", "test": "Test"}
_MEASURES = {
    f"{reading}{links}aer": f"AER against {against}{note}"
    for links, against in (("", "gold links"), ("silver_", "the prior links"))
    for reading, note in (("", ""), ("attention_", ", by attention"), ("learned_", ", by the link head"))
} | {"translation_loss": "Translation loss", "bleu": "BLEU"}
_NOTABLY_WORSE = {"aer": 1.0, "bleu": -1.0, "loss": 0.05}


def translation_scores(trainer: AlignmentTrainer, sets: Mapping[str, CheckedRows]) -> dict[str, float]:
    """Return each set's translation loss, and the BLEU of the last. Every process must call this."""
    scores: dict[str, float] = {}
    generates = trainer.args.predict_with_generate
    for name, rows in sets.items():
        trainer.args.predict_with_generate = name == list(sets)[-1]
        scores |= trainer.predict(rows, metric_key_prefix=name).metrics
    trainer.args.predict_with_generate = generates
    return {name: value for name, value in scores.items() if name.endswith(("_translation_loss", "_bleu"))}


def write_translations(trainer: AlignmentTrainer, path: Path) -> None:
    """Write the translations that the last evaluation made, one to a line."""
    translations = (record.hypothesis for record in trainer.records if record.hypothesis is not None)
    path.write_text("".join(" ".join(text.splitlines()) + "\n" for text in translations), encoding="utf-8")


def link_scores(aligner: Aligner, sets: Mapping[str, CheckedRows]) -> dict[str, float]:
    """Return each set's AER with no options and, if the model has a link head, by each of its two readings."""
    methods = [one.method for one in aligner.model.stored] if aligner.model.head_is_bundled else []
    scores = {}
    for name, rows in sets.items():
        pairs = linked_pairs(rows, None)
        gold = [pair for pair in pairs if pair.gold_links.possible]
        silver = [replace(pair, gold=None, links=None) for pair in pairs if pair.silver]
        for key, linked in (("aer", gold), ("silver_aer", silver)):
            if linked:
                by_method = {one: score_of(aligner.with_options(method=one), linked).aer for one in methods}
                scores[f"{name}_{key}"] = (
                    by_method[aligner.settings.method] if methods else score_of(aligner, linked).aer
                )
                scores |= {f"{name}_{method}_{key}": aer for method, aer in by_method.items()}
    return scores


def table(scores: Mapping[str, float]) -> str:
    """Return the scores as a table. The names of those from before training start with `BEFORE`."""
    moments = {"Before": BEFORE, "After": ""} if any(name.startswith(BEFORE) for name in scores) else {"Trained": ""}
    rows: list[list[Any]] = []
    for split, title in _SPLITS.items():
        if measured := {f"{split}_{key}": label for key, label in _MEASURES.items() if f"{split}_{key}" in scores}:
            rows.append([f"{title} set", *moments])
        for name, label in measured.items():
            values = (scores.get(moment + name) for moment in moments.values())
            digits = 3 if name.endswith("loss") else 1
            rows.append([f"  {label}", *("" if value is None else f"{value:.{digits}f}" for value in values)])
    width = max(len(row[0]) for row in rows)
    return "\n".join(label.ljust(width) + "".join(cell.rjust(9) for cell in cells) for label, *cells in rows)


def warn_if_worse(scores: Mapping[str, float]) -> None:
    for name, after in scores.items():
        before, limit = scores.get(BEFORE + name, after), _NOTABLY_WORSE[name.rpartition("_")[2]]
        if (after - before) / limit > 1:
            split, _, key = name.partition("_")
            logger.warning(
                "Training made this worse: %s set, %s, from %.2f to %.2f.",
                _SPLITS[split],
                _MEASURES[key],
                before,
                after,
            )
