import json
import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import pipeline

from hf_nmt_align import Aligner, AlignmentError
from hf_nmt_align.models import saving

from .. import tiny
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
    del config["word_alignment_head"][key]
    (folder / "config.json").write_text(json.dumps(config))


DAMAGE = {
    "do not fit": lambda weight: {"other": weight},
    "do not fit its": lambda weight: {"weight": weight[:4].clone()},
    "not numbers": lambda weight: {"weight": weight * torch.nan},
    "zero|not those that were saved": lambda weight: {"weight": weight * (torch.arange(32) < 16)},
}


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize("has_checksum", [True, False])
def test_damaged_weights(head, cause, has_checksum):
    file = head / "alignment_head.safetensors"
    save_file(DAMAGE[cause](load_file(file)["weight"]), file, {"format": "pt"})
    if not has_checksum:
        without(head, "weights_checksum")
    with pytest.raises(AlignmentError, match=f"head is damaged: .*({cause})"):
        pipeline("word-alignment", model=str(head))


def test_missing_parts(head, tmp_path):
    shutil.copytree(head, tmp_path / "copy")
    (tmp_path / "copy/alignment_head.safetensors").unlink()
    with pytest.raises(AlignmentError, match="weights cannot be read"):
        pipeline("word-alignment", model=str(tmp_path / "copy"))
    without(head, "backbones")
    with pytest.raises(AlignmentError, match="lacks the `backbones`"):
        pipeline("word-alignment", model=str(head))


def end_in_zeros(folder):
    """As a copy does that reserved the file's space, and was stopped."""
    content = (folder / "model.safetensors").read_bytes()
    half = len(content) // 2
    (folder / "model.safetensors").write_bytes(content[:half].ljust(len(content), b"\0"))


def lose_tokenizer_config(folder):
    (folder / "tokenizer_config.json").unlink()


@pytest.mark.parametrize("kind", ["marian", "bert"])
@pytest.mark.parametrize("has_head", [False, True], ids=["a saved model", "a head's backbone"])
@pytest.mark.parametrize(
    ("damage", "fault"), [(end_in_zeros, "ends in zeros"), (lose_tokenizer_config, "has no tokenizer_config.json")]
)
def test_a_damaged_backbone(tiny_folder, tmp_path, kind, has_head, damage, fault):
    align = pipeline("word-alignment", model=tiny_folder(kind))
    if has_head:
        align.fit(ROWS, epochs=1)
    align.save_pretrained(tmp_path, with_backbone=True)
    damage(next(tmp_path.glob("backbones/*")) if has_head else tmp_path)
    with pytest.raises(AlignmentError, match=f"is damaged: .*{fault}"):
        Aligner.load(tmp_path)
    with pytest.raises(AlignmentError, match=f"is damaged: .*{fault}"):
        pipeline("word-alignment", model=str(tmp_path))


def test_a_merged_model_that_is_saved_over_its_adapter_is_not_adapted_twice(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    adapted = get_peft_model(model, LoraConfig(r=2, target_modules=["q_proj", "k_proj"], init_lora_weights=False))
    adapted.save_pretrained(tmp_path)
    adapter = (tmp_path / "adapter_model.safetensors").read_bytes()
    merged = Aligner.load(adapted.merge_and_unload(), tokenizer=tokenizer, heads="1:0:0")
    merged.save(tmp_path)
    pair = "the green door", "die grüne Tür"
    again = pipeline("word-alignment", model=str(tmp_path)).aligner
    assert next(again.align([pair])).matrix == pytest.approx(next(merged.align([pair])).matrix, abs=1e-5)
    assert (tmp_path / "earlier-adapter-1/adapter_model.safetensors").read_bytes() == adapter


def test_a_full_disk_leaves_the_old_folder_whole(fitted, head, monkeypatch):
    def half_written(folder, *_, **__):
        (folder / "config.json").write_text("{")
        raise OSError(28, "No space left on device")

    before = {path.name: path.read_bytes() for path in head.iterdir()}
    monkeypatch.setattr(saving, "write_head_config", half_written)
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
