"""Record the frozen model that a head was fitted on, and load that same model again."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import AlignmentError
from .checksums import checksums
from .damage import damaged
from .loading import Backbone, LoadOptions, load_backbone
from .saving import save_backbone

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

logger = logging.getLogger(__name__)

#: A backbone's `name`, `revision`, `checksum` and `rounded_checksums`.
Record = Mapping[str, Any]


def describe(backbone: Backbone) -> Record:
    """Return the record by which `load_recorded` can find and verify this backbone."""
    name, revision = backbone.model.name_or_path, None
    if name and Path(name).is_dir():
        name = str(Path(name).resolve())
    elif re.fullmatch(r"[\w.-]+(/[\w.-]+)?", name):
        revision = loaded_revision(name, backbone.tokenizer)
    exact, *rounded = checksums(backbone.model)
    return {"name": name, "revision": revision, "checksum": exact, "rounded_checksums": rounded}


def is_described(model: PreTrainedModel, record: Record) -> bool:
    """Return True if `model` has the weights that `record` describes, even if either was in half precision."""
    return not {record["checksum"], *record.get("rounded_checksums", ())}.isdisjoint(checksums(model))


def loaded_revision(name: str, tokenizer: PreTrainedTokenizerBase) -> str:
    """
    Return the Hub commit that a model was loaded from, or `main` if that is unknown.

    The model does not record it. But the Hub cache has a folder for each commit, and the tokenizer keeps its file
    paths.
    """
    from huggingface_hub import try_to_load_from_cache

    files = [*tokenizer.init_kwargs.values(), *getattr(tokenizer, "spm_files", ())]  # Marian has `spm_files`
    files = files if tokenizer.name_or_path == name else []
    paths = (Path(file) for file in [*files, try_to_load_from_cache(name, "config.json")] if isinstance(file, str))
    return next((path.parent.name for path in paths if path.parent.parent.name == "snapshots"), "main")


def copy_folder(head_folder: Path, role: str, record: Record) -> Path:
    """Return where a head's folder may hold its backbone. The checksum keeps an earlier head's from being loaded."""
    return head_folder / "backbones" / f"{role}-{record['checksum']}"


def save_copies(
    head_folder: Path, backbones: Mapping[str, Backbone], records: Mapping[str, Record]
) -> dict[str, Record]:
    """Save the backbones in a head's folder, and return the records that the copies will be checked against."""
    saved = {}
    for role, backbone in backbones.items():
        # A backbone may have changed since the fit, and its copy must not then pass for a damaged one.
        saved[role] = records[role] if is_described(backbone.model, records[role]) else describe(backbone)
        save_backbone(copy_folder(head_folder, role, saved[role]), backbone)
    return saved


def load_recorded(head_name: str, role: str, record: Record, moved_to: str | None, options: LoadOptions) -> Backbone:
    """Load the backbone that a head's `record` names, or the copy in the head's folder."""
    copy = copy_folder(Path(head_name), role, record)
    is_copy = not moved_to and copy.is_dir()
    if moved_to or is_copy:
        name, revision = moved_to or str(copy), None
    else:
        name, revision = record["name"], record["revision"]
        if not revision and not (name and Path(name).is_dir()):
            raise AlignmentError(
                f"This head was fitted on a model that is not here ({name or 'it had no name'}). "
                f"Say where it is with --{role} (`{role}=` in Python)."
            )
    backbone = load_backbone(name, options, revision, role, is_ours=is_copy)
    can_tell = "rounded_checksums" in record or backbone.model.dtype.itemsize > 2  # an older head has none
    if can_tell and not is_described(backbone.model, record):
        if is_copy:
            raise damaged(name, "its weights are not those that were saved")
        logger.warning("%s has other weights than those this head was fitted on, so the links may be poor.", name)
    return backbone
