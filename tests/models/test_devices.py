"""Weights that are offloaded or sharded, processes that a launcher wraps, and kernels that are missing."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers as hf

from hf_nmt_align import Aligner, AlignmentError, AlignmentTrainer, AlignmentTrainingArguments
from hf_nmt_align.models import loading
from hf_nmt_align.models.cpu import int8

from .. import tiny
from ..conftest import slow_except
from ..training.helpers import ROWS
from .plain import LONG, SHORT

# Two models have some layers on disk, and two have all their weights there, so that their own device is `meta`.
DEVICE_MAPS = {
    "llama": {
        **dict.fromkeys(("model.embed_tokens", "model.layers.0", "model.norm", "model.rotary_emb"), "cpu"),
        **dict.fromkeys(("model.layers.1", "model.layers.2", "lm_head"), "disk"),
    },
    "gemma2": {"model": "disk", "lm_head": "disk"},
    "marian": {
        **dict.fromkeys(("model.shared", "lm_head", "final_logits_bias"), "cpu"),
        **{f"model.{side}.embed_{part}": "cpu" for side in ("encoder", "decoder") for part in ("tokens", "positions")},
        **dict.fromkeys(("model.encoder.layers", "model.decoder.layers"), "disk"),
    },
    "t5": dict.fromkeys(("shared", "encoder", "decoder", "lm_head"), "disk"),
}
LAUNCHED = {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2"}


def by_pipeline(folder, **options):
    return hf.pipeline("word-alignment", model=folder, **options).aligner


@pytest.mark.parametrize("load", slow_except([Aligner.load, by_pipeline], Aligner.load))
@pytest.mark.parametrize("name", slow_except(DEVICE_MAPS, "llama"))
def test_offloading_changes_no_result(tiny_folder, tmp_path, name, load):
    options = tiny.LANGUAGES | {"heads": [(0, 1, 1), (2, 0, 0)], "generate_kwargs": {"max_new_tokens": 3}}
    whole = load(tiny_folder(name), **options)
    spread = load(tiny_folder(name), **options, device_map=DEVICE_MAPS[name], model_kwargs={"offload_folder": tmp_path})
    assert spread.identity() == whole.identity()
    for method in ("attention", "prediction-difference"):
        found, expected = (
            one.with_options(method=method).align([SHORT, ("the door", "die Tür ist offen"), "door"])
            for one in (spread, whole)
        )
        for one, other in zip(found, expected, strict=True):
            assert one.target_words == other.target_words
            np.testing.assert_allclose(one.matrix, other.matrix, atol=1e-6)
    assert any(weights.is_meta for weights in spread.model.main.model.parameters())


@pytest.mark.parametrize("criterion", slow_except(["source-gain", "relevance"], "source-gain"))
def test_an_offloaded_model_probes_its_heads_and_explains(marian, tmp_path, criterion):
    offload = {"device_map": DEVICE_MAPS["marian"], "model_kwargs": {"offload_folder": tmp_path}}
    found, expected = (
        hf.pipeline("word-contribution", model=marian, criterion=criterion, **options)(*LONG, return_matrix=True)
        for options in (offload, {})
    )
    assert found == expected


def test_an_offloaded_model_cannot_be_converted(marian, tmp_path):
    offload = {"device_map": DEVICE_MAPS["marian"], "model_kwargs": {"offload_folder": tmp_path}}
    with pytest.raises(AlignmentError, match="Choose its precision with `dtype`"):
        Aligner.load(marian, precision="bfloat16", **offload)


@pytest.mark.parametrize(("device", "dtype"), [("cpu", torch.float32), ("meta", torch.bfloat16)])
def test_a_heads_backbone_keeps_its_own_precision_except_on_a_cpu(marian, tmp_path, monkeypatch, device, dtype):
    model, tokenizer = tiny.load(marian, dtype="bfloat16")
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "half")
    align = hf.pipeline("word-alignment", model=str(tmp_path / "half"), heads=[(0, 0, 1)])
    align.fit(ROWS, epochs=1)
    align.save_pretrained(tmp_path / "head")
    # The meta device stands in for a GPU. It holds no numbers, so the weights stay where they were loaded.
    monkeypatch.setattr(loading, "choose_device", torch.device)
    monkeypatch.setattr(hf.MarianMTModel, "to", lambda self, _: self)
    assert Aligner.load(tmp_path / "head", device=device).model.main.model.dtype == dtype


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize(
    ("wrapper", "place"),
    [
        ([], "1 2"),
        (["sh", "-c", '"$@"; true', "sh"], "1 2"),
        ([sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"], "0 1"),
    ],
    ids=["none", "shell", "script"],
)
def test_a_rank_passes_through_a_shell_but_not_through_a_script(wrapper, place):
    code = "from hf_nmt_align.io.processes import Processes; own = Processes.launched(); print(own.index, own.count)"
    environment = os.environ | LAUNCHED
    assert subprocess.check_output([*wrapper, sys.executable, "-c", code], env=environment, text=True).strip() == place


@pytest.mark.slow
def test_a_rank_passes_through_a_python_that_starts_another_with_its_arguments(write):
    """The python.exe of a virtual environment on Windows does that."""
    script = """import os, subprocess, sys
from hf_nmt_align.io.processes import Processes
if os.environ.pop("IS_WRAPPER", None):
    subprocess.run(sys.orig_argv, env=os.environ)
else:
    print(Processes.launched().count)"""
    environment = os.environ | LAUNCHED | {"IS_WRAPPER": "1"}
    assert subprocess.check_output([sys.executable, write("run.py", script)], env=environment).strip() == b"2"


def test_zero_3_is_refused_at_the_start(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    for number, weights in enumerate(model.parameters()):  # as DeepSpeed leaves them
        weights.ds_id, weights.data = number, torch.empty(0)
    with pytest.raises(AlignmentError, match="DeepSpeed ZeRO-3 is not supported"):
        AlignmentTrainer(model, AlignmentTrainingArguments(str(tmp_path)), None, ROWS, None, tokenizer)


def test_missing_int8_kernels_are_reported(monkeypatch, caplog):
    if not int8.sound_levels():
        pytest.skip("this processor has no int8 kernels")
    monkeypatch.setattr(torch.ops, "onednn", SimpleNamespace())
    assert int8.sound_levels.__wrapped__() is None
    assert "lacks the int8 kernels" in caplog.text
