"""Find the questions and answers in SQuAD data, which is either nested by article or has a row for each question."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...core.errors import AlignmentError, BadPairError

ANSWER_KEYS = ("answers", "plausible_answers")  # SQuAD 2.0 has the second for questions that have no answer


class Question(NamedTuple):
    """`record` is the question's own dict in the data, so changing it changes the data."""

    id: str | None
    context: Any
    record: dict[str, Any]


def questions_in(data: Any, name: str) -> list[Question]:
    """Return the questions of `{"data": articles}`, a list of articles, a list of rows, or one row."""

    def within(item: Any, context: Any, depth: int) -> list[Question]:
        if not isinstance(item, dict) or depth > 3:
            raise AlignmentError(f"{name} is not SQuAD data. Expected an article or a question, got {item!r:.60}.")
        context = item.get("context", context)
        for key in ("data", "paragraphs", "qas"):
            if isinstance(item.get(key), list):
                return [question for part in item[key] for question in within(part, context, depth + 1)]
        if context is None:
            raise AlignmentError(f"{name} is not SQuAD data. There is no 'context' among {list(item)!r:.100}.")
        return [Question(None if item.get("id") is None else str(item["id"]), context, item)]

    return [question for item in (data if isinstance(data, list) else [data]) for question in within(item, None, 0)]


def answers_of(question: Question, key: str) -> list[dict[str, Any]]:
    """Return a question's answers as dicts. `datasets` stores them the other way round, as a dict of lists."""
    answers = question.record.get(key) or []
    if isinstance(answers, Mapping):
        columns = {name: value if isinstance(value, list) else [value] for name, value in answers.items()}
        answers = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=False)]
    for answer in answers if isinstance(answers, list) else [answers]:
        text, start = (answer.get(name) if isinstance(answer, Mapping) else None for name in ("text", "answer_start"))
        if not isinstance(text, str) or not text or not isinstance(start, int):
            raise BadPairError(f"expected an answer's 'text' and 'answer_start', got {answer!r:.60}")
    return answers


def shaped_like(model: Any, answers: Sequence[tuple[str, int]]) -> Any:
    """Return answers, each a text and its start, as a dict of lists if `model` is one, or else as a list of dicts."""
    if isinstance(model, Mapping):
        return {"text": [text for text, _ in answers], "answer_start": [start for _, start in answers]}
    return [{"text": text, "answer_start": start} for text, start in answers]
