"""Scores from a link head, which reads an encoder's states, a translation model's attention, or both."""

import math
from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..models.batch import Batch
from ..models.corpus.draft import Draft, as_levels
from ..models.corpus.evidence import evidence_for
from ..models.corpus.learnt import Learnt
from ..models.corpus.remembering import key_of, unpacked
from ..models.encoded import Encoded
from ..models.heads.corrector import Corrector
from ..models.heads.features import LinkFeatures, link_features
from ..models.heads.link_head import LinkHead
from ..models.model import CANNOT_LEARN
from ..models.spelling import spelling_columns
from ..models.word_table import WordTable
from .scorer import Scorer


class Learned(Scorer):
    def set_up(self) -> None:
        self.network: LinkHead = self.need_head().network
        self.encoder = self.model.encoder(for_head=True) if self.network.layers else None
        self._learnt = self.model.learnt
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
        if self._learnt:
            return self._corrected(batch, self._learnt, self._remembered_levels(batch, self._learnt))
        features = self.features(batch)
        return self._logits(features).sigmoid().masked_fill(~features.linkable, math.nan)

    def measure_with_doubts(self, batch: Batch) -> dict[str, Tensor]:
        """Return the matrix and, if the head has a judge, what that makes of each word."""
        features = self.features(batch)
        logits = self._logits(features)
        links = logits.sigmoid()
        measured = {"matrix": links.masked_fill(~features.linkable, math.nan)}
        if self._learnt:
            measured["matrix"] = self._corrected(batch, self._learnt, as_levels(logits, features.linkable))
        if self.network.judge and links.numel():
            source, target = self.network.verdicts(features, links)  # it was trained on the head's own links
            measured |= {"source doubts": source.sigmoid(), "target doubts": target.sigmoid()}
        return measured

    def _logits(self, features: LinkFeatures) -> Tensor:
        is_empty = not features.linkable.numel()  # a model's own translation may be
        return features.linkable.float() if is_empty else self.network.logits(features)

    # With a corpus

    @property
    def corrector(self) -> Corrector:
        if self.network.corrector is None:
            raise AlignmentError(CANNOT_LEARN)
        return self.network.corrector

    def levels(self, batch: Batch) -> Tensor:
        """Return the head's own links as a `Draft` holds them, (pairs, target words, source words)."""
        features = self.features(batch)
        return as_levels(self._logits(features), features.linkable)

    def identity_of_drafts(self) -> object:
        """Return all that decides `levels`, besides the pairs."""
        return self.model.fingerprint(), self.encoder and self.encoder.precision

    def _remembered_levels(self, batch: Batch, learnt: Learnt) -> Tensor:
        """Return `levels`, but run the encoder only on the pairs that it did not read while the corpus was learnt."""
        values = [learnt.remembered.get(key_of(pair)) for pair in batch.encoded.pairs]
        new_rows = [row for row, value in enumerate(values) if value is None]
        if len(new_rows) == len(batch):
            return self.levels(batch)
        levels = unpacked(values, batch.encoded.pairs).to(batch.device)
        if new_rows:
            new = self.levels(self.batch(batch.encoded.take(new_rows)))
            levels[new_rows, : new.shape[1], : new.shape[2]] = new
        return levels

    def _corrected(self, batch: Batch, learnt: Learnt, levels: Tensor) -> Tensor:
        if not levels.numel():
            return levels.float()
        evidence = evidence_for(Draft.of(batch.encoded.pairs, levels), learnt.counts)
        return self.corrector.logits(evidence).sigmoid().masked_fill(~evidence.linkable, math.nan)
