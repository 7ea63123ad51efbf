"""From words and word links to padded ids and links between pieces."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core.errors import AlignmentError
from ..formats.columns import Columns
from ..formats.records import pair_from_record
from ..models.batch import Batch
from ..models.pieces import EncodedPair, Pieces
from ..models.seq2seq import Seq2SeqTranslator

IGNORED_LABEL = -100


class DataCollatorForAlignment:
    """
    Batches rows with `source` and `target` (word lists or space-separated text) and `silver_links`.

    A batch holds the model's `input_ids`, `attention_mask`, `decoder_input_ids` and `labels`; `links`, which is
    (batch, target pieces, source pieces) and true between all pieces of two linked words; and the encoded `pairs`.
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
        self.tokenizer = tokenizer
        self.translator = Seq2SeqTranslator(model, tokenizer, src_lang, tgt_lang, prefix)
        self.max_length = min(max_length or self.translator.max_pieces, self.translator.max_pieces)
        self._columns = Columns(src_lang=self.translator.prompt.src_lang, tgt_lang=self.translator.prompt.tgt_lang)

    def __getstate__(self) -> dict[str, Any]:
        """A data loader's worker gets the tokenizer, but not the model."""
        translator = copy.copy(self.translator)
        translator.model, translator.layers = None, []
        return vars(self) | {"translator": translator}

    def encode(self, row: Mapping[str, Any], origin: str = "") -> tuple[EncodedPair, int]:
        """The checked and truncated pair, and how many of its silver links the truncation cut off."""
        pair = pair_from_record(row, self._columns, raw=False, origin=origin)
        pair.check_reference()
        whole = self.translator.encode(pair)
        if max(whole.lengths) <= self.max_length:
            return whole, 0
        prompt = self.translator.prompt
        cut = replace(
            whole,
            source=self._truncate(whole.source, len(prompt.source_end)),
            target=self._truncate(whole.target, len(prompt.target_end)),
        )
        lost_sources = set(whole.source.words).difference(cut.source.words)
        lost_targets = set(whole.target.words).difference(cut.target.words)
        return cut, sum(i in lost_sources or j in lost_targets for i, j in pair.silver or ())

    def _truncate(self, pieces: Pieces, end_tokens: int) -> Pieces:
        if len(pieces) <= self.max_length:
            return pieces
        kept = self.max_length - end_tokens
        if kept < 1 or max(pieces.words[:kept]) < 0:
            raise AlignmentError(f"`max_length` {self.max_length} leaves no room for words beside the special tokens.")
        return Pieces(pieces.ids[:kept], pieces.words[:kept], pieces.word_count).framed(
            [], pieces.ids[-end_tokens:] if end_tokens else []
        )

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        batch = Batch.of([self.encode(row)[0] for row in rows], self.translator.pad_id)
        return {
            "input_ids": batch.source_ids,
            "attention_mask": batch.source_mask.long(),
            "decoder_input_ids": self.translator.decoder_inputs(batch.target_ids),
            "labels": batch.target_ids.masked_fill(~batch.target_mask, IGNORED_LABEL),
            "links": batch.piece_links([encoded.pair.silver or () for encoded in batch.pairs]),
            "pairs": list(batch.pairs),
        }
