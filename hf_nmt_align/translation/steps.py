"""Translate texts of any length. The sentences of all of them share their batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..core.bad_pairs import caught
from ..core.errors import BadPairError
from ..core.progress import Progress
from ..core.sentences import Sentence, check_text
from .block import Block, Done
from .cutting import cut
from .drafting import Draft, Drafter, Source
from .markdown import cut_document
from .stitching import as_copy, shifted, stitched
from .terms import with_terms
from .text import TermReport, Text, Translation


def translate_texts(
    texts: Sequence[Text | BadPairError],
    drafter: Drafter,
    progress: Progress | None = None,
) -> list[Translation | BadPairError]:
    """Return one result for each text, in order."""
    layouts = [caught(_layout, text, drafter) for text in texts]
    blocks = [block for layout in layouts if isinstance(layout, _Layout) for block in layout.blocks]
    sources = [source for block in blocks for source in block.sources]
    sentences = iter(_translate_sentences(sources, drafter, _in_texts(progress, len(texts), len(sources))))
    if progress and not sources:
        progress(len(texts))

    results: list[Translation | BadPairError] = []
    for text, layout in zip(texts, layouts, strict=True):
        result = caught(_assembled, layout, sentences)
        if isinstance(result, BadPairError):
            result = type(result)(result.cause, text.origin)
        else:
            result.pair.origin = text.origin
        results.append(result)
    return results


class _Layout(NamedTuple):
    prefix: str  # a task prefix that the user typed. It is a part of the source, and not of the target
    parts: Sequence[str | Block]  # the blocks to translate, and what is copied between them

    @property
    def blocks(self) -> list[Block]:
        return [part for part in self.parts if isinstance(part, Block)]


def _layout(text: Text, drafter: Drafter) -> _Layout:
    check_text(text.text)
    pattern = drafter.translator.prompt.typed_prefix
    prefix = found[0] if pattern and (found := pattern.match(text.text)) else ""
    content = text.text[len(prefix) :].lstrip() if prefix else text.text
    cuts = cut_document(content) if text.kind == "markdown" else cut(content, text.kind)
    parts = [part if isinstance(part, str) else Block(part, text, prefix, drafter) for part in cuts]
    return _Layout(text.text.removesuffix(content), parts)


def _translate_sentences(sources: Sequence[Source], drafter: Drafter, progress: Progress | None) -> list[Done]:
    """A sentence that recurs is translated once, and one with no words of its own is copied."""
    distinct = [source for source in dict.fromkeys(sources) if source.has_words]
    if progress:
        progress(len(sources) - len(distinct))
    drafts = drafter.drafts(distinct, progress)
    by_source = dict(zip(distinct, with_terms(drafts, drafter), strict=True))
    return [by_source.get(source) or (Draft(source, as_copy(source.text)), ()) for source in sources]


def _in_texts(progress: Progress | None, texts: int, sentences: int) -> Progress | None:
    """Return what reports finished sentences as their share of the texts."""
    done = 0

    def report(more: int) -> None:
        nonlocal done
        before, done = done, done + more
        if progress:
            progress(texts * done // sentences - texts * before // sentences)

    return report if sentences else None


def _assembled(layout: _Layout, sentences: Iterator[Done]) -> Translation:
    """Take this text's translations from `sentences`, and join its parts."""
    done = {block: list(islice(sentences, len(block.sources))) for block in layout.blocks}
    if error := next((draft.error for own in done.values() for draft, _ in own if draft.error), None):
        raise error
    source, target = _Growing(), _Growing()
    source.add(Sentence(layout.prefix, ()))
    blocks: list[Translation] = []
    terms: list[TermReport] = []
    for part in layout.parts:
        if isinstance(part, str):
            source.add(Sentence(part, ()))
            target.add(Sentence(part, ()))
            continue
        blocks.append(block := part.translation(done[part]))
        terms += [_moved(term, source.length, target.length) for term in block.terms]
        source.add(block.pair.source)
        target.add(block.pair.translation)
    warnings = [warning for block in blocks for warning in block.warnings]
    return Translation.of(stitched(blocks, source.sentence(), target.sentence()), terms, warnings)


class _Growing:
    """One side of a text, as its parts are added."""

    def __init__(self) -> None:
        self.length = 0
        self._parts: list[Sentence] = []

    def add(self, part: Sentence) -> None:
        self._parts.append(replace(part, offsets=shifted(part.offsets, self.length)))
        self.length += len(part.text)

    def sentence(self) -> Sentence:
        offsets = tuple(span for part in self._parts for span in part.offsets)
        return Sentence("".join(part.text for part in self._parts), offsets, raw=True)


def _moved(term: TermReport, source_start: int, target_start: int) -> TermReport:
    moved = term.copy()
    moved["source_span"] = [offset + source_start for offset in term["source_span"]]
    moved["target_span"] = term["target_span"] and [offset + target_start for offset in term["target_span"]]
    return moved
