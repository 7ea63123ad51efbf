"""Run projections in three steps, so that pairs can share a batch: parse each one, align them all, finish each one."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from ...core.bad_pairs import caught
from ...core.errors import BadPairError, EmptyPairError
from ...core.links import Link
from ...core.progress import Progress
from ...core.sentences import Sentence, SentencePair, looks_unsegmented
from ...linker import GivenLinks, Linker

logger = logging.getLogger(__name__)


class Projection(ABC):
    """The projection of one pair. The constructor parses the input, and `result` finishes once the links are known."""

    pair: SentencePair  # what the linker gets; see `located`

    def __init__(self, source: Sentence, target: Sentence, has_work: bool, may_be_empty: bool = False) -> None:
        """Check that both sides have words. Without `has_work`, the pair skips the model and its length limit."""
        for side, sentence in (("source", source), ("target", target)):
            if not len(sentence) and not may_be_empty:
                raise EmptyPairError(f"the {side} is empty")
        self.source, self.target = source, target
        self.needs_links = has_work and len(source) > 0 and len(target) > 0

    @abstractmethod
    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        """Project with these links and their scores, and return a JSON-serialisable dict."""

    def parts(self) -> list[tuple[list[int], list[int]]]:
        """Return the source and target words of each part that is aligned on its own. With none, the pair is whole."""
        return []

    def problems(self, result: Mapping[str, Any]) -> list[str]:
        """Return the warnings to show for a result."""
        return [f"{span['label']} {span['text']!r:.60} has no place in the target" for span in result["unplaced"]]

    def located(self, origin: str, record: Mapping[str, Any], links: Mapping[str, Any]) -> Self:
        """Set `pair`, with its origin, any ready-made `links`, and the `record` that holds their scores."""
        self.pair = SentencePair(self.source, self.target, origin, **links, record=record).with_fixed_words()
        return self


def field_of(row: Mapping[str, Any], *names: str) -> Any:
    """Return the value of the first of `names` that the row has."""
    for name in names:
        if name in row:
            return row[name]
    raise BadPairError(f"no {' or '.join(map(repr, names))} among the columns {list(row)!r:.200}")


def warn_if_unsegmented(projections: Iterable[Projection]) -> None:
    if looks_unsegmented(projection.target for projection in projections if not projection.target.raw):
        logger.warning(
            "The target looks like text written without spaces, so whole phrases will get one tag. "
            "Split it into tokens first, or project character spans."
        )


class _Part(NamedTuple):
    """What is aligned for the projection with this number: its whole pair, or only some of its words."""

    number: int
    pair: SentencePair
    source_words: Sequence[int]
    target_words: Sequence[int]


def project_all(
    projections: Sequence[Projection | BadPairError], linker: Linker, progress: Progress | None = None
) -> list[dict[str, Any] | BadPairError]:
    """Align the projections that need links, all together. Return a result or a `BadPairError` for each, in order."""
    parts = [part for number, one in enumerate(projections) for part in _parts_of(number, one, linker)]
    if progress:
        progress(len(projections) - len(parts))  # may step back, as the linker counts parts
    links: list[dict[Link, float]] = [{} for _ in projections]
    checked = list(projections)
    for part, found in zip(parts, linker.align_window([part.pair for part in parts], progress), strict=True):
        if isinstance(found, BadPairError):
            checked[part.number] = found
            continue
        known = links[part.number]
        for (i, j), score in zip(found.links, found.scores, strict=True):
            link = part.source_words[i], part.target_words[j]
            known[link] = max(score, known.get(link, 0))
    return [caught(lambda one, own: one.result(own), one, own) for one, own in zip(checked, links, strict=True)]


def _parts_of(number: int, projection: Projection | BadPairError, linker: Linker) -> list[_Part]:
    if isinstance(projection, BadPairError) or not projection.needs_links:
        return []
    pair = projection.pair
    if parts := [] if isinstance(linker, GivenLinks) else projection.parts():
        return [_Part(number, _part_of(pair, *words), *words) for words in parts if all(words)]
    return [_Part(number, pair, range(len(pair.source)), range(len(pair.translation)))]


def _part_of(pair: SentencePair, *indices: list[int]) -> SentencePair:
    """Return the pair with only some of its words, which keep the spaces between them."""

    def part(sentence: Sentence, kept: list[int]) -> Sentence:
        text, offsets = "", []
        for k in kept:
            start, end = sentence.offsets[k]
            text += " " * (bool(text) and sentence.offsets[k - 1][1] < start) + sentence.text[start:end]
            offsets.append((len(text) - (end - start), len(text)))
        return replace(sentence, text=text, offsets=tuple(offsets))

    return SentencePair(part(pair.source, indices[0]), part(pair.translation, indices[1]), pair.origin)
