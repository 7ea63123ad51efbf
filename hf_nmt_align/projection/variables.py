"""Place the codes that stand for words, such as `%s` or Angular's `<x id="INTERPOLATION"/>`, and give them spaces."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..core.languages import is_head_final
from ..core.links import Link, Span
from ..core.sentences import UNSPACED_SCRIPT, Sentence
from ..io.markup.segment import Element
from .matching import Place
from .projector import SpanProjector, words_touching

_LAYOUT = re.compile(r'(?i)line_break|"lb"|\bbr\b|\\[nrt]|[&#]x?(?:9|10|a);')
_EMPTY_PAIR = re.compile(r"""(['"])\s*\1|[(\[«„“‘「（]\s*[)\]»“”’」）]""")
_HOLE = 2.0  # what a gap gains if a word is plainly missing there. A neighbour's link gains up to 1


def is_variable(element: Element, text: str) -> bool:
    """Whether an element stands in the `text` as a word would, and holds no words of its own."""
    if element.placeholder:
        return True
    if element.wraps:
        rest = text[element.start : element.end]
        for child in element.children:
            rest = rest.replace(child.placeholder, "", 1)
        holds_variables = bool(element.children) and all(is_variable(child, text) for child in element.children)
        return holds_variables and not rest.strip() and not element.tag.role
    is_joined = any(_is_letter(text[max(offset, 0) : offset + 1]) for offset in (element.start - 1, element.end))
    return element.tag.name in ("x", "ph") and not is_joined and not _LAYOUT.search(element.opening)


def _is_letter(character: str) -> bool:
    """Of a script that has spaces between its words."""
    return character.isalnum() and not UNSPACED_SCRIPT.match(character)


class _Run(NamedTuple):
    """Variables with no word between them, which stay together, and the source's words on either side."""

    variables: list[Element]
    before: int
    after: int


class VariablePlacer:
    """
    Chooses among the gaps between the target's `units`. Gap k is before unit k.

    A gap is good if a word is plainly missing there, or if it is beside the translations of the variable's neighbours.
    """

    def __init__(
        self,
        source: Sentence,
        target: str,
        units: Sequence[Span],
        links: Mapping[Link, float],
        language: str | None,
    ) -> None:
        self._source, self._target, self._units = source, target, units
        self._links, self._projector = links, SpanProjector(links, len(units))
        self._is_head_final = is_head_final(language)

    def places(self, variables: Sequence[Element], room: Place, allowed: np.ndarray) -> dict[Element, Place]:
        """Place the variables within the `room`, in the `allowed` gaps. (units + 1,) bool"""
        runs, gaps = self._runs(variables), np.flatnonzero(allowed).tolist()
        filled = self._source.text  # its own odd spaces are no holes when the target has them too
        for variable in reversed(variables):
            filled = f"{filled[: variable.start]}x{filled[variable.end :]}"
        holes = np.array([[self._is_hole(run, gap, room, filled) for gap in gaps] for run in runs])
        anchors = np.array([[self._anchoring(run, gap) for gap in gaps] for run in runs])
        order = np.array(
            [np.isin(gaps, self._projector.best_gaps((run.before + 1, run.after), allowed)) for run in runs]
        )
        # All else being equal, the variables keep their order and their share of the way.
        shares = np.array([[run.after / max(len(self._source), 1)] for run in runs])
        drift = abs(shares - np.array(gaps) / max(len(self._units), 1))
        scores = _HOLE * holes + anchors + 0.3 * order - 0.2 * drift

        chosen: dict[int, int] = {}
        for _ in runs:
            row, column = map(int, np.unravel_index(scores.argmax(), scores.shape))
            chosen[row] = column
            scores[:, column] -= _HOLE + 1  # the source has words between two runs
            scores[row] = -np.inf

        places: dict[Element, Place] = {}
        for column, rows in groupby(sorted(chosen, key=lambda row: (chosen[row], row)), chosen.__getitem__):
            own = list(rows)
            is_only_choice = len(runs) == holes[own[0]].sum() == 1
            is_anchored = anchors[own[0], column] > 0.8 and anchors[own[0]].argmax() == column
            is_sure = len(own) == 1 and bool(holes[own[0], column]) and (is_only_choice or is_anchored)
            is_sure |= room.start == room.end  # they are all that their parent holds
            together = [variable for row in own for variable in runs[row].variables]
            places |= self._spaced(together, gaps[column], room, "position" if is_sure else "guess")
        return places

    def _runs(self, variables: Sequence[Element]) -> list[_Run]:
        runs: list[_Run] = []
        for variable in variables:
            first, last = words_touching(self._source.offsets, variable.start, variable.end)
            if runs and runs[-1].after == first:
                runs[-1] = _Run([*runs[-1].variables, variable], runs[-1].before, last)
            else:
                runs.append(_Run([variable], first - 1, last))
        return runs

    def _space_of(self, gap: int, room: Place) -> Span:
        """Return the white space of a gap."""
        start = self._units[gap - 1][1] if gap else 0
        end = self._units[gap][0] if gap < len(self._units) else len(self._target)
        start = min(max(start, room.start), room.end)
        between = self._target[start : min(end, room.end)]  # which may hold control characters too
        return start, start + len(between) - len(between.lstrip())

    def _around(self, span: Span, room: Place) -> tuple[str, str]:
        """Return the target's characters on either side of a span. At an edge of the room there is none."""
        return self._target[max(span[0] - 1, room.start) : span[0]], self._target[span[1] : min(span[1] + 1, room.end)]

    def _is_hole(self, run: _Run, gap: int, room: Place, filled: str) -> bool:
        """Whether the target looks as if a word had been cut out."""
        start, end = self._space_of(gap, room)
        space, (left, right) = self._target[start:end], self._around((start, end), room)
        before, after = self._source.text[: run.variables[0].start], self._source.text[run.variables[-1].end :]
        if "\n" in space:  # the space that sets a file's lines is no sign, but one more may be
            return space.startswith(" ") and after.lstrip(" ").startswith(("\n", "\r"))
        if not left:
            starts_like_source = right == after[:1] and not right.isalnum() and not before.strip()
            return starts_like_source or (bool(space) and not filled[:1].isspace())
        if not right:
            return bool(space) and not filled[-1:].isspace()
        is_doubled = len(space) > 1 and space not in filled
        stands_apart = bool(space) and (right in ".,)" or (right == after[:1] and not right.isalnum()))
        return is_doubled or stands_apart or bool(_EMPTY_PAIR.fullmatch(left + space + right))

    def _anchoring(self, run: _Run, gap: int) -> float:
        """Return how well the words on either side of a gap translate those on either side of the run."""

        def link(word: int, unit: int) -> float:
            source_edge, target_edge = (word < 0, word >= len(self._source)), (unit < 0, unit >= len(self._units))
            if any(source_edge) or any(target_edge):
                return 0.4 * (source_edge == target_edge)
            mark = self._source.text_of(word, word + 1)
            is_same_mark = not mark.isalnum() and mark == self._target[slice(*self._units[unit])]
            return max(self._links.get((word, unit), 0.0), 0.9 * is_same_mark)

        # Of several words that translate a neighbour, the variable goes beside the outermost.
        left = link(run.before, gap - 1) - link(run.before, gap) / 2
        right = link(run.after, gap) - link(run.after, gap - 1) / 2
        # "%d backup codes" is `%d códigos de respaldo`, so the variable goes before the whole phrase.
        if any(link(run.after + 1, unit) > 0.5 for unit in range(max(gap - 2, 0), gap)) and link(run.after, gap):
            right /= 3
        elif gap < len(self._units) and any(link(run.after, unit) > 0.5 for unit in (gap + 1, gap + 2)):
            right = max(right, 0.8 * link(run.after + 1, gap))
        follows_word = run.before >= 0 and self._source.text_of(run.before, run.before + 1).isalpha()
        if self._is_head_final and follows_word:
            left = left / 3 + 1.5 * link(run.before, gap)
        return left + right

    def _spaced(self, variables: list[Element], gap: int, room: Place, by: str) -> dict[Element, Place]:
        """Share out the spaces that the gap has, and add those that it lacks."""
        offset, end = self._space_of(gap, room)
        left, right = self._around((offset, end), room)
        source = self._source.text
        first, last = variables[0], variables[-1]
        needs = [_needs_space(left, source[max(first.start - 1, 0) : first.start], "Ps")]
        needs += [one.end != other.start for one, other in pairwise(variables)]
        needs += [_needs_space(right, source[last.end : last.end + 1], "Pe")]

        places = {}
        for k, variable in enumerate(variables):
            spare = len(self._target[offset:end].split("\n")[0].rstrip("\r"))
            is_one_word = self._target.startswith("\u202f\u202f", offset)  # Unicode joins narrow no-break spaces
            takes_space = spare > 0 and not is_one_word and (needs[k] or spare > sum(needs[k + 1 :]))
            offset += takes_space
            places[variable] = Place(offset, offset, by, space_before=needs[k] and not takes_space)
        places[last].space_after = needs[-1] and offset == end
        return places


def _needs_space(neighbour: str, in_source: str, bracket: str) -> bool:
    """
    Whether a space goes between a variable and the target's character on one side of it.

    `in_source` is the source's character on that side, and `bracket` the category of those that enclose from there.
    """
    if not neighbour or UNSPACED_SCRIPT.match(neighbour) or unicodedata.east_asian_width(neighbour) == "F":
        return False
    if neighbour.isalnum() or unicodedata.category(neighbour).startswith("M"):
        return not _is_letter(in_source)  # as in `%dpx`
    if neighbour == in_source or unicodedata.category(neighbour) == bracket or neighbour in "'\"’“”„「」、。-/¿¡":
        return False
    if neighbour in ",.:;!?…":
        return bracket == "Ps"  # a space follows such a mark, and none comes before it
    return in_source.isspace()
