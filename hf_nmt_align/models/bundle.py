"""The models that one aligner works with."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import AlignmentError, TooLongPairError
from ..core.sentences import MAX_WORDS, SentencePair
from .checksums import fingerprint
from .interfaces import Encoder, Translator
from .pieces import EncodedPair, Pieces

NEEDS_TRANSLATOR = "needs a translation model. Name one with --model (`model=` in Python), such as google-t5/t5-small."


@dataclass(frozen=True)
class Models:
    """Any may be missing, and PMI needs none."""

    translator: Translator | None = None
    encoder: Encoder | None = None
    head: Any = None
    sentence_encoder: Callable[[], Encoder] | None = None  # gives the encoder as it was trained, when it is needed

    @property
    def device(self) -> Any:
        return self.modules()[0].device

    def need_encoder(self, purpose: str) -> Encoder:
        return self.encoder or self.need_translator(purpose).as_encoder()

    def need_translator(self, purpose: str) -> Translator:
        if self.translator is None:
            raise AlignmentError(f"{purpose} {NEEDS_TRANSLATOR}")
        return self.translator

    @property
    def word_layer(self) -> int:
        """The encoder's best layer to compare words in."""
        encoder = self.need_encoder("Comparing words")
        return (
            max(self.head.network.layers)
            if getattr(self.head and self.head.network, "adapters", ())
            else encoder.matching[0]
        )

    def encode(self, pair: SentencePair) -> EncodedPair:
        """Split the pair into the first model's pieces. Raise `TooLongPairError` if it is too long for any model."""
        first, *_ = [_within(encoded, limit) for encoded, limit in self._encodings(pair)]
        return first

    def piece_counts(self, pair: SentencePair) -> tuple[EncodedPair, list[np.ndarray], int]:
        """Return the pair at any length, the most pieces that each word of each side makes, and the room for those."""
        encodings, counts, room = list(self._encodings(pair)), list[np.ndarray](), MAX_WORDS
        for side in ("source", "target"):
            found = [(getattr(encoded, side), limit) for encoded, limit in encodings]
            each = [np.bincount(np.add(one.words, 1, dtype=int), minlength=one.word_count + 1) for one, _ in found]
            counts.append(np.max(each, 0)[1:].clip(1))
            # A word at the start of a part may be split differently.
            room = min(room, *(limit - int(own[0]) - 4 for own, (_, limit) in zip(each, found, strict=True)))
        return encodings[0][0], counts, max(room, 1)

    def _encodings(self, pair: SentencePair) -> Iterator[tuple[EncodedPair, int]]:
        """Yield the pair in each model's pieces, with that model's limit."""
        first = self.translator or self.encoder
        if first is None:
            source, target = (Pieces([0] * n, list(range(n)), n) for n in (len(pair.source), len(pair.translation)))
            yield EncodedPair(pair, source, target), MAX_WORDS
            return
        yield (encoded := first.encode(pair)), first.max_pieces
        if self.translator and self.encoder:
            yield self.encoder.encode(encoded.pair, encoded.prefix_words), self.encoder.max_pieces

    def modules(self) -> list[Any]:
        models = self.translator and self.translator.model, self.encoder and self.encoder.model, self.head
        return [model for model in models if model is not None]

    def fingerprint(self) -> list[str]:
        """Return a hash of each model's weights, and any arithmetic that is not the model's own."""
        parts = (part for model in self.modules() for part in model.modules())
        precisions = {part.precision for part in parts if getattr(part, "precision", None)}
        return [*map(fingerprint, self.modules()), *sorted(precisions)]

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Run the block without dropout or gradients, and with the fastest linear layers that the processor has."""
        with ExitStack() as stack:
            if modules := self.modules():
                from .fast_linear import fast_linear
                from .hooks import inference

                for context in (*map(inference, modules), fast_linear(self.device)):
                    stack.enter_context(context)
            yield


def _within(encoded: EncodedPair, limit: int) -> EncodedPair:
    for side, pieces in (("source", encoded.source), ("target", encoded.target)):
        if len(pieces) <= limit < pieces.word_count:  # invisible words make no tokens, yet each has its row of scores
            raise TooLongPairError(
                f"the {side} has {pieces.word_count} words; the limit is {limit}", encoded.pair.origin
            )
        if len(pieces) > limit:
            raise TooLongPairError(
                f"the {side} has {pieces.word_count} words, which make {len(pieces)} tokens; "
                f"the limit for this model is {limit} tokens",
                encoded.pair.origin,
            )
    return encoded
