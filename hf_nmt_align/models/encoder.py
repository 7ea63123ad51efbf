"""
A multilingual model that reads each side by itself. It is run no further than the last layer that is asked for.

Layer 0 is the embeddings, and layer k the output of the k-th block. S and T count source and target pieces.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import normalize
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..core.ragged import Ragged
from ..core.sentences import Sentence, SentencePair
from .batch import Batch, Side
from .cpu.packed import can_pack, packed_states
from .cpu.paging import release_read_pages
from .encoded import Encoded
from .families import family_named
from .hooks import watching
from .loading import device_of
from .masks import padding_mask
from .pieces import NO_WORD, WordTokenizer
from .prompts import special_ids
from .spelling import StandardWordTokenizer
from .transfer import upload

_LABSE_VOCABULARY = 501_153

#: The ids that go before and after a sentence.
Frame = tuple[list[int], list[int]]


class Encoder:
    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        frames: Sequence[Frame] = (),
        standard_spelling: bool = False,
        precision: str | None = None,
    ) -> None:
        """`frames` are those of a source and a target, if not the tokenizer's usual ones. `precision` is only noted."""
        family = family_named(model.config.model_type)
        self.model, self.precision, self._stack = model, precision, family.encoder(model)
        self._layers = family.layers(self._stack)
        self.depth, self.width = len(self._layers), model.config.get_text_config().hidden_size
        self.max_pieces, self._pad_id = family.max_pieces(model.config), self._stack.config.pad_token_id or 0
        self._tokenizer, self._is_labse = tokenizer, getattr(model.config, "vocab_size", 0) == _LABSE_VOCABULARY
        # Where to compare words, and a temperature for their cosines, as chosen on development sets. LaBSE's top layers
        # serve the whole sentence.
        self.best_layer = self.depth // 2 if self._is_labse else max(1, round(2 * self.depth / 3))
        self.temperature = 0.04 if self._is_labse else 0.01
        self._words = StandardWordTokenizer(tokenizer) if standard_spelling else WordTokenizer(tokenizer)
        self._frames = frames or [special_ids(tokenizer)] * 2

    def encode(self, pairs: Sequence[SentencePair], prefix_words: np.ndarray | None = None) -> Encoded:
        """Split both sides into pieces, leaving out each source's first `prefix_words` words."""
        prefix_words = np.zeros(len(pairs), np.int64) if prefix_words is None else prefix_words
        source = self._words([pair.source for pair in pairs], prefix_words).framed(*self._frames[0])
        target = self._words([pair.translation for pair in pairs]).framed(*self._frames[1])
        return Encoded(pairs, source, target, prefix_words, self.max_pieces, self._pad_id)

    def states(self, batch: Batch, layers: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Return the states in float32, (pairs, layers, S, width) and (pairs, layers, T, width)."""
        source, target = self._run([batch.source, batch.target], layers)
        return source, target

    def piece_states(self, sentences: Sequence[Sentence], layer: int) -> list[Tensor]:
        """Return the states of the pieces of each sentence's words, (pieces, width), up to the model's limit."""
        before, after = self._frames[0]
        pieces = self._words(sentences).framed(before, after).truncated(self.max_pieces, len(after))
        (states,) = self._run([self._uploaded(pieces.ids)], [layer])
        ends = (pieces.lengths - len(after)).tolist()
        return [own[0, len(before) : end] for own, end in zip(states, ends, strict=True)]

    def count_pieces(self, words: list[str]) -> int:
        return int(self._words([Sentence.from_words(words)]).lengths[0])

    def text_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokenise whole texts as the model was trained to read them, and cut each off at its limit."""
        return self._tokenizer(list(texts), truncation=True, max_length=self.max_pieces)["input_ids"]

    def sentence_vectors(self, ids: Sequence[list[int]]) -> Tensor:
        """Return a unit vector for each text, (texts, width)."""
        texts = self._uploaded(Ragged.of(ids))
        states = self._run([texts], [self.depth])[0][:, 0]
        if self._is_labse:  # it is trained on its first piece's pooled state, and the others on the mean
            return normalize(self._stack.pooler(states.to(self.model.dtype)).float(), dim=-1)
        return normalize((states * texts.mask[..., None]).sum(1), dim=-1)

    def _uploaded(self, ids: Ragged) -> Side:
        arrays = {"ids": ids.padded(self._pad_id), "lengths": ids.lengths}
        tensors = upload(arrays, device_of(self.model))
        return Side(tensors["ids"], torch.full_like(tensors["ids"], NO_WORD), tensors["lengths"], most_words=0)

    def _run(self, sides: Sequence[Side], layers: Sequence[int]) -> list[Tensor]:
        """Return each side's states, (sentences, layers, pieces, width)."""
        if not can_pack(self._stack):
            return [self._library_states(side, layers) for side in sides]
        states = packed_states(self._stack, [(side.ids, side.mask) for side in sides], layers)
        release_read_pages(self._stack.get_input_embeddings().weight)
        return states

    def _library_states(self, side: Side, layers: Sequence[int]) -> Tensor:
        states: dict[int, Tensor] = {}

        def keep(layer: int, value: Tensor | tuple[Tensor, ...]) -> None:
            states[layer] = (value[0] if isinstance(value, tuple) else value).to(side.ids.device)

        blocks = {layer: self._layers[layer - 1] for layer in layers if layer}
        with watching({0: self._layers[0]}, keep, not blocks, before=True), watching(blocks, keep, stop_early=True):
            self._stack(input_ids=side.ids, attention_mask=padding_mask(side.mask, self._stack))
        return torch.stack([states[layer] for layer in layers], 1).float()


def mutual_match(batch: Batch, source: Tensor, target: Tensor, temperature: float) -> Tensor:
    """
    Score each word pair by its best-matching pair of pieces.

    The pieces' cosines get a softmax over the source and another over the target, and the lesser of the two counts.

    (pairs, layers, S, width), (pairs, layers, T, width) -> (pairs, layers, target words, source words)
    """
    rows, columns = batch.target.words[:, None, :, None], batch.source.words[:, None, None, :]
    real = (rows != NO_WORD) & (columns != NO_WORD)
    lengths = vector_norm(target, dim=-1)[..., None] * vector_norm(source, dim=-1)[..., None, :]
    logits = (target @ source.mT / (temperature * lengths.clamp(min=1e-12))).masked_fill(~real, -1e9)
    scores = (torch.minimum(logits.softmax(-1), logits.softmax(-2)) * real).flatten(2)
    shape = batch.target.most_words, batch.source.most_words
    cells = ((rows * shape[1] + columns) * real).flatten(2).expand_as(scores)
    words = scores.new_zeros(*scores.shape[:2], shape[0] * shape[1] + 1).scatter_reduce(-1, cells, scores, "amax")
    return words[..., :-1].reshape(*scores.shape[:2], *shape)  # the spare cell serves a batch with no words
