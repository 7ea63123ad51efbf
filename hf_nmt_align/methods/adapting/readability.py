"""
Tell whether an encoder can read the languages of some pairs.

Weak links do not show that, since pairs that are no translations have them too. So one side must also look strange to
the tokenizer. It splits the words of a language that it knows into far fewer pieces than the same words backwards.
"""

from collections.abc import Sequence
from statistics import fmean

import regex

from ...core.alignment import Alignment
from ...core.sentences import Sentence, SentencePair
from ..linking import link
from ..scorer import Scorer

ENOUGH_PAIRS = 500  # to learn a language from. With fewer, about a third of the links are wrong

_SPELT_OUT = regex.compile(r"[\p{L}\p{M}--\p{Han}]{3,40}", regex.V1)  # an ideograph is one piece, whichever way round
_LEAST_SHARE_SPELT_OUT = 1 / 3
_LEAST_WORDS = 15  # distinct ones
_PAIRS_TO_SPELL, _PAIRS_TO_ALIGN = 200, 32

# In 40 translations of one program, LaBSE's languages had 1.5 to 3 times the pieces backwards, and the others 1.1 to
# 1.5 times. Of those others, the close relatives of a known language scored above 0.75.
_FAMILIAR = 1.45
_WELL_LINKED = 0.75
_LEARNT = 0.5  # the share of the words that an earlier corpus had, if it was in this language


def unread_side(scorer: Scorer, pairs: Sequence[SentencePair]) -> str | None:
    """Return `source` or `target` if the encoder cannot read that side. It runs only if one looks strange."""
    side = strange_side(scorer, pairs)
    return side if side and are_weak(link(scorer, _spread(pairs, _PAIRS_TO_ALIGN))) else None


def are_weak(results: Sequence[object]) -> bool:
    scores = [result.score for result in results if isinstance(result, Alignment)]
    return bool(scores) and fmean(scores) < _WELL_LINKED


def strange_side(scorer: Scorer, pairs: Sequence[SentencePair]) -> str | None:
    pairs = _spread(pairs, _PAIRS_TO_SPELL)
    sides = {"target": [pair.translation for pair in pairs], "source": [pair.source for pair in pairs]}
    return next((side for side, sentences in sides.items() if _looks_strange(scorer, sentences)), None)


def _looks_strange(scorer: Scorer, sentences: Sequence[Sentence]) -> bool:
    encoder, learnt = scorer.encoder, scorer.model.learnt
    if encoder is None:
        return False
    words = [word for sentence in sentences for word in sentence.words[:100] if any(map(str.isalpha, word))]
    spelt_out = list(filter(_SPELT_OUT.fullmatch, words))
    if len(set(spelt_out)) < _LEAST_WORDS or len(spelt_out) < _LEAST_SHARE_SPELT_OUT * len(words):
        return False
    if learnt and learnt.counts.pairs >= ENOUGH_PAIRS and learnt.counts.share_seen(spelt_out) > _LEARNT:
        return False
    backwards = [word[::-1] for word in spelt_out]
    with scorer.model.inference():  # no other thread may use the tokenizer
        return encoder.count_pieces(backwards) < _FAMILIAR * encoder.count_pieces(spelt_out)


def _spread(pairs: Sequence[SentencePair], most: int) -> Sequence[SentencePair]:
    return pairs[:: len(pairs) // most + 1]
