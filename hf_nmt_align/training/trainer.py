"""`AlignmentTrainer`, which trains a translation model while guiding its cross-attention with prior links."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import (
    EarlyStoppingCallback,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)
from transformers.trainer_utils import EvalLoopOutput, RemoveColumnsCollator, TrainOutput

from ..aligner import Aligner, as_aligner
from ..core.errors import AlignmentError
from ..core.extras import require_extra
from ..core.method_table import UNIT_METHOD
from ..core.settings import AlignmentSettings
from ..core.units import Unit
from ..io.processes import Processes
from ..io.text_file import StrPath
from ..models.loading import LoadOptions, load_backbone, load_tokenizer
from ..models.saving import staged, stored_settings, write_settings
from ..models.seq2seq import Seq2SeqTranslator
from .arguments import AlignmentTrainingArguments
from .card import card_metadata, quality_scores, training_facts
from .checkpoints import checkpoint_to_resume, writing_checkpoint
from .collator import IGNORED_LABEL, DataCollatorForAlignment, GuidingCollator, for_the_model, is_stock
from .evaluation import PairRecord, generation_options, hypotheses_of, record_pairs, summarize
from .guidance import Guidance, guided_units
from .options import GuidanceOptions
from .outcome import Outcome, aligning_heads
from .preparation import KeepStartAtZero, check_arguments, prepare_model
from .priors.model import ModelPriors
from .rows.prepared import Plan, PreparedRows
from .rows.preparer import Collator
from .rows.stream import PreparedStream
from .trainer_data import TrainerData


class AlignmentTrainer(Seq2SeqTrainer):
    """
    A `Seq2SeqTrainer` that also pulls the model's cross-attention towards prior links. It takes the same arguments.

    The loss is (translation loss + `alignment_weight` * alignment loss) / target tokens. The saved model records which
    heads to align by, so `pipeline("word-alignment")` needs no options.

    Args:
        model: The translation model, with or without a PEFT adapter, or its name. Half-precision weights are converted
            to float32, in place.
        args: `Seq2SeqTrainingArguments` or, to change how the model is guided, `AlignmentTrainingArguments`.
        data_collator: Any collator that pads rows, such as `DataCollatorForSeq2Seq`. None is needed.
        train_dataset: Rows with `input_ids` and `labels`, which reach the model as they are. Or rows with `source`
            and `target`, as text or word lists, and perhaps their own `src_lang` and `tgt_lang`. A row may have
            `silver_links` between its words or `piece_links` between its ids. If it has neither, it gets priors. An
            `IterableDataset` is streamed.
        eval_dataset: Rows of either kind, or a dict of such datasets. `gold_links` and `possible_links` add the AER to
            the metrics.
        processing_class: The model's tokenizer. By default it is the collator's, or is loaded by the model's name.
        silver_aligner: What makes the priors: a model's name, an `Aligner` or a pipeline. By default, our own aligner.
        **kwargs: These go to `Seq2SeqTrainer`, such as `compute_metrics`, `callbacks` or `optimizers`.

    Example:
        >>> import contextlib, sys
        >>> trainer = AlignmentTrainer(
        ...     model="google-t5/t5-small",
        ...     args=AlignmentTrainingArguments("runs/guided", tgt_lang="fr", max_steps=1),
        ...     train_dataset=[{"source": "green door", "target": "porte verte", "silver_links": [[0, 1], [1, 0]]}],
        ... )
        >>> with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its log
        ...     result = trainer.train()
        >>> result.global_step
        1
    """

    def __init__(
        self,
        model: PreTrainedModel | StrPath | None = None,
        args: Seq2SeqTrainingArguments | None = None,
        data_collator: Collator | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: PreTrainedTokenizerBase | None = None,
        *,
        silver_aligner: StrPath | Aligner | Callable[[], Aligner] | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or AlignmentTrainingArguments()
        self.options = args if isinstance(args, GuidanceOptions) else GuidanceOptions()
        check_arguments(args, self.options)
        tokenizer = getattr(data_collator, "tokenizer", None) if processing_class is None else processing_class
        if isinstance(model, str | os.PathLike):
            model, tokenizer = load_backbone(os.fspath(model), LoadOptions("cpu", "float32"), tokenizer=tokenizer)
        if model is not None:
            prepare_model(model, args, self.options)
        super().__init__(model, args, data_collator, train_dataset, eval_dataset, tokenizer, **kwargs)
        if tokenizer is None:
            if not self.model.name_or_path:
                raise AlignmentError("AlignmentTrainer needs the model's tokenizer, as `processing_class`.")
            self.processing_class = load_tokenizer(self.model.name_or_path, LoadOptions())
            self.callback_handler.processing_class = self.processing_class

        self._stored = AlignmentSettings.from_config(stored_settings(self.model)).override(method=UNIT_METHOD)
        self._processes = Processes.of_training()
        own_collator = (
            data_collator if isinstance(data_collator, DataCollatorForAlignment) else self._default_collator()
        )
        self.data_collator = data_collator or own_collator
        self.data = TrainerData(
            own_collator.preparer, self._plan(silver_aligner), self.data_collator, args, self.options.max_batch_tokens
        )
        if train_dataset is not None:
            self.data.for_training(train_dataset)
        if eval_dataset is not None:
            self.data.hold_out(eval_dataset.values() if isinstance(eval_dataset, dict) else [eval_dataset])
        self.data.release_aligner()
        if train_dataset is not None:  # otherwise the languages may not be known yet
            self._aligning_heads = self._processes.main_alone(lambda: self._aligning_heads)
            self._outcome = self._new_outcome()

        self.model_accepts_loss_kwargs = True  # or `Trainer` would divide our loss again, by the accumulated batches
        if self.options.alignment_weight:
            self.add_callback(KeepStartAtZero)
        if self.options.early_stopping_patience:
            self.add_callback(EarlyStoppingCallback(self.options.early_stopping_patience))
        self._losses = torch.zeros(2, device=args.device)  # of translation and of alignment, since the last log
        self._updates = 0  # since then
        self._evaluated: PreparedRows | None = None
        self.records: list[PairRecord] = []
        self.scores: dict[str, float] = {}

    # Setting up

    def _default_collator(self) -> DataCollatorForAlignment:
        options = self.options
        given = self._stored.override(src_lang=options.src_lang, tgt_lang=options.tgt_lang, prefix=options.prefix)
        direction = given.src_lang, given.tgt_lang, given.prefix
        return DataCollatorForAlignment(self.processing_class, self.model, *direction, options.max_length)

    def _plan(self, silver_aligner: Any) -> Plan:
        if isinstance(silver_aligner, str | os.PathLike | None):
            load = partial(Aligner.load, silver_aligner, device=self.args.device)
        else:
            load = partial(as_aligner, silver_aligner)
        is_guided = self.options.alignment_weight > 0
        priors = ModelPriors(load) if is_guided or silver_aligner else None
        return Plan(self._processes, priors, is_guided, self.options.alignment_unlinked_to_end)

    def _translator(self) -> Seq2SeqTranslator:
        return Seq2SeqTranslator(self.model, self.processing_class, *self.data.main_direction())

    @cached_property
    def _aligning_heads(self) -> Sequence[Unit]:
        return aligning_heads(self._translator(), self._stored)

    def _new_outcome(self) -> Outcome:
        translator = self._translator()
        guidance = Guidance(translator, self.options, guided_units(translator, self.options, self._aligning_heads))
        return Outcome(guidance, self.data, self._stored, self._aligning_heads)

    _outcome = cached_property(_new_outcome)

    def call_model_init(self, trial: Any = None) -> PreTrainedModel:
        model = super().call_model_init(trial)
        prepare_model(model, self.args, self.options)
        self.__dict__.pop("_outcome", None)  # which holds the model that this one replaces
        return model

    # Batches

    def _get_dataloader(
        self,
        dataset: Any,
        description: str,
        batch_size: int,
        sampler_fn: Any = None,
        is_training: bool = False,
        dataloader_key: str | None = None,
    ) -> DataLoader[Any]:
        is_test = description == "test"
        rows = self.data.for_training(dataset) if is_training else self.data.for_evaluation(dataset, is_test)
        if not isinstance(rows, PreparedRows | PreparedStream):
            return super()._get_dataloader(rows, description, batch_size, sampler_fn, is_training, dataloader_key)
        if is_test and len(rows) < len(rows.dataset):
            raise AlignmentError("The test set has pairs with an empty side, so the predictions would be out of step.")
        self.data.release_aligner()
        needs_links = self.options.alignment_weight > 0 or not is_training
        collator = self._collator_for(rows, description, needs_links)

        if isinstance(rows, PreparedStream):
            return self.data.stream_loader(rows, collator)
        if is_training and self.options.max_batch_tokens:
            return self.accelerator.prepare(self.data.budget_loader(rows, self.options.max_batch_tokens, collator))

        # `Trainer` builds its loader around these two.
        usual = self.data_collator, self.args.remove_unused_columns
        self.data_collator, self.args.remove_unused_columns = collator, False
        try:
            return super()._get_dataloader(rows, description, batch_size, sampler_fn, is_training, dataloader_key)
        finally:
            self.data_collator, self.args.remove_unused_columns = usual

    def _collator_for(self, rows: PreparedRows | PreparedStream, description: str, adds_links: bool) -> GuidingCollator:
        """Wrap the user's collator, which gets the columns that `Seq2SeqTrainer` would give it."""
        collator = self.data_collator
        if isinstance(rows, PreparedRows) and rows.has_id_columns:
            rows.for_collator = self._remove_unused_columns(rows.dataset, description)  # cheaper than row by row
        if is_stock(collator):  # it could not pad text or links, whatever the user has set
            self._set_signature_columns_if_needed()
            collator = RemoveColumnsCollator(collator, self._signature_columns)
        elif not isinstance(collator, DataCollatorForAlignment) and not rows.preparer.tokenising_collator:
            collator = self._get_collator_with_removed_columns(collator, description)
        return GuidingCollator(collator, self.data.tokenizer.pad_id, adds_links)

    def get_batch_samples(
        self, epoch_iterator: Iterator[dict[str, Any]], num_batches: int, device: torch.device
    ) -> tuple[list[dict[str, Any]], Tensor]:
        batches = list(islice(epoch_iterator, num_batches))
        tokens = sum((_target_tokens(batch).to(device) for batch in batches), torch.zeros((), device=device))
        self._updates += bool(batches)
        # The processes' gradients are averaged, so each divides by its even share of all their tokens.
        return batches, self.accelerator.reduce(tokens, "mean").clamp(min=1e-3)

    # Training

    def train(self, resume_from_checkpoint: StrPath | bool | None = None, *args: Any, **kwargs: Any) -> TrainOutput:
        if resume_from_checkpoint:
            find = partial(checkpoint_to_resume, resume_from_checkpoint, self.args.output_dir)
            resume_from_checkpoint = self._processes.main_alone(find)
        if self.model_wrapped is self.model:
            # An evaluation before training marks the model as prepared. accelerate would then not wrap it for several
            # processes, and each would silently train a copy of its own.
            self.model.__dict__.pop("_is_accelerate_prepared", None)
        result = super().train(resume_from_checkpoint, *args, **kwargs)
        if self.args.should_save:  # the other processes save nothing, so they need no choice
            self.current_aligner()

        # The model card needs the scores of the model that is kept, which is either the best or the last.
        step = self.state.best_global_step if self.args.load_best_model_at_end else self.state.global_step
        self.scores = {}
        for entry in self.state.log_history:
            if entry["step"] == step:
                self.scores |= quality_scores(entry)
        return result

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | int | None = None,
    ) -> Any:
        labels, tokens = inputs["labels"], _target_tokens(inputs)
        # In training, the tokens of all the batches and processes of an update are counted together.
        all_tokens = num_items_in_batch if model.training and num_items_in_batch is not None else tokens
        # Given labels, the model computes a loss of its own. Some need them even so, to make the decoder's inputs.
        has_other_loss = self.compute_loss_func or self.label_smoother
        withheld = ["labels"] if has_other_loss and "decoder_input_ids" in inputs else []
        output = self._outcome.guidance(model, inputs, withheld)
        if self.compute_loss_func:
            mean_loss = self.compute_loss_func(output.model_output, labels, num_items_in_batch=tokens.clamp(min=1))
        elif self.label_smoother:
            mean_loss = self.label_smoother(output.model_output, labels)
        else:
            mean_loss = output.model_output["loss"]

        translation, alignment = mean_loss * (tokens / all_tokens), output.alignment_loss.sum() / all_tokens
        if model.training:
            self._losses += torch.stack([translation, alignment]).detach()
        loss = translation + self.options.alignment_weight * alignment
        return (loss, output.model_output) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs and self._updates:
            translation, alignment = (self.accelerator.reduce(self._losses, "mean") / self._updates).tolist()
            self._losses.zero_()
            self._updates = 0
            logs["translation_loss"] = translation
            if self.options.alignment_weight:
                logs["alignment_loss"] = alignment
        super().log(logs, *args, **kwargs)

    # Evaluation

    def evaluation_loop(
        self, dataloader: Any, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any
    ) -> EvalLoopOutput:
        rows = getattr(dataloader, "dataset", None)
        self.records, self._evaluated = [], rows if isinstance(rows, PreparedRows) else None
        output = super().evaluation_loop(dataloader, *args, metric_key_prefix=metric_key_prefix, **kwargs)
        if self._evaluated:
            metrics = summarize(self.records, self._evaluated.kept.pairs, self.options.alignment_weight)
            if not self.compute_loss_func:  # ours is weighted by tokens, so the size of the batches does not change it
                output.metrics[f"{metric_key_prefix}_loss"] = metrics["loss"]
            for name, value in metrics.items():
                output.metrics.setdefault(f"{metric_key_prefix}_{name}", value)  # the user's own metrics stay
        self.scores |= quality_scores(output.metrics)
        return output

    @torch.no_grad()
    def prediction_step(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        prediction_loss_only: bool,
        ignore_keys: list[str] | None = None,
        **gen_kwargs: Any,
    ) -> tuple[Any, Any, Any]:
        predict = partial(super().prediction_step, model, for_the_model(inputs), ignore_keys=ignore_keys)
        if self._evaluated is None or "places" not in inputs:
            return predict(prediction_loss_only, **gen_kwargs)
        inputs = self._prepare_inputs(inputs)
        examples = self._evaluated.kept.take(inputs["places"][:, 0].tolist())

        predictions = labels = hypotheses = None
        if self.args.predict_with_generate and self._evaluated.preparer.tokenises:
            usual = {"max_length": self.args.generation_max_length, "num_beams": self.args.generation_num_beams}
            given = gen_kwargs or getattr(self, "_gen_kwargs", usual)  # which `evaluate` and `predict` set
            given = {name: value for name, value in given.items() if value is not None}
            options = generation_options(examples, self.data.tokenizer, self.args.device) | given
            if "max_new_tokens" in given:
                options["max_length"] = given.get("max_length")
            _, predictions, labels = predict(False, **options)
            hypotheses = None if predictions is None else hypotheses_of(predictions, examples, self.data.tokenizer)
        elif not prediction_loss_only:
            _, predictions, labels = predict(False, **gen_kwargs)

        with self.compute_loss_context_manager():
            output = self._outcome.guidance(model, inputs)
        records = record_pairs(examples, inputs, output, hypotheses, self.args.label_smoothing_factor)
        self.records += self.accelerator.gather_for_metrics(records, use_gather_object=True)
        loss = self.compute_loss(model, inputs) if self.compute_loss_func else output.model_output["loss"]
        return (loss, None, None) if prediction_loss_only else (loss, predictions, labels)

    def plot_losses(self, path: StrPath) -> None:
        """
        Plot the training, alignment and development losses that have been logged so far. It needs the `plots` extra.

        Args:
            path: The image file to write. Its extension, such as `.png` or `.svg`, chooses the format.

        Example:
            >>> import contextlib, sys
            >>> trainer = AlignmentTrainer(
            ...     model="google-t5/t5-small",
            ...     args=AlignmentTrainingArguments("runs/guided", tgt_lang="fr", max_steps=1, logging_steps=1),
            ...     train_dataset=[{"source": "green door", "target": "porte verte", "silver_links": [[0, 1], [1, 0]]}],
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

    def current_aligner(self) -> Aligner:
        """Return the aligner that saving would store now, and put its settings into the model's config."""
        return self._outcome.aligner(self.state.global_step)

    def add_link_head(self) -> None:
        """Fit a link head on the model as it is now. Until the model changes, it is saved and pushed with that head."""
        if self.args.should_save:
            self._outcome.add_link_head(self.state.global_step, self.args.seed)

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        folder = Path(self._get_output_dir(trial), f"checkpoint-{self.state.global_step}")
        with writing_checkpoint(folder):
            super()._save_checkpoint(model, trial)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        folder = Path(output_dir or self.args.output_dir)
        with staged(folder) if self.args.should_save else nullcontext(folder) as stage:
            with self._outcome.tokenizer_to_save() if self.args.should_save else nullcontext():
                super().save_model(str(stage), _internal_call=True)
            if self.args.should_save:
                (stage / "training_args.bin").unlink(missing_ok=True)  # a pickle, which resuming does not need
                if _internal_call:  # a checkpoint, at which nothing slow may run
                    write_settings(stage, self.model, self._outcome.provisional_settings(), self.options.hub_shim)
                else:
                    self.describe_saved_model(stage, str(folder))
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub()

    def describe_saved_model(self, folder: Path, name: str) -> None:
        """Add the settings, any link head and a card to a folder of the model's weights. The card calls it `name`."""
        aligner = self.current_aligner()
        settings = self._outcome.to_save(aligner.settings)
        aligner.model.write_settings(folder, settings, self.options.hub_shim)
        aligner.model.write_card(folder, name, settings, **self._card({}))

    def create_model_card(self, **metadata: Any) -> None:
        """Write README.md in the output folder. `license`, `tags` and `datasets` go into its metadata."""
        if self.args.should_save:
            folder, name = Path(self.args.output_dir), self.args.hub_model_id or self.args.output_dir
            aligner = self.current_aligner()
            aligner.model.write_card(folder, name, self._outcome.to_save(aligner.settings), **self._card(metadata))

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
        self._finish_current_push()  # of a checkpoint, which must not land after the finished model
        aligner = self.current_aligner()
        with self._outcome.tokenizer_to_save():
            return aligner.model.push(
                self.args.hub_model_id or Path(self.args.output_dir).resolve().name,
                self._outcome.to_save(aligner.settings),
                self.options.hub_shim,
                self._card(metadata),
                commit_message=commit_message,
                token=token or self.args.hub_token,
                revision=revision or self.args.hub_revision,
                private=self.args.hub_private_repo if private is None else private,
            )

    def _card(self, metadata: dict[str, Any]) -> dict[str, Any]:
        """Return what `write_card` needs to know of this run."""
        aligner, scores = self.current_aligner(), self.scores
        if aligner.settings["heads"] != tuple(self._outcome.guidance.units):  # evaluations score the guided heads
            scores = {name.replace("_aer", "_aer_of_guided_heads"): value for name, value in scores.items()}
        pairs = len(self.data.training) if isinstance(self.data.training, PreparedRows) else None
        return {
            "training": training_facts(self.args, self.options, self.state.global_step, pairs),
            "scores": aligner.model.scores or scores,
            "metadata": card_metadata(metadata),
        }


def _target_tokens(batch: dict[str, Any]) -> Tensor:
    tokens = (batch["labels"] != IGNORED_LABEL).sum()
    return torch.zeros_like(tokens) if batch.get("is_filler") else tokens
