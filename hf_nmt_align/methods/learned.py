"""Scores from a link head, which reads an encoder's states, a translation model's attention, or both."""

import math
from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from ..core.sentences import SentencePair
from ..models.batch import Batch
from ..models.encoded import Encoded
from ..models.heads.features import LinkFeatures, link_features
from ..models.heads.link_head import LinkHead
from ..models.spelling import spelling_columns
from ..models.word_table import WordTable
from .scorer import Scorer


class Learned(Scorer):
    def set_up(self) -> None:
        self.network: LinkHead = self.need_head().network
        self.encoder = self.model.encoder(for_head=True) if self.network.layers else None
        self._spellings = WordTable(spelling_columns)

    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        encoded = super().encode(pairs)
        if self.network.adapted:  # its encoder has noted the standard spelling
            return encoded
        if encoded.for_encoder:
            return replace(encoded, for_encoder=encoded.for_encoder.with_spelling(self._spellings))
        return encoded.with_spelling(self._spellings)

    def features(self, batch: Batch) -> LinkFeatures:
        translator = self.need_translator("This head") if self.network.heads else None
        return link_features(batch, self.encoder, self.network.layers, translator)

    def __call__(self, batch: Batch) -> Tensor:
        features = self.features(batch)
        return self._probabilities(features).masked_fill(~features.linkable, math.nan)

    def measure_with_doubts(self, batch: Batch) -> dict[str, Tensor]:
        """Return the matrix and, if the head has a judge, what that makes of each word."""
        features = self.features(batch)
        links = self._probabilities(features)
        measured = {"matrix": links.masked_fill(~features.linkable, math.nan)}
        if self.network.judge and links.numel():
            source, target = self.network.judge(features, links)
            measured |= {"source doubts": source.sigmoid(), "target doubts": target.sigmoid()}
        return measured

    def _probabilities(self, features: LinkFeatures) -> Tensor:
        is_empty = not features.linkable.numel()  # a model's own translation may be
        return features.linkable.float() if is_empty else self.network.logits(features).sigmoid()
