"""The `Encoder` for a multilingual model, which is run no further than the last layer that is asked for."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from ..core.sentences import SentencePair
from .batch import pad
from .families import family_named
from .hooks import recording
from .packed import can_pack, packed_states
from .pieces import EncodedPair, WordTokenizer
from .prompts import special_ids

_LABSE_VOCABULARY = 501_153


class TorchEncoder:
    """Implements `Encoder`, which documents the methods, on a model that runs in torch."""

    def __init__(self, model: Any, tokenizer: Any, frames: Sequence[tuple[list[int], list[int]]] = ()) -> None:
        """`frames` are the ids before and after a source and a target, if not the tokenizer's usual ones."""
        family = family_named(model.config.model_type)
        self.model, self._stack = model, family.encoder(model)
        self._layers = family.layers(self._stack)
        self.depth, self.width = len(self._layers), model.config.hidden_size
        self.max_pieces = family.max_pieces(model.config)
        # LaBSE's top layers serve the whole sentence. Its values were chosen on development sets.
        is_labse = model.config.vocab_size == _LABSE_VOCABULARY
        self.matching = (self.depth // 2, 0.04) if is_labse else (max(1, round(2 * self.depth / 3)), 0.01)
        self._words, self._frames = WordTokenizer(tokenizer), frames or [special_ids(tokenizer)] * 2

    def encode(self, pair: SentencePair, prefix_words: int = 0) -> EncodedPair:
        source = self._words(pair.source, prefix_words).framed(*self._frames[0])
        return EncodedPair(pair, source, self._words(pair.translation).framed(*self._frames[1]), prefix_words)

    def states(self, pairs: Sequence[EncodedPair], layers: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
        sentences = [side for pair in pairs for side in (pair.source, pair.target)]
        ids = pad([sentence.ids for sentence in sentences], self.model.config.pad_token_id, self.model.device)
        mask = pad([[1] * len(sentence) for sentence in sentences], 0, self.model.device).bool()
        run = partial(self._stack, input_ids=ids, attention_mask=mask)
        states: dict[int, Tensor] = {}
        if can_pack(self._stack):
            states.update(enumerate(islice(packed_states(self._stack, run, mask), max(layers) + 1)))
        else:
            with recording({k: self._layers[max(k - 1, 0)] for k in layers}, states, True, inputs_of={0}):
                run()
            states = {layer: padded[mask] for layer, padded in states.items()}
        found = torch.stack([states[layer] for layer in layers]).float().split(list(map(len, sentences)), 1)
        return list(zip(found[::2], found[1::2], strict=True))
