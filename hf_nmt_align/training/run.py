"""Run a recipe: from text files to a trained, evaluated and saved model."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import datasets
import transformers

from ..aligner import Aligner
from ..core.errors import AlignmentError
from ..core.extras import missing_packages
from ..core.method_table import UNIT_METHOD
from ..io.text_file import StrPath
from ..models.families import family_of
from ..models.loading import LoadOptions, load_backbone, load_tokenizer, loading
from ..models.seq2seq import require_cross_attention
from .arguments import AlignmentTrainingArguments
from .checkpoints import checkpoint_to_resume, last_whole_checkpoint
from .options import Recipe
from .preparation import KeepStartAtZero, check_arguments
from .reading import Case, cases_of
from .recipe import parse_options, read_options
from .recipe_data import (
    digests_of,
    load_splits,
    model_for_priors,
    open_corpora,
    require_prior_aligner,
    with_statistical_priors,
)
from .run_folder import claimed, holds_work, record_start, require_same_inputs, require_same_recipe, write_json
from .scores import BEFORE, link_scores, table, translation_scores, warn_if_worse, write_translations
from .scratch import new_model, train_tokenizer, word_dropout
from .trainer import AlignmentTrainer

logger = logging.getLogger(__name__)


def run_recipe(path: StrPath | Sequence[StrPath], /, **overrides: Any) -> dict[str, float]:
    """
    Train a model by a recipe, as `nmt-align train` does. If its output folder has a checkpoint, the run resumes.

    Args:
        path: The name of a shipped recipe, such as `finetune`, or a YAML file. In a list, later ones override earlier.
        **overrides: Any option of docs/train.md or of `AlignmentTrainingArguments`. None unsets one.

    Returns:
        The AER and translation loss on the `dev` and `test` sets, and BLEU on the last of the two. AER needs gold or
        silver links. For a fine-tuned model, the scores from before training are there too, under names that start with
        `before_`. With several processes, only the main one gets the scores.

    Example:
        >>> import contextlib, sys
        >>> options = {"model": "google-t5/t5-small", "tgt_lang": "fr", "max_steps": 1, "output_dir": "runs/one-step"}
        >>> with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its log
        ...     scores = run_recipe("finetune", train="examples/en-fr.txt", **options)
        >>> sorted(name for name in scores if name.startswith("before_"))
        ['before_eval_bleu', 'before_eval_brevity_penalty', 'before_eval_silver_aer', 'before_eval_translation_loss']
    """
    options = read_options(path, overrides)
    recipe, args = parse_options(options)
    check_arguments(args, args)
    output = Path(args.output_dir)
    if recipe.model and Path(recipe.model).resolve() == output.resolve():
        raise AlignmentError(f"Training would overwrite the model {recipe.model}. Choose another --output_dir.")
    with claimed(output) if args.should_save else nullcontext():
        return _run(recipe, args, options)


def _run(recipe: Recipe, args: AlignmentTrainingArguments, options: dict[str, Any]) -> dict[str, float]:
    output = Path(args.output_dir)
    named = args.resume_from_checkpoint
    checkpoint = checkpoint_to_resume(named, output) if named else last_whole_checkpoint(output)
    # Who names one of the folder's own checkpoints means to go on from it, whatever else has changed.
    is_named = named and Path(named).resolve().parent == output.resolve()
    goes_on = holds_work(output) and not is_named
    if goes_on:
        require_same_recipe(output, options)
    corpora = open_corpora(recipe, args)
    require_prior_aligner(corpora["train"], recipe, args)
    digests = digests_of(corpora)
    if goes_on:
        require_same_inputs(output, digests)
    datasets.disable_progress_bars()
    splits = load_splits(corpora, recipe)
    transformers.set_seed(args.seed)
    model, tokenizer = _model_and_tokenizer(recipe, splits["train"], checkpoint, args.device)
    require_cross_attention(family_of(model))  # before the slow priors
    splits = with_statistical_priors(splits, recipe, args)
    push_at_end, args.push_to_hub = args.push_to_hub, False  # push once, when the scores are known
    trainer = AlignmentTrainer(
        model, args, None, splits["train"], splits.get("dev"), tokenizer, silver_aligner=model_for_priors(recipe, args)
    )
    if not args.alignment_weight:  # the trainer then changes nothing, but a recipe's model should still convert
        trainer.add_callback(KeepStartAtZero)
    sets = {name: splits[split] for name, split in (("eval", "dev"), ("test", "test")) if split in splits}
    cases = {name: cases_of(trainer.data.for_evaluation(rows, is_test=True).kept) for name, rows in sets.items()}
    if args.should_save:
        record_start(output, options, digests)

    scores = {}
    if recipe.model and sets:
        logger.info("Scoring the model before training.")
        before = translation_scores(trainer, sets)
        if args.should_save:
            languages = trainer.data.main_direction()._asdict()
            before |= link_scores(Aligner.load(model, tokenizer=tokenizer, **languages), cases)
        scores = {BEFORE + name: value for name, value in before.items()}
        transformers.set_seed(args.seed)  # so that having sets to score on changes nothing in training
    if checkpoint:
        logger.info("Resuming from %s.", checkpoint)
    logger.info("Training on %d pairs in %d process(es).", len(splits["train"]), args.world_size)
    with word_dropout(model, recipe.word_dropout):
        trainer.train(checkpoint)
    trainer.save_model()  # before the slow last steps, so that nothing is lost if they fail
    trainer.save_state()
    scores |= translation_scores(trainer, sets)
    if not args.should_save:
        return {}
    _finish(trainer, recipe, cases, scores)
    if push_at_end:
        trainer.push_to_hub()
    return scores


def _finish(trainer: AlignmentTrainer, recipe: Recipe, sets: dict[str, list[Case]], scores: dict[str, float]) -> None:
    """Do what is left for the main process alone: fit the link head, add the AERs to `scores`, and report."""
    output = Path(trainer.args.output_dir)
    if "test" in sets:
        write_translations(trainer, output / "test_translations.txt")
    if recipe.link_head:
        logger.info("Fitting a link head on the trained model.")
        trainer.add_link_head()
    aligner = trainer.current_aligner()
    scores |= link_scores(aligner, sets)
    aligner.model.scores = scores
    trainer.describe_saved_model(output, str(output))
    if missing_packages("plots"):
        logger.info("The losses are in trainer_state.json. With the `plots` extra, a run draws them in losses.png too.")
    else:
        trainer.plot_losses(output / "losses.png")
    write_json(output / "results.json", scores)
    if scores:
        print(table(scores))
        warn_if_worse(scores)
    reading = "its link head" if aligner.model.head and aligner.settings.method != UNIT_METHOD else "its attention"
    logger.info("Saved the model, which aligns by %s: use --model %s", reading, output)


def _model_and_tokenizer(
    recipe: Recipe, train: datasets.Dataset, checkpoint: str | None, device: Any
) -> tuple[Any, Any]:
    if recipe.model:
        # Weights are updated in float32, whatever they were saved in; `bf16` and `fp16` set the arithmetic.
        return load_backbone(recipe.model, LoadOptions(device, dtype="float32"))
    if checkpoint:
        tokenizer = load_tokenizer(checkpoint, LoadOptions())
    else:
        # Subword pieces can represent the original spacing, so they are learnt from the raw text if there is any.
        sides, spaced = ("source", "target"), recipe.tokenizer_type == "subword"
        texts = ((spaced and row.get(f"raw_{side}")) or " ".join(row[side]) for row in train for side in sides)
        tokenizer = train_tokenizer(texts, recipe.tokenizer_type, recipe.vocab_size, recipe.lowercase)
    with loading(str(recipe.architecture)):
        return new_model(str(recipe.architecture), tokenizer, recipe.layers), tokenizer
