"""The `Encoder` for a multilingual model, which is run no further than the last layer that is asked for."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, islice
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize

from ..core.sentences import Sentence, SentencePair
from .batch import Batch, pad
from .families import family_named
from .hooks import recording
from .loading import Backbone
from .packed import can_pack, packed_states
from .paging import release_read_pages
from .pieces import EncodedPair, Pieces, WordTokenizer
from .precision import converted, usable_precision
from .prompts import special_ids
from .spelling import StandardWordTokenizer

_LABSE_VOCABULARY = 501_153


class TorchEncoder:
    """Implements `Encoder`, which documents the methods, on a model that runs in torch."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        frames: Sequence[tuple[list[int], list[int]]] = (),
        standard_spelling: bool = False,
    ) -> None:
        """`frames` are the ids before and after a source and a target, if not the tokenizer's usual ones."""
        family = family_named(model.config.model_type)
        self.model, self._stack = model, family.encoder(model)
        self._layers = family.layers(self._stack)
        self.depth, self.width = len(self._layers), model.config.hidden_size
        self.max_pieces = family.max_pieces(model.config)
        # LaBSE's top layers serve the whole sentence. Its values were chosen on development sets.
        self._tokenizer, self._is_labse = tokenizer, model.config.vocab_size == _LABSE_VOCABULARY
        self.matching = (self.depth // 2, 0.04) if self._is_labse else (max(1, round(2 * self.depth / 3)), 0.01)
        self._words = StandardWordTokenizer(tokenizer) if standard_spelling else WordTokenizer(tokenizer)
        self._frames = frames or [special_ids(tokenizer)] * 2

    def spelled(self, word: str) -> str:
        return self._words.spelled(word)

    def encode(self, pair: SentencePair, prefix_words: int = 0) -> EncodedPair:
        source = self._words(pair.source, prefix_words).framed(*self._frames[0])
        return EncodedPair(pair, source, self._words(pair.translation).framed(*self._frames[1]), prefix_words)

    def batch(self, pairs: Sequence[EncodedPair]) -> Batch:
        return Batch.of(pairs, self.model.config.pad_token_id, self.model.device)

    def states(self, batch: Batch, layers: Sequence[int]) -> tuple[Tensor, Tensor]:
        found, starts = self._run([side.ids for pair in batch.pairs for side in (pair.source, pair.target)], layers)

        def padded(starts: Tensor, mask: Tensor) -> Tensor:
            rows = starts[:, None] + torch.arange(mask.shape[1], device=mask.device) * mask
            # In the result's own order, or every product with it would first make a copy.
            rows = rows[:, None] + found.shape[1] * torch.arange(len(found), device=mask.device)[:, None]
            return embedding(rows, found.flatten(0, 1))

        return padded(starts[::2], batch.source_mask), padded(starts[1::2], batch.target_mask)

    def pieces(self, sentence: Sentence) -> Pieces:
        whole, room = self._words(sentence), self.max_pieces - sum(map(len, self._frames[0]))
        return Pieces(whole.ids[:room], whole.words[:room], whole.word_count).framed(*self._frames[0])

    def piece_states(self, sentences: Sequence[Pieces], layer: int) -> list[Tensor]:
        (found,), starts = self._run([one.ids for one in sentences], [layer])
        before, after = map(len, self._frames[0])
        return [
            found[start + before : start + len(one) - after]
            for start, one in zip(starts.tolist(), sentences, strict=True)
        ]

    def text_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenizer(list(texts), truncation=True, max_length=self.max_pieces)["input_ids"]

    def sentence_vectors(self, ids: Sequence[list[int]]) -> Tensor:
        (found,), starts = self._run(ids, [self.depth])
        if self._is_labse:  # it is trained on its first piece's pooled state, and the others on the mean
            return normalize(self._stack.pooler(found[starts, None].to(self.model.dtype)).float(), dim=-1)
        spans = zip(starts.tolist(), map(len, ids), strict=True)
        return normalize(torch.stack([found[start : start + length].mean(0) for start, length in spans]), dim=-1)

    def _run(self, sentences: Sequence[list[int]], layers: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Return the states, (layers, all pieces, width), and where each sentence's pieces start among them."""
        order = sorted(range(len(sentences)), key=lambda k: len(sentences[k]))
        lengths, device = [len(sentences[k]) for k in order], self.model.device
        ids = pad([sentences[k] for k in order], self.model.config.pad_token_id, device)
        mask = pad([[1] * length for length in lengths], 0, device).bool()
        run = partial(self._stack, input_ids=ids, attention_mask=mask)
        states: dict[int, Tensor] = {}
        if can_pack(self._stack):
            every = packed_states(self._stack, run, mask, lengths=lengths if ids.is_cpu else ())
            states = {k: found for k, found in enumerate(islice(every, max(layers) + 1)) if k in layers}
        else:
            with recording({k: self._layers[max(k - 1, 0)] for k in layers}, states, True, inputs_of={0}):
                run()
            states = {layer: padded[mask] for layer, padded in states.items()}
        release_read_pages(self._stack.get_input_embeddings().weight)
        starts = [start for _, start in sorted(zip(order, accumulate(lengths, initial=0), strict=False))]
        return torch.stack([states[layer] for layer in layers]).float(), torch.tensor(starts, device=device)


def encoder_of(
    backbone: Backbone, precision: str | None, adapters: Mapping[Any, Any] = {}, standard_spelling: bool = False
) -> TorchEncoder:
    """Set up a backbone to run in `precision`, which may be `fastest`, with `adapters` merged into their layers."""
    model = converted(backbone.model, usable_precision(precision, backbone.model.device), adapters)
    return TorchEncoder(model, backbone.tokenizer, standard_spelling=standard_spelling)


def linear_layers(model: Any, depth: int) -> list[Any]:
    """List the linear layers of an encoder's first `depth` blocks. Stored adapters depend on this order."""
    family, found = family_named(model.config.model_type), []
    for layer in family.layers(family.encoder(model))[:depth]:
        attention, feed_forward = family.self_attention(layer), family.feed_forward(layer)
        found += [attention.query, attention.key, attention.value, attention.output, feed_forward.up, feed_forward.down]
    return found
