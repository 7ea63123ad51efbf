"""
Make the words before a forced term agree with it.

A model writes an article before the noun, and so may have guessed at its gender. It knows better once it has seen the
noun. So each form of the last few words is scored together with the term, and a clearly likelier one wins.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from ..core.lemmas import inflections
from ..core.links import Span
from ..core.sentences import Sentence
from ..projection.projector import words_touching
from .drafting import Draft, Drafter

# Chosen on the dev set of benchmarks/terms.py, and on terms taken from NTREX.
_WORDS_BEFORE = 2
_LEAST_GAIN = 1.5  # in log-probability
_MOST_WORDINGS = 64


def agreeing(drafts: Sequence[Draft], places: Sequence[Sequence[Span]], drafter: Drafter) -> list[str]:
    """Return each draft's target, with the best forms around the terms that are at these places in it."""
    language = drafter.translator.prompt.tgt_lang
    choices = [
        (k, span, wordings, following)
        for k, draft in enumerate(drafts)
        for span, wordings, following in _choices(draft.target, sorted(places[k]), language)
    ]
    # What comes later says little about agreement, so it is not scored.
    scores = iter(
        drafter.log_probs(
            [
                (drafts[k].source, drafts[k].target.text[: span[0]] + wording + following)
                for k, span, wordings, following in choices
                for wording in wordings
            ]
        )
    )
    edits = []
    for k, span, wordings, _ in choices:
        current, *others = islice(scores, len(wordings))
        if max(others) > current + _LEAST_GAIN:
            edits.append((k, span, wordings[1 + others.index(max(others))]))
    texts = [draft.target.text for draft in drafts]
    for k, (start, end), wording in reversed(edits):
        texts[k] = texts[k][:start] + wording + texts[k][end:]
    return texts


def _choices(target: Sentence, places: Sequence[Span], language: str | None) -> Iterator[tuple[Span, list[str], str]]:
    """Yield the span of each term and the words before it, its wordings from the present one on, and the next word."""
    text, words, offsets = target.text, target.words, target.offsets
    done = 0
    for place in places:
        first, last = words_touching(offsets, *place)
        start = text.rfind(" ", 0, offsets[first][0]) + 1  # of the whole compound
        end = offsets[last - 1][1]
        if start < done:
            continue
        term = text[start:end]
        forms: list[list[str]] = []
        for word in text[done:start].split(" ")[-2::-1][:_WORDS_BEFORE]:
            is_first = start == len(word) + 1
            if not (word.islower() or is_first) or len(own := inflections(word, language)) == 1:
                break
            forms.insert(0, own)
            start -= len(word) + 1

        wordings = [" ".join([*before, term]) for before in islice(product(*forms), _MOST_WORDINGS)]
        if len(wordings) > 1:
            yield (start, end), wordings, text[end : offsets[min(last, len(words) - 1)][1]]
            done = end
