"""
Save a model with its alignment settings, and find those settings again. Every new folder is laid out alike:

    config.json                   `word_alignment` has the settings, and `word_alignment_head` describes any head
    alignment_head.safetensors    that head's weights
    corpus_counts.safetensors     what it has learnt from a corpus, if anything
    model.safetensors, tokenizer  the model, unless a fitted head only names the models that it reads
    backbones/ROLE-CHECKSUM/      copies of those, if they were asked for
"""

import copy
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from ..core.settings import AlignmentSettings
from ..io.cache import move_into_place
from .export_format import EXPORT_KEY
from .families import family_of
from .loading import Backbone

SHIM_FILE = "word_alignment_shim.py"
SETTINGS_KEY = "word_alignment"
HEAD_KEY = "word_alignment_head"
HEAD_FILE = "alignment_head.safetensors"
COUNTS_FILE = "corpus_counts.safetensors"
HEAD_ALONE = "word-alignment-head"  # the `model_type` of a folder that has no model of its own

HEAD, MODEL, ADAPTER, EXPORT = "a fitted head", "a model", "an adapter", "an export"

#: What an earlier save may have left, which would be loaded in error beside a new one.
REPLACED = (
    SHIM_FILE,
    HEAD_FILE,
    COUNTS_FILE,
    "link_head/config.json",
    "link_head/model.safetensors",
    "model.safetensors",
    "model.safetensors.index.json",
    "model-*-of-*.safetensors",
    "shared_vocabulary.json",
)
ADAPTER_FILES = "adapter_config.json", "adapter_model.*"

_SHIM = "from hf_nmt_align.pipelines import WordAlignmentPipeline  # noqa: F401\n"


def adapters_of(model: Any) -> Mapping[str, Any]:
    """Return the configs of the model's PEFT adapters, such as LoRA, by name."""
    return getattr(model, "peft_config", None) or {}


def stored_settings(model: Any) -> Any:
    """Return the stored form of the model's alignment settings, or None. An adapter's come before its base model's."""
    of_adapters = ((adapter.auto_mapping or {}).get(SETTINGS_KEY) for adapter in adapters_of(model).values())
    return next(filter(None, of_adapters), getattr(model.config, SETTINGS_KEY, None))


def store_settings(model: Any, settings: AlignmentSettings) -> None:
    """Put the settings into a model whose weights have changed. Any link head that it had no longer suits it."""
    vars(model.config).pop(HEAD_KEY, None)
    setattr(model.config, SETTINGS_KEY, settings.to_config())
    for adapter in adapters_of(model).values():
        adapter.auto_mapping = _with_settings(adapter.auto_mapping, settings)


def _with_settings(auto_mapping: dict[str, Any] | None, settings: AlignmentSettings) -> dict[str, Any]:
    # transformers takes a config.json beside an adapter to mean full weights, and a model that it has loaded does not
    # know its adapter's folder. That leaves the adapter's own config, in which this is the one free-form field.
    return (auto_mapping or {}) | {SETTINGS_KEY: settings.to_config()}


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """
    Yield a place to save a model in, and move its files into `folder` only once all are written.

    So a full disk leaves an earlier model whole. Any card is there from the start, to be added to.
    """
    from safetensors import SafetensorError

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            stage = Path(name)
            with suppress(FileNotFoundError):
                shutil.copy(folder / "README.md", stage)
            yield stage
            written = {path.relative_to(stage) for path in stage.rglob("*") if path.is_file()}
            for path in written:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                move_into_place(stage / path, folder / path)
    except (OSError, SafetensorError) as error:
        raise AlignmentError(f"Cannot save to {folder}: {getattr(error, 'strerror', None) or error}.") from error
    if Path("config.json") in written:  # an earlier model's shards or shim would now be loaded in error
        for stale in (path for pattern in REPLACED for path in folder.glob(pattern)):
            if stale.relative_to(folder) not in written:
                stale.unlink()
        with suppress(OSError):  # it is seldom there, and may hold the owner's files
            (folder / "link_head").rmdir()
        _set_adapter_aside(folder)


def _set_adapter_aside(folder: Path) -> None:
    """transformers applies an adapter that lies beside full weights, even to those that it was merged into."""
    if files := [path for pattern in ADAPTER_FILES for path in folder.glob(pattern)]:
        aside = next(path for number in count(1) if not (path := folder / f"earlier-adapter-{number}").exists())
        aside.mkdir()
        for path in files:
            path.replace(aside / path.name)


