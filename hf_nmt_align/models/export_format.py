"""
What marks a folder as an export. CTranslate2 and transformers each ignore the other's keys, so they share a config:

    config.json               the model's own config, CTranslate2's keys, `word_alignment` and `word_alignment_export`
    model.bin, *vocabulary*   CTranslate2's weights and tokens
    tokenizer files, generation_config.json
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import AlignmentError
from ..core.units import Unit, parse_units

if TYPE_CHECKING:
    from transformers import PretrainedConfig

EXPORT_KEY = "word_alignment_export"
FORMAT_VERSION = 1


class Export(NamedTuple):
    """
    The value of `config.word_alignment_export`.

    Attributes:
        heads: The units whose mean is the model's attention, numbered as before the export. They share their layer
            and their shift.
        precision: That of the stored weights.
        fingerprint: That of the model which was exported.
    """

    heads: tuple[Unit, ...]
    precision: str
    fingerprint: str

    @classmethod
    def of(cls, config: PretrainedConfig) -> Export:
        stored = getattr(config, EXPORT_KEY)
        if stored.get("format_version") != FORMAT_VERSION:
            raise AlignmentError(
                f"This export has format version {stored.get('format_version')!r}, and this release reads version "
                f"{FORMAT_VERSION}. If a newer release wrote it, upgrade hf-nmt-align."
            )
        return cls(parse_units(stored["heads"]), stored["precision"], stored["fingerprint"])

    def to_config(self) -> dict[str, object]:
        return {"format_version": FORMAT_VERSION, **self._asdict(), "shift": self.heads[0].shift}


def is_exported(config: PretrainedConfig) -> bool:
    return hasattr(config, EXPORT_KEY)
