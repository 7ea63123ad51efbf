"""Load a recipe's training, development and test sets, and give them prior links."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import datasets

from ..aligner import Aligner
from ..core.bad_pairs import BadPairs
from ..core.errors import AlignmentError, EmptyPairError
from ..core.extras import missing_packages, require_extra
from ..core.sentences import SentencePair
from ..io.cache import digest
from ..io.corpus import Corpus
from ..io.dataset import LINKS_FEATURE, row_of, to_dataset
from ..io.processes import Processes
from .arguments import AlignmentTrainingArguments
from .options import Recipe
from .priors.dataset import add_silver_links
from .priors.statistical import STATISTICAL_ALIGNERS
from .scratch import Truecaser

logger = logging.getLogger(__name__)


def open_corpora(recipe: Recipe, args: AlignmentTrainingArguments) -> dict[str, Corpus]:
    """Return those of `train`, `dev` and `test` that the recipe names."""
    corpora = {}
    for name in ("train", "dev", "test"):
        if not getattr(recipe, name):
            continue
        options: dict[str, Any] = {"silver_links": recipe.train_links}
        if name != "train":
            options = {"gold_links": getattr(recipe, f"{name}_gold_links"), "gold_base": recipe.gold_base}
        options.update(src_lang=args.src_lang, tgt_lang=args.tgt_lang, raw=recipe.raw, encoding=recipe.encoding)
        corpora[name] = Corpus(getattr(recipe, name), getattr(recipe, f"{name}_target"), **options)
    if recipe.truecase:  # which works on the words between spaces
        return corpora
    corpora["train"] = corpora["train"].for_learning()
    if recipe.raw is None and corpora["train"].raw:
        corpora = {name: corpus.as_raw_unless_it_has("links", "gold", "silver") for name, corpus in corpora.items()}
    return corpora


def digests_of(corpora: dict[str, Corpus]) -> dict[str, str]:
    """Return a hash of each file or dataset that shapes the weights, by its name. The test set shapes none."""
    digests: dict[str, str] = {}
    for name, corpus in corpora.items():
        if name == "test":
            continue
        files = [*corpus.files, *(links.file for links in corpus.link_files.values())]
        digests |= {file.name: file.digest() for file in files}
        if not corpus.files:
            digests[corpus.name] = digest(corpus.rows())
    return digests


def load_splits(corpora: dict[str, Corpus], recipe: Recipe) -> dict[str, datasets.Dataset]:
    splits = {name: _load(corpus) for name, corpus in corpora.items()}
    train = splits["train"]
    if "silver_links" not in train.column_names and "gold_links" in train.column_names:
        train = train.rename_column("gold_links", "silver_links").remove_columns("possible_links")
    if limit := recipe.max_words:
        short = train.filter(lambda *sides: max(map(len, sides)) <= limit, input_columns=["source", "target"])
        if not len(short):
            raise AlignmentError(f"No training pair is within `max_words`, {limit}.")
        logger.info("Left out %d training pairs of more than %d words.", len(train) - len(short), limit)
        train = short
    splits["train"] = train
    if recipe.hold_out and "dev" not in splits:
        splits |= _with_held_out(train, recipe.hold_out)
    if recipe.truecase:
        source, target = Truecaser(train["source"]), Truecaser(train["target"])
        splits = {
            name: split.map(lambda row: {"source": source(row["source"]), "target": target(row["target"])})
            for name, split in splits.items()
        }
    return splits


def _with_held_out(train: datasets.Dataset, most: int) -> dict[str, datasets.Dataset]:
    """Split evenly spaced pairs off as a development set. Their copies are left out of the training set too."""
    count = min(most, math.ceil(len(train) / 10))
    dev = train.select([(2 * k + 1) * len(train) // (2 * count) for k in range(count)])
    held_out = {(tuple(row["source"]), tuple(row["target"])) for row in dev}
    rest = train.filter(lambda *sides: tuple(map(tuple, sides)) not in held_out, input_columns=["source", "target"])
    if not len(rest):
        raise AlignmentError("There are too few different training pairs to hold any out. Give --dev, or --hold_out 0.")
    copies = f", and left out {n} copies of them" if (n := len(train) - len(rest) - count) else ""
    logger.info("Held out %d of the training pairs as the development set%s.", count, copies)
    return {"train": rest, "dev": dev}


def _load(corpus: Corpus) -> datasets.Dataset:
    corpus.check()
    pairs = BadPairs(strict=True).skip(pair for pair in corpus if not isinstance(pair, EmptyPairError))
    dataset = to_dataset(row_of(replace(pair, links=None) if pair.gold else pair) for pair in pairs)
    if len(dataset) < corpus.total:
        logger.warning("Skipped %d empty pairs of %s.", corpus.total - len(dataset), corpus.name)
    return dataset


def _prior_aligner(recipe: Recipe, args: AlignmentTrainingArguments) -> str | None:
    """Return the name of what makes prior links for pairs that have none, or None if the run uses no links."""
    if not (args.alignment_weight or recipe.link_head):
        return None
    if recipe.silver_aligner == "auto" and recipe.lemmatize:
        return "fast_align"
    return recipe.silver_aligner


def require_prior_aligner(train: Corpus, recipe: Recipe, args: AlignmentTrainingArguments) -> None:
    """Raise if the run will need a statistical aligner that is not installed."""
    name = _prior_aligner(recipe, args)
    if name not in STATISTICAL_ALIGNERS or not missing_packages("statistical"):
        return
    if not any(isinstance(pair, SentencePair) and pair.has_links for pair in train):
        require_extra("statistical", needed_by=f"Without --train_links, the recipe's aligner {name}")


def model_for_priors(recipe: Recipe, args: AlignmentTrainingArguments) -> Callable[[], Aligner] | None:
    """Return what loads the aligner with which the trainer makes any missing priors."""
    name = _prior_aligner(recipe, args)
    if name is None or name in STATISTICAL_ALIGNERS:
        return None
    if recipe.lemmatize:
        raise AlignmentError("Lemmas are for fast_align and eflomal. A model aligns the words themselves.")
    options: dict[str, Any] = {
        "src_lang": args.src_lang,
        "tgt_lang": args.tgt_lang,
        "symmetrize": recipe.silver_heuristic,
    }
    return partial(Aligner.load, None if name == "auto" else name, device=args.device, **options)


def with_statistical_priors(
    splits: dict[str, datasets.Dataset], recipe: Recipe, args: AlignmentTrainingArguments
) -> dict[str, datasets.Dataset]:
    """If fast_align or eflomal is to make the priors, add them to the training set and the development set."""
    aligner = _prior_aligner(recipe, args)
    if aligner not in STATISTICAL_ALIGNERS or "silver_links" in splits["train"].column_names:
        return splits
    unlinked = [name for name, split in splits.items() if "silver_links" not in split.column_names]
    parts = {name: splits[name] for name in ("train", "dev") if name in unlinked}
    text = [name for name in ("source", "target", "raw_source", "raw_target") if name in splits["train"].column_names]
    joined = datasets.concatenate_datasets([part.select_columns(text) for part in parts.values()])

    def align() -> list[list[list[int]]]:
        logger.info("Making prior links for %d pairs. They are cached for later runs.", len(joined))
        options: dict[str, Any] = {"heuristic": recipe.silver_heuristic, "lemmatize": recipe.lemmatize}
        linked = add_silver_links(joined, aligner, src_lang=args.src_lang, tgt_lang=args.tgt_lang, **options)
        return linked["silver_links"][:]

    # These aligners learn from the whole corpus, so their work cannot be divided.
    links = iter(Processes.of_training().main_alone(align))
    for name, part in parts.items():
        parts[name] = part.add_column("silver_links", list(islice(links, len(part))), feature=LINKS_FEATURE)
    return splits | parts
