"""Training under the precisions, adapters and wrappers that users bring."""

import json

import peft
import pytest
import torch
import transformers as hf

from hf_nmt_align import Aligner, AlignmentError, AlignmentTrainer, AlignmentTrainingArguments

from .. import tiny
from .helpers import ONE_STEP, QUIET, ROWS, assert_same_update, make_trainer, update, weights

PAIR = "the green door", "die grüne Tür"


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_half_precision_checkpoint_is_trained_in_float32(marian, tmp_path, caplog, dtype):
    model, tokenizer = tiny.load(marian, dtype=dtype)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    adam = {"optim": "adamw_torch", "learning_rate": 1e-5}
    trainer = make_trainer(tmp_path, tmp_path / "run", **adam)
    assert "to float32" in caplog.text
    assert update(trainer).abs().max().item() == pytest.approx(1e-5, rel=0.05)  # Adam's first step is the rate itself
    trainer.save_model()
    assert tiny.load(tmp_path / "run")[0].dtype == torch.float32


def test_a_zero_start_embedding_stays_zero_and_any_other_is_trained(marian, tiny_folder, tmp_path):
    for folder, is_zero in ((marian, True), (tiny_folder("bart"), False)):
        trainer = make_trainer(folder, tmp_path, optim="adamw_torch", learning_rate=0.01, max_steps=2)
        start = trainer.model.get_decoder().embed_tokens.weight[trainer.model.config.decoder_start_token_id]
        before = start.detach().clone()
        trainer.train()
        assert (not before.any(), start.equal(before)) == (is_zero, is_zero)


def lora_config():
    return peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["q_proj", "k_proj"], r=2)


def lora(model):
    return peft.get_peft_model(model, lora_config())


def lora_by_transformers(model):
    model.add_adapter(lora_config())
    return model


@pytest.mark.slow
@pytest.mark.parametrize("adapt", [lora, lora_by_transformers])
def test_a_lora_folder_loads_everywhere_and_keeps_its_guided_heads(cli, marian, write, tmp_path, adapt):
    model, tokenizer = tiny.load(marian)
    folder = tmp_path / "run"
    args = AlignmentTrainingArguments(str(folder), **QUIET, **ONE_STEP, alignment_units="0:1:1,2:3:0")
    trainer = AlignmentTrainer(adapt(model), args, None, ROWS, None, tokenizer)
    trainer.train()
    trainer.save_model()
    (expected,) = trainer.current_aligner().align([PAIR])
    (untrained,) = Aligner.load(marian, heads="0:1:1,2:3:0").align([PAIR])
    assert abs(expected.matrix - untrained.matrix).max() > 1e-3

    inputs = tokenizer(PAIR[0], text_target=PAIR[1], return_tensors="pt")
    for loaded in (tiny.load(folder)[0], peft.AutoPeftModelForSeq2SeqLM.from_pretrained(folder)):
        torch.testing.assert_close(loaded(**inputs).logits, trainer.model.eval()(**inputs).logits)
    for aligner in (Aligner.load(folder), hf.pipeline("word-alignment", model=str(folder)).aligner):
        assert aligner.heads == ((0, 1, 1), (2, 3, 0))
        assert next(aligner.align([PAIR])).matrix == pytest.approx(expected.matrix, abs=1e-5)
    printed = cli("align", write("a.txt", " ||| ".join(PAIR)), "--model", folder, "--format", "jsonl").out
    assert json.loads(printed)["links"] == expected.to_dict()["links"]


@pytest.mark.slow
def test_a_compiled_model_makes_the_same_update_and_is_saved(marian, tmp_path):
    trainer = make_trainer(marian, tmp_path, eval_rows=ROWS, torch_compile=True, torch_compile_backend="eager")
    assert_same_update(update(make_trainer(marian, tmp_path)), update(trainer))
    assert trainer.evaluate()["eval_alignment_loss"] > 0
    trainer.save_model()
    assert weights(tiny.load(tmp_path)[0]).equal(weights(trainer.model))


def test_an_adapter_of_virtual_tokens_is_refused(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    model = peft.get_peft_model(model, peft.PromptTuningConfig(task_type="SEQ_2_SEQ_LM", num_virtual_tokens=3))
    with pytest.raises(AlignmentError, match="virtual tokens"):
        AlignmentTrainer(model, AlignmentTrainingArguments(str(tmp_path), **QUIET), None, ROWS, None, tokenizer)


def test_a_launchers_fsdp_is_refused_before_the_data_is_read(tmp_path, monkeypatch):
    args = AlignmentTrainingArguments(str(tmp_path), **QUIET)
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    with pytest.raises(AlignmentError, match="FSDP is not supported"):
        AlignmentTrainer("./absent", args, train_dataset=ROWS)


def test_fsdp_is_refused_at_the_start(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    args = AlignmentTrainingArguments(str(tmp_path), **QUIET)
    args.fsdp = True  # as the arguments have it in a distributed run
    with pytest.raises(AlignmentError, match="FSDP is not supported"):
        AlignmentTrainer(model, args, None, ROWS, None, tokenizer)


@pytest.mark.slow
def test_a_model_that_the_user_has_sharded_is_refused_too(marian, tmp_path, monkeypatch):
    from torch.distributed.fsdp import fully_shard

    model, tokenizer = tiny.load(marian)
    args = AlignmentTrainingArguments(str(tmp_path), **QUIET)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        fully_shard(model, mesh=torch.distributed.init_device_mesh("cpu", (1,)))
        with pytest.raises(AlignmentError, match="FSDP is not supported"):
            AlignmentTrainer(model, args, None, ROWS, None, tokenizer)
    finally:
        torch.distributed.destroy_process_group()
