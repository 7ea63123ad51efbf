"""Read the heads that earlier releases saved. Nothing else knows of their layouts."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..saving import HEAD_FILE, HEAD_KEY, SETTINGS_KEY


def upgraded(config: Mapping[str, Any], fetch: Callable[[str], Path]) -> tuple[Any, str]:
    """Return the description of a folder's head in today's form, and the name of its weights. `fetch` gets a file."""
    description = config.get(HEAD_KEY)
    if description is None:  # the head was the folder's model
        return _description_of(config), "model.safetensors"
    if isinstance(description, Mapping) and description.get("format_version") == 1:  # it had a folder of its own
        own = json.loads(fetch("link_head/config.json").read_bytes())
        reading = {"settings": own.get(SETTINGS_KEY), "preferred": description.get("preferred")}
        return _description_of(own) | reading, "link_head/model.safetensors"
    if isinstance(description, Mapping) and description.get("format_version") == 2:  # it had no corrector or counts
        return {**description, "format_version": 3}, HEAD_FILE
    return description, HEAD_FILE


def _description_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """Convert a head's own config, in which version 2 was the link head that is now `adapted`."""
    version = config.get("head_format_version", 1)
    return {
        "format_version": 3 if version in (1, 2) else None,
        "method": config.get("method", "explicit"),
        "shape": {**config.get("shape", {}), **({"adapted": True} if version == 2 else {})},
        "backbones": config.get("backbones"),
        "weights_checksum": config.get("weights_checksum"),
    }
