"""
Short words that take the place of what must not change.

Every model copies `X1` and a number, and builds the sentence around them. So a placeholder lands where it makes sense.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

from ..core.links import Span
from ..core.sentences import UNSPACED_SCRIPT, Sentence
from ..io.markup.tokens import Token
from .cutting import typed

#: Says for each word whether the model would lose some of it.
Unreadable = Callable[[Sequence[str]], Sequence[bool]]

_FIRST_NUMBER = 37  # too large to be spelt out. With the step below, it takes the usual plural in Slavic languages too
_NUMBER_STEP = 10
_UNSPELT_SPACE = Token("text", text=" ", spelling=[""])


class StandIn(NamedTuple):
    name: str
    markup: str  # what it stands for, as that was typed
    is_attached: bool = False  # to the word before it, as a footnote is. The model sees a space there

    def spans_in(self, text: str) -> list[Span]:
        """A model may change its case, or join it to a word."""
        return [found.span() for found in re.finditer(rf"(?i)(?<![0-9])(?<!(?<![0-9])x){self.name}(?![0-9])", text)]

    @property
    def spelling(self) -> list[str]:
        return [self.markup, *[""] * (len(self.name) - 1)]


def with_stand_ins(
    tokens: Sequence[Token], unreadable: Unreadable, sample_count: int | None = None
) -> tuple[list[Token], list[StandIn]]:
    """Turn each token that is kept as a word into text. `sample_count` is the number that suits a plural form."""
    tokens = _with_neighbours_joined(list(_with_unreadable_kept(tokens, unreadable)))
    used = {word.upper() for token in tokens if not token.role for word in re.findall(r"(?i)x?[0-9]+", token.text)}
    codes = (f"X{number}" for number in count(1))
    numbers = map(str, count(_FIRST_NUMBER, _NUMBER_STEP))
    shown: list[Token] = []
    stand_ins: list[StandIn] = []
    for token, following in zip(tokens, [*tokens[1:], _UNSPELT_SPACE], strict=True):
        if not _is_kept(token):
            shown.append(token)
            continue
        sample = token.text or ("" if sample_count is None else str(sample_count))
        if token.role == "count" and sample.isdecimal() and sample not in used:
            name = sample
        else:
            name = next(name for name in (numbers if token.role == "count" else codes) if name not in used)
        used.add(name)
        before = next((one.text for one in reversed(shown) if one.kind == "text"), "")
        stand_ins.append(StandIn(name, token.markup, is_attached=_needs_a_space(before[-1:])))
        shown += [_UNSPELT_SPACE] * stand_ins[-1].is_attached
        shown.append(Token("text", text=name, spelling=stand_ins[-1].spelling))
        shown += [_UNSPELT_SPACE] * (token.role != "count" and _needs_a_space(following.text[:1]))
    return shown, stand_ins


def _is_kept(token: Token) -> bool:
    return token.kind == "lone" and bool(token.role)


def _needs_a_space(character: str) -> bool:
    """Chinese and Japanese need no space to set a stand-in apart from a word."""
    return character.isalnum() and not UNSPACED_SCRIPT.match(character)


def _with_unreadable_kept(tokens: Sequence[Token], unreadable: Unreadable) -> Iterator[Token]:
    """Keep the words that the model has no pieces for, such as an emoji or a foreign name."""
    texts = [token.text for token in tokens if token.kind == "text"]
    is_lost = dict(zip(texts, unreadable(texts), strict=True))
    for token in tokens:
        if token.kind != "text" or not is_lost[token.text]:
            yield token
            continue
        words, done = Sentence.from_raw(token.text), 0
        for (start, end), is_unreadable in zip(words.offsets, unreadable(words.words), strict=True):
            if is_unreadable:
                yield from [token[done:start]] * (done < start)
                yield Token("lone", typed(token[start:end]), role="code")
                done = end
        yield from [token[done:]] * (done < len(token.text))


def _with_neighbours_joined(tokens: list[Token]) -> list[Token]:
    """Give one stand-in to kept tokens that touch, as in `%d%%`, and to any digits that follow them."""
    joined: list[Token] = []
    for is_kept, group in groupby(tokens, _is_kept):
        first, *others = group
        if is_kept:
            joined.append(replace(first, markup="".join(token.markup for token in (first, *others))))
            continue
        if joined and (digits := re.match(r"[0-9]+", first.text)):
            joined[-1] = replace(joined[-1], markup=joined[-1].markup + typed(first[: digits.end()]))
            first = first[digits.end() :]
        joined += [token for token in (first, *others) if token.kind != "text" or token.text]
    return joined
