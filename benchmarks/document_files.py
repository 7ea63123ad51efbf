"""Write a document with gold groups as people would have it: as HTML, DOCX, subtitles or the text of a PDF."""

import random
import re
from collections.abc import Callable, Iterator
from html import escape
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import docx
from document_sets import Document
from icu4py.breakers import LineBreaker

from hf_nmt_align.core.layout import is_finished, width_of

RUNNING_HEADS = "The Weekly Review", "Wochenschau 2019"


class Line(NamedTuple):
    text: str
    time: tuple[float, float]
    starts_paragraph: bool


def _is_headline(text: str) -> bool:
    """A line with no full stop ends its paragraph, except in Thai, which has none."""
    return not (is_finished(text) or re.search("[ก-ฮ]", text))


def _sides(document: Document, generator: random.Random) -> list[list[Line]]:
    """Give both sides the same paragraphs, but for one break in ten, and the same times, but for a delay and noise."""
    sides, clock = [[], []], 5.0
    for number, group in enumerate(document.gold):
        texts = [[document[side][k] for k in group[side]] for side in range(2)]
        duration = 1 + len("".join(texts[0] or texts[1])) / 16
        is_break = generator.random() < 0.35 or (bool(sides[0]) and _is_headline(sides[0][-1].text))
        for side, own in enumerate(texts):
            starts = number < 2 or is_break != (generator.random() < 0.05)
            edges = [clock + duration * done / len("".join(own)) for done in accumulate(map(len, own))]
            for k, (text, start, end) in enumerate(zip(own, [clock, *edges], edges, strict=False)):
                shift = side * (1.7 + 0.001 * clock + generator.uniform(-0.3, 0.3))
                follows_headline = bool(sides[side]) and _is_headline(sides[side][-1].text)
                sides[side].append(Line(text, (start + shift, end + shift), (starts and not k) or follows_headline))
        clock += duration + generator.choice([0.1, 0.1, 0.5, 2])
    return sides


def _paragraphs(lines: list[Line]) -> list[str]:
    paragraphs = []
    for line in lines:
        if line.starts_paragraph or not paragraphs:
            paragraphs.append(line.text)
        else:
            paragraphs[-1] += " " * (not re.search("[。！？][”」]?$", paragraphs[-1])) + line.text
    return paragraphs


def _wrapped(text: str, width: int, hyphenates: bool = False) -> list[str]:
    lines = [""]
    for word in LineBreaker(text, "und"):
        room = width - width_of(lines[-1])
        if width_of(word.rstrip()) <= room or not lines[-1]:
            lines[-1] += word
        elif hyphenates and re.fullmatch(r"[A-Za-z][a-zäöüß]{6,}\W*", word) and 4 <= room < len(word.rstrip(" .,")) - 2:
            lines[-1] += f"{word[: room - 1]}-"
            lines.append(word[room - 1 :])
        else:
            lines.append(word)
    return [line.strip() for line in lines]


def _styled(text: str, generator: random.Random) -> Iterator[tuple[str, bool]]:
    """Cut a text into runs, and say of each whether it is bold."""
    edges = sorted(generator.sample(range(len(text) + 1), min(4, len(text) + 1)))
    for k, (start, end) in enumerate(zip([0, *edges], [*edges, len(text)], strict=True)):
        yield text[start:end], k == 1


def write_html(lines: list[Line], path: Path, side: int, generator: random.Random) -> None:
    blocks = []
    for k, paragraph in enumerate(_paragraphs(lines)):
        runs = (
            f"<b>{escape(text)}</b>" if is_bold else escape(text) for text, is_bold in _styled(paragraph, generator)
        )
        blocks.append(("<p class='body'>{}\n" if k else "<h1>{}</h1>\n").format("".join(runs)))
    head = "<head><meta charset=utf-8><style>p { margin: 0 }</style><script>if (a < 1) track('Page 1.')</script></head>"
    path.write_text(
        f"<!DOCTYPE html>\n<html>{head}\n<body><!-- The article. -->\n{''.join(blocks)}</body></html>", "utf-8"
    )


def write_docx(lines: list[Line], path: Path, side: int, generator: random.Random) -> None:
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = RUNNING_HEADS[side]
    file.sections[0].footer.paragraphs[0].text = "Page 1"
    for k, text in enumerate(_paragraphs(lines)):
        paragraph = file.add_paragraph(style=None if k else "Heading 1")
        for run, is_bold in _styled(text, generator):
            paragraph.add_run(run).bold = is_bold
    file.save(path)


def write_srt(lines: list[Line], path: Path, side: int, generator: random.Random) -> None:
    def stamp(time: float) -> str:
        return f"00:{time // 60:02.0f}:{time % 60:06.3f}".replace(".", ",")

    cues, is_balanced = [], generator.random() < 0.5  # a subtitler fills each cue, or evens them out
    for text, (start, end), _ in lines:
        rows = _wrapped(text, 42)
        if is_balanced:
            rows = _wrapped(text, width_of(text) // (len(rows) + len(rows) % 2) + 5)
        pace = (end - start) / len("".join(rows))
        for first in range(0, len(rows), 2):
            own = rows[first : first + 2]
            times = start, start + pace * len("".join(own))
            start = times[1]
            shown = ("<i>{}</i>" if generator.random() < 0.1 else "{}").format("\n".join(own))
            cues.append(f"{len(cues) + 1}\n{stamp(times[0])} --> {stamp(times[1] - 0.04)}\n{shown}\n\n")
    path.write_text("".join(cues), "utf-8")


def write_pages(lines: list[Line], path: Path, side: int, generator: random.Random) -> None:
    """Half of the files have form feeds between their pages."""
    rows = [row for paragraph in _paragraphs(lines) for row in (*_wrapped(paragraph, 72, hyphenates=True), "")]
    length, feed = generator.randint(12, 20), generator.choice(["", "\f"])
    foot = generator.choice(["{}", "- {} -", "Page {} of 9", "Foreign news                         {}"])
    pages = [rows[first : first + length] for first in range(0, len(rows), length)]
    if len(pages) > 1:
        pages = [[RUNNING_HEADS[side], "", *page, "", foot.format(k), ""] for k, page in enumerate(pages, 1)]
    path.write_text("".join("\n".join(page) + f"\n{feed}" for page in pages), "utf-8")


WRITERS: dict[str, Callable[[list[Line], Path, int, random.Random], None]] = {
    "html": write_html,
    "docx": write_docx,
    "srt": write_srt,
    "txt": write_pages,
}


def written(document: Document, ending: str, folder: Path) -> list[Path]:
    """Write both sides in the format of this ending, and return the two files."""
    generator = random.Random(document.source[0])
    paths = [folder / f"{name}.{ending}" for name in ("source", "target")]
    for side, (lines, path) in enumerate(zip(_sides(document, generator), paths, strict=True)):
        WRITERS[ending](lines, path, side, generator)
    return paths


def letters(text: str) -> str:
    """Return what wrapping cannot change in a text."""
    return re.sub(r"[\W_]", "", text)


def gold_spans(document: Document) -> list[list[tuple[int, int]]]:
    """Return each gold group's span on both sides, counting only `letters`."""
    starts = [[0, *accumulate(len(letters(line)) for line in side)] for side in document[:2]]
    return [
        [(own[side[0]], own[side[-1] + 1]) if side else (0, 0) for side, own in zip(group, starts, strict=True)]
        for group in document.gold
    ]
