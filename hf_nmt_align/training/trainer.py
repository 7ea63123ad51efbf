"""`AlignmentTrainer`, which trains a translation model while guiding its cross-attention with prior links."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import EarlyStoppingCallback, Seq2SeqTrainer

from ..aligner import Aligner
from ..core.errors import AlignmentError
from ..core.extras import require_extra
from ..core.method_table import UNIT_METHOD
from ..core.sentences import SentencePair
from ..core.settings import AlignmentSettings
from ..io.text_file import StrPath
from ..models.checksums import fingerprint
from ..models.loading import Backbone
from ..models.model import Model
from ..models.saving import staged, store_settings, stored_settings
from .arguments import AlignmentTrainingArguments
from .checkpoints import last_complete_checkpoint
from .collator import IGNORED_LABEL, DataCollatorForAlignment
from .data import CheckedRows, TokenBudgetSampler
from .evaluation import PairRecord, record_pairs, summarize
from .guidance import Guidance, guided_units
from .preparation import SHARDING_REFUSAL, KeepStartAtZero, check_set_up, prepare_model
from .reading import best_attention, linked_pairs, with_fitted_threshold, with_link_head

_READING = ("heads", "full_context", "decoder", "threshold")
_CARD_ARGUMENTS = ("alignment_weight", "alignment_smoothing", "learning_rate", "label_smoothing_factor", "seed")


class AlignmentTrainer(Seq2SeqTrainer):
    """
    A `Seq2SeqTrainer` that also pulls the model's cross-attention towards prior links.

    The loss is (translation cross-entropy + `alignment_weight` * alignment loss) / target tokens. The saved model
    records which heads to align by, so `pipeline("word-alignment")` needs no options. These are the guided heads if you
    named them. Otherwise they are the best, on `eval_dataset` if it has links, of the guided heads and those that
    aligned already.

    Args:
        model: The translation model to train, with or without a PEFT adapter. It is required. Half-precision weights
            are converted to float32, in place.
        args: An `AlignmentTrainingArguments`. Without one, the defaults apply.
        data_collator: A `DataCollatorForAlignment`. By default one is made from the model, the tokenizer and `args`.
        train_dataset: Rows with `source` and `target`, as word lists or space-separated text, and `silver_links`
            between those words. It must have a length, because every row is checked before the first step.
        eval_dataset: Rows of the same kind, or a dict of such datasets. Links are optional here, and `gold_links` and
            `possible_links` add the AER to the metrics.
        processing_class: The model's tokenizer. It is required.
        **kwargs: These go to `Seq2SeqTrainer`, such as `callbacks` or `optimizers`.

    Example:
        >>> import contextlib, sys
        >>> from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
        >>> name = "google-t5/t5-small"
        >>> trainer = AlignmentTrainer(
        ...     model=AutoModelForSeq2SeqLM.from_pretrained(name),
        ...     args=AlignmentTrainingArguments("runs/guided", alignment_units="auto", tgt_lang="fr", max_steps=1),
        ...     train_dataset=[{"source": "green door", "target": "porte verte", "silver_links": [[0, 1], [1, 0]]}],
        ...     processing_class=AutoTokenizer.from_pretrained(name),
        ... )
        >>> with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its log
        ...     result = trainer.train()
        >>> result.global_step
        1
    """

    def __init__(
        self,
        model: Any = None,
        args: AlignmentTrainingArguments | None = None,
        data_collator: DataCollatorForAlignment | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        **kwargs: Any,
    ) -> None:
        args = args or AlignmentTrainingArguments()
        check_set_up(model, args, processing_class)
        stored = AlignmentSettings.from_config(stored_settings(model)).override(method=UNIT_METHOD)
        if data_collator is None:
            given = stored.override(src_lang=args.src_lang, tgt_lang=args.tgt_lang, prefix=args.prefix)
            data_collator = DataCollatorForAlignment(
                processing_class, model, given.src_lang, given.tgt_lang, given.prefix, args.max_length
            )
        self._collator, translator = data_collator, data_collator.translator
        prepare_model(model, args)
        self._guidance = Guidance(translator, args, guided_units(translator, args, stored))
        self._earlier = self._guidance.settings().changed(**{name: stored[name] for name in _READING})
        if args.alignment_units is not None and not args.names_heads:  # `auto`, so these are the ones that aligned
            self._earlier = self._earlier.changed(heads=self._guidance.units)
        args.dataloader_pin_memory &= args.device.type == "cuda"  # or torch warns at every evaluation
        args.remove_unused_columns = False  # the model takes none of our columns by name
        if train_dataset is not None:
            train_dataset = CheckedRows(train_dataset, data_collator, "training set", args.alignment_weight > 0)
        eval_dataset = self._checked(eval_dataset)
        super().__init__(model, args, data_collator, train_dataset, eval_dataset, processing_class, **kwargs)

        self.model_accepts_loss_kwargs = True  # or `Trainer` would divide our loss again, by the accumulated batches
        if self.is_fsdp_enabled:  # as by a launcher's config
            raise AlignmentError(SHARDING_REFUSAL.format("FSDP"))
        self.add_callback(KeepStartAtZero(translator))
        if args.early_stopping_patience:
            self.add_callback(EarlyStoppingCallback(args.early_stopping_patience))
        self._evaluated = self._guidance.settings()  # how the current evaluation decodes
        self._loss_parts = torch.zeros(3, device=args.device)  # since the last log: translation, alignment, updates
        self.records: list[PairRecord] = []
        self.scores: dict[str, float] = {}
        self._chosen: tuple[object, Aligner] | None = None

    def _checked(self, dataset: Any) -> Any:
        if isinstance(dataset, dict):
            return {name: self._checked(part) for name, part in dataset.items()}
        if isinstance(dataset, CheckedRows | str | None):
            return dataset
        return CheckedRows(dataset, self._collator, "evaluation set", need_links=False)

    # Training

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_complete_checkpoint(self.args.output_dir)
            if resume_from_checkpoint is None:
                raise AlignmentError(f"There is no complete checkpoint to resume from in {self.args.output_dir}.")
        if self.model_wrapped is self.model:
            # An evaluation before training marks the model as prepared. accelerate would then not wrap it for several
            # processes, and each would silently train a copy of its own.
            self.model.__dict__.pop("_is_accelerate_prepared", None)
        self.scores = {}
        result = super().train(resume_from_checkpoint, *args, **kwargs)
        self.current_aligner()
        # The model card needs the scores of the model that is kept, which is either the best or the last.
        step = self.state.best_global_step if self.args.load_best_model_at_end else self.state.global_step
        self.scores = {}
        for entry in self.state.log_history:
            if entry["step"] == step:
                self.scores |= _quality_scores(entry)
        return result

    def get_train_dataloader(self) -> Any:
        if not self.args.max_batch_tokens or self.train_dataset is None:
            return super().get_train_dataloader()
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        loader = DataLoader(
            self.train_dataset,
            batch_sampler=TokenBudgetSampler(self.train_dataset.lengths, self.args.max_batch_tokens, seed),
            collate_fn=self.data_collator,
            num_workers=self.args.dataloader_num_workers,
            pin_memory=self.args.dataloader_pin_memory,
        )
        return self.accelerator.prepare(loader)

    def get_batch_samples(self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device) -> Any:
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        tokens = sum((_target_tokens(batch).to(device) for batch in batches), torch.zeros((), device=device))
        self._loss_parts[2] += 1
        # The processes' gradients are averaged, so each divides by its even share of all their tokens.
        return batches, self.accelerator.reduce(tokens, "mean")

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        output = self._guidance(model, inputs)
        in_update = num_items_in_batch is not None
        tokens = num_items_in_batch if in_update else _target_tokens(inputs)
        parts = torch.stack([output.translation_loss.sum(), output.alignment_loss.sum()]) / tokens
        if in_update:
            self._loss_parts[:2] += parts.detach()
        loss = parts[0] + self.args.alignment_weight * parts[1]
        return (loss, output.model_output) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs:
            translation, alignment, updates = self.accelerator.reduce(self._loss_parts, "mean").tolist()
            self._loss_parts.zero_()
            logs["translation_loss"] = translation / max(updates, 1)
            if self.args.alignment_weight:
                logs["alignment_loss"] = alignment / max(updates, 1)
        super().log(logs, *args, **kwargs)

    # Evaluation

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        return super().get_eval_dataloader(self._checked(eval_dataset))

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return super().get_test_dataloader(self._checked(test_dataset))

    def evaluation_loop(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:
        self.records, self._evaluated = [], self._guided_settings()
        output = super().evaluation_loop(*args, metric_key_prefix=metric_key_prefix, **kwargs)
        metrics = summarize(self.records, self.args.alignment_weight)
        output.metrics.update({f"{metric_key_prefix}_{name}": value for name, value in metrics.items()})
        self.scores |= _quality_scores(output.metrics)
        return output

    @torch.no_grad()
    def prediction_step(
        self, model: Any, inputs: dict[str, Any], prediction_loss_only: bool, ignore_keys: Any = None, **gen_kwargs: Any
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        inputs, translator = self._prepare_inputs(inputs), self._collator.translator
        with self.compute_loss_context_manager():
            output = self._guidance(model, inputs)
        predictions, hypotheses = output.model_output.logits, None
        if self.args.predict_with_generate:
            options = {k: v for k, v in (gen_kwargs or getattr(self, "_gen_kwargs", {})).items() if v is not None}
            predictions = translator.generate(inputs["pairs"], **options)
            hypotheses = translator.decode(predictions)
        records = record_pairs(translator.batch(inputs["pairs"]), output, hypotheses, self._evaluated)
        self.records += self.accelerator.gather_for_metrics(records, use_gather_object=True)
        total = output.translation_loss.sum() + self.args.alignment_weight * output.alignment_loss.sum()
        loss = total / _target_tokens(inputs)
        return (loss, None, None) if prediction_loss_only else (loss, predictions, inputs["labels"])

    def plot_losses(self, path: StrPath) -> None:
        """
        Plot the training, alignment and development losses that have been logged so far. It needs the `plots` extra.

        Args:
            path: The image file to write. Its extension, such as `.png` or `.svg`, chooses the format.

        Example:
            >>> import contextlib, sys
            >>> from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
            >>> name = "google-t5/t5-small"
            >>> trainer = AlignmentTrainer(
            ...     model=AutoModelForSeq2SeqLM.from_pretrained(name),
            ...     args=AlignmentTrainingArguments("runs/guided", tgt_lang="fr", max_steps=1, logging_steps=1),
            ...     train_dataset=[{"source": "green door", "target": "porte verte", "silver_links": [[0, 1], [1, 0]]}],
            ...     processing_class=AutoTokenizer.from_pretrained(name),
            ... )
            >>> with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its log
            ...     result = trainer.train()
            >>> trainer.plot_losses("losses.png")
            >>> Path("losses.png").is_file()
            True
        """
        require_extra("plots", needed_by="A plot")
        from .curves import loss_figure

        loss_figure({Path(self.args.output_dir).name: self.state.log_history}).savefig(path, dpi=120)

    # Saving

    def _guided_settings(self) -> AlignmentSettings:
        return with_fitted_threshold(Aligner(self._as_model(), self._guidance.settings()), self.train_dataset)

    def _as_model(self) -> Model:
        return Model({"translator": Backbone(self.model, self.processing_class)})

    def _held_out(self) -> list[SentencePair]:
        parts = self.eval_dataset.values() if isinstance(self.eval_dataset, dict) else [self.eval_dataset]
        return [pair for rows in parts if isinstance(rows, CheckedRows) for pair in linked_pairs(rows)]

    def current_aligner(self) -> Aligner:
        """Return the aligner that saving would store now, and put its settings into the model's config."""
        weights = self.state.global_step, fingerprint(self.model)
        if not self._chosen or self._chosen[0] != weights:
            if not self.args.alignment_weight:  # nothing was guided, so the choice is left to the copy probe
                aligner = Aligner(self._as_model(), replace(self._guidance.settings(), options={}))
            else:
                aligner = Aligner(self._as_model(), self._guided_settings())
                if not self.args.names_heads:
                    pairs = self._held_out() or linked_pairs(self.train_dataset)
                    aligner = best_attention(aligner, self._earlier, pairs)
            store_settings(self.model, aligner.settings)
            self._chosen = weights, aligner
        return self._chosen[1]

    def add_link_head(self) -> None:
        """Fit a link head on the model as it is now. Until the model changes, it is saved and pushed with that head."""
        aligner = with_link_head(self.current_aligner(), self.train_dataset, self._held_out(), self.args.seed)
        self._chosen = (self.state.global_step, fingerprint(self.model)), aligner

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        self.current_aligner()
        folder = Path(output_dir or self.args.output_dir)
        with staged(folder) if self.args.should_save else nullcontext(folder) as stage:
            super().save_model(str(stage), _internal_call=True)
            if self.args.should_save:
                (stage / "training_args.bin").unlink(missing_ok=True)  # a pickle, which resuming does not need
                self._describe(stage, None if _internal_call else str(folder))
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub()

    def describe_saved_model(self, folder: Path, with_card: bool = True) -> None:
        """Add the alignment settings, any link head and a card to a folder that holds the model's weights."""
        self._describe(folder, str(folder) if with_card else None)

    def _describe(self, folder: Path, name_in_card: str | None) -> None:
        aligner = self.current_aligner()
        aligner.model.write_settings(folder, aligner.settings, self.args.hub_shim)
        if name_in_card:
            aligner.model.write_card(folder, name_in_card, aligner.settings, **self._card_facts())

    def create_model_card(self, **metadata: Any) -> None:
        """Write README.md in the output folder. `license`, `tags` and `datasets` go into its metadata."""
        if self.args.should_save:
            folder, name = Path(self.args.output_dir), self.args.hub_model_id or self.args.output_dir
            aligner = self.current_aligner()
            aligner.model.write_card(folder, name, aligner.settings, **self._card_facts(), metadata=metadata)

    def push_to_hub(
        self,
        commit_message: str = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **metadata: Any,
    ) -> Any:
        """
        Upload the model, its tokenizer, its alignment settings and a model card, and nothing else.

        The repository is `args.hub_model_id`, or else is named after the output folder. It is created if need be.

        Args:
            commit_message: The message of the commit.
            blocking: This is ignored, because the call always waits for the upload. `Trainer` has the same argument.
            token: A Hub token. The default is `args.hub_token`, or else the one that you logged in with.
            revision: The branch to push to. The default is `args.hub_revision`.
            private: Whether a new repository is private. The default is `args.hub_private_repo`.
            **metadata: Entries for the model card's metadata, such as `license`, `tags` and `datasets`.

        Returns:
            The Hub's record of the commit. With several processes, only the main one uploads, and the others get None.

        Example:
            >>> trainer.push_to_hub(private=True, license="apache-2.0")  # doctest: +SKIP
        """
        if not self.is_world_process_zero():
            return None
        aligner, card = self.current_aligner(), self._card_facts() | {"metadata": metadata}
        return aligner.model.push(
            self.args.hub_model_id or Path(self.args.output_dir).resolve().name,
            aligner.settings,
            self.args.hub_shim,
            card,
            commit_message=commit_message,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
            private=self.args.hub_private_repo if private is None else private,
        )

    def _card_facts(self) -> dict[str, Any]:
        training = {name: getattr(self.args, name) for name in _CARD_ARGUMENTS}
        training |= {"updates": self.state.global_step, "training pairs": len(self.train_dataset or ())}
        aligner, scores = self.current_aligner(), self.scores
        if aligner.settings["heads"] != tuple(self._guidance.units):  # evaluations score the guided heads
            scores = {name.replace("_aer", "_aer_of_guided_heads"): value for name, value in scores.items()}
        return {"training": training, "scores": aligner.model.scores or scores}


def _target_tokens(batch: dict[str, Any]) -> Tensor:
    return (batch["labels"] != IGNORED_LABEL).sum()


def _quality_scores(metrics: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if name.endswith(("_aer", "_bleu", "_translation_loss"))}
