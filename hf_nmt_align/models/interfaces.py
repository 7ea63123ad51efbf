"""
What a method may ask of a model.

Nothing here supposes an encoder and a decoder, or a number format. T and S count target and source pieces.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product, starmap
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..core.errors import AlignmentError
from ..core.sentences import Sentence, SentencePair
from ..core.units import Unit
from .pieces import EncodedPair, Pieces
from .prompts import Prompt

if TYPE_CHECKING:
    from torch import Tensor

    from .batch import Batch


class Occlusion(NamedTuple):
    """The positions of the pieces to hide, on one side. A hidden piece's embedding is zero, unless it is replaced."""

    source: Sequence[int] = ()
    target: Sequence[int] = ()
    replacements: Sequence[int] = ()  # an id for each hidden source piece


class Encoder(Protocol):
    """A model that reads each side by itself. Layer 0 is the embeddings, and layer k the output of the k-th block."""

    model: Any
    depth: int
    width: int
    max_pieces: int
    matching: tuple[int, float]  # the best layer to compare words in, and a temperature for their cosines

    def encode(self, pair: SentencePair, prefix_words: int = 0) -> EncodedPair:
        """Split both sides into pieces, leaving out the source's first `prefix_words` words."""

    def spelled(self, word: str) -> str:
        """Return the word as the model is shown it."""

    def states(self, batch: Batch, layers: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Return the states in float32, (batch, layers, S, width) and (batch, layers, T, width)."""

    def batch(self, pairs: Sequence[EncodedPair]) -> Batch:
        """Pad the pairs, on the model's device."""

    def pieces(self, sentence: Sentence) -> Pieces:
        """Split one sentence, and cut it off at the model's limit."""

    def piece_states(self, sentences: Sequence[Pieces], layer: int) -> list[Tensor]:
        """Return the states of the pieces of each sentence's words, (pieces, width)."""

    def text_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokenise whole texts as the model was trained to read them, and cut each off at its limit."""

    def sentence_vectors(self, ids: Sequence[list[int]]) -> Tensor:
        """Return a unit vector for each text, (texts, width)."""


class Translator(Protocol):
    """A translation model and its tokenizer, set up for one direction."""

    model: Any
    tokenizer: Any
    prompt: Prompt
    depth: int  # the number of layers that attend to the source
    heads: int  # in each of those
    max_pieces: int
    is_prompted: bool  # whether it reads the source as part of a prompt, with the attention that also serves the target

    def encode(self, pair: SentencePair) -> EncodedPair:
        """Split both sides into pieces, with the prompt around them."""

    def batch(self, pairs: Sequence[EncodedPair]) -> Batch:
        """Pad the pairs, on the model's device."""

    def attention(self, batch: Batch, units: Sequence[Unit], full_context: bool = False) -> Iterator[Tensor]:
        """Yield each unit's attention in turn, (batch, T, S), so that not all need to be in memory at once."""

    def vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each piece's embedding joined to its last state: (batch, S, 2 * width) and (batch, T, 2 * width)."""

    def target_log_probs(self, batch: Batch) -> Tensor:
        """Return log P of each piece of a target word, (batch, T). Other pieces get 0."""

    def log_probs(self, pair: EncodedPair, hide: Sequence[Occlusion], max_tokens: int) -> Tensor:
        """Return log P of each piece of a target word, (1 + occlusions, T). Row 0 hides nothing. Other pieces get 0."""

    def translate(self, pairs: Sequence[EncodedPair], **options: Any) -> list[str]:
        """Return the model's own translation of each source. `options` go to `generate`."""

    def as_encoder(self) -> Encoder:
        """Return the part of the model that can read both languages, or raise if there is none."""


def all_units(translator: Translator, shifts: Sequence[int] = (0, 1)) -> list[Unit]:
    """List the model's units by layer, head and shift. Fitted heads depend on this order."""
    return list(starmap(Unit, product(range(translator.depth), range(translator.heads), shifts)))


def require_units(translator: Translator, units: Iterable[Unit]) -> None:
    for layer, head, _ in units:
        if not (0 <= layer < translator.depth and 0 <= head < translator.heads):
            raise AlignmentError(
                f"There is no layer {layer}, head {head}: the decoder has {translator.depth} layers of "
                f"{translator.heads} heads, counted from 0."
            )
