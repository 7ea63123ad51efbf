"""The Python calls. Like the pipeline, each gives a result for a pair, a list for a list, or else an iterator."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import starmap
from typing import Any

from ...core.bad_pairs import SAMPLE_SIZE, BadPairs
from ...core.batching import windows
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...engine.linker import GivenLinks
from ...formats.inputs import as_record, combine_sides, in_kind, rows_of
from ...formats.markup.tokens import DIALECTS
from ...formats.records import links_in
from ..linking import as_aligner
from .labels import TAG_COLUMNS, BioTask, SpansTask
from .markup import MarkupTask
from .task import Task, field_of, run_tasks, warn_if_unsegmented

_Row = Mapping[str, Any]

# A bad pair's result has the usual keys, so that a dataset's rows all have one shape.
_NO_MARKUP: _Row = {"source": "", "target": "", "elements": [], "unanchored": [], "warnings": []}
_NO_SPANS: _Row = {"text": "", "spans": [], "unplaced": []}
_NO_TAGS: _Row = {"tokens": [], "tags": [], "spans": [], "unplaced": []}


def project_markup(
    source: Any,
    target: Any = None,
    *,
    align: Any = None,
    placeholders: bool = True,
    dialect: str | None = None,
    strict: bool = True,
) -> Any:
    """
    Put the source's HTML, XML or XLIFF tags, and its placeholders, into a plain translation.

    Args:
        source: The tagged source. Or a pair, or many, as dicts with `source` and `target`.
        target: The plain translation.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` and `scores` are used.
        placeholders: False to treat `{name}` and `%s` as ordinary text.
        dialect: `markdown`, `xliff`, `tmx` or `gettext` if both sides are written so. Tags that the target kept then
            stay, and only the lost ones are placed. With `dita` the target is plain, and a `<ph>` always holds text.
        strict: Raise a bad pair. If False, warn, and give it an empty result that says why in `error`.

    Returns:
        For each pair a dict of the `source`, the tagged `target`, its `elements`, the `unanchored` tags and any
        `warnings`, which docs/markup.md describes. A list gives a list, and a dataset or generator an iterator.

    Example:
        >>> project_markup("We <b>like</b> <i>swimming</i>", "Wir schwimmen gern", align=Aligner.load())["target"]
        'Wir <i>schwimmen</i> <b>gern</b>'
    """
    require_choice("dialect", dialect or DIALECTS[0], DIALECTS)
    pairs = source if target is None else combine_sides(source, target)

    def task(row: _Row) -> Task:
        return MarkupTask(field_of(row, "source"), field_of(row, "target"), placeholders, dialect)

    return _project(pairs, align, strict, _NO_MARKUP, task)


def project_spans(pairs: Any, *, align: Any = None, column: str | None = None, strict: bool = True) -> Any:
    """
    Carry labelled character spans into the translation.

    Args:
        pairs: A dict, or many, with `source` (or `text`), `target` and the spans.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` and `scores` are used.
        column: Where the spans are, if not in `spans`. Each is `[start, end, label]`, or a dict with those keys.
        strict: Raise a bad pair. If False, warn, and give it an empty result that says why in `error`.

    Returns:
        For each pair a dict of the target's `text`, its `spans`, and the source's spans that stayed `unplaced`, which
        docs/labels.md describes. A list gives a list, and a dataset or generator an iterator.

    Example:
        >>> pair = {"source": "Cologne calling", "spans": [[0, 7, "LOC"]], "target": "Hier ist Köln", "links": "0-2"}
        >>> [(span["start"], span["end"], span["text"]) for span in project_spans(pair)["spans"]]
        [(9, 13, 'Köln')]
    """
    return _project(pairs, align, strict, _NO_SPANS, lambda row: SpansTask.of(row, column))


def project_bio(
    pairs: Any, *, align: Any = None, column: str | None = None, tag_names: Any = None, strict: bool = True
) -> Any:
    """
    Carry BIO tags onto the translation's tokens, which are kept as they are given.

    Args:
        pairs: A dict, or many, with the tokens in `source` (or `tokens`) and `target`, and the source's tags.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` and `scores` are used.
        column: Where the tags are, if not in `tags` or `ner_tags`.
        tag_names: For tags that are numbers: a list, an `id2label` dict or a `ClassLabel`. A dataset knows its own.
        strict: Raise a bad pair. If False, warn, and give it an empty result that says why in `error`.

    Returns:
        For each pair a dict of the target's `tokens` and `tags`, its `spans`, and the source's spans that stayed
        `unplaced`, which docs/labels.md describes. A list gives a list, and a dataset or generator an iterator.

    Example:
        >>> pair = {"source": "in New York", "tags": ["O", "B-LOC", "I-LOC"], "target": "在 纽约"}
        >>> project_bio(pair | {"links": "0-0 1-1 2-1"})["tags"]
        ['O', 'B-LOC']
    """
    features = getattr(pairs, "features", None) or {}
    feature = next((features[name] for name in ([column] if column else TAG_COLUMNS) if name in features), None)
    names = _names_of(feature if tag_names is None else tag_names)
    return _project(pairs, align, strict, _NO_TAGS, lambda row: BioTask.of(row, column, names))


def _names_of(given: Any) -> list[str]:
    """From a list, `id2label` (whose keys are strings in JSON), `label2id`, or a `ClassLabel` or list of them."""
    if isinstance(given, Mapping):
        pairs = [(key, name) if isinstance(name, str) else (name, key) for key, name in given.items()]
        if not all(str(index).isdecimal() for index, _ in pairs):
            raise AlignmentError(f"`tag_names` must map numbers to tags, or tags to numbers, got {given!r:.60}.")
        by_index = {int(index): name for index, name in pairs}
        return [by_index.get(index, "") for index in range(max(by_index, default=-1) + 1)]
    given = getattr(given, "feature", given)
    return list(given if isinstance(given, Iterable) else getattr(given, "names", ()))


def _project(pairs: Any, align: Any, strict: bool, empty: _Row, make_task: Callable[[_Row], Task]) -> Any:
    linker = GivenLinks() if align is None else as_aligner(align)

    def task(origin: str, item: Any) -> Task | BadPairError:
        try:
            row = as_record(item)
            return make_task(row).located(origin, row, links_in(row) if align is None else {})
        except BadPairError as error:
            return type(error)(error.cause, origin)

    def results(tasks: Iterable[Task | BadPairError]) -> Iterator[dict[str, Any] | BadPairError]:
        for number, window in enumerate(windows(BadPairs(strict).skip(tasks) if strict else tasks)):
            if not number:
                warn_if_unsegmented(one for one in window[:SAMPLE_SIZE] if isinstance(one, Task))
            yield from run_tasks(window, linker)

    def marked(result: dict[str, Any] | BadPairError) -> dict[str, Any]:
        if isinstance(result, BadPairError):
            return {**copy.deepcopy(empty), "error": str(result)}
        return result if strict else result | {"error": None}

    tasks = starmap(task, rows_of([pairs] if isinstance(pairs, str) else pairs))
    return in_kind(pairs, map(marked, BadPairs(strict).reported(results(tasks))))
