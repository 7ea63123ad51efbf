"""The models that one aligner works with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from ..errors import AlignmentError, BadPairError
from ..sentences import MAX_WORDS, SentencePair
from .batch import EncodedPair
from .encoder import Encoder
from .fast_linear import fast_linear
from .pieces import Pieces
from .translator import Translator, fingerprint, inference


@dataclass(frozen=True)
class Models:
    """Each is optional: PMI needs none."""

    translator: Translator | None = None
    encoder: Encoder | None = None
    head: Any = None

    @property
    def device(self) -> torch.device:
        return self.modules()[0].device

    def need_encoder(self) -> Encoder:
        return self.encoder or Encoder.of_translator(self.need_translator("Similarity"))

    def need_translator(self, purpose: str) -> Translator:
        if self.translator is None:
            raise AlignmentError(f"{purpose} needs a translation model. Name one with --model (`model=` in Python).")
        return self.translator

    def need_head(self, method: str) -> Any:
        if self.head is None or self.head.config.method != method:
            raise AlignmentError(
                f"The method {method} needs a fitted head. Run `nmt-align fit --method {method}`, "
                "and use its folder as the model."
            )
        return self.head

    def encode(self, pair: SentencePair) -> EncodedPair:
        """The pair as the first model sees it. A pair that is too long for any of them is refused."""
        if self.translator:
            encoded, limit = self.translator.encode(pair), self.translator.max_pieces
            if self.encoder:
                require_within(self.encoder.encode(encoded.pair, encoded.prefix_words), self.encoder.max_pieces)
        elif self.encoder:
            encoded, limit = self.encoder.encode(pair), self.encoder.max_pieces
        else:
            source, target = (
                Pieces([0] * len(side), list(range(len(side))), len(side)) for side in (pair.source, pair.translation)
            )
            encoded, limit = EncodedPair(pair, source, target), MAX_WORDS
        require_within(encoded, limit)
        return encoded

    def modules(self) -> list[Any]:
        return [
            model
            for model in (self.translator and self.translator.model, self.encoder and self.encoder.model, self.head)
            if model is not None
        ]

    def fingerprint(self) -> list[str]:
        return [fingerprint(model) for model in self.modules()]

    @contextmanager
    def inference(self) -> Iterator[None]:
        with ExitStack() as stack:
            for model in self.modules():
                stack.enter_context(inference(model))
            if self.modules():
                stack.enter_context(fast_linear(self.device))
            yield


def require_within(encoded: EncodedPair, limit: int) -> None:
    for side, pieces in (("source", encoded.source), ("target", encoded.target)):
        if len(pieces) > limit:
            raise BadPairError(
                f"the {side} has {pieces.word_count} words, which make {len(pieces)} tokens; "
                f"the limit for this model is {limit} tokens",
                encoded.pair.origin,
            )
