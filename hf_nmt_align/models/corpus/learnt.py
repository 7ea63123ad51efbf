"""`Learnt`: what a head knows of a corpus, and the file in which that is stored."""

import copy
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from .counts import CorpusCounts, Counted

#: A pair's `Draft.levels`, compressed, by the hash of its words.
Remembered = Mapping[bytes, bytes]


@dataclass(frozen=True, eq=False)
class Learnt:
    """
    Attributes:
        counts: They no longer change.
        samples: A hash of each set of pairs that was counted.
        is_unread: Whether the encoder cannot read a language of the corpus.
        remembered: The drafts of the pairs that were counted, so that the encoder reads no pair twice. Never stored.
    """

    counts: CorpusCounts
    samples: tuple[str, ...]
    is_unread: bool
    remembered: Remembered = field(default_factory=dict)

    def to(self, device: torch.device | str | None) -> "Learnt":
        counts = copy.copy(self.counts)
        counts.tables = Counted(*(table.to(device) for table in counts.tables))
        return replace(self, counts=counts)

    def _used_slots(self) -> dict[str, Tensor]:
        """Return each table's slots that are not 0, above their values, (2, slots)."""
        used = {}
        for name, table in self.counts.tables._asdict().items():
            slots = table.nonzero()[:, 0]
            used[name] = torch.stack([slots.int(), table[slots]]).cpu()
        return used

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256(str(self.counts.pairs).encode())
        for used in self._used_slots().values():
            digest.update(used.numpy().astype("<i4").tobytes())
        return digest.hexdigest()[:16]

    def save(self, path: Path) -> dict[str, Any]:
        """Write the counts, and return the description that goes into the folder's config."""
        save_file(self._used_slots(), path, {"format": "pt"})
        return {
            "pairs": self.counts.pairs,
            "samples": self.samples,
            "is_unread": self.is_unread,
            "checksum": self.checksum,
        }

    @classmethod
    def load(cls, path: Path, description: Mapping[str, Any]) -> "Learnt":
        """Raise `ValueError` if the file does not hold the counts that were described."""
        counts, used = CorpusCounts(), load_file(path)
        try:
            counts.pairs = int(description["pairs"])
            for name, table in counts.tables._asdict().items():
                slots, values = used[name]
                table[slots] = values
            learnt = cls(counts, tuple(description["samples"]), bool(description["is_unread"]))
            is_whole = learnt.checksum == description["checksum"]
        except (KeyError, IndexError, TypeError, RuntimeError) as error:
            raise ValueError("they do not fit its config.json") from error
        if not is_whole:
            raise ValueError("they are not those that were saved")
        return learnt
