"""A recipe: a YAML file of options, with overrides from the command line."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import yaml
from transformers import HfArgumentParser

from ..core.errors import AlignmentError
from ..files.text_file import TextFile
from .arguments import AlignmentTrainingArguments, option

_UNSET = ("null", "~")


@dataclass
class Recipe:
    """What a run needs besides its `AlignmentTrainingArguments`: data, prior links and a model."""

    train: str | None = option(None, "The training pairs, in any form that `nmt-align align` reads.")
    train_target: str | None = option(None, "The targets, if `train` holds only sources.")
    train_links: str | None = option(None, "Prior links, zero-based. Default: a links column, else `silver_aligner`.")
    dev: str | None = option(None, "The pairs for choosing the best checkpoint.")
    dev_target: str | None = option(None, "The targets, if `dev` holds only sources.")
    dev_gold_links: str | None = option(None, "Gold links for `dev`.")
    test: str | None = option(None, "The pairs to translate and score at the end.")
    test_target: str | None = option(None, "The targets, if `test` holds only sources.")
    test_gold_links: str | None = option(None, "Gold links for `test`.")
    gold_base: int = option(0, "1 if the gold links count words from 1.")
    raw: bool = option(False, "The text is not split into words.")
    encoding: str = option("utf-8", "The encoding of the data files.")
    max_words: int | None = option(None, "Leave out training pairs with a longer side.")
    truecase: bool = option(False, "Give each sentence's first word its usual case.")

    silver_aligner: str = option("fast_align", "fast_align, eflomal, or a model to align with.")
    silver_heuristic: str | None = option(None, "How to combine the two directions. Default: grow-diag.")
    lemmatize: bool = option(False, "Find the prior links between lemmas.")

    model: str | None = option(None, "The checkpoint to fine-tune.")
    architecture: str | None = option(None, "The config.json to train from scratch.")
    layers: int | None = option(None, "From scratch: the depth of the encoder and of the decoder, if not the config's.")
    tokenizer_type: str = option("subword", "From scratch: word or subword.")
    vocab_size: int = option(16000, "From scratch: the size of the joint vocabulary.")
    lowercase: bool = option(False, "From scratch: the tokenizer lowercases.")

    def __post_init__(self) -> None:
        if self.train is None:
            raise AlignmentError("The recipe names no training data. Add --train FILE.")
        if (self.model is None) == (self.architecture is None):
            raise AlignmentError("Give either `model` (to fine-tune) or `architecture` (to train from scratch).")
        if self.raw and self.truecase:
            raise AlignmentError("`truecase` needs text that is split into words. With `raw`, set it to false.")


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AlignmentError(f"Bad recipe option: {message}.")


def read_options(path: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options as text. The recipe's override those of the recipes it extends, and `overrides` come last."""
    options = _read_yaml(path, ()) | {name: _as_text(value) for name, value in overrides.items()}
    known = [field.name for group in (Recipe, AlignmentTrainingArguments) for field in fields(group) if field.init]
    for name in options.keys() - known:
        guess = "".join(f" Did you mean `{other}`?" for other in get_close_matches(name, known, 1))
        raise AlignmentError(f"Unknown recipe option `{name}`.{guess}")
    return {name: value for name, value in options.items() if value not in _UNSET}


def parse_options(options: dict[str, Any]) -> tuple[Recipe, AlignmentTrainingArguments]:
    if "dev" not in options:  # then nothing can be evaluated, and the last checkpoint is the result
        needs_dev = ("eval_strategy", "load_best_model_at_end", "early_stopping_patience")
        options = {name: value for name, value in options.items() if name not in needs_dev}
    arguments = []
    for name, value in options.items():
        if isinstance(value, list):
            arguments += [f"--{name}", *map(str, value)]
        else:
            arguments.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    parser = _Parser((Recipe, AlignmentTrainingArguments), allow_abbrev=False)
    try:
        return parser.parse_args_into_dataclasses(arguments, look_for_args_file=False)
    except ValueError as error:
        raise AlignmentError(str(error)) from error


def _read_yaml(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in extended_by:
        raise AlignmentError(f"The recipe {path} extends itself.")
    try:
        # Every value stays text until its option types it: YAML alone reads the language `no` as false.
        options = yaml.load("\n".join(TextFile(path)), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise AlignmentError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(options, dict):
        raise AlignmentError(f"{path} must hold `option: value` lines.")
    options = {name.replace("-", "_"): value for name, value in options.items()}
    if isinstance(config := options.get("architecture"), str) and (path.parent / config).exists():
        options["architecture"] = str((path.parent / config).resolve())
    parents = options.pop("extends", [])
    inherited: dict[str, Any] = {}
    for parent in [parents] if isinstance(parents, str) else parents:
        inherited |= _read_yaml(path.parent / parent, (*extended_by, path.resolve()))
    return inherited | options


def _as_text(value: Any) -> Any:
    """Write a Python value as it would stand in a recipe."""
    if isinstance(value, list | tuple):
        return list(map(_as_text, value))
    return json.dumps(value) if isinstance(value, bool | dict | None) else str(value)
