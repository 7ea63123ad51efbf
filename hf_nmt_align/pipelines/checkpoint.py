"""What a pipeline was loaded from: a model with its tokenizer, or a fitted head with the models that it names."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from ..errors import AlignmentError
from ..fitted.backbones import Backbone, checksum, describe, load_backbone, load_recorded
from ..fitted.default import shipped_head_for
from ..fitted.head import AlignmentHead, AlignmentHeadConfig
from ..hub.card import write_card
from ..hub.checkpoint import refuse_model_folder, save_checkpoint
from ..models.bundle import Models
from ..models.encoder import Encoder
from ..models.families import ENCODERS, require_translation_model
from ..models.translator import Translator
from ..settings import AlignmentSettings

ROLES = ("translator", "encoder")


class Checkpoint:
    def __init__(self, model: Any, tokenizer: Any, dtype: Any, moved: Mapping[str, Any]) -> None:
        """`moved` gives a new place for a head's backbones, by role, or an encoder to join a translation model."""
        self.config = model.config
        self.head: AlignmentHead | None = None
        self.shipped_head: AlignmentHead | None = None
        self.scores: dict[str, float] = {}  # for the model card
        self._translators: dict[tuple[str | None, ...], Translator] = {}
        places = {role: os.fspath(place) for role, place in moved.items() if place is not None}
        if isinstance(model, AlignmentHead):
            self.head, records = model.float(), model.config.backbones
            self.backbones = {
                role: load_recorded(record, role, model.device, places.get(role)) for role, record in records.items()
            }
            records.update({role: describe(self.backbones[role]) for role in places.keys() & records.keys()})
        else:
            role = "encoder" if model.config.model_type in ENCODERS else "translator"
            self.backbones = {role: _as_backbone(model, tokenizer, dtype, role)}
            if role == "encoder":
                self.head = self.shipped_head = shipped_head_for(self.main.model)
            elif "encoder" in places:
                self.backbones["encoder"] = load_backbone(places.pop("encoder"), "encoder", model.device)
            records = {}
        if unused := places.keys() - records.keys():
            raise AlignmentError(f"`{min(unused)}` has no use with this model. See docs/hub.md on fitted heads.")
        self._encoder = Encoder(*self.backbones["encoder"]) if "encoder" in self.backbones else None

    @property
    def main(self) -> Backbone:
        return next(iter(self.backbones.values()))

    @property
    def best_method(self) -> str:
        if self.head:
            return self.head.config.method
        return "attention" if "translator" in self.backbones else "similarity"

    def models(self, settings: AlignmentSettings) -> Models:
        key = settings.src_lang, settings.tgt_lang, settings.prefix
        if key not in self._translators and "translator" in self.backbones:
            self._translators[key] = Translator(*self.backbones["translator"], *key)
        return Models(self._translators.get(key), self._encoder, self.head)

    def adopt(self, head: AlignmentHead) -> None:
        """Take on a head that has just been fitted on these backbones."""
        head.config.backbones = {role: describe(backbone) for role, backbone in self.backbones.items()}
        self.head = head

    def save(self, folder: Path, name: str, settings: AlignmentSettings, shim: bool, **options: Any) -> None:
        if self.head is None and len(self.backbones) > 1:
            raise AlignmentError("A model and an `encoder` are saved together only by a head that is fitted on both.")
        if self.head is None:
            save_checkpoint(folder, *self.main, settings, shim, **options)
        elif shim:
            raise AlignmentError("A fitted head cannot have the shim: it loads only after `import hf_nmt_align`.")
        else:
            refuse_model_folder(folder)
            save_checkpoint(folder, self.head, None, settings, shim, **options)
        write_card(folder, name, settings, base_model=self.main.model.name_or_path, scores=self.scores)

    def require_no_other_model(self, folder: Path) -> None:
        """Saving may replace these same weights, with other settings, but not a different model."""
        config = folder / "config.json"
        if not self.head and config.is_file() and AlignmentHeadConfig.model_type.encode() in config.read_bytes():
            raise AlignmentError(f"{folder} holds a fitted head, which would be overwritten. Choose another folder.")
        if self.head or not any(folder.glob("tokenizer*")):
            refuse_model_folder(folder)
        elif checksum(load_backbone(str(folder), "translator", "cpu").model) != checksum(self.main.model):
            raise AlignmentError(f"{folder} holds another model, which would be overwritten. Choose another folder.")

    def require_public_backbones(self) -> None:
        for role, record in (self.head.config.backbones if self.head else {}).items():
            if not record["revision"]:
                raise AlignmentError(
                    f"This head was fitted on a local model, which others cannot load. Push that model first, then "
                    f"load the head with `{role}=` its name on the Hub, and push again."
                )


def _as_backbone(model: Any, tokenizer: Any, dtype: Any, role: str) -> Backbone:
    if role == "translator":
        require_translation_model(model)
    if tokenizer is None:
        if not model.name_or_path:
            raise AlignmentError("A model object needs its tokenizer too: pass `tokenizer=`.")
        # transformers has tried this and swallowed the error, because a head needs no tokenizer. Let the user see it.
        tokenizer = AutoTokenizer.from_pretrained(model.name_or_path, trust_remote_code=False)
    if model.device.type == "cpu" and dtype == "auto" and model.dtype in (torch.float16, torch.bfloat16):
        # Half precision is up to 250 times slower on a CPU. Copy, since the model may be the caller's own.
        model = copy.deepcopy(model).float()
    return Backbone(model, tokenizer)
