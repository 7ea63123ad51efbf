"""`TrainerData`: a trainer's datasets, each prepared once, and what they show of the model's task."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader
from transformers import TrainingArguments

from ..models.pair_tokenizer import Direction
from .collator import DataCollatorForAlignment, GuidingCollator, is_stock
from .reading import Case, cases_of
from .rows.prepared import Item, Plan, PreparedRows
from .rows.preparer import Collator, Preparer, lacks_labels
from .rows.sampler import TokenBudgetSampler
from .rows.stream import PreparedStream

_NEARLY_ALL = 0.99  # so that a few odd rows do not make a model multilingual


class _Evaluated(NamedTuple):
    given: object
    rows: Any


class TrainerData:
    def __init__(
        self,
        preparer: Preparer,
        plan: Plan,
        collator: Collator,
        args: TrainingArguments,
        max_batch_tokens: int | None,
    ) -> None:
        pads_only = isinstance(collator, DataCollatorForAlignment) or is_stock(collator)
        self._preparer = replace(preparer, tokenising_collator=None if pads_only else collator)
        self._plan, self._args, self._max_batch_tokens = plan, args, max_batch_tokens
        self.tokenizer = preparer.text_reader.tokenizer
        self.training: PreparedRows | PreparedStream | None = None
        self._held_out: list[_Evaluated] = []
        self._last_other: list[_Evaluated] = []  # that was given to `evaluate` or `predict`

    def for_training(self, dataset: Any) -> PreparedRows | PreparedStream:
        if self.training is not None and self.training.dataset is dataset:
            return self.training
        preparer, args = replace(self._preparer, name="training set", is_for_training=True), self._args
        if is_stream(dataset):
            batching = args.train_batch_size, self._max_batch_tokens, args.dataloader_num_workers
            self.training = PreparedStream(dataset, preparer, self._plan, *batching)
        else:
            self.training = PreparedRows(dataset, preparer, self._plan)
        return self.training

    def hold_out(self, datasets: Iterable[Any]) -> None:
        """Prepare the trainer's own evaluation sets."""
        for dataset in datasets:
            self._held_out.append(_Evaluated(dataset, self.for_evaluation(dataset)))

    def for_evaluation(self, dataset: Any, is_test: bool = False) -> PreparedRows | Any:
        """
        Prepare a set or, if it has no labels, return its plain rows.

        An evaluation set gets priors if the training set did, so that their losses mean the same.
        """
        for known in (*self._held_out, *self._last_other):
            if known.given is dataset:
                return known.rows
        rows = list(dataset) if is_stream(dataset) else dataset
        if not (len(rows) and lacks_labels(rows[0])):
            gets_priors = not is_test and self.training is not None and self.training.has_made_priors
            plan = self._plan._replace(needs_links=False, priors=self._plan.priors if gets_priors else None)
            rows = PreparedRows(rows, replace(self._preparer, name="test set" if is_test else "evaluation set"), plan)
        self._last_other = [_Evaluated(dataset, rows)]
        return rows

    def stream_loader(self, stream: PreparedStream, collator: GuidingCollator) -> DataLoader[Any]:
        """A stream does its own batching and its own dealing, so accelerate is told of only one process."""
        stream.collate = collator
        loader = DataLoader(stream, batch_size=None, collate_fn=dict, pin_memory=self._args.dataloader_pin_memory)
        return prepare_data_loader(loader, self._args.device, 1, 0, put_on_device=True, dispatch_batches=False)

    def budget_loader(self, rows: PreparedRows, max_tokens: int, collator: GuidingCollator) -> DataLoader[Item]:
        args = self._args
        return DataLoader(
            rows,
            batch_sampler=TokenBudgetSampler(
                rows.lengths.tolist(), max_tokens, args.seed if args.data_seed is None else args.data_seed
            ),
            collate_fn=collator,
            num_workers=args.dataloader_num_workers,
            pin_memory=args.dataloader_pin_memory,
        )

    def release_aligner(self) -> None:
        if self._plan.priors and not isinstance(self.training, PreparedStream):
            self._plan.priors.release()

    def training_cases(self) -> list[Case]:
        return [] if self.training is None else cases_of(self.training.kept)

    def held_out_cases(self) -> list[Case]:
        prepared = (known.rows for known in self._held_out if isinstance(known.rows, PreparedRows))
        return [case for rows in prepared for case in cases_of(rows.kept)]

    def _directions(self) -> Counter[Direction]:
        """Count the directions of the training set, or else of the evaluated sets, or else take the user's."""
        if self.training is not None:
            return self.training.tally.directions
        evaluated = (known.rows for known in self._held_out or self._last_other if isinstance(known.rows, PreparedRows))
        directions = sum((rows.tally.directions for rows in evaluated), Counter[Direction]())
        return directions or Counter([self._preparer.text_reader.direction_of({})])

    def main_direction(self) -> Direction:
        return self._directions().most_common(1)[0][0]

    def mixed_fields(self) -> set[str]:
        """Return the names of the fields of a `Direction` in which the rows differ."""
        directions, main = self._directions(), self.main_direction()
        mixed = set()
        for name in Direction._fields:
            agreeing = sum(rows for other, rows in directions.items() if getattr(other, name) == getattr(main, name))
            if agreeing < _NEARLY_ALL * directions.total():
                mixed.add(name)
        return mixed


def is_stream(dataset: object) -> bool:
    return isinstance(dataset, torch.utils.data.IterableDataset)
