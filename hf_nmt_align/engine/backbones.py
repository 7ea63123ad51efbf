"""Record the frozen model that a head was fitted on, and load that same model again."""

import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from ..files.text_file import StrPath
from ..models.checksums import checksum, rounded_checksums
from ..models.loading import Access, Backbone, load_backbone
from .saving import save_trained_weights, share_weights

logger = logging.getLogger(__name__)

FAST, FAST_MODEL = "fast", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SHIPPED_HEADS = [Path(__file__).parent / name for name in ("default_head", "fast_head")]  # each has its credits
SHIPPED_LICENCE = "cc-by-sa-4.0"


def describe(backbone: Backbone) -> dict[str, Any]:
    """Return the name, revision and checksums by which `load_recorded` can find and verify this backbone."""
    name, revision = backbone.model.name_or_path, None
    if name and Path(name).is_dir():
        name = str(Path(name).resolve())
    elif re.fullmatch(r"[\w.-]+(/[\w.-]+)?", name):
        revision = loaded_revision(name, backbone.tokenizer)
    sums = {"checksum": checksum(backbone.model), "rounded_checksums": rounded_checksums(backbone.model)}
    return {"name": name, "revision": revision, **sums}


def is_described(model: Any, record: Mapping[str, Any]) -> bool:
    """Return True if `model` has the weights that `record` describes, even if either was in half precision."""
    recorded = {record["checksum"], *record.get("rounded_checksums", ())}
    return checksum(model) in recorded or not recorded.isdisjoint(rounded_checksums(model))


def loaded_revision(name: str, tokenizer: Any) -> str:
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


def copy_folder(head_folder: StrPath, role: str, record: Mapping[str, Any]) -> Path:
    """Return where a head's folder may hold its backbone. The checksum keeps an earlier head's from being loaded."""
    return Path(head_folder, "backbones", f"{role}-{record['checksum']}")


def save_copies(folder: Path, head: Any, backbones: Mapping[str, Backbone]) -> None:
    """Write the head's backbones into its folder, so that the folder needs no other files and no network."""
    for role, (model, tokenizer) in backbones.items():
        copy = copy_folder(folder, role, head.config.backbones[role])
        save_trained_weights(model)
        model.save_pretrained(copy)
        tokenizer.save_pretrained(copy)
        share_weights(copy)


def load_recorded(head: Any, role: str, moved_to: str | None, dtype: Any, access: Access) -> Backbone:
    """Load the backbone that `head` names for `role`, or the copy in its folder. If it has moved, update its record."""
    records = head.config.backbones
    record, copy = records[role], copy_folder(head.name_or_path, role, records[role])
    if moved_to or copy.is_dir():
        name, revision = moved_to or str(copy), None
    else:
        name, revision = record["name"], record["revision"]
        if not revision and not (name and Path(name).is_dir()):
            raise AlignmentError(
                f"This head was fitted on a model that is not here ({name or 'it had no name'}). "
                f"Say where it is with --{role} (`{role}=` in Python)."
            )
    backbone = load_backbone(name, role, head.device, revision, dtype, access)
    can_tell = "rounded_checksums" in record or backbone.model.dtype.itemsize > 2  # an older head has none
    if can_tell and not is_described(backbone.model, record):
        logger.warning("%s has other weights than those this head was fitted on, so the links may be poor.", name)
    if moved_to:
        records[role] = describe(backbone)
    return backbone


def shipped_folder_for(encoder: Any) -> Path | None:
    """Return the folder of the shipped link head that was fitted on the weights of `encoder`, under any name."""
    for folder in SHIPPED_HEADS:
        config = json.loads((folder / "config.json").read_bytes())
        if config["shape"]["width"] == encoder.config.hidden_size and is_described(
            encoder, config["backbones"]["encoder"]
        ):
            return folder
    return None


def shipped_head_for(encoder: Any) -> Any:
    """Return the shipped link head that suits `encoder`, or None."""
    from ..methods.stored_head import AlignmentHead

    if not (folder := shipped_folder_for(encoder)):
        return None
    head = AlignmentHead.from_pretrained(folder)
    head.require_sound()
    return head.to(encoder.device)
