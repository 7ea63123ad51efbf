"""The link head's features that need only the words. As in `link_features`, saved heads depend on every value."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.sentences import SentencePair

SHAPE_FEATURES = 6


class _Form(NamedTuple):
    plain: str  # without case or accents
    letter_pairs: frozenset[str]
    shape: tuple[float, ...]  # length, symbol, digits, capital


@lru_cache(maxsize=1 << 16)
def _form(word: str) -> _Form:
    composed, decomposed = unicodedata.normalize("NFC", word), unicodedata.normalize("NFKD", word)
    plain = "".join(letter for letter in decomposed.casefold() if not unicodedata.combining(letter))
    pairs = frozenset(map("".join, zip(f"^{plain}", f"{plain}$", strict=True)))
    letters, digits = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    shape = math.log(max(len(composed), 1)) / 2, not (letters or digits), digits, word[:1].isupper()
    return _Form(plain, pairs, shape)


def text_features(
    pairs: Sequence[SentencePair], spelled: Callable[[str], str], device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """
    Return the channels between words, (batch, 4, T, S), and the targets' and the sources' shapes, (batch, words, 6).

    The channels say whether two words are the same, how many letter pairs they share, how far they are from the
    diagonal, and whether both are the k-th of n copies of a word.
    """
    sides = [[[_form(spelled(word)) for word in side.words] for side in (one.translation, one.source)] for one in pairs]
    shared = [_shared_letter_pairs(*both) for both in sides]
    numbers: dict[str, int] = {}
    targets, sources = (_Side.of(side, shared, numbers, device) for side in zip(*sides, strict=True))
    same = targets.form[:, :, None] == sources.form[:, None]
    dice = 2 * targets.letter_pairs @ sources.letter_pairs.mT / (targets.size[:, :, None] + sources.size[:, None])
    distance = (targets.position[:, :, None] - sources.position[:, None]).abs()
    in_step = (targets.copy[:, :, None] == sources.copy[:, None]) & (targets.copy[:, :, None] > 0)
    return torch.stack([same, dice.nan_to_num(), distance, in_step], 1), targets.shapes, sources.shapes


def _shared_letter_pairs(target: Sequence[_Form], source: Sequence[_Form]) -> dict[str, int]:
    first, second = (frozenset[str]().union(*(form.letter_pairs for form in side)) for side in (target, source))
    return {letters: number for number, letters in enumerate(first & second)}


class _Side(NamedTuple):
    """One side of a batch. Each tensor starts with (batch, words)."""

    form: Tensor  # a number for each plain form
    copy: Tensor  # a number for "the k-th of n", or 0 for a word that occurs once
    position: Tensor  # from 0 to 1
    size: Tensor  # the number of letter pairs
    shapes: Tensor
    letter_pairs: Tensor  # 1 for each that the word has, of those that both sides have

    @classmethod
    def of(
        cls,
        sentences: Sequence[Sequence[_Form]],
        shared: Sequence[dict[str, int]],
        numbers: dict[str, int],
        device: torch.device,
    ) -> "_Side":
        width = 4 + SHAPE_FEATURES
        table = np.zeros((len(sentences), max(map(len, sentences)), width + max(map(len, shared))), np.float32)
        for words, forms, columns in zip(table, sentences, shared, strict=True):
            totals, seen, rows, ones = Counter(form.plain for form in forms), Counter[str](), [], []
            for k, (plain, letter_pairs, shape) in enumerate(forms):
                seen[plain] += 1
                copy = totals[plain] ** 2 + seen[plain] if totals[plain] > 1 else 0
                own = numbers.setdefault(plain, len(numbers)), copy, (k + 0.5) / len(forms), len(letter_pairs)
                rows.append((*own, *shape, k == 0, k == len(forms) - 1))
                ones += [k * table.shape[2] + width + columns[one] for one in letter_pairs if one in columns]
            words[: len(rows), :width] = np.reshape(rows, (-1, width))
            words.put(ones, 1)
        whole = torch.from_numpy(table).to(device)  # one upload for the side
        return cls(whole[..., 0], whole[..., 1], whole[..., 2], whole[..., 3], whole[..., 4:width], whole[..., width:])
