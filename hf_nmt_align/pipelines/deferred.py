"""Let `pipeline` hand us a model's name, so that it is loaded in the one way that `Aligner.load` has."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
import wrapt
from transformers import PretrainedConfig

from ..core.errors import AlignmentError
from ..models.heads.head import HeadAloneConfig
from ..models.heads.shipped import FAST, FAST_MODEL, SHIPPED_HEADS

_OPTIONS_OF_ALIGNER = ("revision", "token", "local_files_only", "device_map", "dtype")
_NOT_FOR_THE_MODEL = ("trust_remote_code", "code_revision", "torch_dtype", "_from_pipeline", "_commit_hash")


@dataclass
class DeferredModel:
    """
    Stands where `pipeline` expects a model class, and only notes what it was asked to load.

    With real classes, `pipeline` would download a model that we must refuse, hide our errors, and keep the token and
    the cache's folder from the other models that an aligner reads.
    """

    name: str = ""
    options: dict[str, Any] = field(default_factory=dict)  # for `Aligner.load`
    config: PretrainedConfig | None = None
    device: torch.device | None = None

    @classmethod
    def from_pretrained(cls, name: str, **arguments: Any) -> "DeferredModel":
        config = arguments.pop("config", None)
        options = {key: arguments.pop(key) for key in _OPTIONS_OF_ALIGNER if key in arguments}
        if "torch_dtype" in arguments:
            options["dtype"] = arguments["torch_dtype"]
        model_kwargs = {key: value for key, value in arguments.items() if key not in _NOT_FOR_THE_MODEL}
        if not isinstance(config, HeadAloneConfig) and name not in SHIPPED_HEADS:  # it may be the caller's own
            model_kwargs["config"] = config
        return cls(name, options | {"model_kwargs": model_kwargs}, config)

    def to(self, device: torch.device) -> None:
        """`Pipeline` moves its model, but there is nothing to move yet."""


def explain_fast_in_pipeline() -> None:
    """`pipeline` looks a name up on the Hub before it calls any code of ours, and would only say that it found none."""

    def checked(resolve: Any, _instance: None, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if arguments[:1] == (FAST,) and not Path(FAST).is_dir():
            raise AlignmentError(f'`pipeline` takes only real names. For the fast aligner, give model="{FAST_MODEL}".')
        return resolve(*arguments, **options)

    pipelines = import_module("transformers.pipelines")
    if hasattr(pipelines, "resolve_revision"):
        wrapt.wrap_function_wrapper(pipelines, "resolve_revision", checked)
