"""Save a model with its alignment settings, and push it to the Hub."""

import copy
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from ..methods.settings import AlignmentSettings
from ..models.loading import Backbone

SHIM_FILE = "word_alignment_shim.py"

_SHIM = "from hf_nmt_align.pipelines import WordAlignmentPipeline  # noqa: F401\n"
_SHIM_ENTRY = {"impl": "word_alignment_shim.WordAlignmentPipeline", "pt": ["AutoModelForSeq2SeqLM", "AutoModel"]}


def save_checkpoint(folder: Path, backbone: Backbone, settings: AlignmentSettings, shim: bool, **options: Any) -> None:
    model, tokenizer = backbone
    folder.mkdir(parents=True, exist_ok=True)
    save_trained_weights(model)
    model.save_pretrained(folder, **options)
    if tokenizer is not None:
        tokenizer.save_pretrained(folder)
    write_settings(folder, model.config, settings, shim)


def save_trained_weights(model: Any) -> None:
    """
    Make `save_pretrained` write every trainable weight.

    Marian leaves its sinusoidal positions out of a checkpoint, yet a loaded model has them trainable. A fine-tuned
    model would silently lose part of what it learnt.
    """
    if unsaved := getattr(model, "_keys_to_ignore_on_save", None):
        trainable = {name for name, weights in model.named_parameters() if weights.requires_grad}
        model._keys_to_ignore_on_save = set(unsaved) - trainable


def refuse_model_folder(folder: Path) -> None:
    """Raise if `folder` holds a model. A fitted head's files have the same names, so saving one would overwrite it."""
    if any(folder.glob("tokenizer*")):
        raise AlignmentError(f"{folder} holds a model, which the head would overwrite. Choose another folder.")


def write_settings(folder: Path, config: Any, settings: AlignmentSettings, shim: bool) -> None:
    """
    Save `config` with the alignment settings in it.

    With `shim`, also write the one-line module that lets `pipeline(..., trust_remote_code=True)` import this package.
    """
    config = copy.deepcopy(config)  # the model may be the caller's, and must not change
    config.word_alignment = settings.to_config()
    if getattr(config, "use_cache", None) is False:  # the trainer sets this, and it would slow down translating
        config.use_cache = True
    # An inherited entry would name code that is not in this folder, and make loading ask for `trust_remote_code`.
    vars(config).pop("custom_pipelines", None)
    (folder / SHIM_FILE).unlink(missing_ok=True)
    if shim:
        config.custom_pipelines = {"word-alignment": _SHIM_ENTRY}
        (folder / SHIM_FILE).write_text(_SHIM)
    config.save_pretrained(folder)
    for weights in folder.glob("*.safetensors"):  # safetensors makes them private, whatever the umask
        with suppress(OSError):
            shutil.copymode(folder / "config.json", weights)


def push(
    repo_id: str,
    save: Callable[[Path, str], None],
    *,
    commit_message: str | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    private: bool | None = None,
    **upload_options: Any,
) -> Any:
    """Upload what `save(folder, repository name)` writes. The folder starts with the repository's card, if any."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import EntryNotFoundError

    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision is not None and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        with suppress(EntryNotFoundError):
            card = api.hf_hub_download(repo_id, "README.md", revision=revision)
            shutil.copyfile(str(card), Path(folder, "README.md"))
        save(Path(folder), repo_id)
        return api.upload_folder(
            repo_id=repo_id, folder_path=folder, commit_message=commit_message, revision=revision, **upload_options
        )
