"""`Scorer`, the one shape that every method has. This file imports no torch, since a method may need none."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..core.errors import AlignmentError
from ..core.lazy import imported
from ..core.method_table import METHODS
from ..core.sentences import SentencePair
from ..core.settings import AlignmentSettings
from ..models.batch import Batch
from ..models.encoded import Encoded
from ..models.model import NEEDS_TRANSLATOR, Model
from .budget import TokenBudget

if TYPE_CHECKING:
    from torch import Tensor

    from ..models.encoder import Encoder
    from ..models.heads.head import Head
    from ..models.translator import Translator


class Scorer(ABC):
    """
    Scores every target word of a batch against every source word, in one direction.

    Attributes:
        model: The weights.
        settings: The settings, with those filled in that were left to the model, such as its attention heads.
        budget: The size of a batch.
        encoder: The encoder that it reads, if it reads one.
    """

    encoder: Encoder | None = None

    def __init__(
        self,
        model: Model,
        settings: AlignmentSettings,
        budget: TokenBudget,
        corpus: Iterable[SentencePair] | None = None,
    ) -> None:
        self.model, self.settings, self.budget, self._corpus = model, settings, budget, corpus
        self.method = METHODS[settings.method]
        self._translator = model.translator(settings)
        if self._translator:  # a model may know its languages
            prompt = self._translator.prompt
            self.settings = replace(settings, src_lang=prompt.src_lang, tgt_lang=prompt.tgt_lang)
        self.set_up()

    @staticmethod
    def of(
        model: Model, settings: AlignmentSettings, budget: TokenBudget, corpus: Iterable[SentencePair] | None = None
    ) -> Scorer:
        """Return the scorer of the method that `settings` name."""
        return imported(METHODS[settings.method].scorer)(model, settings, budget, corpus)

    def set_up(self) -> None:  # noqa: B027 (most methods have nothing to set up)
        """Choose the `encoder`, complete the `settings`, and raise if the model does not suit the method."""

    @abstractmethod
    def __call__(self, batch: Batch) -> Tensor | np.ndarray:
        """Return (pairs, target words, source words), with NaN on padding and in any other cell that cannot link."""

    def measure(self, batch: Batch) -> dict[str, Tensor | np.ndarray]:
        """Return all that a result is made of, by name. `methods/linking.py` knows the names."""
        return {"matrix": self(batch)}

    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        """Split the pairs into the pieces of each model that is read."""
        if self._translator is None:
            return self.encoder.encode(pairs) if self.encoder else Encoded.without_model(pairs)
        encoded = self._translator.encode(pairs)
        if self.encoder:
            return replace(encoded, for_encoder=self.encoder.encode(encoded.pairs, encoded.prefix_words))
        return encoded

    def batch(self, encoded: Encoded) -> Batch:
        return Batch.of(encoded, self.model.device)

    def need_translator(self, purpose: str = "") -> Translator:
        if self._translator is None:
            raise AlignmentError(f"{purpose or f'The method {self.settings.method}'} {NEEDS_TRANSLATOR}")
        return self._translator

    def need_head(self) -> Head:
        name = self.settings.method
        if self.model.head is None or self.model.head.method != name:
            advice = f"Make one with `nmt-align fit --method {name}`, and give its folder as the model."
            raise AlignmentError(f"The method {name} needs a fitted head. {advice}")
        return self.model.head

    @property
    def corpus(self) -> Iterable[SentencePair]:
        if self._corpus is None:
            advice = "Pass its pairs or its file as `corpus`."
            raise AlignmentError(f"The method {self.settings.method} counts the words of a corpus. {advice}")
        return self._corpus


def padded(matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Stack each pair's (target words, source words) matrix as a scorer returns them, on the host."""
    table = np.full((len(matrices), *np.max([matrix.shape for matrix in matrices], 0)), np.nan)
    for own, matrix in zip(table, matrices, strict=True):
        own[: matrix.shape[0], : matrix.shape[1]] = matrix
    return table
