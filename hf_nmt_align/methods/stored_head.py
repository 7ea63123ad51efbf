"""A fitted head as a transformers model, so that it saves, pushes and loads like one."""

from typing import Any

from torch import nn
from transformers import AutoConfig, AutoModel, PretrainedConfig, PreTrainedModel

from ..core.errors import AlignmentError
from ..core.lazy import imported
from .table import METHODS


class AlignmentHeadConfig(PretrainedConfig):
    """
    Describes a fitted head and the frozen models that it reads.

    `method` and `head_format_version` choose the network, and `shape` holds its arguments. `backbones` names the
    frozen models by their role, each with its revision and a checksum. Their weights are not stored.
    """

    model_type = "word-alignment-head"

    def __init__(
        self,
        method: str = "explicit",
        shape: dict[str, Any] | None = None,
        backbones: dict[str, Any] | None = None,
        head_format_version: int = 1,
        **kwargs: Any,
    ) -> None:
        if method not in METHODS or head_format_version not in METHODS[method].networks:
            raise AlignmentError(
                f"Cannot read a {method} head of format version {head_format_version}. Upgrade hf-nmt-align."
            )
        super().__init__(**kwargs)
        self.method, self.shape, self.backbones = method, shape or {}, backbones or {}
        self.head_format_version = head_format_version


class AlignmentHead(PreTrainedModel):
    config_class = AlignmentHeadConfig
    hub_token: str | bool | None = None

    def __init__(self, config: AlignmentHeadConfig) -> None:
        super().__init__(config)
        self.network: Any = imported(METHODS[config.method].networks[config.head_format_version])(**config.shape)
        self.post_init()

    @classmethod
    def from_pretrained(cls, *arguments: Any, **options: Any) -> "AlignmentHead":
        """Load a head. It is always in float32, since a caller's `dtype` is meant for its backbones."""
        options.pop("torch_dtype", None)
        head = super().from_pretrained(*arguments, **options | {"dtype": "float32"})
        head.hub_token = options.get("token")  # `pipeline` gives it to nothing else, and the backbones may need it
        return head

    def _init_weights(self, module: nn.Module) -> None:
        """Do nothing, because each network initialises itself."""


AutoConfig.register(AlignmentHeadConfig.model_type, AlignmentHeadConfig, exist_ok=True)
AutoModel.register(AlignmentHeadConfig, AlignmentHead, exist_ok=True)
