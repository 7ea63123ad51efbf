"""The data collator, which turns words and word links into padded ids and links between pieces."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ..core.errors import AlignmentError
from ..core.sentences import SentencePair
from ..io.columns import Columns
from ..io.records import pair_from_record
from ..models.batch import Batch
from ..models.encoded import Encoded
from ..models.families import family_of
from ..models.pieces import NO_WORD, Pieces
from ..models.seq2seq import Seq2SeqTranslator, require_cross_attention

IGNORED_LABEL = -100


class DataCollatorForAlignment:
    """
    Turns dataset rows into padded batches for guided training. `AlignmentTrainer` makes one by default.

    Call it with a list of rows that have `source` and `target`, as word lists or space-separated text, and
    `silver_links` between those words. It returns a dict with the model's `input_ids`, `attention_mask`,
    `decoder_input_ids` and `labels`, the encoded `pairs`, and `links`. That last tensor has the shape (batch, target
    pieces, source pieces), and is true between all the pieces of two linked words.

    Args:
        tokenizer: The model's tokenizer.
        model: The translation model, which determines the special tokens and the decoder's inputs.
        src_lang: The source language, as an ISO code, if the model needs to be told.
        tgt_lang: The same for the target.
        prefix: The task prefix of a model such as T5. By default the languages choose it.
        max_length: Truncate each side to this many pieces. The model's own limit always applies.

    Example:
        >>> from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
        >>> name = "google-t5/t5-small"
        >>> tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)
        >>> collator = DataCollatorForAlignment(tokenizer, model, src_lang="en", tgt_lang="fr")
        >>> batch = collator([{"source": "green door", "target": "porte verte", "silver_links": [[0, 1], [1, 0]]}])
        >>> tokenizer.decode(batch["input_ids"][0])
        'translate English to French: green door</s>'
        >>> tokenizer.decode(batch["input_ids"][0, batch["links"][0, 0]])  # what the first target piece is linked to
        'door'
    """

    def __init__(
        self,
        tokenizer: Any,
        model: Any,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        prefix: str | None = None,
        max_length: int | None = None,
    ) -> None:
        require_cross_attention(family_of(model))
        self.tokenizer = tokenizer
        self.translator = Seq2SeqTranslator(model, tokenizer, src_lang, tgt_lang, prefix)
        self.max_length = min(max_length or self.translator.max_pieces, self.translator.max_pieces)
        self._columns = Columns(src_lang=self.translator.prompt.src_lang, tgt_lang=self.translator.prompt.tgt_lang)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the model out of the copy that a data loader's worker gets, as it needs only the tokenizer."""
        translator = copy.copy(self.translator)
        translator.model, translator.layers, translator.family = None, [], None  # type: ignore[assignment]
        return vars(self) | {"translator": translator}

    def read(self, row: Mapping[str, Any], origin: str = "") -> SentencePair:
        pair = pair_from_record(row, self._columns, raw=False, origin=origin)
        pair.check_reference()
        return pair

    def encode(self, pairs: Sequence[SentencePair]) -> tuple[Encoded, int]:
        """Encode and truncate the pairs. Return them, and the number of silver links that truncation lost."""
        whole, prompt = self.translator.encode(pairs), self.translator.prompt
        too_long = np.flatnonzero(whole.lengths.max(1) > self.max_length).tolist()
        if not too_long:
            return whole, 0
        source = self._truncated(whole.source, len(prompt.source_end))
        target = self._truncated(whole.target, len(prompt.target_end))
        lost_links = 0
        for row in too_long:
            lost_sources = set(whole.source.words[row]).difference(source.words[row])
            lost_targets = set(whole.target.words[row]).difference(target.words[row])
            lost_links += sum(i in lost_sources or j in lost_targets for i, j in whole.pairs[row].silver or ())
        return replace(whole, source=source, target=target), lost_links

    def _truncated(self, whole: Pieces, end_tokens: int) -> Pieces:
        pieces = whole.truncated(self.max_length, end_tokens)
        word_pieces = pieces.words.where(pieces.words.values != NO_WORD).lengths
        if ((whole.lengths > self.max_length) & (word_pieces == 0)).any():
            raise AlignmentError(f"`max_length` {self.max_length} leaves no room for words beside the special tokens.")
        return pieces

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        encoded, _ = self.encode([self.read(row) for row in rows])
        batch = Batch.of(encoded, torch.device("cpu"))
        return {
            "input_ids": batch.source.ids,
            "attention_mask": batch.source.mask.long(),
            "decoder_input_ids": self.translator.decoder_inputs(batch.target.ids),
            "labels": batch.target.ids.masked_fill(~batch.target.mask, IGNORED_LABEL),
            "links": batch.piece_links([pair.silver or () for pair in encoded.pairs]),
            "pairs": encoded,
        }
