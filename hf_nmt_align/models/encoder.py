"""Hidden states of both sentences from one multilingual encoder."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from ..errors import AlignmentError
from ..languages import is_one_language
from ..sentences import SentencePair
from . import families
from .batch import EncodedPair, pad
from .hooks import recording
from .packed import packed_states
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
        run = self._run_packed if self.model.config.model_type in families.ENCODERS else self._run_padded
        found = run(sentences, layers)
        return list(zip(found[::2], found[1::2], strict=True))

    def _inputs(self, sentences: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        ids = pad([sentence.ids for sentence in sentences], self.model.config.pad_token_id, self.model.device)
        return ids, pad([[1] * len(sentence) for sentence in sentences], 0, self.model.device).bool()

    def _run_packed(self, sentences: Sequence[Pieces], layers: Sequence[int]) -> Sequence[Tensor]:
        states = list(islice(packed_states(self._stack, self._blocks, *self._inputs(sentences)), max(layers) + 1))
        return torch.stack([states[layer] for layer in layers]).float().split(list(map(len, sentences)), 1)

    def _run_padded(self, sentences: Sequence[Pieces], layers: Sequence[int]) -> Sequence[Tensor]:
        ids, mask = self._inputs(sentences)
        seen: dict[int, Any] = {}
        with recording({layer: self._blocks[max(layer - 1, 0)] for layer in layers}, seen, True, inputs_of={0}):
            self._stack(input_ids=ids, attention_mask=mask)
        states = torch.stack([seen[layer] for layer in layers], 1).float()
        return [own[:, : len(sentence)] for own, sentence in zip(states, sentences, strict=True)]
