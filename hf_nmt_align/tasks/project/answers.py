"""Carry the answers of SQuAD questions into translated contexts. Each context is aligned once for all its questions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError
from ...core.links import Link
from ...io.records import sentence_of
from .labels import SpansProjection, checked_span
from .squad import ANSWER_KEYS, Question, answers_of, questions_in, shaped_like

# Chinese and Japanese write a unit where English has none: "1946" is 1946 年.
_TIME_UNIT = re.compile(r" ?(?:年代|[年月日秒])")
_GLOSS = re.compile(r" ?[(（]([^()（）]{1,100})[)）]")

NO_PLACE = "no answer has a place in the target"

Group = list[tuple[Question, Question]]  # each question beside its translation


class AnswersProjection(SpansProjection):
    """Projects the answers of questions that share a context. An answer's `label` is its question's id."""

    def __init__(self, group: Group) -> None:
        source, target = group[0]
        sides = sentence_of(source.context, "source", raw=True), sentence_of(target.context, "target", raw=True)
        spans = [span | {"question": k} for k, (question, _) in enumerate(group) for span in _spans_of(question)]
        super().__init__(*sides, spans, {})

    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        # Unlike entities, two answers do not compete for a word.
        each = [self.projected([span], links) for span in self._spans]
        spans, unplaced = ([span for result in each for span in result[key]] for key in ("spans", "unplaced"))
        return {"spans": list(map(self._completed, spans)), "unplaced": unplaced}

    def _completed(self, span: dict[str, Any]) -> dict[str, Any]:
        """Make an answer read well alone: give a date its unit, close its brackets, and drop a final stop."""
        text, start, end, own = self.target.text, span["start"], span["end"], span["source_text"]
        end -= end - start > 1 and text[end - 1] in "。，；"
        if unit := text[end - 1].isdigit() and _TIME_UNIT.match(text, end):
            end = unit.end()
        for opening, closing in ("()", "（）", "《》", "“”", "«»"):
            unclosed = text[start:end].count(opening) - text[start:end].count(closing)
            end += unclosed > 0 and text.startswith(closing, end)
            start -= unclosed < 0 and text.endswith(opening, 0, start)
        # Translators put a name's own spelling in brackets after it.
        if (gloss := _GLOSS.match(text, end)) and gloss[1].strip().casefold() == own.casefold():
            end = gloss.end()
        return span | {"start": start, "end": end, "text": text[start:end]}


def _spans_of(question: Question) -> list[dict[str, Any]]:
    return [
        {"start": (start := one["answer_start"]), "end": start + len(one["text"]), "text": one["text"]}
        | {"label": question.id or "the answer", "key": key}
        for key in ANSWER_KEYS
        for one in answers_of(question, key)
    ]


def _is_sound(question: Question) -> bool:
    spans = caught(lambda own: [checked_span(span, str(own.context)) for span in _spans_of(own)], question)
    return not isinstance(spans, BadPairError)


def question_groups(source: Any, target: Any, names: tuple[str, str]) -> list[Group]:
    """Pair each of the target's questions with the source's, and group the pairs by their contexts."""
    ours, theirs = questions_in(source, names[0]), questions_in(target, names[1])
    if ours and not any(key in question.record for question in ours for key in ANSWER_KEYS):
        raise AlignmentError(f"No question in {names[0]} has 'answers'.")
    if [question.id for question in ours] != [question.id for question in theirs]:
        by_id: dict[str | None, Question] = {question.id: question for question in ours if question.id is not None}
        if unknown := [question.id for question in theirs if question.id not in by_id]:
            raise AlignmentError(f"{len(unknown)} id(s) in {names[1]} are not in {names[0]}, such as {unknown[0]!r}.")
        if len(by_id) < len(ours):
            raise AlignmentError(f"The questions differ in order, so each in {names[0]} needs an id of its own.")
        ours = [by_id[question.id] for question in theirs]
    groups: dict[object, Group] = defaultdict(list)
    for k, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        # A faulty question stands alone, so that it cannot take the others of its context with it.
        groups[(str(one.context), str(other.context)) if _is_sound(one) else k].append((one, other))
    return list(groups.values())


def origin_of(group: Group) -> str:
    return f"question {group[0][0].id or group[0][0].record.get('question')!r:.60}"


def answers_projection(group: Group) -> AnswersProjection | BadPairError:
    try:
        return AnswersProjection(group).located(origin_of(group), {}, {})
    except BadPairError as error:
        return type(error)(error.cause, origin_of(group))


def fill_in(groups: Iterable[Group], results: Iterable[Mapping[str, Any] | None]) -> None:
    """
    Give each translated question its answers, in place.

    One that has lost them all would pass for unanswerable, so it gets an `error`. A bad context's result is None.
    """
    for group, result in zip(groups, results, strict=True):
        for k, (source, target) in enumerate(group):
            spans = [span for span in (result or {}).get("spans", ()) if span["question"] == k]
            for key in (key for key in ANSWER_KEYS if key in source.record or key in target.record):
                answers = [(span["text"], span["start"]) for span in spans if span["key"] == key]
                model = target.record.get(key)
                target.record[key] = shaped_like(source.record.get(key) if model is None else model, answers)
            if result and "error" in result:
                target.record["error"] = result["error"]
            has_lost_all = caught(answers_of, source, "answers") and not any(one["key"] == "answers" for one in spans)
            if has_lost_all and not target.record.get("error"):
                target.record["error"] = NO_PLACE
            if "is_impossible" in source.record:
                target.record["is_impossible"] = source.record["is_impossible"]
