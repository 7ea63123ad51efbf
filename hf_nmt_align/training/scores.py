"""Score a run's model before and after training, and set the two side by side."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..aligner import Aligner
from .reading import Case, score_of
from .trainer import AlignmentTrainer

logger = logging.getLogger(__name__)

BEFORE = "before_"

_SPLITS = {"eval": "Dev", "test": "Test"}
_MEASURES = {
    f"{reading}{links}aer": f"AER against {against}{note}"
    for links, against in (("", "gold links"), ("silver_", "the prior links"))
    for reading, note in (("", ""), ("attention_", ", by attention"), ("learned_", ", by the link head"))
} | {"translation_loss": "Translation loss", "bleu": "BLEU", "brevity_penalty": "Its brevity penalty"}
_NOTABLY_WORSE = {"aer": 1.0, "bleu": -1.0, "loss": 0.05, "penalty": -math.inf}


def translation_scores(trainer: AlignmentTrainer, sets: Mapping[str, Dataset]) -> dict[str, float]:
    """Return each set's translation loss, and the BLEU of the last. Every process must call this."""
    scores: dict[str, float] = {}
    generates = trainer.args.predict_with_generate
    for name, rows in sets.items():
        trainer.args.predict_with_generate = name == list(sets)[-1]
        scores |= _metrics(trainer, rows, name)
    trainer.args.predict_with_generate = generates
    wanted = "_translation_loss", "_bleu", "_brevity_penalty"
    return {name: value for name, value in scores.items() if name.endswith(wanted)}


def _metrics(trainer: AlignmentTrainer, rows: Dataset, name: str) -> dict[str, float]:
    """Do what `predict` does, without keeping every logit of the set."""
    loader = trainer.get_test_dataloader(rows)
    return trainer.evaluation_loop(loader, "Scoring", prediction_loss_only=True, metric_key_prefix=name).metrics


def write_translations(trainer: AlignmentTrainer, path: Path) -> None:
    """Write the translations that the last evaluation made, one to a line."""
    translations = (record.hypothesis for record in trainer.records if record.hypothesis is not None)
    path.write_text("".join(" ".join(text.splitlines()) + "\n" for text in translations), encoding="utf-8")


def link_scores(aligner: Aligner, sets: Mapping[str, Sequence[Case]]) -> dict[str, float]:
    """Return each set's AER with no options and, if the model has a link head, by each of its two readings."""
    methods = [one.method for one in aligner.model.stored] if aligner.model.head_is_bundled else []
    scores = {}
    for name, cases in sets.items():
        gold = [case for case in cases if case.pair.gold_links.possible]
        silver = [Case(pair.with_only_silver(pair.silver), direction) for pair, direction in cases if pair.silver]
        for key, linked in (("aer", gold), ("silver_aer", silver)):
            if linked:
                by_method = {method: score_of(aligner.with_options(method=method), linked).aer for method in methods}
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
            digits = 3 if name.endswith(("loss", "penalty")) else 1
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
