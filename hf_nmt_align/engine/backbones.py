"""Record the frozen model that a head was fitted on, and load that same model again."""

import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from ..models.checksums import checksum, rounded_checksums
from ..models.loading import Access, Backbone, load_backbone

logger = logging.getLogger(__name__)

SHIPPED_HEAD = Path(__file__).parent / "default_head"  # its README gives the credits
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


def load_recorded(
    records: dict[str, Any], role: str, moved_to: str | None, device: Any, dtype: Any, access: Access
) -> Backbone:
    """Load the backbone that a head's `records` name for `role`. If it has moved, update its record."""
    record = records[role]
    if not moved_to and not record["revision"] and not (record["name"] and Path(record["name"]).is_dir()):
        raise AlignmentError(
            f"This head was fitted on a model that is not here ({record['name'] or 'it had no name'}). "
            f"Say where it is with --{role} (`{role}=` in Python)."
        )
    name = moved_to or record["name"]
    backbone = load_backbone(name, role, device, None if moved_to else record["revision"], dtype, access)
    can_tell = "rounded_checksums" in record or backbone.model.dtype.itemsize > 2  # an older head has none
    if can_tell and not is_described(backbone.model, record):
        logger.warning("%s has other weights than those this head was fitted on, so the links may be poor.", name)
    if moved_to:
        records[role] = describe(backbone)
    return backbone


def suits_shipped_head(encoder: Any) -> bool:
    """Return True if `encoder` has the weights that the default link head was fitted on, under any name."""
    return is_described(encoder, json.loads((SHIPPED_HEAD / "config.json").read_bytes())["backbones"]["encoder"])


def shipped_head_for(encoder: Any) -> Any:
    """Return the default link head, or None if it does not suit `encoder`."""
    from ..methods.stored_head import AlignmentHead

    if not suits_shipped_head(encoder):
        return None
    head = AlignmentHead.from_pretrained(SHIPPED_HEAD)
    head.require_sound()
    return head.to(encoder.device)
