"""Align a pair that is too long for the model in parts, and give the links in terms of the whole."""

import logging
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import regex

from ..core.alignment import Alignment
from ..core.batching import windows
from ..core.errors import BadPairError, EmptyPairError
from ..core.findings import Doubts
from ..core.layout import on_one_line
from ..core.links import Link
from ..core.sentences import Item, Sentence, SentencePair
from ..io.documents.document import Document
from ..methods.scorer import Scorer
from ..models.encoded import Encoded
from ..models.model import Model
from .cutting import sentences_of
from .fragments import split_document
from .pairing import UNRELATED, Group, pair_passages, seem_unrelated
from .splitting import Passage

logger = logging.getLogger(__name__)

_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}+")
_CLOSING = regex.compile(r"[\p{Pe}\p{Pf}]")
_CHUNKS_A_WINDOW = 8
_MOST_PIECES = 320  # in a longer part, links get worse
_LEAST_BALANCE = 0.3
_LEAST_FOUND = 0.4
_MISSING = 0.95  # the probability given to the words of a sentence that has no counterpart

AlignParts = Callable[[Sequence[Item]], list[Alignment | BadPairError]]


class _Part(NamedTuple):
    """The words that are aligned together, and those of them that this part answers for."""

    words: tuple[range, range]
    own: tuple[range, range]


def align_in_parts(pair: SentencePair, scorer: Scorer, reverse: Scorer | None, align: AlignParts) -> Alignment:
    """Pair the sentences, and align each group. A group that is still too long goes through overlapping windows."""
    whole, costs, room = _piece_counts(pair, scorer, reverse)
    pair, prefix_words, model = whole.pairs[0], int(whole.prefix_words[0]), scorer.model
    sides = pair.source, pair.translation
    passages = _sentences(pair, prefix_words, scorer)
    spans = [[range(one.start, one.end) for one in side] for side in passages]
    groups = pair_passages(passages, model)
    if seem_unrelated(groups, model):
        logger.warning("%s", BadPairError(f"{UNRELATED}.", pair.origin))
    paired = [_words_of(group, spans) for group in groups]
    runs = list(_joined(paired, costs))
    parts = [part for run in runs if all(run) for part in _parts(run, sides, costs, room, model)]

    links: dict[Link, float] = {}
    doubts, is_judged = [np.tile([_MISSING, 0, 0], (len(side), 1)) for side in sides], False
    for some in windows(parts):
        pairs = [SentencePair(sides[0].part(words[0]), sides[1].part(words[1]), pair.origin) for words, _ in some]
        for (words, own), found in zip(some, align(pairs), strict=True):
            if isinstance(found, BadPairError):
                raise found
            links |= {
                (words[0][i], words[1][j]): score
                for (i, j), score in found.scored_links.items()
                if words[0][i] in own[0]
            }
            for k, values in enumerate(found.doubts or ()):
                is_judged, doubts[k][own[k].start : own[k].stop] = (
                    True,
                    values[own[k].start - words[k].start :][: len(own[k])],
                )
    for side, sentence in _left_out(paired, links):
        doubts[side][sentence.start : sentence.stop] = _MISSING, 0, 0
    judged = Doubts(*doubts) if is_judged else None
    unknown_words = whole.unknown_words().get(0, ())
    return Alignment(pair, links, None, prefix_words, unknown_words=unknown_words, doubts=judged, groups=runs)


def _left_out(runs: Sequence[tuple[range, range]], links: Mapping[Link, float]) -> Iterator[tuple[int, range]]:
    """Yield the side and the words of each unpaired sentence that found few words of its own beside it."""
    ends = np.array(list(links), int).reshape(-1, 2).T
    for run in (run for run in runs if not all(run)):
        side = int(not run[0])
        is_inside = (run[side].start <= ends[side]) & (ends[side] < run[side].stop)
        own_partners = np.setdiff1d(ends[1 - side][is_inside], ends[1 - side][~is_inside])
        if len(own_partners) < _LEAST_FOUND * len(run[side]):
            yield side, run[side]


def _piece_counts(pair: SentencePair, scorer: Scorer, reverse: Scorer | None) -> tuple[Encoded, list[np.ndarray], int]:
    """Return the pair in pieces, the most that each word of each side makes in any model, and the room in a part."""
    with scorer.model.inference():
        whole = scorer.encode([pair])
    readings = [(own.source, own.target, own.limit) for own in whole.by_model]
    if reverse:
        with reverse.model.inference():
            swapped = reverse.encode([whole.pairs[0].swapped().with_fixed_words()])
        readings += [(own.target, own.source, own.limit) for own in swapped.by_model]
    costs, room = [np.ones(count, np.int64) for count in whole.word_counts[0]], _MOST_PIECES
    for source, target, limit in readings:
        for side, pieces in enumerate((source, target)):
            counts = np.bincount(pieces.words.values + 1, minlength=len(costs[side]) + 1)  # the first is for no word
            costs[side] = np.maximum(costs[side], counts[1:])
            room = min(room, limit - int(counts[0]) - 4)  # a word at the start of a part may be split differently
    return whole, costs, max(room, 1)


