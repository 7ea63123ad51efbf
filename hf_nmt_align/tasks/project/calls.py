"""The Python calls. Like the pipeline, each gives a result for a pair, a list for a list, and so on."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any

from ...aligner import as_aligner
from ...core.bad_pairs import SAMPLE_SIZE, BadPairs
from ...core.batching import windows
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.progress import Progress
from ...core.sentences import SentencePair
from ...io.corpus import Corpus
from ...io.inputs import as_record, combine_sides, rows_of
from ...io.markup.tokens import DIALECTS
from ...io.records import links_in
from ...io.results import Columnar, in_kind, is_from_datasets
from ...linker import GivenLinks
from ..in_memory import run_on_pairs
from ..linking import Align
from ..task import Result, Task
from .answers import answers_projection, fill_in, question_groups
from .columns import answer_columns, bio_columns, markup_columns, spans_columns, tag_column
from .labels import BioProjection, SpansProjection
from .markup import MarkupProjection, conventions_of
from .projection import Projection, field_of, project_all, warn_if_unsegmented

logger = logging.getLogger(__name__)

_Row = Mapping[str, Any]

# A bad pair's result has the usual keys, so that a dataset's rows all have one shape.
_NO_MARKUP: _Row = {"source": "", "target": "", "elements": [], "unanchored": [], "warnings": []}
_NO_SPANS: _Row = {"text": "", "spans": [], "unplaced": []}
_NO_ANSWERS: _Row = {"answers": {"text": [""], "answer_start": [0]}}
_FILLED = ("answers", "plausible_answers", "is_impossible", "error")
_NO_TAGS: _Row = {"tokens": [], "tags": [], "spans": [], "unplaced": []}


@dataclass
class _RowsTask(Task):
    """Projects rows in memory. `parse` takes a row and any features of its dataset."""

    parse: Callable[[_Row, _Row], Projection]
    empty: _Row
    to_columns: Callable[[_Row], Columnar]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._has_looked = False

    def start(self, align: Align, strict: bool) -> None:
        if isinstance(self.pairs, Corpus):
            raise AlignmentError("A `Corpus` holds words, and no tags or labels. For files, use `project_file`.")
        super().start(align, strict)

    def read(self, pairs: Any) -> Iterable[Projection | BadPairError]:
        return starmap(self._projection, rows_of(pairs))

    def pairs_in(self, pairs: Any) -> Iterator[SentencePair]:
        return (one.pair for one in self.read(pairs) if isinstance(one, Projection))

    def _projection(self, origin: str, item: Any) -> Projection | BadPairError:
        try:
            row = as_record(item)
            links = links_in(row) if isinstance(self.linker, GivenLinks) else {}
            return self.parse(row, self.features).located(origin, row, links)
        except BadPairError as error:
            return type(error)(error.cause, origin)

    def results(self, items: Sequence[Any], progress: Progress | None) -> list[Result | BadPairError]:
        if not self._has_looked:
            self._has_looked = True
            warn_if_unsegmented(item for item in items[:SAMPLE_SIZE] if isinstance(item, Projection))
        return project_all(items, self.linker, progress)

    def blank(self) -> Result:
        return dict(self.empty)

    def columns(self, features: _Row) -> Columnar:
        return self.to_columns(features)


def project_markup(
    source: Any,
    target: Any = None,
    *,
    align: Align = None,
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
        `warnings`, which docs/project.md describes. A list gives a list, a dataset a dataset, a generator an iterator.

    Example:
        >>> project_markup("We <b>like</b> <i>swimming</i>", "Wir schwimmen gern", align=Aligner.load())["target"]
        'Wir <i>schwimmen</i> <b>gern</b>'
    """
    require_choice("dialect", dialect or DIALECTS[0], DIALECTS)
    pairs = source if target is None else combine_sides(source, target)

    def parse(row: _Row, features: _Row) -> Projection:
        return MarkupProjection(field_of(row, "source"), field_of(row, "target"), conventions_of(placeholders, dialect))

    return run_on_pairs(_RowsTask(parse, _NO_MARKUP, markup_columns), pairs, align, strict)


def project_spans(
    pairs: Any, *, align: Align = None, column: str | None = None, trim_suffixes: bool = False, strict: bool = True
) -> Any:
    """
    Carry labelled character spans into the translation.

    Args:
        pairs: A dict, or many, with `source` (or `text`), `target` and the spans.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` and `scores` are used.
        column: Where the spans are, if not in `spans`. Each is `[start, end, label]`, or a dict with those keys.
        trim_suffixes: Leave Korean particles, and endings after an apostrophe, out of a span.
        strict: Raise a bad pair. If False, warn, and give it an empty result that says why in `error`.

    Returns:
        For each pair a dict of the target's `text`, its `spans`, and the source's spans that stayed `unplaced`, which
        docs/project.md describes. A list gives a list, a dataset a dataset, a generator an iterator.

    Example:
        >>> pair = {"source": "Cologne calling", "spans": [[0, 7, "LOC"]], "target": "Hier ist Köln", "links": "0-2"}
        >>> [(span["start"], span["end"], span["text"]) for span in project_spans(pair)["spans"]]
        [(9, 13, 'Köln')]
    """

    def parse(row: _Row, features: _Row) -> Projection:
        return SpansProjection.of(row, column, trim_suffixes)

    return run_on_pairs(_RowsTask(parse, _NO_SPANS, partial(spans_columns, column)), pairs, align, strict)


