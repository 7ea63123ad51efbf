import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import pipeline

from hf_nmt_align import AlignmentError
from hf_nmt_align.engine import checkpoint

from ..training.helpers import ROWS


@pytest.fixture(scope="module")
def fitted(tiny_folder):
    align = pipeline("word-alignment", model=tiny_folder("marian"))
    align.fit(ROWS * 2, "explicit", epochs=1)
    return align


@pytest.fixture
def head(fitted, tmp_path):
    fitted.save_pretrained(tmp_path / "head")
    return tmp_path / "head"


def without(folder, key):
    config = json.loads((folder / "config.json").read_text())
    del config[key]
    (folder / "config.json").write_text(json.dumps(config))


DAMAGE = {
    "do not fit": lambda weight: {"other": weight},
    "do not fit its": lambda weight: {"network.weight": weight[:4].clone()},
    "not numbers": lambda weight: {"network.weight": weight * torch.nan},
    "zero|not those that were saved": lambda weight: {"network.weight": weight * (torch.arange(32) < 16)},
}


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize("has_checksum", [True, False])
def test_damaged_weights(head, cause, has_checksum):
    file = head / "model.safetensors"
    save_file(DAMAGE[cause](load_file(file)["network.weight"]), file, {"format": "pt"})
    if not has_checksum:
        without(head, "weights_checksum")
    with pytest.raises(AlignmentError, match=f"head is damaged: .*({cause})"):
        pipeline("word-alignment", model=str(head))


def test_missing_parts(head, tmp_path):
    shutil.copytree(head, tmp_path / "copy")
    (tmp_path / "copy/model.safetensors").unlink()
    with pytest.raises(AlignmentError, match="weights cannot be read"):
        pipeline("word-alignment", model=str(tmp_path / "copy"))
    without(head, "backbones")
    with pytest.raises(AlignmentError, match="lacks the `backbones`"):
        pipeline("word-alignment", model=str(head))


def test_a_full_disk_leaves_the_old_folder_whole(fitted, head, monkeypatch):
    def half_written(folder, *_, **__):
        (folder / "config.json").write_text("{")
        raise OSError(28, "No space left on device")

    before = {path.name: path.read_bytes() for path in head.iterdir()}
    monkeypatch.setattr(checkpoint, "save_model", half_written)
    with pytest.raises(AlignmentError, match=r"Cannot save to .*No space left"):
        fitted.save_pretrained(head)
    assert {path.name: path.read_bytes() for path in head.iterdir()} == before


def test_words_that_make_no_tokens_count_towards_the_limit(tiny_folder):
    words = ["a"] + ["\u200b"] * 3000
    (result,) = pipeline("word-alignment", model=tiny_folder("bert")).aligner.align([(words, words)])
    assert result.links == [(0, 0)] and result.matrix is None


def test_a_run_in_which_every_pair_is_too_long_fails(refused, marian, write, tmp_path):
    pairs = write("a.txt", f"{'door' * 3000} ||| b\n" * 2)
    assert "No valid pair" in refused("align", pairs, "--model", marian, "-o", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]
