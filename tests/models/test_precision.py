import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, pipeline

from hf_nmt_align import Aligner, AlignmentError
from hf_nmt_align.models import precision
from hf_nmt_align.models.cpu import paging
from hf_nmt_align.models.cpu.int8 import Int8Product, sound_levels

from .. import tiny

needs_int8 = pytest.mark.skipif(not sound_levels(), reason="this processor has no int8 kernels")
PAIR = "sunflower seeds are cheap", "Sonnenblumenkerne sind billig"


@needs_int8
def test_each_token_and_each_output_has_a_scale_of_its_own():
    weight = torch.tensor([[63.0, 1, 0, 0], [0, 0, -0.063, 0.0026]])
    states = torch.tensor([[255, 2.4, 0, 0], [-1, -1, 24.5, -0.86], [0, 0, 0, 0]])  # in steps of 1 and of 0.1
    found = Int8Product(weight, torch.tensor([1.0, 0]), 63)(states)
    expected = [[255 * 63 + 2 + 1, 0], [-63 - 1 + 1, -24.5 * 0.063 - 0.9 * 0.003], [1, 0]]
    assert found.tolist() == pytest.approx(np.array(expected), rel=1e-5)


@needs_int8
@pytest.mark.slow
def test_sums_do_not_overflow_without_vnni():
    code = """import torch; from hf_nmt_align.models.cpu.int8 import *
signs = torch.randn(40, 256).sign()
print(sound_levels(), Int8Product(signs, None, sound_levels())(signs).allclose(signs @ signs.T, atol=1e-3))"""
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "63 True\n"


@pytest.mark.parametrize("arithmetic", ["bfloat16", "float16", pytest.param("int8", marks=needs_int8)])
@pytest.mark.parametrize(
    ("model", "method"), [("bert", "similarity"), ("t5", "pooled-attention"), ("llama", "pooled-attention")]
)
def test_a_lower_precision_is_close_and_leaves_the_model_alone(tiny_folder, tmp_path, model, method, arithmetic):
    exact = pipeline("word-alignment", model=tiny_folder(model), method=method, **tiny.LANGUAGES)
    before = np.array(exact(*PAIR, return_matrix=True)["matrix"])
    rough = Aligner.load(exact.model, tokenizer=exact.tokenizer, method=method, precision=arithmetic, **tiny.LANGUAGES)
    assert 0 < abs(next(rough.align([PAIR])).matrix - before).mean() < 0.06 * before.mean()
    assert exact(*PAIR, return_matrix=True)["matrix"] == before.tolist()
    assert rough.identity() != exact.aligner.identity()
    rough.save(tmp_path)
    assert next(Aligner.load(tmp_path).align([PAIR])).matrix.tolist() == before.tolist()


def test_int8_falls_back_where_it_is_unsound(tiny_folder, monkeypatch, caplog):
    monkeypatch.setattr(precision, "sound_levels", lambda: None)
    found = (next(Aligner.load(tiny_folder("bert"), precision=one).align([PAIR])).matrix for one in ("int8", None))
    assert np.array_equal(*found) and "int8 needs an x86" in caplog.text
    with pytest.raises(AlignmentError, match="Unknown precision 'int4'"):
        Aligner.load(tiny_folder("bert"), precision="int4")


@torch.no_grad()
def test_half_precision_is_the_librarys_own_model_with_any_adapter_merged(tiny_folder):
    model = AutoModel.from_pretrained(tiny_folder("bert"))
    layer, adapter = model.pooler.dense, precision.Adapter(16, 16, 2)
    adapter.up.normal_()
    half = precision.in_precision(model, "float16", {layer: adapter})
    assert list(map(type, half.modules())) == list(map(type, model.modules()))
    assert {weights.dtype for weights in half.parameters()} == {torch.float16} != {model.dtype}
    torch.testing.assert_close(half.pooler.dense.weight, (layer.weight + adapter.up @ adapter.down).half())


@needs_int8
@torch.no_grad()
def test_an_adapter_is_merged_into_a_view_and_only_used_layers_are_converted(tiny_folder):
    model = AutoModel.from_pretrained(tiny_folder("bert"))
    layer, adapter, states = model.pooler.dense, precision.Adapter(16, 16, 2), torch.randn(3, 16)
    adapter.up.normal_()
    view = precision.in_precision(model, "int8", {layer: adapter})
    expected = layer(states) + states @ adapter.down.T @ adapter.up.T
    torch.testing.assert_close(view.pooler.dense(states), expected, atol=0.1, rtol=0.02)
    assert [name for name, part in view.named_modules() if "product" in vars(part)] == ["pooler.dense"]
    assert view.embeddings.word_embeddings.weight is model.embeddings.word_embeddings.weight
    assert pickle.loads(pickle.dumps(view)).pooler.dense(states).equal(view.pooler.dense(states))


@pytest.mark.skipif(sys.platform != "linux", reason="pages are released on Linux only")
@pytest.mark.parametrize("is_changed", [False, True])
def test_releasing_pages_never_loses_a_value(tmp_path, monkeypatch, is_changed):
    monkeypatch.setattr(paging, "_ALLOWANCE", -(1 << 60))
    save_file({"weights": torch.ones(100_000)}, tmp_path / "weights")
    for weights in (load_file(tmp_path / "weights")["weights"], torch.ones(10_000_000)):
        if is_changed:
            weights[5000] = 2
        paging.release_read_pages(weights)
        assert weights.sum() == len(weights) + is_changed
