"""The link head's features that need only the words' spelling. Saved heads depend on every value."""

import torch
from torch import Tensor

from ..batch import Batch, PaddedSpelling
from ..spelling import CAPITAL, DIGIT, SYMBOL

SHAPE_FEATURES = 6


def text_features(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """
    Return the channels between words, (pairs, 4, T, S), and the targets' and the sources' shapes, (pairs, words, 6).

    The channels say whether two words are the same, how many letter pairs they share, how far they are from the
    diagonal, and whether both are the k-th of n copies of a word. T and S count words here.
    """
    source, target = batch.source.spelling, batch.target.spelling
    if source is None or target is None:
        raise ValueError("The batch was encoded without its spelling.")
    same = target.forms[:, :, None] == source.forms[:, None]
    letter_pairs = target.letter_pair_counts[:, :, None] + source.letter_pair_counts[:, None]
    dice = 2 * _shared_letter_pairs(target, source) / letter_pairs.clamp(min=1)
    distance = (_position(target)[:, :, None] - _position(source)[:, None]).abs()
    target_copies = _copies(target)[:, :, None]
    in_step = (target_copies == _copies(source)[:, None]) & (target_copies > 0)
    return torch.stack([same, dice, distance, in_step], 1), _shapes(target), _shapes(source)


def _indices(side: PaddedSpelling) -> Tensor:
    return torch.arange(side.forms.shape[1], device=side.forms.device).expand_as(side.forms)


def _position(side: PaddedSpelling) -> Tensor:
    """From 0 to 1, (pairs, words)."""
    return (_indices(side) + 0.5) / side.word_counts[:, None].clamp(min=1)


def _copies(side: PaddedSpelling) -> Tensor:
    """Return a number for "the k-th of n", or 0 for a word that occurs once, (pairs, words)."""
    is_real = _indices(side) < side.word_counts[:, None]
    is_same = (side.forms[:, :, None] == side.forms[:, None]) & is_real[:, None]
    total, so_far = is_same.sum(-1), is_same.tril().sum(-1)
    return (total**2 + so_far) * (total > 1)


def _shapes(side: PaddedSpelling) -> Tensor:
    """Return each word's length, and whether it is a symbol, has digits, has a capital, is first and is last."""
    length = side.letter_counts.clamp(min=1).log() / 2
    flags = [(side.flags & flag) > 0 for flag in (SYMBOL, DIGIT, CAPITAL)]
    return torch.stack([length, *flags, _indices(side) == 0, _indices(side) == side.word_counts[:, None] - 1], -1)


def _shared_letter_pairs(target: PaddedSpelling, source: PaddedSpelling) -> Tensor:
    """Count the letter pairs that two words both have, (pairs, T, S)."""
    known = source.letter_pairs.sort(-1).values  # a letter pair's column is its first place in here
    if not known.shape[1]:
        return known.new_zeros(len(known), target.forms.shape[1], source.forms.shape[1])
    return _letter_pairs_of_words(target, known) @ _letter_pairs_of_words(source, known).mT


def _letter_pairs_of_words(side: PaddedSpelling, known: Tensor) -> Tensor:
    """Mark with 1 those of the `known` letter pairs that each word has, (pairs, words, known)."""
    pairs, words, width = len(known), side.forms.shape[1], known.shape[1]
    columns = torch.searchsorted(known, side.letter_pairs).clamp(max=width - 1)
    is_known = known.gather(1, columns) == side.letter_pairs
    places = torch.arange(side.letter_pairs.shape[1], device=known.device).repeat(pairs, 1)
    owners = torch.searchsorted(side.letter_pair_counts.cumsum(1), places, right=True)  # padding gets a spare word
    table = torch.zeros(pairs, (words + 1) * width, device=known.device)
    table.scatter_add_(1, owners * width + columns, is_known.float())
    return table.view(pairs, words + 1, width)[:, :words]
