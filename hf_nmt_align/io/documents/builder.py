"""Put a `Document` together from what a format's reader finds, piece by piece."""

import re
from collections.abc import Iterable
from dataclasses import replace

import regex

from ...core.errors import AlignmentError
from ...core.layout import gap_at_wrap
from ...core.sentences import MAX_CHARACTERS
from ..markup.tokens import Token, paired
from .document import Block, Document, Kind, Run, Style

MAX_BLOCKS = 200_000
MAX_RUNS = 500_000

_INVISIBLE = "\u00ad\u202a-\u202e\ufeff"  # soft hyphens, and the marks that embed a direction
_PIECE = re.compile(rf"(?P<blank>[ \t\r\n\f]+)|[^ \t\r\n\f{_INVISIBLE}]++(?: [^ \t\r\n\f{_INVISIBLE}]++)*+")
_HAS_CONTENT = regex.compile(r"[\p{L}\p{N}]")


class Builder:
    """
    Collects blocks of text. White space collapses as in a browser, and a block with no letter or digit is left out.

    Attributes:
        styles: Those that the next text is to have, outermost first.
    """

    def __init__(self, typed: str = "") -> None:
        self.styles: list[Style] = []
        self._typed = typed
        self._parts: list[str] = []
        self._runs: list[Run] = []
        self._blocks: list[Block] = []
        self._length = 0
        self._next, self._divider = Block(0), "\n\n"
        self._pending: list[tuple[str, Run]] = []  # the open block's runs, which have no `start` yet

    def start_block(
        self, kind: Kind, place: str = "", time: tuple[float, float] | None = None, may_go_on: bool = False
    ) -> None:
        """With `may_go_on`, its first sentence may have begun in the block before."""
        self._end_block()
        self._next = Block(0, kind, place, time)
        self._divider = "\n" if may_go_on else "\n\n"

    def add_text(self, text: str, start: int = 0, end: int | None = None) -> None:
        """`start` is the text's offset in the file. Give its `end` there too, if it is not typed as it reads."""
        require_at_most(MAX_CHARACTERS, len(text) - sum(map(text.count, " \t\r\n")), "characters of text")
        styles = tuple(self.styles)
        for piece in _PIECE.finditer(text):
            last = end if end is not None and piece.end() == len(text) else start + piece.end()
            spelt = piece[0]
            if piece["blank"]:
                spelt = "\r" if "\n" in spelt else " "  # what a wrap stands for depends on the text that follows
            self._hold(spelt, Run(0, (start + piece.start(), last), styles))

    def add_code(self, code: Style, start: int = 0) -> None:
        self._hold("", Run(0, (start, start), tuple(self.styles), code))

    def break_line(self, start: int = 0) -> None:
        self._hold("\n", Run(0, (start, start), tuple(self.styles)))

    def _hold(self, text: str, run: Run) -> None:
        self._pending.append((text, run))
        require_at_most(MAX_RUNS, len(self._runs) + len(self._pending), "runs of text")

    def add_tokens(self, located: Iterable[tuple[Token, int]]) -> None:
        """Add tags and text, each with its offset in the file. A tag that has no partner becomes a lone code."""
        located = list(located)
        tokens = paired([replace(token, needs_partner=False) for token, _ in located], "document", is_forgiving=True)
        closings = _closings(tokens)
        for index, (token, (_, start)) in enumerate(zip(tokens, located, strict=True)):
            if token.kind == "open":
                self.styles.append(Style(token.name, token.markup, closings[index]))
            elif token.kind == "close":
                self.styles.pop()
            elif token.kind == "lone":
                self.add_code(Style(token.name, token.markup), start)
                if token.name == "br":
                    self.break_line(start)
            else:
                self._add_as_typed(token, start)

    def _add_as_typed(self, token: Token, start: int) -> None:
        """Add a text in runs, so that an entity or an escape does not shift the offsets after it."""
        done = 0
        for index in [k for k, spelt in enumerate(token.spelling) if len(spelt) != 1]:
            end = start + index - done + len(token.spelling[index])
            self.add_text(token.text[done : index + 1], start, end)
            done, start = index + 1, end
        self.add_text(token.text[done:], start)

    @property
    def last_character(self) -> str:
        """The one that the open block ends with so far, if any."""
        return next((text[-1] for text, _ in reversed(self._pending[-9:]) if text), "")

    def finish(self) -> Document:
        self._end_block()
        return Document("".join(self._parts), self._runs or [Run(0, (0, 0))], self._blocks, self._typed)

    def _end_block(self) -> None:
        pending, self._pending = self._pending, []
        if not any(_HAS_CONTENT.search(text) for text, _ in pending):
            return
        if self._parts:
            end = self._runs[-1].in_file[1]
            self._append(self._divider, Run(0, (end, end)))
        self._blocks.append(self._next._replace(start=self._length))
        require_at_most(MAX_BLOCKS, len(self._blocks), "blocks")
        for text, run in _with_single_blanks(pending):
            self._append(text, run)

    def _append(self, text: str, run: Run) -> None:
        self._parts.append(text)
        self._runs.append(Run(self._length, *run[1:]))
        self._length += len(text)
        require_at_most(MAX_CHARACTERS, self._length, "characters of text")


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise AlignmentError(f"it has more than {limit:,} {what}, which is the limit")


def _with_single_blanks(runs: list[tuple[str, Run]]) -> list[tuple[str, Run]]:
    """Keep one blank between two texts, and none at either end. Two line breaks in a row end a paragraph."""
    kept: list[tuple[str, Run]] = []
    before, blanks, position = "", list[str](), 0
    for text, run in runs:
        if text in (" ", "\r", "\n"):
            if before and not blanks:
                position = len(kept)
                kept.append(("", run))
            elif kept and kept[-1][1].code and blanks:
                kept[-1] = "", kept[-1][1]._replace(is_spaced=True)
            blanks.append(text)
            continue
        if text and before and blanks:
            space = " " if "\r" not in blanks else gap_at_wrap(before, text[0])
            kept[position] = "\n" * min(blanks.count("\n"), 2) or space, kept[position][1]
        if text:
            before, blanks = text[-1], []
        kept.append((text, run))
    return [(text, run) for text, run in kept if text or run.code]


def _closings(tokens: list[Token]) -> dict[int, str]:
    """Return the markup that closes each opening tag, by that tag's index."""
    closings, opened = {}, []
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(index)
        elif token.kind == "close":
            closings[opened.pop()] = token.markup
    return closings
