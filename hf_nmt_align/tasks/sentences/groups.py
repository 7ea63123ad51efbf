"""Split a document and its translation into sentences, and describe the groups that go together."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from ...aligner import Aligner, as_aligner
from ...core.errors import AlignmentError, BadPairError, EmptyPairError
from ...core.progress import Progress
from ...core.sentences import MAX_CHARACTERS
from ...documents.pairing import UNRELATED, Group, pair_passages, seem_unrelated
from ...documents.splitting import Passage, on_one_line, split_lines, split_sentences
from ..linking import Align

logger = logging.getLogger(__name__)

MAX_SENTENCES = 200_000

_Languages = Sequence[str | None]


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
        `source_sentences` and `target_sentences`, and its `source_span` and `target_span` in characters. A list counts
        as its sentences joined by line breaks. A sentence with no counterpart has a group with one side empty.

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
    texts = [
        text if isinstance(text, str) else "\n".join(one.replace("\n", " ").replace("\r", " ") for one in text)
        for text in (source, target)
    ]
    are_lines = [not isinstance(text, str) for text in (source, target)]
    groups, is_unrelated = paired(split_sides(texts, are_lines, (aligner.src_lang, aligner.tgt_lang)), texts, aligner)
    if is_unrelated:
        logger.warning("%s.", UNRELATED.capitalize())
    return groups


def split_sides(
    texts: Sequence[str], are_lines: Sequence[bool], languages: _Languages, origin: str = ""
) -> list[list[Passage]]:
    sides = []
    for name, text, is_lines, language in zip(("source", "target"), texts, are_lines, languages, strict=True):
        if len(text) > MAX_CHARACTERS:
            raise BadPairError(f"the {name} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}", origin)
        sides.append(split_lines(text) if is_lines else split_sentences(text, language))
        if len(sides[-1]) > MAX_SENTENCES:
            raise BadPairError(f"the {name} has {len(sides[-1]):,} sentences; the limit is {MAX_SENTENCES:,}", origin)
        if not any(one.text for one in sides[-1]):
            raise EmptyPairError(f"the {name} is empty", origin)
    return sides


def paired(
    sides: Sequence[Sequence[Passage]], texts: Sequence[str], aligner: Aligner, progress: Progress | None = None
) -> tuple[list[dict[str, Any]], bool]:
    """Return the groups as dicts, and whether the documents seem unrelated. Blank lines are in no group."""
    numbers = [[k for k, one in enumerate(side) if one.text] for side in sides]
    filled = [
        [side[k]._replace(starts_paragraph=side[k].starts_paragraph or not side[k - 1].text) for k in own]
        for side, own in zip(sides, numbers, strict=True)
    ]
    groups = pair_passages(filled, aligner.model, progress=progress, max_tokens=aligner.max_tokens)

    def described(group: Group) -> Iterator[tuple[str, Any]]:
        for k, (name, indices) in enumerate((("source", group.source), ("target", group.target))):
            start = filled[k][indices.start].start if indices.start < len(filled[k]) else len(texts[k])
            end = filled[k][indices[-1]].end if indices else start
            yield name, on_one_line(texts[k][start:end])
            yield f"{name}_sentences", [numbers[k][index] for index in indices]
            yield f"{name}_span", [start, end]
        yield "score", round(group.score, 4)

    return [dict(described(group)) for group in groups], seem_unrelated(groups, aligner.model)
