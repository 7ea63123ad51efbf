"""Run a recipe: from text files to a trained, evaluated and saved model."""

import json
import logging
from pathlib import Path
from typing import Any

import datasets
import transformers

from ..core.errors import AlignmentError
from ..files.text_file import StrPath
from ..models.loading import load_backbone, load_tokenizer, loading
from .arguments import AlignmentTrainingArguments
from .checkpoints import last_complete_checkpoint
from .recipe import Recipe, parse_options, read_options
from .recipe_data import load_splits
from .scratch import new_model, train_tokenizer
from .trainer import AlignmentTrainer

logger = logging.getLogger(__name__)

# A resumed run may change the options whose names start like these.
_LENGTH = ("max_steps", "num_train_epochs")
_REPORTING = ("output_dir", "logging_", "report_to", "disable_tqdm")
_FREE_ON_RESUME = (*_LENGTH, *_REPORTING, "test", "generation_", "hub_", "push_", "resume_")


def run_recipe(path: StrPath, /, **overrides: Any) -> dict[str, float]:
    """
    Train a model by a recipe, as `nmt-align train` does. If its output folder has a checkpoint, the run resumes.

    Args:
        path: The recipe, a YAML file such as those in `trainers/recipes/`.
        **overrides: Any option of docs/training.md or of `AlignmentTrainingArguments`. None unsets one.

    Returns:
        The final AER, BLEU and translation loss on the `test` set, or else on the `dev` set. AER needs gold or silver
        links. With several processes, only the main one gets the scores.

    Example:
        >>> import contextlib, sys
        >>> options = {"model": "google-t5/t5-small", "tgt_lang": "fr", "max_steps": 1, "output_dir": "runs/one-step"}
        >>> pairs = "examples/en-fr.txt"
        >>> with contextlib.redirect_stdout(sys.stderr):  # the trainer prints its log
        ...     scores = run_recipe("trainers/recipes/finetune.yaml", train=pairs, dev=pairs, **options)
        >>> sorted(scores)
        ['eval_bleu', 'eval_silver_aer', 'eval_translation_loss']
    """
    options = read_options(Path(path), overrides)
    recipe, args = parse_options(options)
    output = Path(args.output_dir)
    checkpoint = args.resume_from_checkpoint or last_complete_checkpoint(output)
    if not args.resume_from_checkpoint and checkpoint:
        _require_same_recipe(output, options)
    datasets.disable_progress_bars()
    with args.main_process_first(desc="data"):  # the other processes then find the silver links in the cache
        splits = load_splits(recipe, args)
    transformers.set_seed(args.seed)
    model, tokenizer = _model_and_tokenizer(recipe, splits["train"], checkpoint)
    push_at_end, args.push_to_hub = args.push_to_hub, False  # push once, when the scores are known
    trainer = AlignmentTrainer(model, args, None, splits["train"], splits.get("dev"), tokenizer)
    if args.should_save:
        output.mkdir(parents=True, exist_ok=True)
        saved = {name: value for name, value in options.items() if name != "hub_token"}
        (output / "recipe.json").write_text(json.dumps({"format_version": 1, "options": saved}, indent=2))
    if checkpoint:
        logger.info("Resuming from %s.", checkpoint)
    logger.info("Training on %d pairs in %d process(es).", len(trainer.train_dataset), args.world_size)
    trainer.train(checkpoint)
    trainer.save_model()  # before the slow final scores, so that nothing is lost if they fail

    scores = _final_scores(trainer, splits, args)
    trainer.save_state()
    if args.should_save:
        trainer.create_model_card()
        trainer.plot_losses(output / "losses.png")
        (output / "results.json").write_text(json.dumps({"format_version": 1, **scores}, indent=2))
    if push_at_end:
        trainer.push_to_hub()
    return scores if args.should_save else {}


def _require_same_recipe(output: Path, options: dict[str, Any]) -> None:
    record = output / "recipe.json"
    before = json.loads(record.read_bytes())["options"] if record.is_file() else {}
    for name in sorted(before.keys() | options.keys()):
        if before.get(name) != options.get(name) and not name.startswith(_FREE_ON_RESUME):
            raise AlignmentError(
                f"{output} holds a run with `{name}` = {before.get(name)}, not {options.get(name)}. "
                "To start a new run, choose another --output_dir."
            )


def _model_and_tokenizer(recipe: Recipe, train: datasets.Dataset, checkpoint: str | None) -> tuple[Any, Any]:
    if recipe.model:
        # Weights are updated in float32, whatever they were saved in; `bf16` and `fp16` set the arithmetic.
        return load_backbone(recipe.model, "translator", "cpu")
    if checkpoint:
        tokenizer = load_tokenizer(checkpoint)
    else:
        # Subword pieces can represent the original spacing, so they are learnt from the raw text if there is any.
        sides, spaced = ("source", "target"), recipe.tokenizer_type == "subword"
        texts = ((spaced and row.get(f"raw_{side}")) or " ".join(row[side]) for row in train for side in sides)
        tokenizer = train_tokenizer(texts, recipe.tokenizer_type, recipe.vocab_size, recipe.lowercase)
    with loading(str(recipe.architecture)):
        return new_model(str(recipe.architecture), tokenizer, recipe.layers), tokenizer


def _final_scores(
    trainer: AlignmentTrainer, splits: dict[str, datasets.Dataset], args: AlignmentTrainingArguments
) -> dict[str, float]:
    args.predict_with_generate = True
    if "test" in splits:
        trainer.predict(splits["test"])
        if args.should_save:
            translations = (record.hypothesis for record in trainer.records if record.hypothesis is not None)
            lines = "".join(" ".join(text.splitlines()) + "\n" for text in translations)
            Path(args.output_dir, "test_translations.txt").write_text(lines, encoding="utf-8")
    elif "dev" in splits:
        trainer.predict(splits["dev"], metric_key_prefix="eval")
    return dict(trainer.scores)
