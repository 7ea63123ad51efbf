"""Read the dialogue of an SRT or WebVTT file. Each cue is a block with its time, and a sentence may span several."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

import regex
import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from ...core.errors import AlignmentError
from ..markup.tokens import Token, plain_text, typed_text
from .builder import Builder
from .document import Document

_TIMING_BEFORE_TEXT = re.compile(
    r"^[ \t]*[0-9][0-9:.,]*[ \t]*--?>.*\n(?: +\r?\n)?(?=.*\S)(?!\d+\s*?\n.*-->)", re.MULTILINE
)
_TAG = re.compile(
    r"(<rt>[^<]*(?:</rt>)?|</?(?:[ibusvc]|font|lang|ruby)\b[^<>]*>|<[0-9:.]+>|\{\\[^{}]*\})", re.IGNORECASE
)
_LEADING_TAGS = rf"\A(?:\s|\p{{Cf}}|(?i:{_TAG.pattern}))*+"
_DASH = regex.compile(rf"{_LEADING_TAGS}(?P<mark>(?:[-‐–—](?![0-9])|>>|&gt;&gt;) *)")
_BEFORE_DASH = regex.compile(r"[\p{Sentence_Terminal}…] +(?=[-‐–—] ?\p{L})")
_OPENING_DOTS = regex.compile(rf"{_LEADING_TAGS}(?P<mark>(?:\.\.\.|…) *)")
_CLOSING_DOTS = regex.compile(r"(?P<mark>\.\.\.|…)(?:</\w+>|\s)*$")
_SOUND = regex.compile(r"\s*(?:\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）)\s*")
_LONG_PAUSE = 5.0  # seconds


class _Line(NamedTuple):
    start: int
    typed: str

    @property
    def text(self) -> str:
        return _TAG.sub("", self.typed).strip()

    def without(self, pattern: regex.Pattern[str]) -> "_Line":
        """Blank out the `mark` that the pattern finds, which keeps the offsets."""
        found = pattern.search(self.typed)
        start, end = found.span("mark") if found else (0, 0)
        return self._replace(typed=self.typed[:start] + " " * (end - start) + self.typed[end:])


class _Cue(NamedTuple):
    number: int
    time: tuple[float, float]
    lines: list[_Line]


def read_subtitles(typed: str) -> Document:
    cues = _without_repeats(list(_cues(re.sub("\r(?!\n)", "\n", typed))))
    for cue, following in pairwise(cues):
        if _OPENING_DOTS.match(following.lines[0].typed):  # dots on both sides only say that the sentence goes on
            cue.lines[-1] = cue.lines[-1].without(_CLOSING_DOTS)
            following.lines[0] = following.lines[0].without(_OPENING_DOTS)

    builder, open_until = Builder(typed), -1.0
    for cue in cues:
        place = f"cue {cue.number} at {timedelta(seconds=int(cue.time[0]))}"
        for turn, time in _turns(cue):
            is_sound = bool(_SOUND.fullmatch(" ".join(line.text for line in turn)))
            may_go_on = time[0] < open_until and not (is_sound or _DASH.match(turn[0].typed))
            builder.start_block("cue", place, time, may_go_on)
            builder.add_tokens(token for line in turn for token in _tokens(line.without(_DASH)))
            open_until = -1.0 if is_sound else time[1] + _LONG_PAUSE
    return builder.finish()


def _cues(source: str) -> Iterator[_Cue]:
    """Parse the cues, and find each in the file. The parser passes over a malformed one, which must not go unseen."""
    lines = re.split("\r?\n", source)
    first = next((k for k, line in enumerate(lines) if line.strip()), 0)
    format = "vtt" if lines[first].lstrip().startswith("WEBVTT") else "srt"
    try:
        parsed = webvtt.from_buffer([lines[first].strip(), *lines[first + 1 :]], format=format)
    except (MalformedCaptionError, MalformedFileError) as error:
        raise AlignmentError(f"it does not start as an SRT or WebVTT file does: {error}") from None
    captions = (caption for caption in parsed.captions if caption.raw_text.strip())

    number = position = 0
    for timing in _TIMING_BEFORE_TEXT.finditer(source):
        number += source.count("-->", position, timing.end())
        position = timing.end()
        caption = next(captions, None)
        own = [line.strip() for line in caption.lines if line.strip()] if caption else []
        if not (caption and source[position : position + len(own[0]) + 100].lstrip().startswith(own[0])):
            line = source.count("\n", 0, timing.start()) + 1
            raise AlignmentError(f"the cue at line {line} has a malformed time, or no number above it")
        starts = [position := source.find(text, position + len(before)) for before, text in pairwise(["", *own])]
        time = caption.start_time.in_milliseconds() / 1000, caption.end_time.in_milliseconds() / 1000
        yield _Cue(number, time, list(_by_speaker(list(map(_Line, starts, own)))))


def _by_speaker(lines: list[_Line]) -> Iterator[_Line]:
    """In a cue that starts with a dash, a dash after a sentence's end is another speaker's, even on the same line."""
    for line in lines:
        cuts = [found.end() for found in _BEFORE_DASH.finditer(line.typed)] if _DASH.match(lines[0].typed) else []
        for start, end in pairwise([0, *cuts, len(line.typed)]):
            yield _Line(line.start + start, line.typed[start:end])


def _without_repeats(cues: list[_Cue]) -> list[_Cue]:
    """In captions that roll up, each cue starts with the last line of the one before."""
    repeats = [False, *(cue.lines[0].text == before.lines[-1].text for before, cue in pairwise(cues))]
    if sum(repeats) < max(2, len(cues) / 2):
        return cues
    cut = (cue._replace(lines=cue.lines[is_repeat:]) for cue, is_repeat in zip(cues, repeats, strict=True))
    return [cue for cue in cut if cue.lines]


def _turns(cue: _Cue) -> Iterator[tuple[list[_Line], tuple[float, float]]]:
    """Divide a cue where another speaker or a sound starts, and share out its time by length."""
    turns: list[list[_Line]] = []
    for line in cue.lines:
        is_own_turn = _DASH.match(line.typed) or line.typed.startswith("<v") or _SOUND.fullmatch(line.text)
        if not turns or is_own_turn or _SOUND.fullmatch(turns[-1][-1].text):
            turns.append([])
        turns[-1].append(line)
    start, end = cue.time
    pace = (end - start) / sum(len(line.typed) for line in cue.lines)
    for turn in turns:
        duration = pace * sum(len(line.typed) for line in turn)
        yield turn, (start, start + duration)
        start += duration


def _tokens(line: _Line) -> Iterator[tuple[Token, int]]:
    offset = line.start
    for index, part in enumerate(_TAG.split(line.typed + "\n")):
        name = re.match(r"</?([a-z]+)|", part.lower())[1] or ""  # type: ignore[index]
        if index % 2 == 0:
            yield typed_text(part) if "&" in part else plain_text(part, str), offset
        elif part.startswith("{"):
            yield Token("lone", part, name="position"), offset
        elif name not in ("", "rt", "ruby"):  # a tag with no name is the time of a word
            yield Token("close" if part.startswith("</") else "open", part, name=name), offset
        offset += len(part)
