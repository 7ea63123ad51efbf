"""Hidden states of both sentences from one multilingual encoder."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..errors import AlignmentError
from ..languages import is_one_language
from ..sentences import SentencePair
from . import families
from .batch import EncodedPair, pad
from .batching import length_batches
from .hooks import recording
from .pieces import Pieces, WordTokenizer
from .prompts import build_prompt, special_frames
from .translator import Translator

_Frame = Sequence[list[int]]

_LABSE_VOCABULARY = 501_153


class Encoder:
    """Layer 0 is the embeddings, and layer k the output of the k-th block."""

    def __init__(self, model: Any, tokenizer: Any, frames: tuple[_Frame, _Frame] | None = None) -> None:
        """`frames` are the ids before and after a source and a target, if not the tokenizer's usual ones."""
        self.model = model
        self._stack, self._blocks = families.encoder_stack(model)
        self.depth, self.width = len(self._blocks), model.config.hidden_size
        self.max_pieces = families.max_pieces(model.config)
        self._words = WordTokenizer(tokenizer)
        self._frames = frames or (special_frames(tokenizer)[:2],) * 2

    @classmethod
    def of_translator(cls, translator: Translator) -> "Encoder":
        """Its encoder, which reads the target as a source in that language."""
        model, tokenizer, prompt = translator.model, translator.tokenizer, translator.prompt
        if model.config.model_type == "marian" and is_one_language(getattr(tokenizer, "source_lang", None)):
            raise AlignmentError(
                f"This model's encoder knows only {tokenizer.source_lang}. Similarity needs a multilingual one."
            )
        backwards = (
            build_prompt(model, tokenizer, prompt.tgt_lang, prompt.src_lang, "") if prompt.reversible else prompt
        )
        return cls(
            model, tokenizer, ((prompt.source_start, prompt.source_end), (backwards.source_start, backwards.source_end))
        )

    @property
    def matching(self) -> tuple[int, float]:
        """The layer to match words in, and a temperature for their cosines. LaBSE's were chosen on dev sets."""
        if self.model.config.vocab_size == _LABSE_VOCABULARY:  # its top layers serve the whole sentence
            return self.depth // 2, 0.04
        return max(1, round(2 * self.depth / 3)), 0.01

    def encode(self, pair: SentencePair, prefix_words: int = 0) -> EncodedPair:
        source = self._words(pair.source, prefix_words).framed(*self._frames[0])
        return EncodedPair(pair, source, self._words(pair.translation).framed(*self._frames[1]), prefix_words)

    def states(self, pairs: Sequence[EncodedPair], layers: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
        """For each pair, the source's and the target's (layers, pieces, width). No later layer is run."""
        sentences = [side for pair in pairs for side in (pair.source, pair.target)]
        # A source may be far shorter than its target, so sort the sentences afresh, into a few tight batches.
        budget = max(512, sum(map(len, sentences)) // 3)
        found: dict[int, Tensor] = {}
        for indices in length_batches([(len(sentence), 0) for sentence in sentences], budget):
            states = self._run([sentences[k] for k in indices], layers)
            found.update({k: states[row, :, : len(sentences[k])] for row, k in enumerate(indices)})
        return [(found[k], found[k + 1]) for k in range(0, len(sentences), 2)]

    def _run(self, sentences: Sequence[Pieces], layers: Sequence[int]) -> Tensor:
        """(sentences, layers, pieces, width)"""
        modules = {layer: self._blocks[max(layer - 1, 0)] for layer in layers}
        seen: dict[int, Any] = {}
        with recording(modules, seen, stop_early=True, inputs_of={0}):
            self._stack(
                input_ids=pad(
                    [sentence.ids for sentence in sentences], self.model.config.pad_token_id, self.model.device
                ),
                attention_mask=pad([[1] * len(sentence) for sentence in sentences], 0, self.model.device),
            )
        return torch.stack([seen[layer] for layer in layers], 1).float()
