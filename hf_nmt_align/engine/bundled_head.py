"""
A link head that is kept in its translation model's own folder, as `train` leaves it.

The model's config names the head under a key of its own, and `config.word_alignment` describes the model without it. So
the folder still works for a reader that knows nothing of the head, and so does a copy of the model alone.
"""

import logging
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from ..methods.settings import AlignmentSettings
from ..models.loading import Access, Backbone, loading
from .backbones import is_described, loaded_revision
from .saving import HEAD_KEY, adapters_of, save_model

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FOLDER = "link_head"


def save_bundled_head(folder: Path, head: Any, settings: AlignmentSettings, preferred: bool) -> dict[str, Any]:
    """Write the head into its model's folder, and return the entry that names it in the model's config."""
    save_model(folder / FOLDER, Backbone(head, None), settings)
    return {"format_version": FORMAT_VERSION, "preferred": preferred}


def load_bundled_head(backbone: Backbone, access: Access) -> tuple[Any, bool]:
    """Return the model's head and whether to align by it. The head is None if there is none, or none that suits."""
    from ..methods.stored_head import AlignmentHead

    model, name = backbone.model, backbone.model.name_or_path
    if (entry := getattr(model.config, HEAD_KEY, None)) is None or adapters_of(model):
        return None, False
    try:
        if not isinstance(entry, dict) or entry.get("format_version") != FORMAT_VERSION:
            raise AlignmentError("Its format is unknown. If a newer release saved it, upgrade hf-nmt-align.")
        if (is_local := Path(name).is_dir()) and not Path(name, FOLDER).is_dir():
            raise AlignmentError(f"There is no folder {Path(name, FOLDER)}.")
        with loading(f"{name}/{FOLDER}"):
            revision = None if is_local else loaded_revision(name, backbone.tokenizer)
            head = AlignmentHead.from_pretrained(name, subfolder=FOLDER, revision=revision, **access._asdict())
        head.require_sound()
        if not is_described(model, head.config.backbones["translator"]):
            raise AlignmentError("The model has been changed since the head was fitted.")
    except AlignmentError as error:
        logger.warning("Going on without the link head of %s, so its links may be less accurate. %s", name, error)
        return None, False
    return head.to(model.device), bool(entry.get("preferred"))
