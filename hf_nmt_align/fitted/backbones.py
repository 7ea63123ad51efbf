"""Record the frozen model that a head was fitted on, and load that same model again."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import cached_file

from ..errors import AlignmentError
from ..models.loading import loading

logger = logging.getLogger(__name__)


class Backbone(NamedTuple):
    model: Any
    tokenizer: Any


def checksum(model: Any) -> str:
    """Of a sample of the input embeddings. Heads store it, so it must never change."""
    sample = model.get_input_embeddings().weight.detach().flatten()
    return hashlib.sha256(sample[:: len(sample) // 4096 + 1].float().cpu().numpy().astype("<f4").tobytes()).hexdigest()[
        :16
    ]


def describe(model: Any) -> dict[str, str | None]:
    name, revision = model.name_or_path, None
    if name and Path(name).is_dir():
        name = str(Path(name).resolve())
    elif name:
        revision = Path(cached_file(name, "config.json")).parent.name  # the cache files a download under its commit
    return {"name": name, "revision": revision, "checksum": checksum(model)}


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
