"""
Count what crosses between the host and a device.

torch's `meta` device stands in for a GPU. It is not the CPU, and its tensors have no values that code could peek at.
"""

from collections import Counter
from dataclasses import replace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import pipeline

from hf_nmt_align import Aligner
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models.transfer import Download

from .. import tiny
from ..training.helpers import ROWS

aten = torch.ops.aten
PAIR = "sunflower seeds are cheap , Anna said", "Sonnenblumenkerne sind billig , sagte Anna"
HEADS = {"heads": [(0, 1, 0), (2, 3, 1)]}


class Crossings(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        on_device = any(tensor.is_meta for tensor in tensors)
        if func is aten._to_copy.default and kwargs.get("device", args[0].device) != args[0].device:
            self.counts["downloads" if on_device else "uploads"] += 1
            if on_device:
                return torch.ones(args[0].shape, dtype=kwargs.get("dtype", args[0].dtype))
        elif func is aten._local_scalar_dense.default and on_device:
            self.counts["waits"] += 1
            return False
        elif on_device and any(tensor.is_cpu and tensor.ndim for tensor in tensors):
            self.counts["uploads"] += 1  # such as a list of indices
        return func(*args, **kwargs)  # anything else that needs values, such as `nonzero`, raises


def on_device(aligner):
    for backbone in aligner.model.backbones.values():
        backbone.model.to("meta")
    return replace(aligner, model=replace(aligner.model))


def crossings(aligner, pairs):
    with Crossings() as mode:
        results = aligner.align_window([SentencePair(*map(Sentence.from_tokenized, PAIR))] * pairs)
    assert [result.matrix.shape for result in results] == [(6, 7)] * pairs
    return mode.counts


def test_the_counter_sees_each_kind_of_crossing():
    with Crossings() as mode:
        values = torch.ones(3).to("meta")
        values[torch.tensor([0, 1])].cpu()
        bool(values.any())
    assert mode.counts == {"uploads": 2, "downloads": 1, "waits": 1}


@pytest.mark.parametrize(
    ("model", "options", "uploads", "waits"),
    [
        ("bert", {"method": "similarity"}, 1, 0),
        ("marian", HEADS, 1, 2),
        ("t5", HEADS, 1, 0),
        ("llama", HEADS, 1, 1),
        ("marian", {"method": "pooled-attention"}, 1, 2),
        ("marian", {"method": "prediction-difference"}, 3, 2),  # the batch, its occlusions and the plan of their passes
        ("llama", {"method": "prediction-difference"}, 3, 0),
        ("marian", {"method": "prediction-difference", "samples": 2, "corpus": tiny.ENGLISH}, 5, 4),
        ("marian", {"explain": True}, 8, 8),
        ("marian", {"explain": True, "criterion": "source-gain", **HEADS}, 4, 6),
    ],
)
def test_a_batch_has_a_few_crossings_and_a_pair_has_none(tiny_folder, model, options, uploads, waits):
    """The waits are those of transformers, whose decoders may ask in each pass whether they need a mask."""
    aligner = on_device(Aligner.load(tiny_folder(model), **tiny.LANGUAGES, **options, max_tokens=1 << 20))
    few, many = crossings(aligner, 2), crossings(aligner, 32)
    assert few == many <= Counter(uploads=uploads, downloads=1, waits=waits)


@pytest.mark.parametrize("method", ["learned", "explicit"])
def test_so_it_is_with_a_fitted_head(marian, tiny_folder, method):
    encoder = tiny_folder("bert") if method == "learned" else None
    align = pipeline("word-alignment", model=marian, encoder=encoder)
    align.fit(ROWS, method, epochs=1)
    aligner = on_device(align.aligner)
    assert crossings(aligner, 2) == crossings(aligner, 16) <= Counter(uploads=1, downloads=1, waits=2)


@pytest.mark.slow
@pytest.mark.parametrize("model", [None, "fast"])
def test_so_it_is_with_the_shipped_aligners(model):
    aligner = on_device(Aligner.load(model, precision="float16"))
    assert crossings(aligner, 2) == crossings(aligner, 32) == Counter(uploads=1, downloads=1)


def test_the_next_batch_is_started_before_the_host_waits_for_the_last(marian, monkeypatch):
    aligner, events, result = Aligner.load(marian, **HEADS, max_tokens=1), [], Download.result
    aligner.model.main.model.get_encoder().register_forward_hook(lambda *_: events.append("start"))
    monkeypatch.setattr(Download, "result", lambda self: events.append("wait") or result(self))
    list(aligner.align([PAIR] * 3))
    assert events == ["start", "start", "wait", "start", "wait", "wait"]


def test_a_device_gets_larger_batches_and_windows_than_a_cpu(marian, tiny_folder):
    for folder, tokens in ((marian, 16384), (tiny_folder("bert"), 65536)):
        aligner = Aligner.load(folder, device="cpu")
        assert (aligner.budget.tokens, aligner.window) == (2048, 2048)
        aligner = on_device(aligner)
        assert (aligner.budget.tokens, aligner.window) == (tokens, 16384)
