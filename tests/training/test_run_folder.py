"""A run never overwrites work that is not its own."""

import json
import shutil
from pathlib import Path

import peft
import pytest
import torch
from transformers import pipeline

from hf_nmt_align import Aligner, AlignmentError, run_recipe
from hf_nmt_align.training.run_folder import claimed

from .. import tiny
from .helpers import ONE_STEP, QUIET, ROWS, make_trainer


def content(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def train(marian, write):
    corpus = write("train.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS))
    recipe = write("recipe.yaml", json.dumps(ONE_STEP | QUIET | {"model": marian, "train": corpus}))
    return lambda output, **options: run_recipe(recipe, output_dir=output, **options)


@pytest.mark.parametrize("held", ["the same model", "another model", "a head"])
def test_a_folder_with_other_work_is_refused(train, marian, tmp_path, held):
    folder = tmp_path / "out"
    if held == "a head":
        align = pipeline("word-alignment", model=marian)
        align.fit(ROWS, "explicit", epochs=1)
        align.save_pretrained(folder)
        with pytest.raises(AlignmentError, match="holds a fitted head"):
            make_trainer(marian, folder)
    else:
        shutil.copytree(marian, folder)
    before = content(folder)
    with pytest.raises(AlignmentError, match="would overwrite"):
        train(folder, model=folder if held == "the same model" else marian)
    assert content(folder) == before


@pytest.mark.parametrize("save_strategy", ["no", "steps"])
def test_a_finished_run_refuses_other_data_and_other_options(train, tmp_path, save_strategy):
    train(tmp_path / "out", save_strategy=save_strategy)
    before = content(tmp_path / "out")
    with pytest.raises(AlignmentError, match="`seed` = None, not 1"):
        train(tmp_path / "out", save_strategy=save_strategy, seed=1)
    (tmp_path / "train.jsonl").write_text(json.dumps(ROWS[0]))
    with pytest.raises(AlignmentError, match=r"train\.jsonl has changed"):
        train(tmp_path / "out", save_strategy=save_strategy)
    assert content(tmp_path / "out") == before


def test_a_second_run_is_refused_and_a_failed_one_leaves_nothing(train, tmp_path):
    with claimed(tmp_path / "out"), pytest.raises(AlignmentError, match="Another run is writing"):
        train(tmp_path / "out")
    with pytest.raises(AlignmentError, match="Cannot load"):
        train(tmp_path / "out", model="./absent")
    assert not (tmp_path / "out").exists()


@torch.no_grad()
def test_a_merged_model_in_its_adapters_folder_loads_as_itself(marian, tmp_path):
    base, tokenizer = tiny.load(shutil.copytree(marian, tmp_path / "base"))
    config = peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["q_proj"], init_lora_weights=False)
    adapted = peft.get_peft_model(base, config)
    with pytest.raises(AlignmentError, match="holds a model, which an adapter would overwrite"):
        Aligner.load(adapted, tokenizer=tokenizer).save(tmp_path / "base")
    Aligner.load(adapted, tokenizer=tokenizer).save(tmp_path / "out")
    adapter = (tmp_path / "out/adapter_model.safetensors").read_bytes()
    merged = adapted.merge_and_unload().eval()
    Aligner.load(merged, tokenizer=tokenizer).save(tmp_path / "out")
    inputs = tokenizer("the door", text_target="die Tür", return_tensors="pt")
    torch.testing.assert_close(tiny.load(tmp_path / "out")[0](**inputs).logits, merged(**inputs).logits)
    assert (tmp_path / "out/earlier-adapter-1/adapter_model.safetensors").read_bytes() == adapter
