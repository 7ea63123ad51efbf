"""The Python calls. Like the pipeline, each gives a result for a pair, a list for a list, or else an iterator."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..corpus.bad_pairs import SAMPLE_SIZE, BadPairs
from ..corpus.inputs import as_record, combine_sides, in_kind, is_one_pair, rows_of
from ..errors import AlignmentError, BadPairError
from ..linker import linker_of
from ..models.batching import windows
from .labels import TAG_COLUMNS, BioTask, SpansTask
from .markup import MarkupTask
from .task import Task, field_of, run_tasks, warn_if_unsegmented

_Row = Mapping[str, Any]


def project_markup(source: Any, target: Any = None, *, align: Any = None, placeholders: bool = True) -> Any:
    """
    Put the source's HTML, XML or XLIFF tags and its placeholders into a plain translation. See docs/markup.md.

    Args:
        source: The tagged source; or a pair, or many, as dicts with `source` and `target`.
        target: The plain translation.
        align: A word-alignment pipeline. Without one, each pair's own `links` and `scores` are used.
        placeholders: False to treat `{name}` and `%s` as ordinary text.
    """
    pairs = source if target is None else combine_sides(source, target)
    return _project(
        pairs, align, lambda row: MarkupTask(field_of(row, "source"), field_of(row, "target"), placeholders)
    )


def project_spans(pairs: Any, *, align: Any = None, column: str | None = None) -> Any:
    """
    Carry character spans into the translation. See docs/labels.md.

    Args:
        pairs: A dict, or many, with `source` (or `text`), `target` and the spans.
        align: A word-alignment pipeline. Without one, each pair's own `links` and `scores` are used.
        column: Where the spans are, if not in `spans`. Each is `[start, end, label]`, or a dict with those keys.
    """
    return _project(pairs, align, lambda row: SpansTask.of(row, column))


def project_bio(pairs: Any, *, align: Any = None, column: str | None = None, tag_names: Any = None) -> Any:
    """
    Carry BIO tags onto the translation's tokens, which are kept as given. See docs/labels.md.

    Args:
        pairs: A dict, or many, with the tokens in `source` (or `tokens`) and `target`, and the source's tags.
        align: A word-alignment pipeline. Without one, each pair's own `links` and `scores` are used.
        column: Where the tags are, if not in `tags` or `ner_tags`.
        tag_names: For tags that are numbers: a list, an `id2label` dict or a `ClassLabel`. A dataset knows its own.
    """
    features = getattr(pairs, "features", None) or {}
    feature = next((features[name] for name in ([column] if column else TAG_COLUMNS) if name in features), None)
    names = _names_of(feature if tag_names is None else tag_names)
    return _project(pairs, align, lambda row: BioTask.of(row, column, names))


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


def _project(pairs: Any, align: Any, make_task: Callable[[_Row], Task]) -> Any:
    linker = linker_of(align)

    def task(origin: str, item: Any) -> Task:
        try:
            made = make_task(row := as_record(item))
        except BadPairError as error:
            raise type(error)(error.cause, origin) from None
        made.origin, made.given = origin, row if align is None else {}
        return made

    def results(rows: Iterable[tuple[str, Any]]) -> Iterator[dict[str, Any]]:
        for number, window in enumerate(windows(task(*row) for row in rows)):
            if not number:
                warn_if_unsegmented(window[:SAMPLE_SIZE])
            yield from BadPairs(strict=True).skip(run_tasks(window, linker))

    return in_kind(pairs, results([("", pairs)] if is_one_pair(pairs) else rows_of(pairs)))
