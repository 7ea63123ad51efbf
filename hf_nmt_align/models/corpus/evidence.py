"""
Turn a corpus's counts into the features that the corrector reads. Saved heads depend on every value.

They are shares, or logarithms with a ceiling, so that a corpus far larger than any in training looks familiar. The
shapes are those of `draft.py`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..spelling import CAPITAL, DIGIT, SYMBOL
from .counts import CorpusCounts, Counted
from .draft import Draft, both_sides
from .words import FORMS, Words

CELL_FEATURES = 6 + 9 * FORMS
WORD_FEATURES = 14 + 7 * FORMS

_PLENTY = 60  # more occurrences than this make a share no surer
_RARE = 0.001  # below this, all probabilities are alike
_TARGETS, _SOURCES = 2, 3  # the axes of (pairs, FORMS, T, S)


class Evidence(NamedTuple):
    linkable: Tensor  # (pairs, T, S)
    logits: Tensor  # (pairs, T, S): the head's own
    mutual: Tensor  # (pairs, features, T, S)
    given_target: Tensor  # (pairs, features, T, S): how likely the source word is, given the target word
    given_source: Tensor
    targets: Tensor  # (pairs, WORD_FEATURES, T)
    sources: Tensor  # (pairs, WORD_FEATURES, S)

    def transposed(self) -> "Evidence":
        """Return the evidence with the source and the target swapped."""
        cells = self.linkable, self.logits, self.mutual, self.given_source, self.given_target
        linkable, logits, mutual, given_target, given_source = (tensor.mT for tensor in cells)
        return Evidence(linkable, logits, mutual, given_target, given_source, self.sources, self.targets)


def evidence_for(draft: Draft, counts: CorpusCounts) -> Evidence:
    found = counts.look_up(draft)
    linkable, logits, links = draft.linkable, draft.logits, draft.links
    target_seen, source_seen = draft.parted(found.seen)
    target_seen, source_seen = target_seen[..., None], source_seen[..., None, :]

    is_same = draft.target.forms[:, :2, :, None] == draft.source.forms[:, :2, None]  # the word, and its long stem
    of_pair = torch.stack([logits / 4, links, *_distances(draft)], 1)
    by_chance = target_seen * source_seen / (counts.pairs + 1)
    mutual = torch.cat([of_pair, is_same, *_association(found, by_chance)], 1)
    given_target = _conditional(found, target_seen, linkable, _TARGETS)
    given_source = _conditional(found, source_seen, linkable, _SOURCES)

    shapes = both_sides(_shapes(draft.target, links), _shapes(draft.source, links.mT))
    words = torch.cat([shapes, *_habits(found, counts.pairs), _neighbours(found)], 1)
    return Evidence(linkable, logits, mutual, given_target, given_source, *draft.parted(words))


def _amount(count: Tensor) -> Tensor:
    return count.clamp(max=_PLENTY).log1p() / 2


def _distances(draft: Draft) -> list[Tensor]:
    """Return how far each cell is from the diagonal, as a share and in words. Each is (pairs, T, S)."""
    target, source = draft.target.is_real.cumsum(1), draft.source.is_real.cumsum(1)
    target_length, source_length = target[:, -1:], source[:, -1:]
    target_place, source_place = (target - 0.5) / target_length, (source - 0.5) / source_length
    distance = (target_place[:, :, None] - source_place[:, None]).abs()
    in_words = distance * (target_length + source_length)[..., None] / 2
    return [2 * distance, (-in_words / 3).exp()]


def _association(found: Counted, by_chance: Tensor) -> list[Tensor]:
    """Return how often two words met, how often they were then linked, and how far they met beyond chance."""
    link_share = found.linked / (found.met + 0.3)
    surprise = ((found.met + 0.5) / (by_chance + 0.5)).log()
    return [_amount(found.met), link_share.clamp(max=1.5), surprise.clamp(-2, 4) / 2]


def _conditional(found: Counted, seen: Tensor, linkable: Tensor, axis: int) -> Tensor:
    """
    Return an IBM model's view from the side on `axis`, whose words were `seen` so often. -> (pairs, 3 * FORMS, T, S)

    That is how often such a word met the other, how likely it is to be translated by it, and its share among the words
    of its sentence that might be. Before there are any links, the meetings stand in for them.
    """
    met = (found.met / (seen + 1)).clamp(max=1)
    translation = ((found.linked + 0.1 * met + 2 * _RARE) / (seen + 1)).clamp(max=1) * linkable[:, None]
    share = translation / (translation.sum(axis, keepdim=True) + _RARE)
    return torch.cat([met, (translation + _RARE).log() / 3 + 1, share], 1)


def _shapes(words: Words, links: Tensor) -> Tensor:
    """Describe the words of the rows of `links` as they stand in their sentence. -> (pairs, 8, words)"""
    place = words.is_real.cumsum(1)
    flags = [(words.flags & flag) > 0 for flag in (SYMBOL, DIGIT, CAPITAL)]
    length = words.letter_counts.clamp(1, 20).log() / 2
    copies = words.copies()[:, 0].clamp(max=8).log()
    return torch.stack([length, *flags, place == 1, place == place[:, -1:], copies, links.amax(2)], 1)


def _habits(found: Counted, pairs: int) -> list[Tensor]:
    """Return how common each word is, and how it is usually linked. Each is (pairs, FORMS, W)."""
    frequency = (found.seen / (pairs + 50) + 2 * _RARE).log() / 3 + 2
    totals = found.links, found.best, found.read, found.with_next, found.with_previous
    means = [(total / (found.seen + 0.5)).clamp(max=4) for total in totals]
    return [_amount(found.seen), frequency, *means]


def _neighbours(found: Counted) -> Tensor:
    """Return how far a word makes one unit with the next, and with the one before. -> (pairs, 6, W)"""
    seen = found.seen[:, 0]
    shares = [
        found.adjacent / (seen + 1),
        found.adjacent / (seen.roll(-1, -1) + 1),
        found.joined / (found.adjacent + 0.5),
    ]
    with_next = torch.stack(shares, 1).clamp(max=1)
    return torch.cat([with_next, with_next.roll(1, -1)], 1)
