"""Hidden states of both sentences from one multilingual encoder."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from ..errors import AlignmentError
from ..languages import is_one_language
from ..sentences import SentencePair
from . import families
from .batch import EncodedPair, pad
from .blocks import Stack
from .hooks import recording
from .packed import can_pack, packed_states
from .pieces import WordTokenizer
from .prompts import build_prompt, special_frames
from .translator import Translator

_Frame = Sequence[list[int]]

_LABSE_VOCABULARY = 501_153


class Encoder:
    """Layer 0 is the embeddings, and layer k the output of the k-th block."""

    def __init__(self, model: Any, tokenizer: Any, frames: tuple[_Frame, _Frame] | None = None) -> None:
        """`frames` are the ids before and after a source and a target, if not the tokenizer's usual ones."""
        self.model = model
        self._stack = Stack(families.encoder_module(model))
        self.depth, self.width = len(self._stack.layers), model.config.hidden_size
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
        ids = pad([sentence.ids for sentence in sentences], self.model.config.pad_token_id, self.model.device)
        mask = pad([[1] * len(sentence) for sentence in sentences], 0, self.model.device).bool()
        run = partial(self._stack.module, input_ids=ids, attention_mask=mask)
        states: dict[int, Tensor] = {}
        if can_pack(self._stack):
            states.update(enumerate(islice(packed_states(self._stack, run, mask), max(layers) + 1)))
        else:
            with recording({k: self._stack.layers[max(k - 1, 0)] for k in layers}, states, True, inputs_of={0}):
                run()
            states = {layer: padded[mask] for layer, padded in states.items()}
        found = torch.stack([states[layer] for layer in layers]).float().split(list(map(len, sentences)), 1)
        return list(zip(found[::2], found[1::2], strict=True))
