"""Write the page of a check: the worst pairs, and every pair that could not be checked."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter

from ...core.bad_pairs import caught
from ...core.findings import SIDES
from ...core.sentences import Sentence
from ...io.corpora import parts_of
from ...io.corpus import Corpus
from ...io.records import side_texts
from ..task import Result

MAX_PAGE_PAIRS = 5000

_MOST_CHARACTERS = 2000  # of a side that was not checked
_BAD_RANK = 4.0  # above that of any finding, since a bad pair always fails the check
_UNTRANSLATED_RANK = 1.0  # below that of any finding


def pairs_to_draw(results: Iterable[Result], corpus: Corpus) -> list[Result]:
    """Take each pair's result, which for a bad pair has only its `error` and its place. Return them in order."""
    parts = parts_of(corpus)
    rows = ((part, record) for part in parts for _, record in part.rows())
    checked = (
        _unchecked(result, side_texts(record, part.columns), _BAD_RANK) if "error" in result else result
        for result, (part, record) in zip(results, rows, strict=True)
    )
    every = chain(checked, *map(_untranslated, parts))
    numbered = (result | {"number": number} for number, result in enumerate(every, 1))
    if corpus.total > MAX_PAGE_PAIRS:
        numbered = (result for result in numbered if _needs_a_look(result))
    return sorted(heapq.nlargest(MAX_PAGE_PAIRS, numbered, key=_urgency), key=itemgetter("number"))


def _needs_a_look(result: Result) -> bool:
    return any(result.get(key) for key in ("error", "findings", "cannot_judge", "unknown_words"))


def _urgency(result: Result) -> tuple[bool, float]:
    return _needs_a_look(result), result["rank"]


def _untranslated(corpus: Corpus) -> Iterator[Result]:
    for unit, source in corpus.bilingual.untranslated() if corpus.bilingual else ():
        about = {"error": "the unit is not translated", "file": corpus.name, "line": unit.line, "id": unit.id}
        yield _unchecked(about, (source, ""), _UNTRANSLATED_RANK)


def _unchecked(about: Result, texts: Iterable[str], rank: float) -> Result:
    """Return a result with no links, and as much of the text as can be shown."""
    result = about | {"rank": rank, "links": []}
    for side, text in zip(SIDES, texts, strict=True):
        sentence = caught(Sentence.from_raw, text[:_MOST_CHARACTERS])
        if not isinstance(sentence, Sentence):
            sentence = Sentence.from_raw("")
        result |= {side: sentence.text, f"{side}_offsets": sentence.offsets}
    return result
