"""What an aligner was loaded from: a model with its tokenizer, or a fitted head with the models that it names."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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
from ..models.interfaces import Encoder, Translator
from ..models.loading import (
    Access,
    Backbone,
    choose_device,
    in_fast_precision,
    load_backbone,
    load_model,
    load_tokenizer,
)
from .backbones import (
    FAST,
    FAST_MODEL,
    SHIPPED_LICENCE,
    describe,
    load_recorded,
    save_copies,
    shipped_folder_for,
    shipped_head_for,
)
from .bundled_head import load_bundled_head, save_bundled_head
from .card import write_card
from .saving import (
    HEAD,
    adapters_of,
    kind_of,
    refuse_other_kind,
    require_room_for_shim,
    save_model,
    staged,
    stored_settings,
)


@dataclass
class Checkpoint:
    """
    The models, and the settings that were stored with them.

    Attributes:
        backbones: The models by their role, `translator` or `encoder`.
        stored: The settings to align by. With a bundled head, those of the other reading follow.
        head: A fitted head, if there is one.
        head_is_bundled: Whether the head is saved in the model's folder. Otherwise it is saved without the model.
        scores: For the model card.
        precision: The arithmetic that the user chose for the linear layers, if any.
    """

    backbones: dict[str, Backbone] = field(default_factory=dict)
    stored: Sequence[AlignmentSettings] = (AlignmentSettings(method=best_method(None, False)),)
    head: Any = None
    head_is_bundled: bool = False
    scores: Mapping[str, float] = field(default_factory=dict)
    precision: str | None = None

    def __post_init__(self) -> None:
        self._translators: dict[tuple[str | None, ...], Translator] = {}

    @cached_property
    def _translation_model(self) -> Backbone:
        """The translation model as it is to be run. It shares the weights of the one that is saved."""
        model, tokenizer = self.backbones["translator"]
        return Backbone(imported("models.precision:converted")(model, self.precision), tokenizer)

    @cached_property
    def _encoder(self) -> Encoder:
        return imported("models.encoder:encoder_of")(self.backbones["encoder"], self.precision)

    @cached_property
    def _sentence_encoder(self) -> Encoder:
        """The encoder without any adapters. Sentence vectors lose nothing in the fastest arithmetic."""
        return imported("models.encoder:encoder_of")(self.backbones["encoder"], self.precision or "fastest")

    @cached_property
    def _encoder_of_head(self) -> Encoder:
        return self.head.network.encoder_for(self.backbones["encoder"], self.precision)

    def sentence_encoder(self) -> Encoder:
        return self._sentence_encoder

    @property
    def main(self) -> Backbone:
        return next(iter(self.backbones.values()))

    @property
    def saves_head_alone(self) -> bool:
        return bool(self.head) and not self.head_is_bundled

    @property
    def kind(self) -> str:
        return HEAD if self.saves_head_alone else kind_of(self.main.model)

    def switched(self, settings: AlignmentSettings, method: str) -> AlignmentSettings:
        """Return `settings` with another method. A model and its bundled head each keep their own threshold."""
        own = next((one for one in self.stored if one.method == method and self.head_is_bundled), None)
        if own is None or method == settings.method:
            return settings.override(method=method)
        return settings.changed(method=method, decoder=own.decoder, threshold=own.threshold)

    def models(self, settings: AlignmentSettings) -> Models:
        """Return the models, with the translator set up for the languages and the prefix of `settings`."""
        key = settings.src_lang, settings.tgt_lang, settings.prefix
        if key not in self._translators and (backbone := self.backbones.get("translator")):
            if (kind := family_of(backbone.model).translator) is None:
                raise AlignmentError(f"{backbone.model.name_or_path} is an encoder, not a translation model.")
            self._translators[key] = imported(kind)(*self._translation_model, *key)
        encoder = None
        if "encoder" in self.backbones:
            is_for_head = self.head and self.head.config.method == settings.method and "models" in settings.needs
            encoder = self._encoder_of_head if is_for_head else self._encoder
        return Models(self._translators.get(key), encoder, self.head, self.sentence_encoder if encoder else None)

    def with_head(self, head: Any) -> "Checkpoint":
        """Return a copy with a head that has just been fitted on these backbones."""
        head.config.backbones = {role: describe(backbone) for role, backbone in self.backbones.items()}
        return replace(self, head=head, head_is_bundled=False, scores={})

    def bundled(self, readings: Sequence[AlignmentSettings]) -> "Checkpoint":
        """Return a copy whose new head is saved with the model. `readings` become its `stored` settings."""
        self.head.config.backbones["translator"] |= {"name": "", "revision": None}  # it is wherever the head is
        return replace(self, stored=readings, head_is_bundled=True)

    def save(
        self,
        folder: Path,
        name: str,
        settings: AlignmentSettings,
        shim: bool,
        card: Any = None,
        whole: bool = False,
        **options: Any,
    ) -> None:
        """
        Write the model or the head, and a card that refers to it as `name`. `card` has more for `write_card`.

        With `whole`, a head's backbones are written too.
        """
        if not self.backbones:
            raise AlignmentError("This aligner was loaded without a model, so there is nothing to save.")
        if self.saves_head_alone and shim:
            raise AlignmentError("A fitted head cannot have the shim: it loads only after `import hf_nmt_align`.")
        if not self.saves_head_alone and len(self.backbones) > 1:
            raise AlignmentError("A model and an `encoder` are saved together only by a head that is fitted on both.")
        if whole and any(adapters_of(model) for model, _ in self.backbones.values()):
            raise AlignmentError("An adapter is saved without its base model. Merge it into that model first.")
        require_room_for_shim(self.main.model, shim)
        refuse_other_kind(folder, self.kind)
        with staged(folder) as stage:
            own, entry = self.save_bundled_head(stage, settings)
            saved = Backbone(self.head, None) if self.saves_head_alone else self.main
            save_model(stage, saved, own, shim, entry, **options)
            if whole and self.saves_head_alone:
                save_copies(stage, self.head, self.backbones)
            self.write_card(stage, name, settings, **card or {})

    def save_bundled_head(self, folder: Path, settings: AlignmentSettings) -> tuple[AlignmentSettings, Any]:
        """Write any bundled head. Return the settings for the model's config, and the head's entry there."""
        if not self.head_is_bundled:
            return settings, None
        method = self.head.config.method
        preferred, other = settings.method == method, next(one.method for one in self.stored if one.method != method)
        entry = save_bundled_head(folder, self.head, self.switched(settings, method), preferred)
        return self.switched(settings, other) if preferred else settings, entry

    def write_card(self, folder: Path, name: str, settings: AlignmentSettings, **facts: Any) -> None:
        own: dict[str, Any] = {"base_model": self.main.model.name_or_path, "scores": self.scores}
        encoder = self.backbones.get("encoder")
        if self.head and encoder and shipped_folder_for(encoder.model):  # any head over it starts from the shipped one
            own["usual_licence"] = SHIPPED_LICENCE
        write_card(folder, name, settings, **own | facts)

    def require_no_other_model(self, folder: Path) -> None:
        """Raise if saving would overwrite a different model or a head. The same weights may be replaced."""
        refuse_other_kind(folder, self.kind)
        if any(folder.glob("tokenizer*")) and checksum(load_model(str(folder), "cpu")) != checksum(self.main.model):
            raise AlignmentError(f"{folder} holds another model, which would be overwritten. Choose another folder.")

    def require_public_backbones(self) -> None:
        for role, record in (self.head.config.backbones if self.saves_head_alone else {}).items():
            if not record["revision"]:
                raise AlignmentError(
                    f"This head was fitted on a local model, which others cannot load. Push that model first, then "
                    f"load the head with `{role}=` its name on the Hub, and push again."
                )


def open_checkpoint(
    model: Any,
    tokenizer: Any,
    device: Any,
    dtype: Any,
    revision: str | None,
    places: Mapping[str, StrPath | None],
    access: Access,
) -> Checkpoint:
    """Load a name, a folder, a model object or nothing. `places` names moved backbones, or an encoder to add."""
    if model is None:
        return Checkpoint()
    from ..methods.stored_head import AlignmentHead

    if isinstance(model, os.PathLike) and not Path(model).is_dir():
        raise AlignmentError(f"There is no folder {model}.")
    if model == FAST and not Path(FAST).is_dir():
        model = FAST_MODEL
    if isinstance(model, str | os.PathLike):
        model = load_model(os.fspath(model), choose_device(device), dtype, revision, access=access)
    elif not hasattr(model, "config"):
        raise AlignmentError(f"`model` must be a name, a folder or a transformers model, got {model!r:.60}.")
    elif device is not None:
        model.to(choose_device(device))
    unused = {role: os.fspath(place) for role, place in places.items() if place is not None}
    if isinstance(model, AlignmentHead):
        model.require_sound()
        head, records = model.float(), model.config.backbones
        access = access._replace(token=access.token or head.hub_token)
        backbones = {role: load_recorded(head, role, unused.pop(role, None), dtype, access) for role in records}
    else:
        role = "translator" if family_of(model).translator else "encoder"
        head = shipped_head_for(model) if role == "encoder" else None
        tokenizer = load_tokenizer(model.name_or_path, revision, access) if tokenizer is None else tokenizer
        backbones = {role: Backbone(in_fast_precision(model) if dtype == "auto" else model, tokenizer)}
        if role == "translator" and "encoder" in unused:
            backbones["encoder"] = load_backbone(unused.pop("encoder"), "encoder", model.device, None, dtype, access)
    if unused:
        raise AlignmentError(f"`{min(unused)}` has no use with this model. See docs/hub.md on fitted heads.")
    own = AlignmentSettings.from_config(stored_settings(model), best_method(head, "translator" in backbones))
    if not head and "translator" in backbones:
        head, preferred = load_bundled_head(backbones["translator"], access)
        if head:
            readings = [AlignmentSettings.from_config(stored_settings(head), head.config.method), own]
            return Checkpoint(backbones, readings if preferred else readings[::-1], head, head_is_bundled=True)
    return Checkpoint(backbones, [own], head)