def _sentences(pair: SentencePair, prefix_words: int, scorer: Scorer) -> list[list[Passage]]:
    """Return the sentences of each side. Their spans count words."""
    sides, languages = (pair.source, pair.translation), (scorer.settings.src_lang, scorer.settings.tgt_lang)
    documents = pair.record.get("documents") or [None, None]
    fragments = list(map(_fragments, sides, documents, languages))
    if not all(fragments):
        raise EmptyPairError("a side has no words", pair.origin)
    sentences = sentences_of(fragments, [side.text for side in sides], scorer.model)
    passages = list(map(_by_words, sides, sentences, (prefix_words, 0)))
    if not all(passages):  # the source is only a task prefix
        raise EmptyPairError("the source is empty", pair.origin)
    return passages


def _fragments(side: Sentence, document: Document | None, language: str | None) -> list[Passage]:
    """Tokenised text may be lowercased, so there every lone full stop ends a sentence."""
    if side.raw:
        if not (isinstance(document, Document) and document.text == side.text):
            document = Document.plain(side.text)
        return split_document(document, language)
    words = [*side.words, ""]
    stops = (k + 1 for k, word in enumerate(words) if _FULL_STOP.fullmatch(word))
    edges = sorted({0, len(side), *(k + bool(_CLOSING.fullmatch(words[k])) for k in stops)})
    spans = [range(start, end) for start, end in pairwise(edges)]
    passages = zip(_passages(side, spans), spans, strict=True)
    return [one._replace(start=side.offsets[span[0]][0], end=side.offsets[span[-1]][1]) for one, span in passages]


def _by_words(side: Sentence, sentences: Sequence[Passage], first: int) -> list[Passage]:
    """Return the sentences with spans that count words, and that cover all from the word `first` on."""
    by_start = {max(first, bisect_left(side.offsets, one.start, key=itemgetter(0))): one for one in sentences}
    starts = [start for start in sorted(by_start) if start < len(side)]
    spans = [range(start, end) for start, end in pairwise([first, *starts[1:], len(side)])]
    own = zip(starts, spans, _passages(side, spans), strict=True) if starts else ()
    return [by_start[start]._replace(start=span.start, end=span.stop, text=one.text) for start, span, one in own]


def _passages(side: Sentence, spans: Sequence[range]) -> list[Passage]:
    texts = (on_one_line(side.text_of(span.start, span.stop)) or "." for span in spans)
    return [Passage(0, 0, text) for text in texts]


def _words_of(group: Group, spans: Sequence[Sequence[range]]) -> tuple[range, range]:
    def words(indices: range, own: Sequence[range]) -> range:
        edge = own[indices.start].start if indices.start < len(own) else own[-1].stop
        return range(edge, own[indices[-1]].stop if indices else edge)

    return words(group.source, spans[0]), words(group.target, spans[1])


def _spanning(first: tuple[range, range], last: tuple[range, range]) -> tuple[range, range]:
    return range(first[0].start, last[0].stop), range(first[1].start, last[1].stop)


def _cost(run: tuple[range, range], costs: Sequence[np.ndarray]) -> int:
    return max(own[words.start : words.stop].sum() for words, own in zip(run, costs, strict=True))


def _joined(runs: list[tuple[range, range]], costs: Sequence[np.ndarray]) -> Iterator[tuple[range, range]]:
    """
    Join sentences that have no counterpart with both their neighbours, in case they have one there after all.

    That happens where only one side has its full stops. If they far outweigh the other side, they were left out.
    """
    is_near = [not all(map(all, runs[max(k - 1, 0) : k + 2])) for k in range(len(runs))]
    for near, stretch in groupby(zip(is_near, runs, strict=True), itemgetter(0)):
        own = [run for _, run in stretch]
        whole = _spanning(own[0], own[-1])
        sizes = [side[words.start : words.stop].sum() for words, side in zip(whole, costs, strict=True)]
        yield from [whole] if near and min(sizes) > _LEAST_BALANCE * max(sizes) else own


def _parts(
    run: tuple[range, range], sides: Sequence[Sentence], costs: Sequence[np.ndarray], room: int, model: Model
) -> Iterator[_Part]:
    if _cost(run, costs) <= room:
        yield _Part(run, run)
        return
    # Cut both sides into as many chunks and pair those, since a fixed ratio would drift.
    count = 2 * _CHUNKS_A_WINDOW * _cost(run, costs) // room + 1
    chunks = [_chunks(words, own, count) for words, own in zip(run, costs, strict=True)]
    groups = pair_passages(list(map(_passages, sides, chunks)), model, by_words=False)
    for own in (_words_of(group, chunks) for group in groups):
        spare = max(0, min(room - _cost(own, costs), room // 3)) // 2
        source, target = (_widened(*arguments, spare) for arguments in zip(own, run, costs, strict=True))
        if source and target:
            yield _Part((source, target), own)


def _chunks(words: range, costs: np.ndarray, count: int) -> list[range]:
    ends = costs[words.start : words.stop].cumsum()
    edges = sorted({0, len(words), *np.searchsorted(ends, np.linspace(0, ends[-1], count + 1)[1:-1]).tolist()})
    return [words[start:end] for start, end in pairwise(edges)]


def _widened(own: range, limits: range, costs: np.ndarray, spare: int) -> range:
    before, after = costs[max(limits.start, own.start - spare) : own.start][::-1], costs[own.stop : limits.stop][:spare]
    return range(own.start - int((before.cumsum() <= spare).sum()), own.stop + int((after.cumsum() <= spare).sum()))
