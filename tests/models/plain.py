"""Two pairs, and plain views of what a translator computes for a batch."""

from types import SimpleNamespace

import torch

from hf_nmt_align.core.sentences import Sentence, SentencePair

SHORT = "green door", "grüne Tür"
LONG = "sunflower seeds are unbelievably cheap , Anna said", "Sonnenblumenkerne sind unglaublich billig , sagte Anna"


def pair(source, target, split=Sentence.from_tokenized):
    return SentencePair(split(source), split(target))


def as_lists(encoded, row=0):
    """One pair's `source` and `target`, each with its `ids` and their `words`."""
    source, target = (
        SimpleNamespace(ids=side.ids[row], words=side.words[row]) for side in (encoded.source, encoded.target)
    )
    return SimpleNamespace(source=source, target=target)


def attention_by_piece(translator, batch, units):
    """(pairs, units, target pieces, source pieces), before the pieces are merged into words"""
    seen = {}
    by_layer = {layer: [unit for unit in units if unit.layer == layer] for layer, _, _ in units}
    translator._attend(batch, by_layer, False, lambda some, found: seen.update(zip(some, found.unbind(1), strict=True)))
    return torch.stack([seen[unit] for unit in units], 1)
