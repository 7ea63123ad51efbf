"""Compare the places of two spans of a pair, by the links of their words and of the words around them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

from ...core.alignment import Alignment
from ...core.languages import is_head_final
from ...core.links import Span
from ...core.sentences import Sentence
from ...projection.projector import words_touching

_NEIGHBOURS = 1.0, 0.5  # the worth of the nearest word on one side of a span, and of the next
_STOPS = set(",;.!?()，、。；（）،")
_LEAD = 0.7  # by which the exchanged places must fit better
_MOST_SPANS = 30


class LinkedPlaces:
    """`sides` are the pair's, with their codes blanked out. Side 0 is the source."""

    def __init__(self, alignment: Alignment, sides: Sequence[Sentence], languages: Sequence[str | None]) -> None:
        # Another language may put the same word on the other side of a span, and some do that as a rule.
        self._worth_across = 0.6 if len(set(map(is_head_final, languages))) == 1 else 1.0
        self._sides, self._scores = sides, alignment.scored_links
        self._linked = defaultdict[tuple[int, int], list[int]](list)
        for i, j in alignment.scored_links:
            self._linked[0, i].append(j)
            self._linked[1, j].append(i)
        self._words_of_side = [side.words for side in sides]
        self._neighbours = cache(self._neighbours_of)

    def _words(self, side: int, span: Span) -> range:
        return range(*words_touching(self._sides[side].offsets, *span))

    def _partners(self, side: int, span: Span) -> set[int]:
        return {partner for word in self._words(side, span) for partner in self._linked[side, word]}

    def link(self, source: Span, target: Span) -> float:
        """Return the score of the best link between two spans."""
        links = ((i, j) for i in self._words(0, source) for j in self._words(1, target))
        return max((self._scores.get(link, 0.0) for link in links), default=0.0)

    def partners(self, side: int, span: Span) -> list[Span]:
        """Return the words of the other side that are linked to a span."""
        return [self._sides[1 - side].offsets[word] for word in sorted(self._partners(side, span))]

    def own_partners(self, side: int, within: Span, span: Span) -> list[Span]:
        """Return those `partners` that are linked to nothing outside `within`."""
        words = set(self._words(side, within))
        own = (word for word in self._partners(side, span) if words.issuperset(self._linked[1 - side, word]))
        return [self._sides[1 - side].offsets[word] for word in own]

    def links_only_to(self, source: Span, target: Span) -> bool:
        """Whether two spans are linked only to each other, or to a word right beside the source's."""
        reach = {word + step for word in self._words(0, source) for step in (-1, 0, 1)}
        return self._partners(0, source) <= set(self._words(1, target)) and self._partners(1, target) <= reach

    def _neighbours_of(self, side: int, span: Span) -> tuple[dict[int, float], ...]:
        """Return the words before a span and those after it, each with its worth. A number or a comma ends them."""
        words, own = self._words_of_side[side], self._words(side, span)
        found = []
        for indices in (range(own.start - 1, -1, -1), range(own.stop, len(words))):
            near: dict[int, float] = {}
            for k in indices:
                if len(near) == len(_NEIGHBOURS) or words[k] in _STOPS or not words[k].strip() or words[k].isdigit():
                    break
                if any(map(str.isalnum, words[k])) or words[k] == "%":
                    near[k] = _NEIGHBOURS[len(near)]
            found.append(near)
        return tuple(found)

    def likeness(self, source: Span, target: Span) -> float:
        """Return how well the words around two spans translate each other. Each side of the spans gives up to 1."""
        total, theirs = 0.0, self._neighbours(1, target)
        for direction, ours in enumerate(self._neighbours(0, source)):
            choices = (theirs[direction], 1.0), (theirs[1 - direction], self._worth_across)
            total += max(
                (
                    self._scores.get((i, j), 0.0) * worth * other_worth * factor
                    for others, factor in choices
                    for i, worth in ours.items()
                    for j, other_worth in others.items()
                ),
                default=0.0,
            )
        return total

    def _has_word_between(self, side: int, *spans: Span) -> bool:
        first, second = sorted(spans)
        return any(map(str.isalpha, self._sides[side].text[first[1] : second[0]]))

    def swaps(self, twins: Sequence[tuple[Span, Span]]) -> Iterator[tuple[int, int]]:
        """Take spans of the source with their twins in the target. Yield each two that stand in each other's place."""
        for (first, (a, twin_a)), (second, (b, twin_b)) in combinations(enumerate(twins[:_MOST_SPANS]), 2):
            if not (self._has_word_between(0, a, b) and self._has_word_between(1, twin_a, twin_b)):
                continue  # they are parts of one thing, such as a time or a score
            as_they_are = self.likeness(a, twin_a) + self.likeness(b, twin_b)
            exchanged = self.likeness(a, twin_b), self.likeness(b, twin_a)
            if min(exchanged) > 0.2 and sum(exchanged) > as_they_are + _LEAD:
                yield first, second
