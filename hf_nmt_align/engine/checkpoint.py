"""What an aligner was loaded from: a model with its tokenizer, or a fitted head with the models that it names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from ..core.lazy import imported
from ..files.text_file import StrPath
from ..methods.settings import AlignmentSettings
from ..methods.table import best_method
from ..models.bundle import Models
from ..models.checksums import checksum
from ..models.families import family_of
from ..models.interfaces import Translator
from ..models.loading import Backbone, choose_device, in_fast_precision, load_backbone, load_model, load_tokenizer
from .backbones import describe, load_recorded, shipped_head_for
from .card import write_card
from .saving import refuse_model_folder, save_checkpoint


@dataclass
class Checkpoint:
    """`backbones` are the models by their role, `translator` or `encoder`. `config` holds the stored settings."""

    backbones: dict[str, Backbone] = field(default_factory=dict)
    config: Any = None
    head: Any = None
    scores: Mapping[str, float] = field(default_factory=dict)  # for the model card

    def __post_init__(self) -> None:
        self._translators: dict[tuple[str | None, ...], Translator] = {}
        encoder = self.backbones.get("encoder")
        self._encoder = encoder and imported("models.encoder:TorchEncoder")(*encoder)

    @property
    def main(self) -> Backbone:
        return next(iter(self.backbones.values()))

    def settings(self) -> AlignmentSettings:
        return AlignmentSettings.from_config(self.config, best_method(self.head, "translator" in self.backbones))

    def models(self, settings: AlignmentSettings) -> Models:
        """Return the models, with the translator set up for the languages and the prefix of `settings`."""
        key = settings.src_lang, settings.tgt_lang, settings.prefix
        if key not in self._translators and (backbone := self.backbones.get("translator")):
            if (kind := family_of(backbone.model).translator) is None:
                raise AlignmentError(f"{backbone.model.name_or_path} is an encoder, not a translation model.")
            self._translators[key] = imported(kind)(*backbone, *key)
        return Models(self._translators.get(key), self._encoder, self.head)

    def with_head(self, head: Any) -> "Checkpoint":
        """Return a copy with a head that has just been fitted on these backbones."""
        head.config.backbones = {role: describe(backbone) for role, backbone in self.backbones.items()}
        return replace(self, head=head, scores={})

    def save(self, folder: Path, name: str, settings: AlignmentSettings, shim: bool, **options: Any) -> None:
        """Write the head if there is one, and otherwise the model. `name` is how the card refers to the folder."""
        if self.head:
            if shim:
                raise AlignmentError("A fitted head cannot have the shim: it loads only after `import hf_nmt_align`.")
            refuse_model_folder(folder)
        elif not self.backbones:
            raise AlignmentError("This aligner was loaded without a model, so there is nothing to save.")
        elif len(self.backbones) > 1:
            raise AlignmentError("A model and an `encoder` are saved together only by a head that is fitted on both.")
        save_checkpoint(folder, Backbone(self.head, None) if self.head else self.main, settings, shim, **options)
        write_card(folder, name, settings, base_model=self.main.model.name_or_path, scores=self.scores)

    def require_no_other_model(self, folder: Path) -> None:
        """Raise if saving would overwrite a different model or a head. The same weights may be replaced."""
        config = folder / "config.json"
        if not self.head and config.is_file() and b'"head_format_version"' in config.read_bytes():
            raise AlignmentError(f"{folder} holds a fitted head, which would be overwritten. Choose another folder.")
        if self.head or not any(folder.glob("tokenizer*")):
            refuse_model_folder(folder)
        elif checksum(load_model(str(folder), "cpu")) != checksum(self.main.model):
            raise AlignmentError(f"{folder} holds another model, which would be overwritten. Choose another folder.")

    def require_public_backbones(self) -> None:
        for role, record in (self.head.config.backbones if self.head else {}).items():
            if not record["revision"]:
                raise AlignmentError(
                    f"This head was fitted on a local model, which others cannot load. Push that model first, then "
                    f"load the head with `{role}=` its name on the Hub, and push again."
                )


def open_checkpoint(
    model: Any, tokenizer: Any, device: Any, dtype: Any, revision: str | None, places: Mapping[str, StrPath | None]
) -> Checkpoint:
    """Load a name, a folder, a model object or nothing. `places` names moved backbones, or an encoder to add."""
    if model is None:
        return Checkpoint()
    from ..methods.stored_head import AlignmentHead

    if isinstance(model, os.PathLike) and not Path(model).is_dir():
        raise AlignmentError(f"There is no folder {model}.")
    if isinstance(model, str | os.PathLike):
        model = load_model(os.fspath(model), choose_device(device), dtype, revision)
    elif not hasattr(model, "config"):
        raise AlignmentError(f"`model` must be a name, a folder or a transformers model, got {model!r:.60}.")
    elif device is not None:
        model.to(choose_device(device))
    unused = {role: os.fspath(place) for role, place in places.items() if place is not None}
    if isinstance(model, AlignmentHead):
        head, records = model.float(), model.config.backbones
        backbones = {role: load_recorded(records, role, model.device, unused.pop(role, None)) for role in records}
    else:
        role = "translator" if family_of(model).translator else "encoder"
        head = shipped_head_for(model) if role == "encoder" else None  # by the weights as they were given
        tokenizer = load_tokenizer(model.name_or_path, revision) if tokenizer is None else tokenizer
        backbones = {role: Backbone(in_fast_precision(model) if dtype == "auto" else model, tokenizer)}
        if role == "translator" and "encoder" in unused:
            backbones["encoder"] = load_backbone(unused.pop("encoder"), "encoder", model.device)
    if unused:
        raise AlignmentError(f"`{min(unused)}` has no use with this model. See docs/hub.md on fitted heads.")
    return Checkpoint(backbones, model.config, head)
