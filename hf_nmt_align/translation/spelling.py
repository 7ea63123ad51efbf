"""Decide how each character of a translated sentence is written in the markup."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..core.alignment import Alignment
from ..io.markup.placeholders import is_unnumbered
from ..io.markup.segment import Segment
from ..io.markup.syntax import PLACEHOLDER
from ..io.markup.tokens import escaped
from ..projection.projector import SpanProjector, words_touching
from .drafting import Draft
from .stand_ins import StandIn

_ESCAPES: Mapping[str, Callable[[str], str]] = {
    "markup": escaped,
    "xliff": escaped,
    "android": lambda character: "\\'" if character == "'" else escaped(character),
    "markdown": lambda character: f"\\{character}" if character in "\\`*_[]<|" else character,
}


def speller(source: Segment, stand_ins: Sequence[StandIn], kind: str) -> Callable[[str], str]:
    """Return what writes a character as the source does, such as `&nbsp;`, and escapes any other that must be."""
    hidden = {k for one in stand_ins for span in one.spans_in(source.text) for k in range(*span)}
    usual = {
        character: spelt
        for k, (character, spelt) in enumerate(zip(source.text, source.spelling, strict=True))
        if len(spelt) > 1 and character not in " \n" and k not in hidden
    }
    escape = _ESCAPES.get(kind, str)
    return lambda character: usual.get(character) or escape(character)


def spell_stand_ins(spelling: list[str], draft: Draft) -> bool:
    """
    Spell each stand-in of the target as what it stands for. Return False if the order had to overrule the model.

    A program fills `%s` and `%d` in turn, so those keep the source's order wherever the model has put them.
    """
    places = {one: one.spans_in(draft.target.text)[0] for one in draft.source.stand_ins}
    in_turn = [one for one in places if _is_filled_in_turn(one)]
    wished = [places[one] for one in in_turn]
    for stand_in, (start, end) in (places | dict(zip(in_turn, sorted(wished), strict=True))).items():
        spelling[start:end] = [stand_in.markup, *[""] * (end - start - 1)]
        if stand_in.is_attached and start and spelling[start - 1] == " ":
            spelling[start - 1] = ""
    return wished == sorted(wished)


def _is_filled_in_turn(stand_in: StandIn) -> bool:
    placeholder = PLACEHOLDER.match(stand_in.markup)
    return bool(placeholder and is_unnumbered(placeholder[0]))


def keep_no_break_spaces(spelling: list[str], alignment: Alignment, spell: Callable[[str], str]) -> None:
    """A model sees such a space as any other. Put it back where the same words meet again, as in `5 km`."""
    for joined in re.finditer(r"(?<!\S)(?=(\S{1,40})([\xa0\u202f])(\w{1,40}|\S))", alignment.pair.source.text):
        before, space, after = joined.groups()
        if (start := alignment.pair.translation.text.find(f"{before} {after}")) >= 0:
            spelling[start + len(before)] = spell(space)


def keep_line_breaks(spelling: list[str], alignment: Alignment, source_spelling: Sequence[str]) -> None:
    """Break the target's line wherever the source's sentence is wrapped, so that a file keeps its number of lines."""
    source, target = alignment.pair.source, alignment.pair.translation
    breaks = [(k, spelt) for k, spelt in enumerate(source_spelling) if spelt.strip(" \t\r>") in ("\n", "\n\n")]
    if not breaks:
        return
    # Before anything but a letter, Markdown might start a list or a heading.
    allowed = np.array([start > 0 and target.text[start].isalpha() for start, _ in target.offsets] + [False])
    spaced = allowed & np.array([target.text[start - 1] == " " for start, _ in target.offsets] + [False])
    allowed = spaced if spaced.sum() >= len(breaks) else allowed
    projector = SpanProjector(alignment.scored_links, len(target))
    for offset, spelt in breaks:
        if not allowed.any():
            spelling[-1] += spelt
            continue
        word = words_touching(source.offsets, offset, offset)[0]
        expected = offset / len(source.text) * len(target.text)
        gap = min(projector.best_gaps((word, word), allowed), key=lambda gap: abs(target.offsets[gap][0] - expected))
        before = target.offsets[gap][0] - 1
        spelling[before] = spelling[before].removesuffix(" ") + spelt
        allowed[gap] = False
