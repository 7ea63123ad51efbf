"""`AlignmentTrainer`, which trains a translation model while guiding its cross-attention with prior links."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import EarlyStoppingCallback, Seq2SeqTrainer

from ..core.errors import AlignmentError
from ..engine.card import write_card
from ..engine.saving import push, save_checkpoint, save_trained_weights, write_settings
from ..files.text_file import StrPath
from ..methods.settings import AlignmentSettings
from ..models.loading import Backbone
from .arguments import AlignmentTrainingArguments
from .checkpoints import last_complete_checkpoint
from .collator import IGNORED_LABEL, DataCollatorForAlignment
from .data import CheckedRows, TokenBudgetSampler
from .evaluation import PairRecord, record_pairs, summarize
from .guidance import Guidance
from .threshold import with_fitted_threshold

logger = logging.getLogger(__name__)

_CARD_ARGUMENTS = ("alignment_weight", "alignment_smoothing", "learning_rate", "label_smoothing_factor", "seed")


class AlignmentTrainer(Seq2SeqTrainer):
    """
    A `Seq2SeqTrainer` that also pulls the model's cross-attention towards prior links.

    The loss is (translation cross-entropy + `alignment_weight` * alignment loss) / target tokens. The saved model
    records which heads were guided, so `pipeline("word-alignment")` aligns with them and needs no options.

    Args:
        model: The translation model to train. It is required.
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
        ...     args=AlignmentTrainingArguments("runs/guided", tgt_lang="fr", max_steps=1),
        ...     train_dataset=[{"source": "green door", "target": "porte verte", "silver_links": [[0, 1], [1, 0]]}],
        ...     processing_class=AutoTokenizer.from_pretrained(name),
        ... )
        >>> with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its log
        ...     result = trainer.train()
        >>> result.global_step
        1
    """

    # We divide by the whole update's token count ourselves, as `Trainer` scales these models' loss wrongly.
    loss_is_scaled_for_ga = True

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
        _check_set_up(model, args, processing_class)
        if data_collator is None:
            stored = AlignmentSettings.from_config(model.config)
            given = stored.override(src_lang=args.src_lang, tgt_lang=args.tgt_lang, prefix=args.prefix)
            data_collator = DataCollatorForAlignment(
                processing_class, model, given.src_lang, given.tgt_lang, given.prefix, args.max_length
            )
        self._collator, self._guidance = data_collator, Guidance(data_collator.translator, args)
        args.remove_unused_columns = False  # the model takes none of our columns by name
        if train_dataset is not None:
            train_dataset = CheckedRows(train_dataset, data_collator, "training set", args.alignment_weight > 0)
        eval_dataset = self._checked(eval_dataset)
        super().__init__(model, args, data_collator, train_dataset, eval_dataset, processing_class, **kwargs)

        if args.alignment_weight and getattr(model.get_decoder(), "layerdrop", 0):
            logger.warning("Turned the decoder's layerdrop off, because it would skip the guided layer.")
            model.get_decoder().layerdrop = 0.0
        save_trained_weights(model)
        if args.early_stopping_patience:
            self.add_callback(EarlyStoppingCallback(args.early_stopping_patience))
        self._evaluated = self._guidance.settings()  # how the current evaluation decodes
        self._tokens_a_process = torch.ones(())
        self._loss_parts = torch.zeros(3, device=args.device)  # since the last log: translation, alignment, updates
        self.records: list[PairRecord] = []
        self.scores: dict[str, float] = {}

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
        self.scores = {}
        result = super().train(resume_from_checkpoint, *args, **kwargs)
        self._store_settings()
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
            pin_memory=self.args.dataloader_pin_memory and self.args.device.type == "cuda",
        )
        return self.accelerator.prepare(loader)

    def get_batch_samples(self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device) -> Any:
        batches, items = super().get_batch_samples(epoch_iterator, num_batches, device)
        tokens = sum((_target_tokens(batch).to(device) for batch in batches), torch.zeros((), device=device))
        # The processes' gradients are averaged, so each divides by its even share of all their tokens.
        self._tokens_a_process = self.accelerator.reduce(tokens, "mean")
        self._loss_parts[2] += 1
        return batches, items

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        output = self._guidance(model, inputs)
        in_update = self.is_in_train and model.training
        tokens = self._tokens_a_process if in_update else _target_tokens(inputs)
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
            predictions = translator.generate([pair.source for pair in inputs["pairs"]], **options)
            hypotheses = translator.decode(predictions)
        records = record_pairs(translator.batch(inputs["pairs"]), output, hypotheses, self._evaluated)
        self.records += self.accelerator.gather_for_metrics(records, use_gather_object=True)
        total = output.translation_loss.sum() + self.args.alignment_weight * output.alignment_loss.sum()
        loss = total / _target_tokens(inputs)
        return (loss, None, None) if prediction_loss_only else (loss, predictions, inputs["labels"])

    def plot_losses(self, path: StrPath) -> None:
        """
        Plot the training, alignment and development losses that have been logged so far.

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
        from .curves import loss_figure

        loss_figure({Path(self.args.output_dir).name: self.state.log_history}).savefig(path, dpi=120)

    # Saving

    def _guided_settings(self) -> AlignmentSettings:
        return with_fitted_threshold(self._guidance.settings(), self._collator, self.train_dataset)

    def _store_settings(self) -> AlignmentSettings:
        """Store the alignment settings in the model's config. An unguided model leaves its heads to the copy probe."""
        if self.args.alignment_weight:
            settings = self._guided_settings()
        else:
            settings = replace(self._guidance.settings(), options={})
        self.model.config.word_alignment = settings.to_config()
        return settings

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        settings = self._store_settings()
        super().save_model(output_dir, _internal_call=True)
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            (folder / "training_args.bin").unlink(missing_ok=True)  # a pickle, which resuming does not need
            write_settings(folder, self.model.config, settings, self.args.hub_shim)
            if not _internal_call:
                write_card(folder, str(folder), settings, **self._card_facts())
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub()

    def create_model_card(self, **metadata: Any) -> None:
        """Write README.md in the output folder. `license`, `tags` and `datasets` go into its metadata."""
        if self.args.should_save:
            folder, name = Path(self.args.output_dir), self.args.hub_model_id or self.args.output_dir
            write_card(folder, name, self._store_settings(), **self._card_facts(), metadata=metadata)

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
        settings = self._store_settings()

        def save(folder: Path, name: str) -> None:
            save_checkpoint(folder, Backbone(self.model, self.processing_class), settings, self.args.hub_shim)
            write_card(folder, name, settings, **self._card_facts(), metadata=metadata)

        return push(
            self.args.hub_model_id or Path(self.args.output_dir).resolve().name,
            save,
            commit_message=commit_message,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
            private=self.args.hub_private_repo if private is None else private,
        )

    def _card_facts(self) -> dict[str, Any]:
        training = {name: getattr(self.args, name) for name in _CARD_ARGUMENTS}
        training |= {"updates": self.state.global_step, "training pairs": len(self.train_dataset or ())}
        return {"base_model": self.model.name_or_path, "training": training, "scores": self.scores}


