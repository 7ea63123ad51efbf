"""The two link heads that come with the package. Each folder has its credits."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..backbones import Record, is_described
from ..saving import HEAD_KEY

if TYPE_CHECKING:
    from transformers import PreTrainedModel

DEFAULT_MODEL = "sentence-transformers/LaBSE"
FAST, FAST_MODEL = "fast", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

#: By the encoder that each was fitted on.
SHIPPED_HEADS = {
    DEFAULT_MODEL: Path(__file__).with_name("default_head"),
    FAST_MODEL: Path(__file__).with_name("fast_head"),
}
SHIPPED_LICENCE = "cc-by-sa-4.0"


def config_in(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_bytes())


def pinned_revision(name: str) -> str:
    """Return the commit of a shipped head's encoder that the head was fitted on. Its `main` may move."""
    return config_in(SHIPPED_HEADS[name])[HEAD_KEY]["backbones"]["encoder"]["revision"]


def with_pinned_revision(record: Record) -> Record:
    """Name the pinned commit in the record of a shipped head's encoder. Not every tokenizer knows its own."""
    folder = SHIPPED_HEADS.get(record["name"])
    pinned = config_in(folder)[HEAD_KEY]["backbones"]["encoder"] if folder else {}
    return pinned if pinned.get("checksum") == record["checksum"] else record


def shipped_folder_for(encoder: PreTrainedModel) -> Path | None:
    """Return the folder of the shipped head that was fitted on the weights of `encoder`, under any name."""
    for folder in SHIPPED_HEADS.values():
        head = config_in(folder)[HEAD_KEY]
        is_as_wide = head["shape"]["width"] == encoder.config.get_text_config().hidden_size
        if is_as_wide and is_described(encoder, head["backbones"]["encoder"]):
            return folder
    return None
