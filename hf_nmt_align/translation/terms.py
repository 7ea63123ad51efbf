"""
Bring a glossary's terms into the translations that lack them.

A sentence is translated again with the term already in its source, as in "She made a formal Antrag". Models copy such a
word, inflect it, and make the words around it agree. Only where that fails does the term replace the linked words.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.alignment import Alignment
from ..core.links import Span
from ..projection.projector import words_touching
from .drafting import Draft, Drafter
from .faults import LOST_A_STAND_IN
from .glossary import Glossary, Term
from .splicing import spliced


class TermUse(NamedTuple):
    term: Term
    place: Span | None  # of its form in the target
    is_forced: bool


def with_terms(drafts: Sequence[Draft], glossary: Glossary, drafter: Drafter) -> list[tuple[Draft, list[TermUse]]]:
    """Return each draft, changed only if it lacks a term, and what became of each of its terms."""
    drafts = list(drafts)
    terms = [[] if draft.error else _terms_of(draft, glossary) for draft in drafts]

    def missing(k: int, draft: Draft) -> list[Term]:
        return [term for term, place in _places(draft.alignment, terms[k], glossary) if not place]

    forced = {k: lacking for k, draft in enumerate(drafts) if (lacking := missing(k, draft))}
    sources = [replace(drafts[k].source, shown=_with_targets(drafts[k].source.text, forced[k])) for k in forced]
    for k, hinted in zip(forced, drafter.first_drafts(sources), strict=True):
        is_sound = not hinted.error and set(hinted.faults) <= set(drafts[k].faults) - {LOST_A_STAND_IN}
        if is_sound and len(missing(k, hinted)) < len(forced[k]):
            drafts[k] = hinted

    lacking_still = [k for k in forced if missing(k, drafts[k])]
    texts = [_with_terms_spliced(drafts[k], terms[k], glossary) for k in lacking_still]
    for k, edited in zip(lacking_still, drafter.edited([drafts[k] for k in lacking_still], texts), strict=True):
        drafts[k] = edited

    results = []
    for k, draft in enumerate(drafts):
        places = _places(draft.alignment, terms[k], glossary, trusts_links=k not in lacking_still)
        results.append((draft, [TermUse(term, place, term in forced.get(k, ())) for term, place in places]))
    return results


def _terms_of(draft: Draft, glossary: Glossary) -> list[Term]:
    source = draft.alignment.pair.source
    stand_ins = [span for one in draft.source.stand_ins for span in one.spans_in(source.text)]
    return [term for term in glossary.terms_in(source) if not _overlaps((term.start, term.end), stand_ins)]


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _places(
    alignment: Alignment, terms: Sequence[Term], glossary: Glossary, trusts_links: bool = True
) -> list[tuple[Term, Span | None]]:
    """
    Find each term in the target. A form that is linked to the term's source comes first.

    Another form counts too, unless the links show that it translates another word and the term went elsewhere.
    """
    source, target = alignment.pair.source, alignment.pair.translation
    places: dict[int, Span] = {}
    for must_be_linked in (True, False):
        for k, term in enumerate(terms):
            own = range(*words_touching(source.offsets, term.start, term.end))
            is_translated = any(i in own for i, _ in alignment.links)
            for form in () if k in places else glossary.forms_in(target, term):
                words = range(*words_touching(target.offsets, *form))
                linked_to = {i for i, j in alignment.links if j in words}
                is_anothers = trusts_links and is_translated and bool(linked_to)
                fits = not linked_to.isdisjoint(own) or not (must_be_linked or is_anothers)
                if fits and not _overlaps(form, list(places.values())):
                    places[k] = form
                    break
    return [(term, places.get(k)) for k, term in enumerate(terms)]


def _with_targets(source: str, terms: Sequence[Term]) -> str:
    for term in reversed(terms):
        source = source[: term.start] + _cased(term, source) + source[term.end :]
    return source


def _cased(term: Term, source: str) -> str:
    """Give the target a capital if its source has one only because it starts the sentence."""
    target = term.targets[0]
    starts_sentence = not any(map(str.isalnum, source[: term.start])) and source[term.start].isupper()
    return (
        target[0].upper() + target[1:] if starts_sentence and term.source[0].islower() and target.islower() else target
    )


def _with_terms_spliced(draft: Draft, terms: Sequence[Term], glossary: Glossary) -> str:
    places = _places(draft.alignment, terms, glossary)
    wanted = [((term.start, term.end), _cased(term, draft.source.text)) for term, place in places if not place]
    stand_ins = [span for one in draft.source.stand_ins for span in one.spans_in(draft.target.text)]
    return spliced(draft.alignment, wanted, [*stand_ins, *(place for _, place in places if place)])
