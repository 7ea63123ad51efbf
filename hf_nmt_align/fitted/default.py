"""The default aligner: LaBSE with the shipped link head. `default_head/README.md` gives the head's credits."""

import json
from pathlib import Path
from typing import Any

from ..aligner import Aligner
from ..models.bundle import Models
from ..models.encoder import Encoder
from ..settings import AlignmentSettings
from .backbones import checksum, load_recorded
from .head import AlignmentHead

HEAD_FOLDER = Path(__file__).parent / "default_head"


def shipped_head_for(encoder: Any) -> AlignmentHead | None:
    """The shipped head, if `encoder` has the weights that it was fitted on, under whatever name."""
    record = json.loads((HEAD_FOLDER / "config.json").read_bytes())["backbones"]["encoder"]
    if checksum(encoder) != record["checksum"]:
        return None
    return AlignmentHead.from_pretrained(HEAD_FOLDER).to(encoder.device)


def default_aligner(at_hand: Models) -> Aligner:
    """It shares the encoder of `at_hand`, if that is the default one."""
    encoder = at_hand.encoder
    if (head := shipped_head_for(encoder.model) if encoder else None) is None:
        head = AlignmentHead.from_pretrained(HEAD_FOLDER).to(at_hand.device)
        encoder = Encoder(*load_recorded(head.config.backbones["encoder"], "encoder", at_hand.device, None))
    return Aligner(Models(encoder=encoder, head=head), AlignmentSettings.from_config(head.config))
