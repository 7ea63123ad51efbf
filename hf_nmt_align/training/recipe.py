"""Read a recipe, which is a YAML file of training options, and apply overrides from the command line."""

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
from .arguments import AlignmentTrainingArguments

_UNSET = ("null", "~")


@dataclass
class Recipe:
    """The options for a run's data, prior links and model. The others are `AlignmentTrainingArguments`."""

    train: str | None = None  # the training pairs, in any form that `nmt-align align` reads
    train_target: str | None = None  # the targets, if `train` holds only sources; likewise for `dev` and `test`
    train_links: str | None = None  # zero-based prior links; by default a links column, or else `silver_aligner`'s
    dev: str | None = None  # the pairs for choosing the best checkpoint
    dev_target: str | None = None
    dev_gold_links: str | None = None
    test: str | None = None  # the pairs to translate and score at the end
    test_target: str | None = None
    test_gold_links: str | None = None
    gold_base: int = 0  # 1 if the gold links count words from 1
    raw: bool = False  # the text is not split into words
    encoding: str = "utf-8"
    max_words: int | None = None  # leave out training pairs with a longer side
    truecase: bool = False  # give each sentence's first word its usual case

    silver_aligner: str = "fast_align"  # fast_align, eflomal, or a model to align with
    silver_heuristic: str | None = None  # how to combine the two directions; by default grow-diag
    lemmatize: bool = False  # find the prior links between lemmas

    model: str | None = None  # the checkpoint to fine-tune
    architecture: str | None = None  # or a config.json to train from scratch, with the options below
    layers: int | None = None  # the depth of the encoder and of the decoder, if not the config's
    tokenizer_type: str = "subword"  # or "word"
    vocab_size: int = 16000  # both languages share the vocabulary
    lowercase: bool = False  # the tokenizer lowercases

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
    """Return the options as text. A recipe overrides the recipes that it extends, and `overrides` beat them all."""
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
        # Keep every value as text until its option's type is known, or YAML would read the language `no` as false.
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
    """Convert a Python value to the text that a recipe would have for it."""
    if isinstance(value, list | tuple):
        return list(map(_as_text, value))
    return json.dumps(value) if isinstance(value, bool | dict | None) else str(value)
