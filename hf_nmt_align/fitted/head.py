"""A fitted head as a transformers model, so that it saves, pushes and loads like one."""

from typing import Any

from torch import nn
from transformers import PretrainedConfig, PreTrainedModel

from ..errors import AlignmentError
from ..methods.explicit import BilinearHead
from ..methods.learned import LinkHead

HEAD_FORMAT_VERSION = 1

_NETWORKS: dict[str, type[nn.Module]] = {"explicit": BilinearHead, "learned": LinkHead}


class AlignmentHeadConfig(PretrainedConfig):
    """
    `method` names the network and `shape` holds its arguments. `backbones` names the frozen models by their role,
    each with its revision and a checksum; their weights are not stored.
    """

    model_type = "word-alignment-head"

    def __init__(
        self,
        method: str = "explicit",
        shape: dict[str, Any] | None = None,
        backbones: dict[str, Any] | None = None,
        head_format_version: int = HEAD_FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        if head_format_version != HEAD_FORMAT_VERSION or method not in _NETWORKS:
            raise AlignmentError(
                f"Cannot read a {method} head of format version {head_format_version}. Upgrade hf-nmt-align."
            )
        super().__init__(**kwargs)
        self.method, self.shape, self.backbones = method, shape or {}, backbones or {}
        self.head_format_version = head_format_version


class AlignmentHead(PreTrainedModel):
    config_class = AlignmentHeadConfig

    def __init__(self, config: AlignmentHeadConfig) -> None:
        super().__init__(config)
        self.network: Any = _NETWORKS[config.method](**config.shape)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Each network initialises itself."""
