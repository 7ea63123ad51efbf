"""`Preparer`, which reads some rows of either kind, checks their ids, and gives them priors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import datasets

from ...core.bad_pairs import SAMPLE_SIZE
from ...core.errors import AlignmentError, BadPairError
from ...core.sentences import SentencePair, looks_raw
from ..priors.model import ModelPriors
from .examples import Examples
from .text import Row, TextReader
from .tokenised import TokenisedReader

#: Turns some rows into a batch of tensors.
Collator = Callable[[list[Any]], Mapping[str, Any]]


def is_tokenised(row: object) -> bool:
    return isinstance(row, Mapping) and "input_ids" in row


def lacks_labels(row: object) -> bool:
    """Whether the row has only a source's ids, so that there is nothing to guide or to score."""
    return isinstance(row, Mapping) and "input_ids" in row and row.get("labels") is None


def rows_at(dataset: Any, indices: Sequence[int]) -> list[Any]:
    if isinstance(dataset, datasets.Dataset):  # far faster together than one by one
        return dataset.__getitems__(indices)
    return [dataset[index] for index in indices]


@dataclass(frozen=True)
class Preparer:
    """
    Prepares the rows of one dataset.

    Attributes:
        name: The dataset's name in messages.
        reader: Reads its kind of rows.
        vocabulary_sizes: How many source and target ids the model has embeddings for.
        is_for_training: If so, a row with gold links and no priors learns from the gold.
        tokenising_collator: The user's collator, if it is what turns their rows into ids.
    """

    name: str
    reader: TextReader | TokenisedReader
    vocabulary_sizes: tuple[int, int]
    is_for_training: bool = False
    tokenising_collator: Collator | None = None

    @property
    def text_reader(self) -> TextReader:
        return self.reader if isinstance(self.reader, TextReader) else self.reader.text_reader

    @property
    def tokenises(self) -> bool:
        """Whether the ids are ours, and not the user's."""
        return isinstance(self.reader, TextReader)

    def suited_to(self, first_rows: Sequence[Any]) -> "Preparer":
        """Return the preparer for a dataset that starts with these rows."""
        if not first_rows:
            raise AlignmentError(f"The {self.name} is empty.")
        first_rows = first_rows[:SAMPLE_SIZE]
        if is_tokenised(first_rows[0]):
            return replace(
                self, reader=TokenisedReader(self.text_reader).suited_to(first_rows), tokenising_collator=None
            )
        if self.tokenising_collator:
            return replace(self, reader=TokenisedReader(self.text_reader).suited_to(self._with_ids(first_rows)))
        examples = self.read(dict(enumerate(first_rows)))
        pairs = examples.pairs if examples else []
        raw = looks_raw(pair.source for pair in pairs) or looks_raw(pair.translation for pair in pairs)
        return replace(self, reader=replace(self.text_reader, raw=raw))

    def read(self, rows: Mapping[int, Any], priors: ModelPriors | None = None) -> Examples | None:
        """Take rows by their index in the dataset. If all are empty pairs, there is no result."""
        if self.tokenising_collator:
            rows = dict(zip(rows, self._with_ids(list(rows.values())), strict=True))
        examples = self.reader.read(rows, self.name)
        if not examples:
            return None
        self._require_embeddings(examples)
        if self.is_for_training:
            examples = examples.with_pairs(list(map(_with_gold_as_priors, examples.pairs)))
        return examples.with_pairs(priors.added_to(examples.pairs, examples.directions)) if priors else examples

    def _with_ids(self, rows: Sequence[Any]) -> list[Row]:
        """Add to each row the ids that the user's collator gives it, without their padding."""
        batch = self.tokenising_collator(list(rows)) if self.tokenising_collator else {}
        pad_id = self.text_reader.tokenizer.pad_id
        sources = (ids[ids != pad_id] for ids in batch["input_ids"])
        targets = (ids[(ids != pad_id) & (ids >= 0)] for ids in batch["labels"])
        return [
            {**(row if isinstance(row, Mapping) else {}), "input_ids": source, "labels": target}
            for row, source, target in zip(rows, sources, targets, strict=True)
        ]

    def _require_embeddings(self, examples: Examples) -> None:
        tokenizer, encoded = self.text_reader.tokenizer, examples.encoded
        sides = (encoded.source.ids, tokenizer.source), (encoded.target.ids, tokenizer.target)
        for (ids, vocabulary), size in zip(sides, self.vocabulary_sizes, strict=True):
            place = int(ids.values.argmax())
            if (piece := int(ids.values[place])) >= size:
                cause = (
                    f"the token {vocabulary.token_of(piece)!r} has the id {piece}, but the model has only {size} "
                    "embeddings. After adding tokens, call `model.resize_token_embeddings(len(tokenizer))`"
                )
                raise BadPairError(cause, examples.pairs[ids.rows()[place]].origin)


def _with_gold_as_priors(pair: SentencePair) -> SentencePair:
    if pair.silver is None and pair.gold_links.possible:
        return pair.with_only_silver(pair.gold_links.sure)
    return pair