def save_backbone(folder: Path, backbone: Backbone, **options: Any) -> None:
    save_trained_weights(backbone.model)
    backbone.model.save_pretrained(folder, **options)
    backbone.tokenizer.save_pretrained(folder)
    share_weights(folder)


def write_head_config(folder: Path, settings: AlignmentSettings, head: Mapping[str, object]) -> None:
    """Write the config of a folder that has a head, which `head` describes, and no model."""
    config = {"model_type": HEAD_ALONE, SETTINGS_KEY: settings.to_config(), HEAD_KEY: head}
    (folder / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n")
    share_weights(folder)


def save_trained_weights(model: Any) -> None:
    """
    Make `save_pretrained` write every trainable weight.

    Marian leaves its sinusoidal positions out of a checkpoint, yet a loaded model has them trainable. A fine-tuned
    model would silently lose part of what it learnt.
    """
    if unsaved := getattr(model, "_keys_to_ignore_on_save", None):
        trainable = {name for name, weights in model.named_parameters() if weights.requires_grad}
        model._keys_to_ignore_on_save = set(unsaved) - trainable


def write_settings(folder: Path, model: Any, settings: AlignmentSettings, shim: bool, head: Any = None) -> None:
    """
    Add the alignment settings to the model that is saved in `folder`, and `head`, the description of its head.

    With `shim`, also write the one-line module that lets `pipeline(..., trust_remote_code=True)` import this package.
    """
    require_room_for_shim(model, shim)
    if adapters := adapters_of(model):
        for path in (folder / name / "adapter_config.json" for name in ("", *adapters)):
            if path.is_file():
                saved = json.loads(path.read_bytes())
                saved["auto_mapping"] = _with_settings(saved.get("auto_mapping"), settings)
                path.write_text(json.dumps(saved, indent=2))
        return
    config = copy.deepcopy(model.config)  # the model may be the caller's, and must not change
    setattr(config, SETTINGS_KEY, settings.to_config())
    if getattr(config, "use_cache", None) is False:  # the trainer sets this, and it would slow down translating
        config.use_cache = True
    for inherited in (HEAD_KEY, "custom_pipelines"):  # these would name files that are not in this folder
        vars(config).pop(inherited, None)
    if head:
        setattr(config, HEAD_KEY, head)
    (folder / SHIM_FILE).unlink(missing_ok=True)
    if shim:
        entry = {"impl": "word_alignment_shim.WordAlignmentPipeline", "pt": [family_of(model).auto_class]}
        config.custom_pipelines = {"word-alignment": entry}
        (folder / SHIM_FILE).write_text(_SHIM)
    config.save_pretrained(folder)
    share_weights(folder)


def share_weights(folder: Path) -> None:
    """Give the weights the permissions of the config. safetensors makes them private, whatever the umask."""
    for weights in folder.glob("*.safetensors"):
        with suppress(OSError):
            shutil.copymode(folder / "config.json", weights)


def require_room_for_shim(model: Any, shim: bool) -> None:
    if shim and adapters_of(model):
        raise AlignmentError("An adapter has no config.json to name the shim in. Merge it into its model first.")


def kind_of(model: Any) -> str:
    return ADAPTER if adapters_of(model) else MODEL


def kind_in(folder: Path, files: Collection[str]) -> str | None:
    config = folder / "config.json"
    if config.is_file():
        text = config.read_bytes()
        marks = {HEAD_ALONE: HEAD, EXPORT_KEY: EXPORT}
        return next((kind for mark, kind in marks.items() if f'"{mark}"'.encode() in text), MODEL)
    if "adapter_config.json" in files:
        return ADAPTER
    return MODEL if any(name.startswith(("tokenizer", "generation_config")) for name in files) else None


def refuse_other_kind(folder: Path, saving: str, repository: str = "", files: Collection[str] = ()) -> None:
    """
    Raise if a fitted head, a model, an adapter or an export would be saved over one of the others.

    For a `repository` on the Hub, `files` lists its content, and `folder` holds a copy of any config.json.
    """
    held = kind_in(folder, files or [path.name for path in folder.glob("*")])
    has_weights = (folder / "config.json").is_file()
    is_merged = held == ADAPTER and saving == MODEL
    is_beside_tokenizer = saving == ADAPTER and not has_weights
    if held and held != saving and not is_merged and not is_beside_tokenizer:
        place = "repository" if repository else "folder"
        raise AlignmentError(
            f"{repository or folder} holds {held}, which {saving} would overwrite. Choose another {place}."
        )
