"""Find the parts of a `Model` in a folder or a repository, or around a model object."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..core.errors import AlignmentError
from ..core.method_table import best_method
from ..core.settings import AlignmentSettings
from ..io.text_file import StrPath
from .backbones import describe, is_described, load_recorded, loaded_revision
from .families import family_of
from .heads.head import Head
from .heads.shipped import FAST, FAST_MODEL, SHIPPED_HEADS, config_in, pinned_revision, shipped_folder_for
from .loading import (
    Backbone,
    LoadOptions,
    choose_device,
    device_of,
    in_fast_precision,
    is_dispatched,
    load_backbone,
    load_config,
    load_tokenizer,
    loading,
)
from .saving import HEAD_ALONE, HEAD_KEY, SETTINGS_KEY, adapters_of, stored_settings

logger = logging.getLogger(__name__)


class Parts(NamedTuple):
    """The first fields of a `Model`."""

    backbones: dict[str, Backbone]
    stored: Sequence[AlignmentSettings]
    head: Head | None = None
    head_is_bundled: bool = False


def open_parts(
    model: StrPath | PreTrainedModel,
    options: LoadOptions,
    tokenizer: PreTrainedTokenizerBase | None,
    revision: str | None,
    places: Mapping[str, str],
) -> Parts:
    if isinstance(model, os.PathLike) and not Path(model).is_dir():
        raise AlignmentError(f"There is no folder {model}.")
    if not isinstance(model, str | os.PathLike):
        return _around(_backbone_of_object(model, options, tokenizer, revision), options, places)

    name = os.fspath(model)
    if name == FAST and not Path(name).is_dir():
        name = FAST_MODEL
    is_chosen = getattr(revision, "initial", revision) is not None  # `pipeline` turns None into a resolved `main`
    if not is_chosen and (pinned := _usual_revision(name)):
        revision = pinned
        if tokenizer is not None and tokenizer.name_or_path == name and loaded_revision(name, tokenizer) != revision:
            tokenizer = None  # `pipeline` took it from the branch
    config = load_config(name, options, revision)
    if config.model_type == HEAD_ALONE:
        return _head_alone(name, config.to_dict(), options, revision, places)
    return _around(load_backbone(name, options, revision, tokenizer=tokenizer), options, places)


def _usual_revision(name: str) -> str | None:
    return pinned_revision(name) if name in SHIPPED_HEADS and not Path(name).is_dir() else None


def _backbone_of_object(
    model: PreTrainedModel, options: LoadOptions, tokenizer: PreTrainedTokenizerBase | None, revision: str | None
) -> Backbone:
    if not hasattr(model, "config"):
        raise AlignmentError(f"`model` must be a name, a folder or a transformers model, got {model!r:.60}.")
    family_of(model)
    if options.device is not None and not is_dispatched(model):
        model.to(choose_device(options.device))
    if tokenizer is None:
        tokenizer = load_tokenizer(model.name_or_path, options, revision)
    return Backbone(in_fast_precision(model) if options.dtype == "auto" else model, tokenizer)


def _head_alone(
    name: str, config: Mapping[str, object], options: LoadOptions, revision: str | None, places: Mapping[str, str]
) -> Parts:
    """Load a fitted head, and the models that it names."""
    with loading(name):
        head, _ = Head.load(name, config, options, revision)
    _refuse_unused(places.keys() - head.backbones.keys())
    backbones = {}
    for role in sorted(head.backbones, reverse=True):  # any translation model first, as its device is the aligner's
        backbones[role] = load_recorded(name, role, head.backbones[role], places.get(role), options)
        if role in places:
            head.backbones[role] = describe(backbones[role])
    return Parts(backbones, [AlignmentSettings.from_config(config.get(SETTINGS_KEY), head.method)], head)


def _around(backbone: Backbone, options: LoadOptions, places: Mapping[str, str]) -> Parts:
    """Add to a model its head, which is a shipped one or one in its own folder, and any encoder that `places` names."""
    model = backbone.model
    if not family_of(model).translator:
        _refuse_unused(set(places))
        head = shipped_head_for(model)
        if not head and model.name_or_path in SHIPPED_HEADS:
            logger.warning("Our link head does not suit these weights of %s, so it is not used.", model.name_or_path)
        method = best_method(head.method if head else None, has_translator=False)
        return Parts({"encoder": backbone}, [AlignmentSettings.from_config(stored_settings(model), method)], head)

    _refuse_unused(places.keys() - {"encoder"})
    backbones = {"translator": backbone}
    if "encoder" in places:
        beside = replace(options, device=device_of(model), device_map=None)
        backbones["encoder"] = load_backbone(places["encoder"], beside, _usual_revision(places["encoder"]), "encoder")
    own = AlignmentSettings.from_config(stored_settings(model), best_method(None, has_translator=True))
    if getattr(model.config, HEAD_KEY, None) is None or adapters_of(model):
        return Parts(backbones, [own])
    try:
        return _with_bundled_head(backbones, own, options)
    except AlignmentError as error:
        message = "Going on without the link head of %s, so its links may be less accurate. %s"
        logger.warning(message, model.name_or_path, error)
        return Parts(backbones, [own])


def _with_bundled_head(backbones: dict[str, Backbone], own: AlignmentSettings, options: LoadOptions) -> Parts:
    model, tokenizer = backbones["translator"]
    name = model.name_or_path
    with loading(name):
        revision = None if Path(name).is_dir() else loaded_revision(name, tokenizer)
        head, description = Head.load(name, {HEAD_KEY: getattr(model.config, HEAD_KEY)}, options, revision)
    if not is_described(model, head.backbones["translator"]):
        raise AlignmentError("The model has been changed since the head was fitted.")
    by_head = AlignmentSettings.from_config(description.get("settings"), head.method)
    return Parts(backbones, [by_head, own] if description.get("preferred") else [own, by_head], head, True)


def shipped_head_for(encoder: PreTrainedModel) -> Head | None:
    folder = shipped_folder_for(encoder)
    return Head.load(str(folder), config_in(folder), LoadOptions())[0] if folder else None


def _refuse_unused(roles: set[str]) -> None:
    if roles:
        raise AlignmentError(f"`{min(roles)}` has no use with this model. See docs/train.md on fitted heads.")
