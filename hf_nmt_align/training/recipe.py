"""Read a recipe, which is a YAML file of training options, and apply overrides from the command line."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import torch
import yaml
from transformers import HfArgumentParser, is_torch_xla_available

from ..core.errors import AlignmentError
from ..io.processes import Processes
from ..io.text_file import StrPath, TextFile
from .arguments import AlignmentTrainingArguments
from .options import RECIPES, Recipe, shipped_architectures, shipped_recipes

FORMAT_VERSION = 1  # of recipe.json, inputs.json and results.json

_UNSET = ("null", "~")
_YES = ("true", "t", "yes", "y", "1")  # as transformers' parser reads them
_WITH = "with_"  # a section `with_cpu` holds options that apply after the recipe `cpu`, if that is named later
# Where a stored run may have found a shipped architecture: in another installation, or in an earlier release's clone.
_ARCHITECTURE_PATH = re.compile(r"(?:^|/)(?:training/recipes|hub_configs)/([\w-]+)(?:\.json|/config\.json)?$")
_SHALLOWER = re.compile(r"transformer-([1-5])x512")  # these differed from transformer-6x512 only in depth


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AlignmentError(f"Bad recipe option: {message}.")


def read_options(recipes: StrPath | Sequence[StrPath], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options as text. A recipe overrides those it extends or follows, and `overrides` beat them all."""
    options = {name: value for name, value in _read_all(recipes, Path(), ()).items() if not _is_section(name, value)}
    options |= {name.replace("-", "_"): _as_text(value) for name, value in overrides.items()}
    known = [field.name for group in (Recipe, AlignmentTrainingArguments) for field in fields(group) if field.init]
    for name in options.keys() - known:
        guess = "".join(f" Did you mean `{other}`?" for other in get_close_matches(name, known, 1))
        raise AlignmentError(f"Unknown recipe option `{name}`.{guess}")
    architecture = str(options.get("architecture"))
    if architecture in shipped_architectures() and not Path(architecture).exists():
        options["architecture"] = str(shipped_architectures()[architecture])
    return {name: value for name, value in options.items() if value not in _UNSET}


def parse_options(options: dict[str, Any]) -> tuple[Recipe, AlignmentTrainingArguments]:
    if "dev" not in options and options.get("hold_out", "0") == "0":
        # Nothing can be evaluated, so the last checkpoint is the result.
        needs_dev = ("eval_strategy", "load_best_model_at_end", "early_stopping_patience")
        options = {name: value for name, value in options.items() if name not in needs_dev}
    if Processes.launched().count > 1 and not (torch.accelerator.is_available() or is_torch_xla_available()):
        options = {"use_cpu": "true"} | options  # without it, transformers takes each process for the only one
    if options.get("bf16") == "auto":
        options = options | {"bf16": json.dumps(_suits_bfloat16(options))}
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


def _suits_bfloat16(options: Mapping[str, Any]) -> bool:
    """Whether the run is on a GPU that computes in bfloat16, and the user has asked for no other arithmetic."""
    if any(str(options.get(name, "")).lower() in _YES for name in ("use_cpu", "fp16")):
        return False
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def _read_all(recipes: Any, folder: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name in recipes if isinstance(recipes, list | tuple) else [recipes]:
        path = _find(name, folder)
        options |= _read_yaml(path, extended_by)
        options |= options.pop(_WITH + path.stem, {})
    return options


def _is_section(name: str, value: object) -> bool:
    return name.startswith(_WITH) and isinstance(value, dict)


def _find(name: StrPath, folder: Path) -> Path:
    """Return the recipe's file in `folder` if there is one, and otherwise the shipped recipe of that name."""
    if not isinstance(name, str | os.PathLike):
        raise AlignmentError(f"A recipe must be a name or a file, got {name!r:.60}.")
    if ((path := folder / name).exists() and not path.is_dir()) or path == Path("-"):
        return path
    if (stem := str(name).removesuffix(".yaml")) in shipped_recipes():
        return RECIPES / f"{stem}.yaml"
    raise AlignmentError(
        f"There is no recipe {folder / name}. Give a YAML file, or one of: {', '.join(shipped_recipes())}."
    )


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
    if options.keys() == {"format_version", "options"}:  # the recipe.json of an earlier run
        return stored_options(path)
    options = {name.replace("-", "_"): value for name, value in options.items()}
    if isinstance(config := options.get("architecture"), str) and (path.parent / config).exists():
        options["architecture"] = str((path.parent / config).resolve())
    return _read_all(options.pop("extends", []), path.parent, (*extended_by, path.resolve())) | options


def stored_options(path: Path) -> dict[str, Any]:
    """Return the options in a run's recipe.json."""
    stored = json.loads(path.read_bytes())
    if stored["format_version"] != FORMAT_VERSION:
        raise AlignmentError(f"{path} has format version {stored['format_version']}. Upgrade hf-nmt-align.")
    return _with_architecture_found(stored["options"])


def _with_architecture_found(options: dict[str, Any]) -> dict[str, Any]:
    """Point a stored run to our own copy of a shipped architecture, if the file that it used has gone."""
    path = Path(options.get("architecture", ""))
    match = _ARCHITECTURE_PATH.search(path.as_posix())
    if match is None or path.exists():
        return options
    name = match[1]
    if shallower := _SHALLOWER.fullmatch(name):
        name, options = "transformer-6x512", {"layers": shallower[1]} | options
    return options | {"architecture": str(shipped_architectures().get(name, path))}


def _as_text(value: Any) -> Any:
    """Convert a Python value to the text that a recipe would have for it."""
    if isinstance(value, list | tuple):
        return list(map(_as_text, value))
    return json.dumps(value) if isinstance(value, bool | dict | None) else str(value)