def _target_tokens(batch: dict[str, Any]) -> Tensor:
    return (batch["labels"] != IGNORED_LABEL).sum()


def _quality_scores(metrics: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if name.endswith(("_aer", "_bleu", "_translation_loss"))}


def _check_set_up(model: Any, args: Any, tokenizer: Any) -> None:
    if model is None or tokenizer is None:
        raise AlignmentError("AlignmentTrainer needs a `model`, and its tokenizer as `processing_class`.")
    if not isinstance(args, AlignmentTrainingArguments):
        raise AlignmentError(f"`args` must be AlignmentTrainingArguments, not {type(args).__name__}.")
    if args.n_gpu > 1:
        raise AlignmentError(
            "Several GPUs in one process (DataParallel) are not supported. Start the script with `accelerate launch`, "
            "or choose one GPU with CUDA_VISIBLE_DEVICES."
        )
    if args.alignment_weight and (args.activation_checkpointing_kwargs or {}).get("use_reentrant"):
        raise AlignmentError("With `use_reentrant=True` the alignment loss gets no gradients. Set it to False.")
    if args.train_sampling_strategy in ("group_by_length", "batch_rebalance"):
        raise AlignmentError("To batch pairs of similar length, set `max_batch_tokens`, not `train_sampling_strategy`.")
