"""Split a document and its translation into sentences, and describe the groups that go together."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...aligner import Aligner, as_aligner
from ...core.errors import AlignmentError, BadPairError, EmptyPairError
from ...core.findings import SIDES
from ...core.layout import on_one_line
from ...core.links import Span
from ...core.progress import progress_bar
from ...core.sentences import MAX_CHARACTERS
from ...documents.cutting import sentences_of
from ...documents.fragments import split_document
from ...documents.pairing import UNRELATED, pair_passages, seem_unrelated
from ...documents.splitting import Passage, split_lines
from ...io.documents.document import Document
from ...io.documents.plain import read_plain
from ..linking import Align

logger = logging.getLogger(__name__)

MAX_SENTENCES = 200_000

_Languages = Sequence[str | None]


class Excerpt(NamedTuple):
    """One side of a group: the numbers of its sentences, and their span in the document's text."""

    document: Document
    sentences: list[int]
    span: Span

    def described(self, side: str) -> dict[str, Any]:
        start, end = self.span
        return {
            side: on_one_line(self.document.text[start:end]),
            f"{side}_sentences": self.sentences,
            f"{side}_span": list(self.document.span_in_file(start, end)),
            f"{side}_place": self.document.place_at(start) if self.sentences else "",
        }


class PairedGroup(NamedTuple):
    source: Excerpt
    target: Excerpt
    score: float

    @property
    def has_both_sides(self) -> bool:
        return bool(self.source.sentences and self.target.sentences)

    def to_dict(self) -> dict[str, Any]:
        return {**self.source.described("source"), **self.target.described("target"), "score": round(self.score, 4)}


def pair_sentences(
    source: str | Sequence[str], target: str | Sequence[str], *, align: Align = None
) -> list[dict[str, Any]]:
    """
    Split a document and its translation into sentences, and find which go together.

    Args:
        source: Running text, with any line breaks, or a list of its sentences.
        target: The same for the translation.
        align: An `Aligner` or a pipeline, whose languages help to split the text. The default is `Aligner.load()`.

    Returns:
        A dict for each group, in order: its `source` and `target` text, a `score` from 0 to 1, the indices of its
        `source_sentences` and `target_sentences`, and its `source_span` and `target_span` in characters, and the line
        of each as `source_place` and `target_place`. A list counts as its sentences joined by line breaks. A sentence
        with no counterpart has a group with one side empty.

    Example:
        >>> groups = pair_sentences("It rained. We stayed in. Bye!", "Es regnete, also blieben wir drinnen. Tschüss!")
        >>> [(group["source_sentences"], group["target_sentences"]) for group in groups]
        [([0, 1], [0]), ([2], [1])]
    """
    for text in (source, target):
        if not (isinstance(text, str) or (isinstance(text, Sequence) and all(isinstance(one, str) for one in text))):
            raise AlignmentError(
                f"Expected a text or a list of sentences, got {text!r:.60}. For files, use `pair_files`."
            )
    aligner = Aligner.load() if align is None else as_aligner(align)
    documents = list(map(_as_document, (source, target), SIDES))
    are_lines = [not isinstance(text, str) for text in (source, target)]
    sides = split_sides(documents, are_lines, (aligner.src_lang, aligner.tgt_lang))
    groups, is_unrelated = paired(sides, documents, aligner)
    if is_unrelated:
        logger.warning("%s.", UNRELATED.capitalize())
    return [group.to_dict() for group in groups]


def _as_document(given: str | Sequence[str], side: str) -> Document:
    text = given if isinstance(given, str) else "\n".join(one.replace("\n", " ").replace("\r", " ") for one in given)
    if len(text) > MAX_CHARACTERS:
        raise BadPairError(f"the {side} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return read_plain(text) if isinstance(given, str) else Document.plain(text)


def split_sides(
    documents: Sequence[Document], are_lines: Sequence[bool], languages: _Languages, origin: str = ""
) -> list[list[Passage]]:
    sides = []
    for name, document, is_lines, language in zip(SIDES, documents, are_lines, languages, strict=True):
        passages = split_lines(document.text) if is_lines else split_document(document, language)
        if len(passages) > MAX_SENTENCES:
            raise BadPairError(f"the {name} has {len(passages):,} sentences; the limit is {MAX_SENTENCES:,}", origin)
        if not any(one.text for one in passages):
            raise EmptyPairError(f"the {name} is empty", origin)
        sides.append(passages)
    return sides


def paired(
    sides: Sequence[Sequence[Passage]], documents: Sequence[Document], aligner: Aligner, shows_progress: bool = False
) -> tuple[list[PairedGroup], bool]:
    """Return the groups, and whether the documents seem unrelated. Blank lines are in no group."""
    model, texts = aligner.model, [document.text for document in documents]
    sentences = sentences_of(list(map(_without_blanks, sides)), texts, model, aligner.max_tokens)
    with progress_bar(sum(map(len, sentences)), "Reading", hidden=not shows_progress, unit="sentences") as bar:
        groups = pair_passages(sentences, model, progress=bar.update, max_tokens=aligner.max_tokens)
    # Only lines can be blank, and those are never joined, so each sentence keeps the number of its line.
    numbers = [[k for k, one in enumerate(side) if one.text] for side in sides]

    def excerpt(side: int, indices: range) -> Excerpt:
        own = sentences[side]
        start = own[indices.start].start if indices.start < len(own) else len(texts[side])
        end = own[indices[-1]].end if indices else start
        return Excerpt(documents[side], [numbers[side][index] for index in indices], (start, end))

    found = [PairedGroup(excerpt(0, group.source), excerpt(1, group.target), group.score) for group in groups]
    return found, seem_unrelated(groups, model)


def _without_blanks(side: Sequence[Passage]) -> list[Passage]:
    filled = (k for k, one in enumerate(side) if one.text)
    return [side[k]._replace(starts_paragraph=side[k].starts_paragraph or not side[k - 1].text) for k in filled]
