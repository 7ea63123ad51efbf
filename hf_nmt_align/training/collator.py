"""Pad rows into batches, and add the links between their pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DataCollatorForSeq2Seq, PreTrainedModel, PreTrainedTokenizerBase

from ..core.errors import AlignmentError, EmptyPairError
from ..core.ragged import Ragged
from ..core.settings import AlignmentSettings
from ..models.families import family_of
from ..models.pair_tokenizer import PairTokenizer
from ..models.seq2seq import require_cross_attention
from .rows.examples import Example
from .rows.prepared import Item, items_of
from .rows.preparer import Collator, Preparer, is_tokenised, lacks_labels
from .rows.text import Row, TextReader

IGNORED_LABEL = -100

#: What a batch may hold for us, and not for the model.
OUR_KEYS = ("links", "pairs", "places", "is_filler")

_MODEL_COLUMNS = ("input_ids", "attention_mask", "labels", "decoder_input_ids", "decoder_attention_mask")


class DataCollatorForAlignment:
    """
    Turns dataset rows into padded batches with links, for a training loop of your own. `AlignmentTrainer` needs none.

    Call it with a list of rows, as the trainer takes them. It makes no priors, so give `silver_links`. It returns a
    dict with the model's `input_ids`, `attention_mask`, `decoder_input_ids` and `labels`, the encoded `pairs`, and
    `links`. That last tensor has the shape (batch, target pieces, source pieces), and is true between all the pieces of
    two linked words.

    Args:
        tokenizer: The model's tokenizer.
        model: The translation model, which determines the special tokens and the decoder's inputs.
        src_lang: The source language of rows that name none, as an ISO code, if the model needs to be told.
        tgt_lang: The same for the target.
        prefix: The task prefix of a model such as T5. By default the languages choose it.
        max_length: Truncate each side of a text to this many pieces. The model's own limit always applies.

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
        tokenizer: PreTrainedTokenizerBase,
        model: PreTrainedModel,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        prefix: str | None = None,
        max_length: int | None = None,
    ) -> None:
        require_cross_attention(family_of(model))
        self.tokenizer = tokenizer
        self._text = PairTokenizer(model.config, tokenizer)
        reader = TextReader(self._text, AlignmentSettings(src_lang, tgt_lang, prefix), max_length=max_length)
        sizes = len(model.get_input_embeddings().weight), len(model.get_output_embeddings().weight)
        self.preparer = Preparer("batch", reader, sizes)

    def __call__(self, rows: Sequence[Row]) -> dict[str, Any]:
        if lacks_labels(rows[0]):
            return self.pad(rows)
        preparer = self.preparer.suited_to(rows) if is_tokenised(rows[0]) else self.preparer
        examples = preparer.read(dict(enumerate(rows)))
        if not examples or len(examples) < len(rows):
            raise EmptyPairError("a pair of the batch has an empty side")
        items = items_of(examples.records(), range(len(rows)), [None] * len(rows) if preparer.tokenises else rows)
        batch = GuidingCollator(self, self._text.pad_id)(items)
        del batch["places"]
        return batch | {"pairs": examples.encoded}

    def pad(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        """Pad rows of ids on the right, and add whichever of the model's inputs they lack."""
        pad_id = self._text.pad_id
        fills = dict(zip(_MODEL_COLUMNS, (pad_id, 0, IGNORED_LABEL, pad_id, 0), strict=True))
        columns = {name: _ragged([row[name] for row in rows]) for name in fills if name in rows[0]}
        sources = columns["input_ids"]
        columns.setdefault("attention_mask", sources.with_values(np.ones_like(sources.values)))
        batch = {name: column.padded(fills[name]) for name, column in columns.items()}
        if "labels" in batch and "decoder_input_ids" not in batch:
            batch["decoder_input_ids"] = self._shifted(batch["labels"])
        return {name: torch.from_numpy(array) for name, array in batch.items()}

    def _shifted(self, labels: np.ndarray) -> np.ndarray:
        """(batch, target pieces) -> the decoder's inputs, of the same shape"""
        ids = np.where(labels == IGNORED_LABEL, self._text.pad_id, labels)
        last_labels = ids[np.arange(len(ids)), (ids != self._text.pad_id).cumsum(1).argmax(1)].tolist()
        starts = {label: self._text.decoder_start(label) for label in set(last_labels)}
        return np.column_stack([[starts[label] for label in last_labels], ids[:, :-1]])


@dataclass(frozen=True)
class GuidingCollator:
    """
    Lets any collator make the model's inputs, and adds these:

        links   (batch, target pieces, source pieces), true where two pieces are linked
        places  (batch, 3): each row's index among the prepared ones, and its padding before the source and the target
    """

    collator: Collator
    pad_id: int | None
    adds_links: bool = True

    def __call__(self, items: Sequence[Item]) -> dict[str, Any]:
        examples = [item["example"] for item in items]
        if isinstance(self.collator, DataCollatorForAlignment):
            rows = [item["row"] or item["example"]._asdict() for item in items]
            batch: dict[str, Any] = self.collator.pad(rows)
        else:
            batch = dict(
                self.collator([_as_row(item["example"]) if item["row"] is None else item["row"] for item in items])
            )
        if not self.adds_links:
            return batch

        sources, targets = _ragged([one.input_ids for one in examples]), _ragged([one.labels for one in examples])
        source_starts, target_starts = self._starts(sources, batch["input_ids"]), self._starts(targets, batch["labels"])
        cells = _ragged([example.cells for example in examples])
        rows_of_cells = cells.rows()
        target, source = np.divmod(cells.values, sources.lengths[rows_of_cells])
        links = np.zeros((len(items), batch["labels"].shape[1], batch["input_ids"].shape[1]), bool)
        links[rows_of_cells, target + target_starts[rows_of_cells], source + source_starts[rows_of_cells]] = True
        places = np.column_stack([[item["index"] for item in items], source_starts, target_starts])
        return batch | {"links": torch.from_numpy(links), "places": torch.from_numpy(places)}

    def _starts(self, prepared: Ragged, collated: Tensor) -> np.ndarray:
        """Return where each row's ids start in the `collated` ones, (batch, pieces), whichever side is padded."""
        spare = collated.shape[1] - prepared.lengths
        if len(collated) == len(prepared) and spare.min() >= 0:
            rows, positions = prepared.rows(), prepared.positions()
            is_padding = (prepared.values == self.pad_id) | (prepared.values < 0)
            found = []
            for starts in (np.zeros_like(spare), spare):
                is_same = collated.numpy()[rows, positions + starts[rows]] == prepared.values
                found.append(prepared.with_values(is_same | is_padding).sums())
            # A collator may put noise on some ids, as long as it does not move them.
            if (2 * np.maximum(*found) >= prepared.lengths).all():
                return np.where(found[0] >= found[1], 0, spare)
        raise AlignmentError(
            "A batch does not hold the ids that its rows had before training, so their links cannot be placed. The "
            "collator may pad ids, but not move or cut them. Rows whose ids change at each reading must be a stream."
        )


def is_stock(collator: Collator) -> bool:
    """Whether the collator only pads ids. A subclass may do anything, such as tokenising."""
    return type(collator) is DataCollatorForSeq2Seq


def _as_row(example: Example) -> dict[str, list[int]]:
    ids = example.input_ids.tolist()
    return {"input_ids": ids, "attention_mask": [1] * len(ids), "labels": example.labels.tolist()}


def _ragged(rows: Sequence[Any]) -> Ragged:
    return Ragged(np.concatenate(rows), np.array([len(row) for row in rows]))


def for_the_model(batch: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in batch.items() if name not in OUR_KEYS}
