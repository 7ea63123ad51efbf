"""Record the frozen model that a head was fitted on, and load that same model again."""

import hashlib
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import try_to_load_from_cache
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from ..errors import AlignmentError
from ..models.loading import loading

logger = logging.getLogger(__name__)


class Backbone(NamedTuple):
    model: Any
    tokenizer: Any


def checksum(model: Any) -> str:
    """Of a sample of every weight matrix, whatever its name or order. Heads store it, so it must never change."""
    digests = set()
    for name, weights in model.base_model.named_parameters():
        # A pooler may be missing from the checkpoint, and so random. Sinusoidal positions are computed, not loaded.
        if weights.ndim == 2 and "pooler" not in name and "embed_positions" not in name:
            sample = weights.detach().flatten()[:: weights.numel() // 256 + 1]
            digests.add(hashlib.sha256(sample.float().cpu().numpy().astype("<f4").tobytes()).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16]


def describe(backbone: Backbone) -> dict[str, str | None]:
    name, revision = backbone.model.name_or_path, None
    if name and Path(name).is_dir():
        name = str(Path(name).resolve())
    elif re.fullmatch(r"[\w.-]+(/[\w.-]+)?", name):
        revision = _loaded_revision(name, backbone.tokenizer)
    return {"name": name, "revision": revision, "checksum": checksum(backbone.model)}


def _loaded_revision(name: str, tokenizer: Any) -> str:
    """A model forgets its revision. But downloads are filed by commit, and its tokenizer keeps their paths."""
    files = [*tokenizer.init_kwargs.values(), *getattr(tokenizer, "spm_files", ())]  # the second are Marian's
    files = files if tokenizer.name_or_path == name else []
    paths = (Path(file) for file in [*files, try_to_load_from_cache(name, "config.json")] if isinstance(file, str))
    return next((path.parent.name for path in paths if path.parent.parent.name == "snapshots"), "main")


def load_backbone(name: str, role: str, device: Any, revision: str | None = None) -> Backbone:
    kind = AutoModelForSeq2SeqLM if role == "translator" else AutoModel
    options = {"revision": revision, "trust_remote_code": False}
    with loading(name):
        return Backbone(
            kind.from_pretrained(name, dtype="float32", **options).to(device),
            AutoTokenizer.from_pretrained(name, **options),
        )


def load_recorded(record: Mapping[str, Any], role: str, device: Any, moved_to: str | None) -> Backbone:
    if not moved_to and not record["revision"] and not (record["name"] and Path(record["name"]).is_dir()):
        raise AlignmentError(
            f"This head was fitted on a model that is not here ({record['name'] or 'it had no name'}). "
            f"Say where it is with --{role} (`{role}=` in Python)."
        )
    backbone = load_backbone(moved_to or record["name"], role, device, None if moved_to else record["revision"])
    if checksum(backbone.model) != record["checksum"]:
        logger.warning(
            "%s has other weights than the model that this head was fitted on, so the links may be poor.",
            moved_to or record["name"],
        )
    return backbone
