"""Keep a pair's draft in a few bytes, and find it again by the pair's words."""

import hashlib
import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...core.sentences import SentencePair


def key_of(pair: SentencePair) -> bytes:
    return hashlib.blake2b(repr((pair.source.words, pair.translation.words)).encode(), digest_size=16).digest()


def packed(levels: np.ndarray, pair: SentencePair) -> bytes:
    """Take one pair's levels, (T, S), which may be padded. Most are the lowest, so they compress well."""
    own = levels[: len(pair.translation), : len(pair.source)]
    return zlib.compress(own.astype(np.uint8).tobytes(), 1)


def unpacked(values: Sequence[bytes | None], pairs: Sequence[SentencePair]) -> Tensor:
    """Return a batch's levels on the host, (pairs, T, S). A value of None gives zeros."""
    shapes = [(len(pair.translation), len(pair.source)) for pair in pairs]
    levels = np.zeros((len(pairs), *np.max(shapes, 0)), np.uint8)
    for own, value, (targets, sources) in zip(levels, values, shapes, strict=True):
        if value is not None:
            own[:targets, :sources] = np.frombuffer(zlib.decompress(value), np.uint8).reshape(targets, sources)
    return torch.from_numpy(levels)
