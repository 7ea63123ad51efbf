"""Say in a sentence why a word has its label, by each criterion that its result has the evidence for."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.contribution import CFS, CFT, MIN_GAIN, NOISE, RELEVANCE, SOURCE_GAIN, UNDECIDED, gain_labels, is_tie

_Result = Mapping[str, Any]
#: A sentence in parts. A dict is the `side` and `index` of a word, which the page quotes and lights.
Reason = list[str | dict[str, int]]

_VERDICTS = {CFS: "is led by the source (CFS)", CFT: "is led by earlier words (CFT)", UNDECIDED: "is too close to call"}


def criterion_of(results: Sequence[_Result]) -> str:
    """Return the criterion that the results' `labels` go by. If both give those labels, it is source gain."""
    labelled = [result for result in results if result.get("labels")]
    if not labelled or not all(result.get("source_relevance") for result in labelled):
        return SOURCE_GAIN
    if any(result["labels"] != (result.get("relevance_labels") or result["labels"]) for result in labelled):
        return SOURCE_GAIN
    fit_gains = (result["labels"] == gain_labels(result.get("source_gain") or [], 0) for result in labelled)
    return SOURCE_GAIN if all(fit_gains) else RELEVANCE


def label_marks(result: _Result, criterion: str) -> list[dict[str, Any]]:
    """Return a mark for each target word and criterion. The result's own `labels` go by `criterion`."""
    if not result.get("labels"):
        return []
    labels = {SOURCE_GAIN: gain_labels(result.get("source_gain") or [], 0), RELEVANCE: result.get("relevance_labels")}
    labels[criterion] = result["labels"]
    marks = []
    for name, explain in ((SOURCE_GAIN, _by_gain), (RELEVANCE, _by_relevance)):
        for index, given in enumerate(labels[name] or ()):
            label, why = explain(result, index, given)
            reason = [_word(1, index), f" {_VERDICTS[label]}", *why]
            marks.append({"kind": label, "side": 1, "words": [index], "criterion": name, "reason": reason})
    return marks


def _word(side: int, index: int) -> dict[str, int]:
    return {"side": side, "index": index}


def _value(result: _Result, key: str, index: int) -> Any:
    return result[key][index] if result.get(key) else None


def _by_gain(result: _Result, index: int, label: str) -> tuple[str, Reason]:
    gain = _value(result, "source_gain", index)
    if gain is None:
        return label, ["."]
    if label == UNDECIDED and gain == 0:
        return label, [": the model has no evidence on it."]
    needed = f"the {_times(MIN_GAIN, MIN_GAIN)} times that make a word CFS"
    if gain < -0.05:
        why = f": the source makes it {_times(-gain, 0)} times less likely, and so points to another word."
    elif gain < 0.05:
        why = ": it is as likely without the source as with it."
    else:
        relation = {CFS: "more than", CFT: "short of", UNDECIDED: "about"}[label]
        factor = _times(gain, MIN_GAIN * (label != UNDECIDED))
        why = f": the source makes it {factor} times as likely, {relation} {needed}."
    return label, [why, *_most_relevant(result, index)]


def _times(gain: float, rival: float) -> str:
    """Write a gain as a factor, with enough digits to tell it from the `rival` gain's."""
    factor = math.exp(min(gain, 30))
    if factor >= 1e6:
        return "over a million"
    if factor >= 10:
        return f"{float(f'{factor:.2g}'):,.0f}"
    return f"{factor:.2f}" if 0 < abs(gain - rival) < 0.02 else f"{factor:.1f}"


def _most_relevant(result: _Result, index: int) -> Reason:
    named: Reason = []
    for side, name, where in ((0, "source", " in the source"), (1, "history", " among the earlier words")):
        best, drop = (_value(result, key, index) for key in (f"best_{name}", f"{name}_relevance"))
        if best is not None and drop > NOISE:
            named += [", and on " if named else " It depends most on ", _word(side, best), where]
    return [*named, "."] if named else []


def _by_relevance(result: _Result, index: int, label: str) -> tuple[str, Reason]:
    source, history = (_value(result, f"{name}_relevance", index) for name in ("source", "history"))
    if source is None or history is None:
        return label, ["."]
    if max(source, history) <= NOISE:
        return UNDECIDED, [": hiding any one word hardly lowers its probability."]
    label = UNDECIDED if is_tie(np.array(source), np.array(history)) else label
    best_source, best_history = (_value(result, f"best_{name}", index) for name in ("source", "history"))
    of_source: Reason = ["a source word"] if best_source is None else ["the source word ", _word(0, best_source)]
    of_history: Reason = ["an earlier word"] if best_history is None else ["the earlier word ", _word(1, best_history)]
    drops = _percentage_points([source, history], must_differ=label != UNDECIDED)
    if best_history is None and (index == 0 or result.get("best_history")):
        return label, [
            ": hiding ",
            *of_source,
            f" lowers its probability by {drops[0]} points, and no word comes before it.",
        ]
    (first, more), (second, less) = [(of_source, drops[0]), (of_history, drops[1])][:: -1 if label == CFT else 1]
    lowered = [": hiding ", *first, f" lowers its probability by {more} points, "]
    if label == UNDECIDED:
        return label, [*lowered, "and hiding ", *second, f" by {less}, which is a tie."]
    return label, [*lowered, "more than the ", f"{less} for ", *second, "."]


def _percentage_points(drops: Sequence[float], must_differ: bool) -> list[str]:
    """Write the drops with three digits for the larger, or with as many as it takes to tell them apart."""
    decimals = max(2 - math.floor(math.log10(100 * max(drops))), 0)
    while True:
        written = [f"{100 * max(drop, 0):.{decimals}f}" for drop in drops]
        if len(set(written)) > 1 or not must_differ:
            return written
        decimals += 1
