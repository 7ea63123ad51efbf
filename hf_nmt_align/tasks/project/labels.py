"""Project labelled spans, given as character offsets or as BIO tags. docs/project.md states the rules."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ...core.errors import BadPairError
from ...core.links import Link, Span
from ...core.sentences import Sentence
from ...io.records import sentence_of
from ...projection.edges import elided_length, suffix_length
from ...projection.projector import SpanProjector, words_touching
from .bio import bio_spans, bio_tags, scheme_of
from .projection import Projection, field_of

MAX_SPANS = 2048
TAG_COLUMNS = ("tags", "ner_tags")
SPAN_COLUMNS = ("spans", "entities", "ents", "label", "labels")  # as Prodigy, spaCy and doccano name them
ABOUT_KEYS = ("id", "meta", "answer")  # these go into the result unchanged

_OFFSET_KEYS = {"start_offset": "start", "end_offset": "end"}
SOURCE_ONLY_KEYS = ("token_start", "token_end")


class SpansProjection(Projection):
    """Projects spans whose `start` and `end` count characters."""

    def __init__(
        self, source: Sentence, target: Sentence, spans: Any, about: Mapping[str, Any], trim_suffixes: bool = False
    ) -> None:
        """Check the spans against the source. The fields in `about` are copied into the result unchanged."""
        spans = [] if spans is None else spans
        if not _is_list(spans):
            raise BadPairError(f"expected a list of spans, got {spans!r:.60}")
        if len(spans) > MAX_SPANS:
            raise BadPairError(f"there are {len(spans)} spans; the limit is {MAX_SPANS}")
        self._about, self._trim_suffixes = about, trim_suffixes
        self._spans = [checked_span(span, source.text) for span in spans]
        super().__init__(source, target, has_work=bool(self._spans))

    @classmethod
    def of(cls, row: Mapping[str, Any], column: str | None = None, trim_suffixes: bool = False) -> "SpansProjection":
        def sentence(side: str, text: Any) -> Sentence:
            words = row.get(f"{side}_words")  # a pipeline's result says how it split the text
            return sentence_of(text, side, raw=True) if words is None else sentence_of(words, side, True, text)

        sides = sentence("source", field_of(row, "text", "source")), sentence("target", field_of(row, "target"))
        about = {key: row[key] for key in ABOUT_KEYS if key in row}
        return cls(
            *sides, field_of(row, *([column] if column else span_columns(row) or SPAN_COLUMNS)), about, trim_suffixes
        )

    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        return {**self._about, "text": self.target.text, **self.projected(self._spans, links)}

    def projected(self, spans: Sequence[dict[str, Any]], links: Mapping[Link, float]) -> dict[str, Any]:
        """Return those of the `spans` that were placed, with their offsets in the target, and the `unplaced`."""
        words = [words_touching(self.source.offsets, span["start"], span["end"]) for span in spans]
        placed, unplaced = _project(spans, words, links, self.target)
        for span in placed:
            own, (first, last) = (
                sentence_of(span["source_text"], "source", raw=True).words,
                (span["start"], span["end"] - 1),
            )
            start = self.target.offsets[first][0] + elided_length(self.target.words[first], own)
            end = self.target.offsets[last][1] - self._trim_suffixes * suffix_length(self.target.words[last], own)
            span.update(start=start, end=end, text=self.target.text[start:end])
        return {"spans": placed, "unplaced": unplaced}


class BioProjection(Projection):
    """
    Projects BIO tags, as spans whose `start` and `end` count words.

    With `names`, a tag may be an index into that list, as in a `ClassLabel` column.
    """

    def __init__(self, source: Sentence, target: Sentence, tags: Any, names: Sequence[str] | None = None) -> None:
        if not _is_list(tags) or len(tags) != len(source):
            raise BadPairError(f"expected a tag for each of the {len(source)} source words, got {tags!r:.60}")
        self._names = names if any(isinstance(tag, Integral) for tag in tags) else None
        tags = [self._name(tag) for tag in tags]
        self._scheme = scheme_of(tags)
        self._spans: list[dict[str, Any]] = [
            {"start": start, "end": end, "label": label, "text": source.text_of(start, end)}
            for start, end, label in bio_spans(tags)
        ]
        super().__init__(source, target, has_work=bool(self._spans))

    @classmethod
    def of(
        cls, row: Mapping[str, Any], column: str | None = None, names: Sequence[str] | None = None, raw: bool = False
    ) -> "BioProjection":
        source = sentence_of(field_of(row, "tokens", "source"), "source", raw=False)
        target = sentence_of(field_of(row, "target"), "target", raw)
        return cls(source, target, field_of(row, *([column] if column else TAG_COLUMNS)), names)

    def _name(self, tag: Any) -> str:
        if self._names and isinstance(tag, Integral) and 0 <= int(tag) < len(self._names):
            return self._names[int(tag)]
        if not isinstance(tag, str):
            raise BadPairError(f"the tag {tag!r:.40} has no name. Give the dataset itself, or its `tag_names`")
        return tag

    def result(self, links: Mapping[Link, float]) -> dict[str, Any]:
        words = [(span["start"], span["end"]) for span in self._spans]
        placed, unplaced = _project(self._spans, words, links, self.target)
        spans = ((span["start"], span["end"], span["label"]) for span in placed)
        tags = bio_tags(spans, len(self.target), self._scheme)
        return {"tokens": self.target.words, "tags": self._as_given(tags), "spans": placed, "unplaced": unplaced}

    def _as_given(self, tags: list[str]) -> list[str] | list[int]:
        """Turn the tags back into indices if the source's tags were indices."""
        if not self._names:
            return tags
        if missing := set(tags).difference(self._names):
            raise BadPairError(f"the target needs the tag {min(missing)}, which the tag names lack", self.pair.origin)
        return list(map(self._names.index, tags))


