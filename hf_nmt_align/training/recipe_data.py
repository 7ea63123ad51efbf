"""A recipe's training, development and test sets, with their prior links."""

import logging
from dataclasses import replace
from typing import Any

import datasets

from ..core.bad_pairs import BadPairs
from ..core.errors import AlignmentError, EmptyPairError
from ..engine.aligner import Aligner
from ..formats.corpus import Corpus
from ..formats.dataset import row_of, to_dataset
from ..jobs.silver.dataset import add_silver_links
from ..jobs.silver.statistical import STATISTICAL_ALIGNERS
from .arguments import AlignmentTrainingArguments
from .recipe import Recipe
from .scratch import Truecaser

logger = logging.getLogger(__name__)


def load_splits(recipe: Recipe, args: AlignmentTrainingArguments) -> dict[str, datasets.Dataset]:
    splits = {name: _load(recipe, args, name) for name in ("train", "dev", "test") if getattr(recipe, name)}
    train = splits["train"]
    if "silver_links" not in train.column_names and "gold_links" in train.column_names:
        train = train.rename_column("gold_links", "silver_links").remove_columns("possible_links")
    if limit := recipe.max_words:
        short = train.filter(
            lambda source, target: max(len(source), len(target)) <= limit, input_columns=["source", "target"]
        )
        if not len(short):
            raise AlignmentError(f"No training pair is within `max_words`, {limit}.")
        logger.info("Left out %d training pairs of more than %d words.", len(train) - len(short), limit)
        train = short
    splits["train"] = train
    if recipe.truecase:
        source, target = Truecaser(train["source"]), Truecaser(train["target"])
        splits = {
            name: split.map(lambda row: {"source": source(row["source"]), "target": target(row["target"])})
            for name, split in splits.items()
        }
    if args.alignment_weight and "silver_links" not in train.column_names:
        splits |= _with_silver_links(splits, recipe, args)
    return splits


def _load(recipe: Recipe, args: AlignmentTrainingArguments, name: str) -> datasets.Dataset:
    options: dict[str, Any] = {"silver_links": recipe.train_links}
    if name != "train":
        options = {"gold_links": getattr(recipe, f"{name}_gold_links"), "gold_base": recipe.gold_base}
    options.update(src_lang=args.src_lang, tgt_lang=args.tgt_lang, raw=recipe.raw, encoding=recipe.encoding)
    corpus = Corpus(getattr(recipe, name), getattr(recipe, f"{name}_target"), **options)
    corpus.check()
    pairs = BadPairs(strict=True).skip(pair for pair in corpus if not isinstance(pair, EmptyPairError))
    dataset = to_dataset(row_of(replace(pair, links=None) if pair.gold else pair) for pair in pairs)
    if len(dataset) < corpus.total:
        logger.warning("Skipped %d empty pairs of %s.", corpus.total - len(dataset), corpus.name)
    return dataset


def _with_silver_links(
    splits: dict[str, datasets.Dataset], recipe: Recipe, args: AlignmentTrainingArguments
) -> dict[str, datasets.Dataset]:
    """The development set is aligned with the training set, so that its loss has both parts too."""
    aligner: Any = recipe.silver_aligner
    if aligner not in STATISTICAL_ALIGNERS:
        aligner = Aligner.load(aligner, device=args.device, src_lang=args.src_lang, tgt_lang=args.tgt_lang)
    parts: dict[str, Any] = {
        name: splits[name]
        for name in ("train", "dev")
        if name in splits and "silver_links" not in splits[name].column_names
    }
    text = [name for name in splits["train"].column_names if not name.endswith("_links")]
    links = add_silver_links(
        datasets.concatenate_datasets([part.select_columns(text) for part in parts.values()]),
        aligner,
        heuristic=recipe.silver_heuristic,
        lemmatize=recipe.lemmatize,
        src_lang=args.src_lang,
        tgt_lang=args.tgt_lang,
    )["silver_links"]
    start = 0
    for name, part in parts.items():
        parts[name] = part.add_column("silver_links", links[start : start + len(part)])
        start += len(part)
    return parts
