"""
Find the running heads and page numbers in text that was taken from a PDF.

A line that is dropped is lost, so each needs evidence: a form feed beside it, the form of a page number, a place in the
middle of a sentence, or like lines at the other pages' edges.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from ...core.layout import LINE, is_finished, width_of, wrap_width

_PAGE = (
    r"page|seite|p[aá]gina|pág|strona|strana|str|sida|sivu|sayfa|trang|[ps](?=\.)"
    r"|страница|стр|σελίδα|(?:ال)?صفحة|หน้า|第"
)
_PAGE_NUMBER = regex.compile(
    rf"(?i)[-–—\[(|•· ]*(?P<word>(?:{_PAGE})\.? ?)?\d{{1,4}}(?: ?(?:/|[^\W\d]{{1,3}}|页[，,/ ]*共) ?\d{{1,4}})?"
    r"(?P<word> ?(?:页|頁|ページ|쪽))?[-–—\])|•· ]*"
)
_BETWEEN_DASHES = re.compile(r"[-–—].*[-–—]")
_ROMAN_NUMBER = re.compile(r"[-–— ]*(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})[-–— ]*")
_NUMBER_SET_APART = regex.compile(
    rf"(?i)(?:\s{{3}}|\t|\| |\b(?:{_PAGE}) )\d{{1,4}}(?: ?(?:/|\w{{2,3}}) ?\d+)?$|^\d{{1,4}}(?:\s{{3}}|\t| \|)"
)
_DIVISION = re.compile(
    r"(?i)(?:chapter|chapitre|cap[ií]tulo|capitolo|kapitel|глава|article|artikel|section|part|teil|§) ?\d+"
    r"|第 ?\d+ ?[章条]"
)
_NUMBER = re.compile(r"\d{1,9}")
_FORMAT_MARK = regex.compile(r"\p{Cf}")
_HAS_NO_FULL_STOP = regex.compile(r"[\p{Thai}\p{Lao}]")
_EDGE = 3  # how many lines at the top or the foot of a page may be other than its text
_SHORTEST_PAGE = 4  # lines
_LONGEST_HEAD = 250  # characters


class Line(NamedTuple):
    """A line that is not blank. Its span leaves out the blanks at its ends."""

    start: int
    end: int
    text: str
    number: int  # blank lines count too
    starts_page: bool  # after a form feed

    @property
    def template(self) -> str:
        """What stays the same in a running head from page to page."""
        return " ".join(_NUMBER.sub(" ", self.text).split())


def lines_of(text: str) -> list[Line]:
    lines, starts_page = [], False
    for number, found in enumerate(LINE.finditer(text)):
        if stripped := _FORMAT_MARK.sub("", found[0]).strip():
            start = found.start() + len(found[0]) - len(found[0].lstrip())
            lines.append(Line(start, found.start() + len(found[0].rstrip()), stripped, number, starts_page))
            starts_page = False
        starts_page = starts_page or found[1] == "\f"
    return lines


def page_furniture(lines: Sequence[Line]) -> set[int]:
    """Return the indices of the lines that belong to a page and not to its text."""
    pages = _Pages(lines)
    found = set(pages.plain_furniture())
    return pages.with_running_heads(found) if found or pages.turns else set()


class _Pages:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.turns = {k for k, line in enumerate(lines) if line.starts_page}
        self._lines = lines
        self._width = wrap_width(line.text for line in lines)
        self._alike: dict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(lines):
            self._alike[line.template].append(index)

    def plain_furniture(self) -> Iterator[int]:
        """Yield the lines that are furniture by themselves or as a series. With form feeds, it is beside one."""
        for indices in self._alike.values():
            indices = [k for k in indices if len(self._lines[k].text) < _LONGEST_HEAD]
            indices = [k for k in indices if not self.turns or self._is_near_turn(k, _EDGE)]
            yield from indices if self._are_a_series(indices) else filter(self._is_page_number, indices)

    def _are_a_series(self, indices: Sequence[int]) -> bool:
        """Whether like lines come once a page. `Article 1` and `Article 2` count up too, but cut no sentence in two."""
        lines = [self._lines[k] for k in indices]
        if len(lines) < 2 or any(b - a < _SHORTEST_PAGE for a, b in pairwise(indices[:-1])):
            return False
        if any(is_finished(line.text) for line in lines) or self._are_divisions(indices):
            return False
        numbers = [list(map(int, _NUMBER.findall(line.text))) for line in lines]
        steps = [[b - a for a, b in zip(*both, strict=False) if a != b] for both in pairwise(numbers)]
        stand_alone = all(map(self._stands_alone, indices))
        if not any(steps):
            return stand_alone and (self._are_evenly_spaced(lines) or any(map(self._surely_interrupts, indices)))
        if sum(step in ([1], [2]) for step in steps) < 0.8 * len(steps):
            return False
        look_so = all(_NUMBER_SET_APART.search(line.text) or _PAGE_NUMBER.fullmatch(line.text) for line in lines)
        if look_so and stand_alone and self._width is not None:
            return True
        return self._are_evenly_spaced(lines) or 4 * sum(map(self._interrupts, indices)) >= len(indices)

    def _are_divisions(self, indices: Collection[int]) -> bool:
        """Whether they are the headings of chapters or the like, which may each start a page."""
        texts = {self._lines[k].text for k in indices}
        return len(texts) == len(indices) and all(map(_DIVISION.fullmatch, texts))

    def _are_evenly_spaced(self, lines: Sequence[Line]) -> bool:
        lengths = [after.number - before.number for before, after in pairwise(lines[:-1])]  # the last page is short
        return self._width is not None and len(lengths) > 1 and min(lengths) >= max(15, max(lengths) - 1)

    def _is_page_number(self, index: int) -> bool:
        text = self._lines[index].text
        is_at_turn = bool(self.turns) and self._is_near_turn(index, 1)
        if _ROMAN_NUMBER.fullmatch(text):
            return is_at_turn
        if found := _PAGE_NUMBER.fullmatch(text):
            is_plainly_one = found["word"] or _BETWEEN_DASHES.fullmatch(text) or self._interrupts(index)
            return is_at_turn or (bool(is_plainly_one) and self._stands_alone(index))
        if is_finished(text) or not self._stands_alone(index):
            return False
        if _NUMBER_SET_APART.search(text):
            return is_at_turn or self._interrupts(index)
        return (text[0].isdecimal() or text[-1].isdecimal()) and self._surely_interrupts(index)

    def _is_near_turn(self, index: int, reach: int) -> bool:
        """Whether it is among so many first or last lines of a page."""
        edges = range(index - reach + 1, index + reach + 1)
        return 0 in edges or len(self._lines) in edges or not self.turns.isdisjoint(edges)

    def _stands_alone(self, index: int) -> bool:
        around = self._lines[max(index - 1, 0) : index + 2]
        return all(after.number - before.number > 1 for before, after in pairwise(around))

    def _is_set_off(self, index: int) -> bool:
        """Whether it is unlike a row of a table, which has more rows with numbers right beside it."""
        line = self._lines[index]
        beside = (one for one in self._lines[max(index - 1, 0) : index + 2] if abs(one.number - line.number) == 1)
        return not any(_NUMBER_SET_APART.search(one.text) for one in beside)

    def _is_full(self, line: Line) -> bool:
        return self._width is not None and width_of(" ".join(line.text.split())) > 0.75 * self._width

    def _interrupts(self, index: int) -> bool:
        """Whether a short line, with any others beside it, follows a full one that stops in mid-sentence."""
        own = self._lines[index]
        if self._is_full(own) or _DIVISION.fullmatch(own.text) or not self._is_set_off(index):
            return False
        for line in reversed(self._lines[max(index - _EDGE + 1, 0) : index]):
            if is_finished(line.text) or line.text[-1] in ":;：":
                return False
            if self._is_full(line):
                return not _HAS_NO_FULL_STOP.match(line.text[-1])
        return False

    def _surely_interrupts(self, index: int) -> bool:
        """Whether that sentence also goes on after it, in lower case."""
        following = self._lines[index + 1 : index + _EDGE]
        text = next((line for line in following if self._is_full(line) or is_finished(line.text)), None)
        return self._interrupts(index) and text is not None and text.text[0].islower()

    def with_running_heads(self, known: set[int]) -> set[int]:
        """Add the lines that come again and again where a page starts or ends, and hardly anywhere else."""
        furniture, settled = set(known), set[str]()
        for _ in range(_EDGE):  # each round takes one more line from every edge
            edges = {0, len(self._lines), *self.turns, *furniture, *(k + 1 for k in furniture)}
            at_edges: dict[str, set[int]] = defaultdict(set)
            for index in {k for edge in edges for k in (edge - 1, edge) if 0 <= k < len(self._lines)}:
                at_edges[self._lines[index].template].add(index)
            for template in at_edges.keys() - settled:
                indices = at_edges[template]
                if len(indices) >= max(2, 2 * len(self._alike[template]) / 3) and not self._are_text(indices):
                    furniture |= indices
                    settled.add(template)  # so a title stays, under a running head that repeats it
                else:
                    furniture |= {k for k in indices if self._stands_alone(k) and self._surely_interrupts(k)}
        return furniture

    def _are_text(self, indices: set[int]) -> bool:
        """Whether like lines at the edges of pages are headings, or the ends of like sentences, as `he said.` is."""
        return self._are_divisions(indices) or all(map(self._ends_a_sentence, indices))

    def _ends_a_sentence(self, index: int) -> bool:
        before, line = self._lines[index - 1], self._lines[index]
        goes_on = line.text[0].islower() or (line.number == before.number + 1 and not is_finished(before.text))
        return goes_on and is_finished(line.text)