def project_bio(
    pairs: Any,
    *,
    align: Align = None,
    column: str | None = None,
    tag_names: Any = None,
    raw: bool = False,
    strict: bool = True,
) -> Any:
    """
    Carry BIO tags onto the translation's tokens, which are kept as they are given.

    Args:
        pairs: A dict, or many, with the tokens in `source` (or `tokens`) and `target`, and the source's tags.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` and `scores` are used.
        column: Where the tags are, if not in `tags` or `ner_tags`.
        tag_names: For tags that are numbers: a list, an `id2label` dict or a `ClassLabel`. A dataset knows its own.
        raw: A `target` that is a string is not tokenised, so split it by the Unicode rules.
        strict: Raise a bad pair. If False, warn, and give it an empty result that says why in `error`.

    Returns:
        For each pair a dict of the target's `tokens` and `tags`, its `spans`, and the source's spans that stayed
        `unplaced`, which docs/project.md describes. A list gives a list, a dataset a dataset, a generator an iterator.

    Example:
        >>> pair = {"source": "in New York", "tags": ["O", "B-LOC", "I-LOC"], "target": "在 纽约"}
        >>> project_bio(pair | {"links": "0-0 1-1 2-1"})["tags"]
        ['O', 'B-LOC']
    """
    given = None if tag_names is None else _names_of(tag_names)

    def parse(row: _Row, features: _Row) -> Projection:
        names = _names_of(features.get(tag_column(column, features) or "")) if given is None else given
        return BioProjection.of(row, column, names, raw)

    return run_on_pairs(_RowsTask(parse, _NO_TAGS, partial(bio_columns, column)), pairs, align, strict)


def project_squad(source: Any, target: Any, *, align: Align, strict: bool = True) -> Any:
    """
    Carry the answers of SQuAD questions into the translated contexts.

    Args:
        source: The questions with their answers: nested as in SQuAD's JSON, or as rows in a list, `Dataset` or
            `DatasetDict`.
        target: The translation, in any of these forms, with the same question ids.
        align: An `Aligner` or a pipeline.
        strict: Raise a bad question. If False, warn, give it no answers, and say why in its `error`.

    Returns:
        A copy of `target` with its `answers` filled in. An answer that has no place is left out, with a warning. A
        question that so loses all its answers says that in `error`.

    Example:
        >>> source = {"context": "The bridge opened in 1932.", "answers": [{"text": "1932", "answer_start": 21}]}
        >>> project_squad(source, {"context": "Die Brücke wurde 1932 eröffnet."}, align=Aligner.load())["answers"]
        [{'text': '1932', 'answer_start': 17}]
    """
    ours = _without_datasets(source)

    def filled(theirs: Any) -> Any:
        groups = question_groups(ours, theirs, ("the source", "the target"))
        projections, bad_pairs = list(map(answers_projection, groups)), BadPairs(strict)
        pairs = [one.pair for one in projections if isinstance(one, Projection)]
        aligner = as_aligner(align).for_corpus(lambda: pairs)
        found = (result for window in windows(projections) for result in project_all(window, aligner))
        results = list(bad_pairs.marked(found, _NO_SPANS))
        fill_in(groups, results)
        if unplaced := [span["label"] for result in results for span in result["unplaced"]]:
            logger.warning("%d answer(s) have no place in the target, such as that of %s.", len(unplaced), unplaced[0])
        return theirs

    def run(rows: Any, features: _Row) -> Iterator[_Row]:
        return (
            {key: row[key] for key in _FILLED if key in row and not (strict and key == "error")}
            for row in filled(_without_datasets([dict(rows)] if isinstance(rows, Mapping) else rows))
        )

    if is_from_datasets(target):
        return in_kind(target, run, answer_columns, BadPairs(strict).blank(_NO_ANSWERS))
    return filled(copy.deepcopy(target))


def _without_datasets(data: Any) -> Any:
    """Return the rows of a dataset, or of all its splits, as a list of dicts."""
    if not is_from_datasets(data):
        return data
    if hasattr(data, "with_format"):
        data = data.with_format(None)
        return [row for split in (data.values() if isinstance(data, dict) else [data]) for row in split]
    return dict(data)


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
