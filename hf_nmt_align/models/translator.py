"""
What a method may ask of a translation model, whether or not it has an encoder.

In shapes, T and S count target and source pieces.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product, starmap
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..core.units import Unit
from .batch import Batch
from .encoded import Encoded, Generated
from .encoder import Encoder
from .families import family_of
from .loading import device_of
from .occlusion import Occlusions
from .pieces import WordTokenizer
from .prompts import Prompt

#: Is shown some units of one layer, and their attention, (pairs, units, T, S).
SeeAttention = Callable[[Sequence[Unit], Tensor], None]


class Translator(ABC):
    """A translation model and its tokenizer, set up for one direction."""

    prompt: Prompt
    source_words: WordTokenizer
    target_words: WordTokenizer
    depth: int  # the number of layers that attend to the source
    heads: int  # in each of those
    is_prompted: bool  # whether it reads the source as part of a prompt, with the attention that also serves the target

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self.model, self.tokenizer, self.family = model, tokenizer, family_of(model)
        self.max_pieces = self.family.max_pieces(model.config)

    @abstractmethod
    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        """Split both sides into pieces, with the prompt around them."""

    @abstractmethod
    def vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each piece's embedding joined to its last state: (pairs, S, 2 * width) and (pairs, T, 2 * width)."""

    @abstractmethod
    def hiding_source(self, batch: Batch, rows: Occlusions, max_tokens: int, stand_ins: Tensor | None = None) -> Tensor:
        """
        Return log P of each piece of a target word, (rows, T), when each row hides some source pieces.

        A hidden piece's embedding is zero, unless `stand_ins`, (pairs, S), has an id to put in its place.
        """

    @abstractmethod
    def hiding_target(self, batch: Batch, rows: Occlusions, max_tokens: int) -> Tensor:
        """Do the same for hidden target pieces. Only the pieces after those get a meaningful value."""

    @abstractmethod
    def translate(self, encoded: Encoded, **options: Any) -> list[Generated]:
        """Return the model's own translation of each source. `options` go to `generate`."""

    @abstractmethod
    def as_encoder(self) -> Encoder:
        """Return the part of the model that can read both languages, or raise if there is none."""

    @abstractmethod
    def _attend(self, batch: Batch, by_layer: Mapping[int, list[Unit]], full_context: bool, see: SeeAttention) -> None:
        """Run the model as far as it is needed, and show one layer's attention at a time."""

    def batch(self, encoded: Encoded) -> Batch:
        return Batch.of(encoded, device_of(self.model))

    def units(self, shifts: Sequence[int] = (0, 1)) -> list[Unit]:
        """List the model's units by layer, head and shift. Fitted heads depend on this order."""
        return list(starmap(Unit, product(range(self.depth), range(self.heads), shifts)))

    def require_units(self, units: Sequence[Unit]) -> None:
        for layer, head, _ in units:
            if not (0 <= layer < self.depth and 0 <= head < self.heads):
                raise AlignmentError(
                    f"There is no layer {layer}, head {head}: the decoder has {self.depth} layers of "
                    f"{self.heads} heads, counted from 0."
                )

    def attention_by_unit(self, batch: Batch, units: Sequence[Unit], full_context: bool = False) -> Tensor:
        """Return each unit's attention between words, (pairs, units, target words, source words)."""
        matrices: dict[Unit, Tensor] = {}

        def keep(some: Sequence[Unit], weights: Tensor) -> None:
            matrices.update(zip(some, batch.to_words(weights).unbind(1), strict=True))

        self._attend(batch, _by_layer(units), full_context, keep)
        return torch.stack([matrices[unit] for unit in units], 1)

    def summed_attention(self, batch: Batch, units: Sequence[Unit], full_context: bool = False) -> Tensor:
        """Return the sum of the units' attention between words, (pairs, target words, source words)."""
        total = torch.zeros(len(batch), batch.target.ids.shape[1], batch.source.ids.shape[1], device=batch.device)

        def add(_: Sequence[Unit], weights: Tensor) -> None:
            total.add_(weights.sum(1))

        self._attend(batch, _by_layer(units), full_context, add)
        return batch.to_words(total)

    def target_log_probs(self, batch: Batch, max_tokens: int) -> Tensor:
        """Return log P of each piece of a target word, (pairs, T). Other pieces get 0."""
        return self.hiding_source(batch, Occlusions.none(len(batch)), max_tokens)

    def log_probs_of_variants(self, batch: Batch, max_tokens: int) -> Tensor:
        """Do the same for a batch in which many pairs have the same source, which an encoder need read only once."""
        return self.target_log_probs(batch, max_tokens)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Switch to eager attention for the block, if the family needs it."""
        usual = self.model.config._attn_implementation
        switches = self.family.needs_eager_attention and usual != "eager"
        if switches:
            self.model.set_attn_implementation("eager")
        try:
            yield
        finally:
            if switches:
                self.model.set_attn_implementation(usual)


def _by_layer(units: Sequence[Unit]) -> dict[int, list[Unit]]:
    by_layer: dict[int, list[Unit]] = {}
    for unit in sorted(units, key=lambda unit: (unit.layer, unit.shift)):
        by_layer.setdefault(unit.layer, []).append(unit)
    return by_layer


def embeddings_of(stack: PreTrainedModel) -> list[torch.nn.Module]:
    """Return the modules through which a piece's id reaches a stack. Gemma 3n and 4 have a second, for every layer."""
    text = getattr(stack, "text_model", stack)
    first = text.embed_tokens if hasattr(text, "embed_tokens") else text.get_input_embeddings()
    return [module for module in (first, getattr(text, "embed_tokens_per_layer", None)) if module is not None]
