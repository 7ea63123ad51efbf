"""The models that one aligner works with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from ..core.errors import AlignmentError, BadPairError
from ..core.sentences import MAX_WORDS, SentencePair
from .checksums import fingerprint
from .interfaces import Encoder, Translator
from .pieces import EncodedPair, Pieces

NEEDS_TRANSLATOR = "needs a translation model. Name one with --model (`model=` in Python), such as google-t5/t5-small."


@dataclass(frozen=True)
class Models:
    """Any of the three may be missing, and PMI needs none."""

    translator: Translator | None = None
    encoder: Encoder | None = None
    head: Any = None

    @property
    def device(self) -> Any:
        return self.modules()[0].device

    def need_encoder(self, purpose: str) -> Encoder:
        return self.encoder or self.need_translator(purpose).as_encoder()

    def need_translator(self, purpose: str) -> Translator:
        if self.translator is None:
            raise AlignmentError(f"{purpose} {NEEDS_TRANSLATOR}")
        return self.translator

    def encode(self, pair: SentencePair) -> EncodedPair:
        """Split the pair into the first model's pieces. Raise `BadPairError` if it is too long for any model."""
        first = self.translator or self.encoder
        if first is None:
            source, target = (Pieces([0] * n, list(range(n)), n) for n in (len(pair.source), len(pair.translation)))
            return _within(EncodedPair(pair, source, target), MAX_WORDS)
        encoded = first.encode(pair)
        if self.translator and self.encoder:
            _within(self.encoder.encode(encoded.pair, encoded.prefix_words), self.encoder.max_pieces)
        return _within(encoded, first.max_pieces)

    def modules(self) -> list[Any]:
        models = self.translator and self.translator.model, self.encoder and self.encoder.model, self.head
        return [model for model in models if model is not None]

    def fingerprint(self) -> list[str]:
        return list(map(fingerprint, self.modules()))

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
            raise BadPairError(f"the {side} has {pieces.word_count} words; the limit is {limit}", encoded.pair.origin)
        if len(pieces) > limit:
            raise BadPairError(
                f"the {side} has {pieces.word_count} words, which make {len(pieces)} tokens; "
                f"the limit for this model is {limit} tokens",
                encoded.pair.origin,
            )
    return encoded
