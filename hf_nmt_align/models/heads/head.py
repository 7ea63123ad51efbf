"""A fitted head: its network, and what a folder records of it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, PretrainedConfig
from transformers.utils import cached_file

from ...core.errors import AlignmentError
from ..backbones import Record
from ..corpus.learnt import Learnt
from ..loading import LoadOptions
from ..saving import COUNTS_FILE, HEAD_ALONE, HEAD_FILE
from .bilinear import BilinearHead
from .link_head import LinkHead
from .older import upgraded

FORMAT_VERSION = 3  # of `config.word_alignment_head`

NETWORKS = {"learned": LinkHead, "explicit": BilinearHead}

_MOST_ZEROS = 0.2  # training leaves almost no weight at exactly 0, but an unfinished copy does


class HeadAloneConfig(PretrainedConfig):
    """Lets transformers read the config of a folder that has no model of its own, as `pipeline` does first."""

    model_type = HEAD_ALONE


AutoConfig.register(HEAD_ALONE, HeadAloneConfig, exist_ok=True)


@dataclass(eq=False)
class Head:
    """
    A small network that was fitted on frozen models.

    Attributes:
        method: The method that reads it.
        shape: The arguments of its network.
        backbones: The record of each frozen model, by its role.
        origin: The name or folder that it was loaded from, if any.
        learnt: What it knows of a corpus, if anything.
    """

    method: str
    shape: Mapping[str, Any]
    backbones: dict[str, Record] = field(default_factory=dict)
    origin: str = ""
    learnt: Learnt | None = None

    def __post_init__(self) -> None:
        self.network: Any = NETWORKS[self.method](**self.shape).eval()

    @classmethod
    def load(
        cls, name: str, config: Mapping[str, Any], options: LoadOptions, revision: str | None = None
    ) -> tuple["Head", Mapping[str, Any]]:
        """Load the head of a folder or repository that has this `config`. Return it with its description."""

        def fetch(file: str) -> Path:
            return Path(cached_file(name, file, revision=revision, **options.hub))

        try:
            description, weights_file = upgraded(config, fetch)
            _require_readable(description)
            weights = {key.removeprefix("network."): tensor for key, tensor in load_file(fetch(weights_file)).items()}
        except (OSError, SafetensorError) as error:
            raise _damaged(name, f"its weights cannot be read ({str(error).splitlines()[0]})") from error
        if not _names_backbones(description.get("backbones")):
            raise _damaged(name, "its config.json lacks the `backbones` that it was fitted on")
        try:
            with torch.random.fork_rng(devices=[]):  # loading must not change a seeded program's later draws
                head = cls(description["method"], description["shape"], dict(description["backbones"]), name)
            head.network.load_state_dict(weights)
        except (KeyError, TypeError, RuntimeError) as error:
            raise _damaged(name, "its weights do not fit its config.json") from error
        if fault := head._fault(description.get("weights_checksum")):
            raise _damaged(name, fault)
        if "corpus" in description:
            try:
                head.learnt = Learnt.load(fetch(COUNTS_FILE), description["corpus"])
            except (OSError, SafetensorError, ValueError) as error:
                raise _damaged(name, f"its corpus's counts cannot be read ({str(error).splitlines()[0]})") from error
        return head, description

    @property
    def can_learn(self) -> bool:
        """Whether it can read a corpus's counts."""
        return bool(self.shape.get("corrector"))

    def to(self, device: torch.device | None) -> None:
        self.network.to(device)
        self.learnt = self.learnt and self.learnt.to(device)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return the description that goes into the folder's config."""
        weights = {name: tensor.detach().cpu().contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(weights, folder / HEAD_FILE, {"format": "pt"})
        description = {
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "shape": self.shape,
            "backbones": self.backbones,
            "weights_checksum": self.checksum(),
        }
        if self.learnt:
            description["corpus"] = self.learnt.save(folder / COUNTS_FILE)
        return description

    def checksum(self) -> str:
        digest = hashlib.sha256()
        for _, tensor in sorted(self.network.state_dict().items()):
            digest.update(tensor.detach().cpu().float().numpy().astype("<f4").tobytes())
        return digest.hexdigest()[:16]

    def _fault(self, saved_checksum: str | None) -> str | None:
        """Say what is wrong with the weights, if anything. Such a head would link every word to every word, or none."""
        tensors = list(self.network.state_dict().values())
        weights = torch.cat([tensor.flatten() for tensor in tensors])
        if not weights.isfinite().all():
            return "some of its weights are not numbers"
        if saved_checksum:
            return None if saved_checksum == self.checksum() else "its weights are not those that were saved"
        is_identity = all(matrix.ndim == 2 and matrix.diagonal().all() for matrix in tensors)
        if (weights == 0).float().mean() > _MOST_ZEROS and not is_identity:
            return "many of its weights are zero"
        return None


def _require_readable(description: object) -> None:
    is_known = isinstance(description, Mapping) and description.get("format_version") == FORMAT_VERSION
    if not is_known or description.get("method") not in NETWORKS:  # type: ignore[attr-defined]
        raise AlignmentError("The head's format is unknown. If a newer release saved it, upgrade hf-nmt-align.")


def _names_backbones(records: object) -> bool:
    if not isinstance(records, Mapping) or not records or not records.keys() <= {"translator", "encoder"}:
        return False
    return all(
        isinstance(record, Mapping) and record.keys() >= {"name", "revision", "checksum"} for record in records.values()
    )


def _damaged(name: str, fault: str) -> AlignmentError:
    return AlignmentError(f"The head in {name} is damaged: {fault}. Copy or fit it again.")
