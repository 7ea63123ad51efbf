"""A document's text, with what its file says besides: its blocks, its inline markup, and where each part stands."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

from ...core.layout import lines_in, on_one_line, wrap_width
from ...core.links import Span

Kind = Literal["paragraph", "heading", "item", "cell", "cue"]

_START = attrgetter("start")


class Style(NamedTuple):
    """Inline markup, as its format writes it. What stands alone, such as an image, has no `closing`."""

    name: str  # as in HTML, whatever the format
    opening: str
    closing: str = ""


class Run(NamedTuple):
    """Text that has one set of styles and is in one piece in the file. A lone `code` is a run with no text."""

    start: int
    in_file: Span
    styles: tuple[Style, ...] = ()
    code: Style | None = None
    is_spaced: bool = False  # whether a code has a blank on both sides, of which the text keeps only the first


class Block(NamedTuple):
    start: int
    kind: Kind = "paragraph"
    place: str = ""  # what the format calls it, such as `paragraph 7`
    time: tuple[float, float] | None = None  # of a cue, in seconds


class Tag(NamedTuple):
    kind: Literal["open", "close", "lone"]
    style: Style


@dataclass(frozen=True)
class Document:
    """
    The text of a file, as a reader sees it.

    Attributes:
        text: If there are `blocks`, a blank line divides those, and a single line break is one that a sentence may go
            on across, as from cue to cue.
        runs: They cover the text, in order.
        blocks: Plain text has none.
        typed: The file's own characters, which `runs` point into. A DOCX has none, so its runs point into `text`.
        width: That at which plain text is wrapped, if it is.
    """

    text: str
    runs: Sequence[Run]
    blocks: Sequence[Block] = ()
    typed: str = ""
    width: int | None = None

    @classmethod
    def plain(cls, text: str) -> "Document":
        """Take a text as it is."""
        return cls(text, [Run(0, (0, len(text)))], typed=text, width=wrap_width(lines_in(text)))

    def block_at(self, offset: int) -> Block:
        index = bisect_right(self.blocks, offset, key=_START) - 1
        return self.blocks[index] if index >= 0 else Block(0)

    def span_in_file(self, start: int, end: int) -> Span:
        """Return where a span of the text is among the file's characters."""
        if not self.typed:
            return start, end
        first = self._offset_in_file(start)
        return first, max(first, self._offset_in_file(end, is_end=True)) if end > start else first

    def _offset_in_file(self, offset: int, is_end: bool = False) -> int:
        index = max(bisect_right(self.runs, offset - is_end, key=_START) - 1, 0)
        run = self.runs[index]
        if offset == self._end_of(index):  # an entity is longer in the file than in the text
            return run.in_file[1]
        return min(run.in_file[0] + offset - run.start, run.in_file[1])

    def _end_of(self, index: int) -> int:
        return self.runs[index + 1].start if index + 1 < len(self.runs) else len(self.text)

    @cached_property
    def _line_ends(self) -> list[int]:
        end = "\n" if "\n" in self.typed else "\r"
        return [offset for offset, character in enumerate(self.typed) if character == end]

    def line_at(self, offset: int) -> int:
        """Return the line of the file, from 1, that has this character of the text. In a DOCX it is always 1."""
        return bisect_left(self._line_ends, self._offset_in_file(offset)) + 1

    def place_at(self, offset: int) -> str:
        """Say where a person would find this character of the text, as in `line 6, cue 2`."""
        line = f"line {self.line_at(offset)}" if self.typed else ""
        return ", ".join(filter(None, [line, self.block_at(offset).place]))

    def time_at(self, offset: int, is_end: bool = False) -> float | None:
        """Return when a cue reaches this offset, if it is spoken at an even pace."""
        index = bisect_right(self.blocks, offset - is_end, key=_START) - 1
        if index < 0 or not (time := self.blocks[index].time):
            return None
        start = self.blocks[index].start
        end = self.blocks[index + 1].start if index + 1 < len(self.blocks) else len(self.text)
        length = len(self.text[start:end].rstrip())
        return time[0] + (time[1] - time[0]) * min((offset - start) / length, 1)

    def with_tags(self, start: int, end: int) -> Iterator[str | Tag]:
        """Yield a span's text, on one line, and its tags. A style that reaches past the span is closed at its edge."""
        opened: list[Style] = []
        for run, first, last in self._runs_in(start, end):
            before, after = self.text[max(first - 1, start) : first], self.text[last : min(last + 1, end)]
            text = on_one_line(self.text[first:last], before, after)
            if not (text or run.code):
                continue
            while opened != list(run.styles[: len(opened)]):
                yield Tag("close", opened.pop())
            for style in run.styles[len(opened) :] if text.strip() or run.code else ():
                opened.append(style)
                yield Tag("open", style)
            yield Tag("lone", run.code) if run.code else text
            if run.is_spaced and start < run.start < end:
                yield " "
        yield from (Tag("close", style) for style in reversed(opened))

    def _runs_in(self, start: int, end: int) -> Iterator[tuple[Run, int, int]]:
        """Yield the runs of a span, each with its part of it. A code between two sentences goes with the first."""
        follows_text = bool(self.text[max(start - 1, 0) : start].strip())
        first = max(bisect_left(self.runs, start, key=_START) - 1, 0)
        for index in range(first, bisect_right(self.runs, end, key=_START)):
            run = self.runs[index]
            if not (run.code and run.start == start and follows_text):
                yield run, max(run.start, start), min(self._end_of(index), end)