def span_columns(row: Mapping[str, Any]) -> list[str]:
    """Return those of the `SPAN_COLUMNS` that hold spans in this row. Others may be empty, or hold class labels."""
    lists = (name for name in SPAN_COLUMNS if _is_list(row.get(name)))
    return [name for name in lists if any(_is_list(item) or isinstance(item, Mapping) for item in row[name])]


def _project(
    spans: Sequence[dict[str, Any]], words: Sequence[Span], links: Mapping[Link, float], target: Sentence
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return the placed spans, in target order and counted in words, and the unplaced ones, each with a `reason`."""
    projector, placed, unplaced = SpanProjector(links, len(target)), [], []
    extents = [(span["start"], span["end"]) for span in spans]  # spans can share a word without sharing a character
    for span, own, found in zip(spans, words, projector.project_all(words, extents=extents), strict=True):
        if found:
            text = target.text_of(found.start, found.end)
            placed.append(span | found._asdict() | {"text": text, "source_text": span["text"]})
        else:
            unplaced.append(span | {"reason": "collision" if projector.links_of(own).any() else "no links"})
    return sorted(placed, key=lambda span: (span["start"], -span["end"])), unplaced


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def checked_span(span: Any, text: str) -> dict[str, Any]:
    """Check a span given as `{"start", "end", "label", ...}` or `[start, end, label]`, and return it as a dict."""
    if _is_list(span) and len(span) in (2, 3):
        span = dict(zip(("start", "end", "label"), span, strict=False))
    elif isinstance(span, Mapping):
        span = {_OFFSET_KEYS.get(key, key): value for key, value in span.items() if key not in SOURCE_ONLY_KEYS}
        if _is_list(labels := span.get("labels")) and len(labels) == 1:  # Label Studio
            span.setdefault("label", labels[0])
    start, end = (span.get(key) if isinstance(span, Mapping) else None for key in ("start", "end"))
    if not (isinstance(start, Integral) and isinstance(end, Integral)):
        raise BadPairError(f"expected [start, end, label] or a dict of those, with integer offsets, got {span!r:.80}")
    if not 0 <= int(start) < int(end) <= len(text):
        raise BadPairError(f"the span {span!r:.80} needs 0 <= start < end <= {len(text)}, counted in characters")
    covered = text[int(start) : int(end)]
    if span.get("text") not in (None, covered):
        advice = "Offsets count characters, not bytes or UTF-16"
        raise BadPairError(f"the span {span!r:.80} covers {covered!r:.40}. {advice}")
    return {"label": None, **span, "start": int(start), "end": int(end), "text": covered}
