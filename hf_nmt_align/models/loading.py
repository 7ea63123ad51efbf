"""Load a model of transformers and its tokenizer. A checkpoint's own code is never run."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import AlignmentError
from ..core.extras import require_extra
from ..core.lazy import imported
from .damage import damaged, require_tokenizer_files, require_whole_weights
from .export_format import is_exported
from .families import FAMILIES, family_for, refuse_model

if TYPE_CHECKING:
    import torch
    from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

    Device = torch.device | str | int

PRECISIONS = ("float32", "bfloat16", "float16", "int8")


class Backbone(NamedTuple):
    """A model of transformers, with its tokenizer."""

    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase


@dataclass(frozen=True)
class LoadOptions:
    """How to reach the Hub, and where to put the weights. A reverse model shares only the first."""

    device: Device | None = None
    dtype: torch.dtype | str = "auto"
    device_map: str | Mapping[str, Device] | None = None
    token: str | bool | None = field(default=None, repr=False)
    local_files_only: bool = False
    model_kwargs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def hub(self) -> dict[str, Any]:
        cache_dir = self.model_kwargs.get("cache_dir")
        return {"token": self.token, "local_files_only": self.local_files_only, "cache_dir": cache_dir}


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in the block into one `AlignmentError` that names the model."""
    try:
        yield
    except AlignmentError:
        raise
    except Exception as error:  # transformers, the Hub client and the tokenizers each have errors of their own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        details, advice = str(error) + str(error.__cause__), ""
        if "gated repo" in cause:
            from huggingface_hub.constants import ENDPOINT

            advice = f" Accept its terms at {ENDPOINT}/{name}, and then set HF_TOKEN or log in with `hf auth login`."
        elif "private" in details:
            advice = " If it is private, set HF_TOKEN or log in."
        raise AlignmentError(f"Cannot load the model {name}: {cause}{advice}") from error


def load_config(name: str, options: LoadOptions, revision: str | None = None) -> PretrainedConfig:
    """Return the model's config or, for a PEFT adapter, that of its base model."""
    from transformers import AutoConfig
    from transformers.utils import find_adapter_config_file

    with loading(name):
        try:
            return AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False, **options.hub)
        except (OSError, ValueError):
            if not (adapter := find_adapter_config_file(name, revision=revision, **options.hub)):
                raise
        base = json.loads(Path(adapter).read_bytes())["base_model_name_or_path"]
    return load_config(base, options)


def load_model(name: str, options: LoadOptions, revision: str | None = None, role: str = "") -> PreTrainedModel:
    """
    Load a translation model with its output layer, and an encoder without. Any other is refused before its download.

    `device_map` and `model_kwargs` are for a model that is too large to load plainly, so not for an added encoder.
    """
    import transformers

    config = load_config(name, options, revision)
    if config.model_type not in FAMILIES:
        refuse_model((config.architectures or [config.model_type])[0])
    if is_exported(config):
        return _load_export(name, config, options, revision)
    family = None if role == "encoder" else family_for(config)
    arguments = {**(options.model_kwargs if family else {}), **options.hub}
    device = _main_device(options)
    is_spread = options.device_map is not None and family is not None and family.translator is not None
    if is_spread:
        arguments["device_map"] = options.device_map
    # On a CPU, half precision is up to 250 times slower.
    dtype = "float32" if options.dtype == "auto" and device.type == "cpu" else options.dtype
    with loading(name):
        auto_class = getattr(transformers, family.auto_class if family else "AutoModel")
        model = auto_class.from_pretrained(name, dtype=dtype, revision=revision, trust_remote_code=False, **arguments)
        return model if is_spread else model.to(device)


def _load_export(name: str, config: PretrainedConfig, options: LoadOptions, revision: str | None) -> PreTrainedModel:
    require_extra("export", needed_by=f"The exported model {name}")
    with loading(name):
        return imported("models.exported.running:ExportedModel")(
            name, config, _main_device(options), revision, options.hub
        )


def load_tokenizer(name: str, options: LoadOptions, revision: str | None = None) -> PreTrainedTokenizerBase:
    from transformers import AutoTokenizer

    if not name:
        raise AlignmentError("A model object needs its tokenizer too: pass `tokenizer=`.")
    with loading(name):
        return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False, **options.hub)


def load_backbone(
    name: str,
    options: LoadOptions,
    revision: str | None = None,
    role: str = "",
    tokenizer: PreTrainedTokenizerBase | None = None,
    is_ours: bool = False,
) -> Backbone:
    """Load a model, and its tokenizer unless one is given. A folder that `is_ours` is checked for damage."""
    model, folder = load_model(name, options, revision, role), Path(name)
    has_own_tokenizer = tokenizer is None or tokenizer.name_or_path == name
    if folder.is_dir() and (is_ours or hasattr(model.config, "word_alignment")):
        require_whole_weights(folder)
        if has_own_tokenizer:
            require_tokenizer_files(folder)
    tokenizer = load_tokenizer(name, options, revision) if tokenizer is None else tokenizer
    if has_own_tokenizer and len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:  # transformers made one up
        raise damaged(name, "its tokenizer has no vocabulary")
    return Backbone(model, tokenizer)


def choose_device(wanted: Device | None) -> torch.device:
    """Return the `wanted` device, once it is known to work. By default, this process's share of any accelerators."""
    import torch

    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if accelerator and wanted in (None, accelerator.type):
        rank = os.environ.get("LOCAL_RANK", "")  # set by `accelerate launch` and `torchrun`
        wanted = f"{accelerator.type}:{int(rank) % torch.accelerator.device_count() if rank.isdecimal() else 0}"
    try:
        return torch.empty(0, device="cpu" if wanted is None else wanted).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise AlignmentError(f"Cannot use --device {wanted}: {str(error).splitlines()[0]}") from error


def _main_device(options: LoadOptions) -> torch.device:
    places = options.device_map
    if isinstance(places, Mapping):
        return choose_device(_first_accelerator(places))
    is_strategy = places in (None, "auto", "balanced", "balanced_low_0", "sequential")
    return choose_device(options.device if is_strategy else places)


def _first_accelerator(places: Mapping[str, Device]) -> Device:
    return next((place for place in places.values() if str(place) not in ("cpu", "disk")), "cpu")


def is_dispatched(model: PreTrainedModel) -> bool:
    """Whether accelerate has spread the model over several devices, or keeps some of it on disk."""
    places = set(map(str, (getattr(model, "hf_device_map", None) or {}).values()))
    return len(places) > 1 or "disk" in places


def device_of(model: PreTrainedModel) -> torch.device:
    """Return the device for a model's inputs. Its own `device` is that of its first weights, which may be offloaded."""
    import torch

    return torch.device(_first_accelerator(model.hf_device_map)) if is_dispatched(model) else model.device


def in_fast_precision(model: PreTrainedModel) -> PreTrainedModel:
    """Return a float32 copy of a half-precision model on a CPU. It is a copy because the model is the caller's."""
    is_slow = model.device.type == "cpu" and model.dtype.itemsize == 2 and not is_dispatched(model)
    return copy.deepcopy(model).float() if is_slow else model
