"""
Compute the features that the link head reads for a pair.

Saved heads depend on every value here. A change needs a new head format version, with this one kept for old heads.
"""

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..core.decode import two_way_scores
from ..models.batch import membership
from ..models.bundle import Models
from ..models.interfaces import all_units
from ..models.pieces import EncodedPair
from .attention import matrices_by_unit
from .similarity import mutual_match

SPELLING_CHANNELS = 3
SHAPE_FEATURES = 6

_MATCH_TEMPERATURE = 0.04


class LinkFeatures(NamedTuple):
    """The features of one pair with T target words and S source words. A padded batch adds a leading dimension."""

    linkable: Tensor  # (T, S): false on padding, and for a word with no pieces
    spelling: Tensor  # (3, T, S): same word, shared letter pairs, distance from the diagonal
    cosines: Tensor  # (layers, T, S), between the words' mean vectors
    matches: Tensor  # (layers, T, S), between their best pieces
    attention: Tensor  # (2 * heads, T, S)
    target_shapes: Tensor  # (T, 6 + 2 * layers): the word's form, and its cosines with both neighbours
    source_shapes: Tensor  # (S, 6 + 2 * layers)
    target_vectors: Tensor  # (T, width), from the last layer
    source_vectors: Tensor  # (S, width)

    @classmethod
    def stack(cls, pairs: Sequence["LinkFeatures"]) -> "LinkFeatures":
        def padded(tensors: Sequence[Tensor]) -> Tensor:
            shape = [max(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]
            batch = tensors[0].new_zeros(len(tensors), *shape)
            for row, tensor in zip(batch, tensors, strict=True):
                row[tuple(map(slice, tensor.shape))] = tensor
            return batch

        return cls(*map(padded, zip(*pairs, strict=True)))

    def transposed(self) -> "LinkFeatures":
        """Return the features with the source and the target swapped."""
        words = [self.source_shapes, self.target_shapes, self.source_vectors, self.target_vectors]
        return LinkFeatures(*([tensor.mT for tensor in self[:5]] + words))


def link_features(
    models: Models, pairs: Sequence[EncodedPair], layers: Sequence[int], attention: bool
) -> list[LinkFeatures]:
    """Compute the features of pairs from `models.encode`. `layers` lists the encoder layers to read, if any."""
    features = [_text_features(pair, models.device) for pair in pairs]
    if layers:
        encoder = models.need_encoder("This head")
        own = [encoder.encode(encoded.pair, encoded.prefix_words) for encoded in pairs]
        states = encoder.states(own, layers)
        features = [_with_encoder(text, pair, *sides) for text, pair, sides in zip(features, own, states, strict=True)]
    if attention:
        translator = models.need_translator("This head")
        for k, weights in enumerate(matrices_by_unit(translator, pairs, all_units(translator))):
            channels = [torch.from_numpy(weights).nan_to_num().sqrt(), torch.from_numpy(two_way_scores(weights))]
            features[k] = features[k]._replace(attention=torch.cat(channels).to(models.device))
    return features


@lru_cache(maxsize=1 << 16)
def _form(word: str) -> tuple[str, frozenset[str], tuple[float, ...]]:
    """Return the word without case or accents, its letter pairs, and its shape (length, symbol, digits, capital)."""
    composed, decomposed = unicodedata.normalize("NFC", word), unicodedata.normalize("NFKD", word)
    plain = "".join(letter for letter in decomposed.casefold() if not unicodedata.combining(letter))
    pairs = frozenset(map("".join, zip(f"^{plain}", f"{plain}$", strict=True)))
    letters, digits = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    return plain, pairs, (math.log(max(len(composed), 1)) / 2, not (letters or digits), digits, word[:1].isupper())


def _text_features(encoded: EncodedPair, device: torch.device) -> LinkFeatures:
    """Compute the features that need only the words. Those that need a model are left with no channels."""
    sources, targets = list(map(_form, encoded.pair.source.words)), list(map(_form, encoded.pair.translation.words))
    shape = len(targets), len(sources)
    same = torch.tensor([y[0] == x[0] for y in targets for x in sources]).view(shape)
    dice = [2 * len(y[1] & x[1]) / (len(y[1]) + len(x[1])) for y in targets for x in sources]
    shared = torch.tensor(dice).view(shape)
    rows, columns = ((torch.arange(size) + 0.5) / size for size in shape)
    shapes = [
        torch.tensor([[*form[2], k == 0, k == len(forms) - 1] for k, form in enumerate(forms)]).view(-1, SHAPE_FEATURES)
        for forms in (targets, sources)
    ]
    spelling, nothing = torch.stack([same, shared, (rows[:, None] - columns).abs()]), torch.zeros(0, *shape)
    vectors = [torch.zeros(size, 0) for size in shape]
    parts = _linkable(encoded), spelling, nothing, nothing, nothing, *shapes, *vectors
    return LinkFeatures(*(part.to(device) for part in parts))


def _linkable(pair: EncodedPair) -> Tensor:
    sides = pair.target, pair.source
    targets, sources = (membership(torch.tensor(side.words), side.word_count).any(1) for side in sides)
    return targets[:, None] & sources


def _with_encoder(features: LinkFeatures, pair: EncodedPair, source: Tensor, target: Tensor) -> LinkFeatures:
    """Add the features that come from the encoder's states. `source` and `target` are (layers, pieces, width)."""
    targets, sources = (
        normalize(membership(torch.tensor(side.words, device=states.device), side.word_count) @ states, dim=-1)
        for side, states in ((pair.target, target), (pair.source, source))
    )

    def with_neighbours(shapes: Tensor, words: Tensor) -> Tensor:
        between = pad((words[:, 1:] * words[:, :-1]).sum(-1), (1, 1))[:, : len(shapes) + 1].T  # (words + 1, layers)
        return torch.cat([shapes, between[:-1], between[1:]], 1)

    return features._replace(
        linkable=features.linkable & _linkable(pair).to(source.device),
        cosines=targets @ sources.mT,
        matches=mutual_match(pair, source, target, _MATCH_TEMPERATURE),
        target_shapes=with_neighbours(features.target_shapes, targets),
        source_shapes=with_neighbours(features.source_shapes, sources),
        target_vectors=targets[-1].clone(),
        source_vectors=sources[-1].clone(),
    )
