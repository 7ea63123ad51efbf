"""A fitted head as a transformers model, so that it saves, pushes and loads like one."""

import hashlib
from typing import Any

import torch
from safetensors import SafetensorError
from torch import nn
from transformers import AutoConfig, AutoModel, PretrainedConfig, PreTrainedModel

from ..core.errors import AlignmentError
from ..core.lazy import imported
from .table import METHODS

_MOST_ZEROS = 0.2  # training leaves almost no weight at exactly 0, but an unfinished copy does


class AlignmentHeadConfig(PretrainedConfig):
    """
    Describes a fitted head and the frozen models that it reads.

    `method` and `head_format_version` choose the network, and `shape` holds its arguments. `backbones` names the
    frozen models by their role, each with its revision and a checksum. Their weights are not stored.
    `weights_checksum` is that of the head's own weights, which older heads lack.
    """

    model_type = "word-alignment-head"

    def __init__(
        self,
        method: str = "explicit",
        shape: dict[str, Any] | None = None,
        backbones: dict[str, Any] | None = None,
        head_format_version: int = 1,
        weights_checksum: str | None = None,
        **kwargs: Any,
    ) -> None:
        if method not in METHODS or head_format_version not in METHODS[method].networks:
            raise AlignmentError(
                f"Cannot read a {method} head of format version {head_format_version}. Upgrade hf-nmt-align."
            )
        super().__init__(**kwargs)
        self.method, self.shape, self.backbones = method, shape or {}, backbones or {}
        self.head_format_version, self.weights_checksum = head_format_version, weights_checksum


class AlignmentHead(PreTrainedModel):
    config_class = AlignmentHeadConfig
    hub_token: str | bool | None = None
    load_fault: str | None = None

    def __init__(self, config: AlignmentHeadConfig) -> None:
        super().__init__(config)
        self.network: Any = imported(METHODS[config.method].networks[config.head_format_version])(**config.shape)
        self.post_init()

    @classmethod
    def from_pretrained(cls, *arguments: Any, **options: Any) -> "AlignmentHead":
        """
        Load a head. It is always in float32, since a caller's `dtype` is meant for its backbones.

        What is wrong with its files is kept for `require_sound` to raise, because `pipeline` would hide an error here.
        """
        options.pop("torch_dtype", None)
        options |= {"dtype": "float32", "use_safetensors": True, "ignore_mismatched_sizes": True}
        try:
            head, report = super().from_pretrained(*arguments, **options | {"output_loading_info": True})
        except (OSError, SafetensorError) as error:
            if not isinstance(config := options.get("config"), AlignmentHeadConfig):
                raise
            head = cls(config)
            head.load_fault = f"its weights cannot be read ({str(error).splitlines()[0]})"
        else:
            misfits = [*report["missing_keys"], *report["unexpected_keys"], *report["mismatched_keys"]]
            head.load_fault = (
                f"its weights do not fit its config.json, as in {misfits[0]}" if misfits else head._damage()
            )
        head.hub_token = options.get("token")  # `pipeline` gives it to nothing else, and the backbones may need it
        return head

    def save_pretrained(self, *arguments: Any, **options: Any) -> None:
        self.config.weights_checksum = self._checksum()
        super().save_pretrained(*arguments, **options)

    def require_sound(self) -> None:
        """Raise if the head was loaded from damaged files. It would link every word to every word, or none."""
        records = self.config.backbones
        is_named = (
            isinstance(records, dict)
            and records
            and records.keys() <= {"translator", "encoder"}
            and all(
                isinstance(record, dict) and record.keys() >= {"name", "revision", "checksum"}
                for record in records.values()
            )
        )
        if fault := self.load_fault or (not is_named and "its config.json lacks the `backbones` that it was fitted on"):
            raise AlignmentError(f"The head in {self.name_or_path} is damaged: {fault}. Copy or fit it again.")

    def _checksum(self) -> str:
        weights = (
            tensor.detach().cpu().float().numpy().astype("<f4") for _, tensor in sorted(self.state_dict().items())
        )
        return hashlib.sha256(b"".join(tensor.tobytes() for tensor in weights)).hexdigest()[:16]

    def _damage(self) -> str | None:
        weights = torch.cat([tensor.flatten() for tensor in self.state_dict().values()])
        if not weights.isfinite().all():
            return "some of its weights are not numbers"
        if saved := self.config.weights_checksum:
            return None if saved == self._checksum() else "its weights are not those that were saved"
        is_identity = all(matrix.ndim == 2 and matrix.diagonal().all() for matrix in self.state_dict().values())
        return (
            "many of its weights are zero" if (weights == 0).float().mean() > _MOST_ZEROS and not is_identity else None
        )

    def _init_weights(self, module: nn.Module) -> None:
        """Do nothing, because each network initialises itself."""


AutoConfig.register(AlignmentHeadConfig.model_type, AlignmentHeadConfig, exist_ok=True)
AutoModel.register(AlignmentHeadConfig, AlignmentHead, exist_ok=True)
