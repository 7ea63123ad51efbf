"""Read the scores, labels, findings and corrections that were saved beside ready-made links."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.alignment import Alignment
from ...core.contribution import LABELS
from ...core.errors import BadPairError
from ...core.findings import KINDS, SEVERITIES, SIDES, Finding
from ...core.sentences import SentencePair
from ...io.corpus import Corpus
from ...linker import is_stored_result
from ..task import Result

_OF_A_CORRECTION = ("pair", "source", "target", "source_words", "target_words", "links", "gold_links")


def corrections_in(corpus: Corpus) -> list[Result]:
    """Return every row of a file that the page downloaded, however few are drawn, so that work goes on from all."""
    rows = []
    for _, record in corpus.rows() if corpus.format == "jsonl" else ():
        if not (isinstance(record, Mapping) and record.keys() >= {*_OF_A_CORRECTION}):
            break
        rows.append({key: record[key] for key in _OF_A_CORRECTION})
    return rows


def stored_evidence(pair: SentencePair, alignment: Alignment) -> Result:
    """Return the scores and labels that were stored with ready-made links. What is unknown is None."""
    record = pair.record if is_stored_result(pair) else {}
    found: Result = {"score": None, "scores": None}
    if record.get("scores") is not None:
        found = {"score": alignment.score, "scores": alignment.scores}
    targets = len(pair.translation)
    shapes: dict[str, tuple[int, ...]] = {"score": (), "rank": (), "matrix": (targets, len(pair.source))}
    shapes |= dict.fromkeys(("source_gain", "source_relevance", "history_relevance"), (targets,))
    for name in shapes.keys() & record.keys():
        try:
            values = np.array(record[name], dtype=float)
        except (TypeError, ValueError, OverflowError):
            values = np.array(np.nan)
        if values.shape != shapes[name] or not np.isfinite(values).all():
            raise BadPairError(f"`{name}` does not fit the words and links beside it", pair.origin)
        found[name] = values.tolist()
    for name in ("labels", "relevance_labels"):
        labels = found[name] = record.get(name)
        if labels and not (isinstance(labels, list) and len(labels) == targets and all(x in LABELS for x in labels)):
            raise BadPairError(f"`{name}` must hold one of {', '.join(LABELS)} for each target word", pair.origin)
    for name, count in (("best_source", len(pair.source)), ("best_history", targets)):
        best = found[name] = record.get(name)
        if best and not (isinstance(best, list) and len(best) == targets and all(_is_index(k, count) for k in best)):
            raise BadPairError(f"`{name}` must hold a word's index for each target word", pair.origin)
    if findings := record.get("findings"):
        if not (isinstance(findings, list) and all(map(_is_finding, findings))):
            raise BadPairError("`findings` must be as `check` wrote them", pair.origin)
        found["findings"] = findings
    if type(record.get("unknown_words")) is int:
        found["unknown_words"] = record["unknown_words"]
    return found | {"cannot_judge": why if isinstance(why := record.get("cannot_judge"), str) else None}


def _is_index(value: object, count: int) -> bool:
    return value is None or (type(value) is int and 0 <= value < count)


def _is_finding(value: Any) -> bool:
    types = {"kind": str, "side": str, "start": int, "end": int, "text": str, "score": int | float}
    if not (isinstance(value, dict) and all(isinstance(value.get(name), kind) for name, kind in types.items())):
        return False
    finding = Finding.of(value)
    return finding.kind in KINDS and finding.side in SIDES and finding.severity in SEVERITIES
