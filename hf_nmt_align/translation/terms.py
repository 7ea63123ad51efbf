"""
Bring a glossary's terms into the translations that lack them.

A sentence is translated again with the term already in its source, as in "She made a formal Antrag". Models copy such a
word, inflect it, and build the sentence around it. The other way is to put the term in place of the linked words. The
model's score chooses between the two, and lastly the words before the term are made to agree.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.links import Span
from .agreement import agreeing
from .drafting import Draft, Drafter, Source
from .faults import LOST_A_STAND_IN
from .glossary import Glossary, Term, overlaps
from .splicing import spliced

_NO_TERMS = Glossary([], None, None)


class TermUse(NamedTuple):
    term: Term
    place: Span | None  # of its form in the target
    is_forced: bool


def with_terms(drafts: Sequence[Draft], drafter: Drafter) -> list[tuple[Draft, list[TermUse]]]:
    """Return each draft, changed only if it lacks a term, and what became of each of its terms."""
    sentences = list(map(_Sentence, drafts))
    lacking = [sentence for sentence in sentences if sentence.forced]

    in_place = [sentence.spliced() for sentence in lacking]
    hinted = drafter.first_drafts([sentence.hinted_source() for sentence in lacking])
    for sentence, draft in zip(lacking, hinted, strict=True):
        sentence.take_if_better(draft)
    anew = [sentence.spliced() for sentence in lacking]
    _edit(lacking, _likelier([sentence.draft.source for sentence in lacking], anew, in_place, drafter), drafter)

    places = [[use.place for use in sentence.uses() if use.is_forced and use.place] for sentence in lacking]
    _edit(lacking, agreeing([sentence.draft for sentence in lacking], places, drafter), drafter)
    return [(sentence.draft, sentence.uses()) for sentence in sentences]


class _Sentence:
    """A draft and its terms. `forced` are those that the first draft lacked."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self._glossary = draft, draft.source.glossary or _NO_TERMS
        self._terms = _terms_of(draft, self._glossary) if draft.source.glossary and not draft.error else []
        self.forced = self._missing_in(draft)
        self.is_edited = False

    def _missing_in(self, draft: Draft) -> list[Term]:
        return [term for term, place in self._glossary.places(draft.alignment, self._terms) if not place]

    def hinted_source(self) -> Source:
        text = source = self.draft.source.text
        for term in reversed(self.forced):
            text = text[: term.start] + _cased(term, source) + text[term.end :]
        return replace(self.draft.source, shown=text)

    def take_if_better(self, draft: Draft) -> None:
        is_sound = not draft.error and set(draft.faults) <= set(self.draft.faults) - {LOST_A_STAND_IN}
        if is_sound and len(self._missing_in(draft)) < len(self.forced):
            self.draft = draft

    def spliced(self) -> str:
        """Return the target, with each term that is still missing in place of the words that are linked to it."""
        source, target = self.draft.source, self.draft.target.text
        places = self._glossary.places(self.draft.alignment, self._terms)
        wanted = [((term.start, term.end), _cased(term, source.text)) for term, place in places if not place]
        stand_ins = [span for one in source.stand_ins for span in one.spans_in(target)]
        return spliced(self.draft.alignment, wanted, [*stand_ins, *(place for _, place in places if place)])

    def uses(self) -> list[TermUse]:
        # The model did not write an edited target, so its links may miss a term that was put there.
        places = self._glossary.places(self.draft.alignment, self._terms, trusts_links=not self.is_edited)
        return [TermUse(term, place, term in self.forced) for term, place in places]


def _likelier(sources: Sequence[Source], ones: Sequence[str], others: Sequence[str], drafter: Drafter) -> list[str]:
    """Choose between two targets for each source. The score is taken by the letter, or the shorter would always win."""
    contested = [(source, one, other) for source, one, other in zip(sources, ones, others, strict=True) if one != other]
    candidates = [(source, text) for source, *texts in contested for text in texts]
    scores = dict(zip(candidates, drafter.log_probs(candidates), strict=True))
    return [
        max(texts, key=lambda text: scores.get((source, text), 0) / len(text))
        for source, *texts in zip(sources, ones, others, strict=True)
    ]


def _edit(sentences: Sequence[_Sentence], texts: Sequence[str], drafter: Drafter) -> None:
    changed = {one: text for one, text in zip(sentences, texts, strict=True) if text != one.draft.target.text}
    for one, draft in zip(changed, drafter.edited([one.draft for one in changed], list(changed.values())), strict=True):
        one.draft, one.is_edited = draft, True


def _terms_of(draft: Draft, glossary: Glossary) -> list[Term]:
    source = draft.alignment.pair.source
    stand_ins = [span for one in draft.source.stand_ins for span in one.spans_in(source.text)]
    return [term for term in glossary.terms_in(source) if not overlaps((term.start, term.end), stand_ins)]


def _cased(term: Term, source: str) -> str:
    """Give the target a capital if its source has one only because it starts the sentence."""
    target = term.targets[0]
    starts_sentence = not any(map(str.isalnum, source[: term.start])) and source[term.start].isupper()
    return (
        target[0].upper() + target[1:] if starts_sentence and term.source[0].islower() and target.islower() else target
    )
