"""`TrainerData`: a trainer's datasets, each prepared once, and what they show of the model's task."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import torch
from transformers import DataCollatorForSeq2Seq, TrainingArguments

from ..models.pair_tokenizer import Direction
from .collator import DataCollatorForAlignment
from .reading import Case, cases_of
from .rows.prepared import Plan, PreparedRows
from .rows.preparer import Collator, Preparer
from .rows.stream import PreparedStream

_NEARLY_ALL = 0.99  # so that a few odd rows do not make a model multilingual


class TrainerData:
    def __init__(
        self,
        preparer: Preparer,
        plan: Plan,
        collator: Collator,
        args: TrainingArguments,
        max_batch_tokens: int | None,
    ) -> None:
        pads_only = isinstance(collator, DataCollatorForAlignment | DataCollatorForSeq2Seq)
        self._preparer = replace(preparer, tokenising_collator=None if pads_only else collator)
        self._plan, self._args, self._max_batch_tokens = plan, args, max_batch_tokens
        self.tokenizer = preparer.text_reader.tokenizer
        self.training: PreparedRows | PreparedStream | None = None
        self._held_out: list[PreparedRows] = []
        self._others: list[tuple[object, PreparedRows]] = []  # the last that was given to `evaluate` or `predict`
        self._held_out_sets: list[object] = []

    def for_training(self, dataset: Any) -> PreparedRows | PreparedStream:
        if self.training is not None and self.training.dataset is dataset:
            return self.training
        preparer, args = replace(self._preparer, name="training set", is_for_training=True), self._args
        if is_stream(dataset):
            batching = args.train_batch_size, self._max_batch_tokens, args.dataloader_drop_last
            self.training = PreparedStream(dataset, preparer, self._plan, *batching, args.dataloader_num_workers)
        else:
            self.training = PreparedRows(dataset, preparer, self._plan)
        return self.training

    def hold_out(self, datasets: Iterable[Any]) -> None:
        """Prepare the trainer's own evaluation sets."""
        for dataset in datasets:
            self._held_out.append(self.for_evaluation(dataset))
            self._held_out_sets.append(dataset)

    def for_evaluation(self, dataset: Any, is_test: bool = False) -> PreparedRows:
        """An evaluation set gets priors if the training set did, so that their losses mean the same."""
        for given, prepared in (*zip(self._held_out_sets, self._held_out, strict=True), *self._others):
            if given is dataset:
                return prepared
        gets_priors = not is_test and self.training is not None and self.training.has_made_priors
        plan = self._plan._replace(needs_links=False, priors=self._plan.priors if gets_priors else None)
        preparer = replace(self._preparer, name="test set" if is_test else "evaluation set")
        self._others = [(dataset, PreparedRows(list(dataset) if is_stream(dataset) else dataset, preparer, plan))]
        return self._others[0][1]

    def release_aligner(self) -> None:
        if self._plan.priors and not isinstance(self.training, PreparedStream):
            self._plan.priors.release()

    def training_cases(self) -> list[Case]:
        return [] if self.training is None else cases_of(self.training.kept)

    def held_out_cases(self) -> list[Case]:
        return [case for rows in self._held_out for case in cases_of(rows.kept)]

    def _directions(self) -> Counter[Direction]:
        """Count the directions of the training set, or else of the evaluation sets, or else take the user's."""
        if self.training is not None:
            return self.training.tally.directions
        held_out = sum((rows.tally.directions for rows in self._held_out), Counter[Direction]())
        return held_out or Counter([self._preparer.text_reader.direction_of({})])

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
