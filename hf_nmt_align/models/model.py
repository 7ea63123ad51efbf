"""
`Model`: all the weights that an aligner reads, and the settings that were stored with them.

This file does not import torch, since a method that needs no weights has an empty `Model`.
"""

from __future__ import annotations

import copy
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import AlignmentError
from ..core.lazy import imported
from ..core.method_table import LINK_HEAD_METHOD, best_method
from ..core.settings import AlignmentSettings
from ..io.text_file import StrPath
from . import saving
from .backbones import describe, save_copies
from .card import write_card
from .checksums import checksums, fingerprint
from .export_format import is_exported
from .families import family_of
from .heads.shipped import SHIPPED_LICENCE, shipped_folder_for, with_pinned_revision
from .hub import push
from .loading import Backbone, LoadOptions, device_of, load_model

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from .corpus.learnt import Learnt
    from .encoder import Encoder
    from .heads.head import Head
    from .translator import Translator

logger = logging.getLogger(__name__)

NEEDS_TRANSLATOR = "needs a translation model. Name one with --model (`model=` in Python), such as google-t5/t5-small."
CANNOT_LEARN = (
    "This aligner cannot learn from a corpus. The default and `fast` can, by their usual method, and so can a head "
    "that this release fits on one of them."
)


@dataclass(eq=False)
class Model:
    """
    A translation model, an encoder or both, and any head that was fitted on them.

    Attributes:
        backbones: The models of transformers by their role, `translator` or `encoder`.
        stored: The settings to align by. With a bundled head, those of the other reading follow.
        head: A fitted head, if there is one.
        head_is_bundled: Whether the head is saved in the model's folder. Otherwise it is saved without the model.
        scores: For the model card.
        precision: The arithmetic that the user chose, if any.
        options: How it was loaded. Any other model is fetched with the same access to the Hub.
    """

    backbones: dict[str, Backbone] = field(default_factory=dict)
    stored: Sequence[AlignmentSettings] = (AlignmentSettings(method=best_method(None, False)),)
    head: Head | None = None
    head_is_bundled: bool = False
    scores: Mapping[str, float] = field(default_factory=dict)
    precision: str | None = None
    options: LoadOptions = field(default_factory=LoadOptions)

    def __post_init__(self) -> None:
        self._translators: dict[tuple[str | None, ...], Translator] = {}
        self._encoders: dict[tuple[str | None, bool], Encoder] = {}
        if self.head:
            self.head.to(self.device)

    @classmethod
    def load(
        cls,
        model: StrPath | PreTrainedModel,
        options: LoadOptions,
        tokenizer: PreTrainedTokenizerBase | None = None,
        revision: str | None = None,
        places: Mapping[str, StrPath | None] | None = None,
        precision: str | None = None,
    ) -> Model:
        """Load a name, a folder or a model object. `places` names moved backbones, or an encoder to add, by role."""
        from .opening import open_parts
        from .precision import usable_precision

        moved = {role: os.fspath(place) for role, place in (places or {}).items() if place is not None}
        parts = open_parts(model, options, tokenizer, revision, moved)
        precision = usable_precision(precision, next(iter(parts.backbones.values())).model)
        return cls(*parts, precision=precision, options=options)

    @property
    def main(self) -> Backbone:
        return next(iter(self.backbones.values()))

    @property
    def device(self) -> torch.device | None:
        return device_of(self.main.model) if self.backbones else None

    # Running

    def translator(self, settings: AlignmentSettings) -> Translator | None:
        """Return the translation model, set up for the languages and the prefix of `settings`."""
        key = settings.src_lang, settings.tgt_lang, settings.prefix
        if key not in self._translators and "translator" in self.backbones:
            from .precision import in_precision

            model, tokenizer = self.backbones["translator"]
            if (kind := family_of(model).translator) is None:
                raise AlignmentError(f"{model.name_or_path} is an encoder, not a translation model.")
            other = next(iter(self._translators.values()), None)
            model = other.model if other else in_precision(model, self.precision)
            self._translators[key] = imported(kind)(model, tokenizer, *key)
        return self._translators.get(key)

    def encoder(self, for_head: bool = False, fastest: bool = False) -> Encoder:
        """Return the encoder: as it was trained or, `for_head`, as a link head needs it. That may also be `fastest`."""
        from .encoder import Encoder
        from .families.bert import linear_layers
        from .precision import fastest_precision, in_precision

        model, tokenizer = self.backbones["encoder"]
        network = self.head.network if for_head and self.head and self.head.method == LINK_HEAD_METHOD else None
        is_adapted = bool(network and network.adapted)
        precision = self.precision or (fastest_precision(model) if fastest or is_adapted else None)
        if (precision, is_adapted) not in self._encoders:
            adapters = {}
            if network and network.adapters:
                adapters = dict(zip(linear_layers(model, max(network.layers)), network.adapters, strict=True))
            ready = in_precision(model, precision, adapters)
            self._encoders[precision, is_adapted] = Encoder(ready, tokenizer, (), is_adapted, precision)
        return self._encoders[precision, is_adapted]

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Run the block without dropout or gradients, and with no other thread in these models."""
        with ExitStack() as stack:
            if device := self.device:
                from .cpu.kernels import fastest_float32
                from .hooks import inference

                for backbone in self.backbones.values():
                    stack.enter_context(inference(backbone.model))
                stack.enter_context(fastest_float32(device))
            yield

    def fingerprint(self) -> list[str]:
        """Return a hash of each part's weights, and any precision that the user chose."""
        hashes = [fingerprint(backbone.model) for backbone in self.backbones.values()]
        return [*hashes, self.head.checksum() if self.head else "", self.precision or ""]

    # Heads and their settings

    def switched(self, settings: AlignmentSettings, method: str) -> AlignmentSettings:
        """Return `settings` with another method. A model and its bundled head each keep their own threshold."""
        own = next((stored for stored in self.stored if stored.method == method and self.head_is_bundled), None)
        if own is None or method == settings.method:
            return settings.override(method=method)
        return settings.changed(method=method, decoder=own.decoder, threshold=own.threshold)

    def with_head(self, head: Head) -> Model:
        """Return a copy with a head that has just been fitted on these backbones."""
        head.backbones = {role: describe(backbone) for role, backbone in self.backbones.items()}
        if "encoder" in head.backbones:
            head.backbones["encoder"] = with_pinned_revision(head.backbones["encoder"])
        return replace(self, head=head, head_is_bundled=False, scores={})

    @property
    def learnt(self) -> Learnt | None:
        """What the head knows of a corpus."""
        return self.head.learnt if self.head else None

    def knowing(self, learnt: Learnt) -> Model:
        """Return a copy whose head knows this. It shares all else, so its encoder is not converted again."""
        model = copy.copy(self)
        model.head, model.scores = copy.copy(self.head), {}
        if model.head:
            model.head.learnt, model.head.origin = learnt.to(self.device), ""
        return model

    def bundled(self, readings: Sequence[AlignmentSettings]) -> Model:
        """Return a copy whose new head is saved with the model. `readings` become its `stored` settings."""
        if self.head:  # the model is wherever the head is
            self.head.backbones["translator"] = {**self.head.backbones["translator"], "name": "", "revision": None}
        return replace(self, stored=readings, head_is_bundled=True)

    # Saving

    @property
    def head_alone(self) -> Head | None:
        """The head, if it is saved without the models that it reads."""
        return None if self.head_is_bundled else self.head

    @property
    def kind(self) -> str:
        return saving.HEAD if self.head_alone else saving.kind_of(self.main.model)

    def save(
        self,
        folder: Path,
        name: str,
        settings: AlignmentSettings,
        shim: bool = False,
        card: Mapping[str, Any] | None = None,
        with_backbone: bool = False,
        **options: Any,
    ) -> None:
        """Write the folder, with a card that refers to it as `name`. `card` has more for `write_card`."""
        self._require_savable(shim, with_backbone)
        saving.refuse_other_kind(folder, self.kind)
        with saving.staged(folder) as stage:
            if head := self.head_alone:
                description = head.save(stage)
                if with_backbone:
                    description["backbones"] = save_copies(stage, self.backbones, head.backbones)
                saving.write_head_config(stage, settings, description)
            else:
                saving.save_backbone(stage, self.main, **options)
                self.write_settings(stage, settings, shim)
            self.write_card(stage, name, settings, **card or {})

    def push(
        self, repo_id: str, settings: AlignmentSettings, shim: bool, card: Mapping[str, Any], **options: Any
    ) -> Any:
        """Upload what `save` writes. `options` are those of `hub.push`."""
        self._require_savable(shim, with_backbone=False)
        for role, record in (self.head_alone.backbones if self.head_alone else {}).items():
            if not record["revision"]:
                raise AlignmentError(
                    f"This head was fitted on a local model, which others cannot load. Push that model first, then "
                    f"load the head with `{role}=` its name on the Hub, and push again."
                )
        return push(repo_id, partial(self.save, settings=settings, shim=shim, card=card), self.kind, **options)

    def _require_savable(self, shim: bool, with_backbone: bool) -> None:
        if not self.backbones:
            raise AlignmentError("This aligner was loaded without a model, so there is nothing to save.")
        if is_exported(self.main.model.config):
            raise AlignmentError("An export cannot be saved again. Copy its folder, or upload it with `hf upload`.")
        if self.head_alone and shim:
            raise AlignmentError("A fitted head cannot have the shim: it loads only after `import hf_nmt_align`.")
        if not self.head_alone and len(self.backbones) > 1:
            raise AlignmentError("A model and an `encoder` are saved together only by a head that is fitted on both.")
        if with_backbone and any(saving.adapters_of(model) for model, _ in self.backbones.values()):
            raise AlignmentError("An adapter is saved without its base model. Merge it into that model first.")
        saving.require_room_for_shim(self.main.model, shim)

    def write_settings(self, folder: Path, settings: AlignmentSettings, shim: bool) -> None:
        """
        Add the settings, and any bundled head, to a folder that holds the model's weights.

        `config.word_alignment` describes the model without the head, so a copy of the model alone still aligns.
        """
        description = None
        if self.head and self.head_is_bundled:
            is_preferred = settings.method == self.head.method
            own = self.switched(settings, self.head.method).to_config()
            description = self.head.save(folder) | {"settings": own, "preferred": is_preferred}
            if is_preferred:
                other = next(stored.method for stored in self.stored if stored.method != self.head.method)
                settings = self.switched(settings, other)
        saving.write_settings(folder, self.main.model, settings, shim, description)

    def write_card(self, folder: Path, name: str, settings: AlignmentSettings, **facts: Any) -> None:
        own: dict[str, Any] = {"base_model": self.main.model.name_or_path, "scores": self.scores}
        own["counted_pairs"] = self.learnt.counts.pairs if self.learnt else 0
        encoder = self.backbones.get("encoder")
        if self.head and encoder and shipped_folder_for(encoder.model):  # any head over it starts from the shipped one
            own["usual_licence"] = SHIPPED_LICENCE
        write_card(folder, name, settings, **own | facts)

    def require_no_other_model(self, folder: Path) -> None:
        """Raise if saving would overwrite a different model or a head. The same weights may be replaced."""
        saving.refuse_other_kind(folder, self.kind)
        if any(folder.glob("tokenizer*")):
            held = load_model(str(folder), LoadOptions(device="cpu"))
            if checksums(held)[0] != checksums(self.main.model)[0]:
                raise AlignmentError(
                    f"{folder} holds another model, which would be overwritten. Choose another folder."
                )
