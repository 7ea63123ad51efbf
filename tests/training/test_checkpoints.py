"""Checkpoints are quick to write, and a failed or damaged one costs no more than the steps since the one before."""

import errno

import pytest
import torch

from hf_nmt_align import Aligner, AlignmentError

from .helpers import ROWS, make_trainer, weights

SCHEDULE = {"max_steps": 3, "save_strategy": "steps", "save_steps": 1, "optim": "adamw_torch", "learning_rate": 0.01}


def test_the_heads_are_chosen_once_and_a_checkpoint_still_aligns(marian, tmp_path, monkeypatch):
    trainer = make_trainer(marian, tmp_path, eval_rows=ROWS, eval_strategy="steps", **SCHEDULE)
    steps, align = [], Aligner.align_quietly
    monkeypatch.setattr(Aligner, "align_quietly", lambda *call: steps.append(trainer.state.global_step) or align(*call))
    trainer.train()
    assert set(steps) == {3}
    steps.clear()
    trainer.save_model()
    assert not steps
    assert Aligner.load(tmp_path / "checkpoint-1").heads == tuple((1, head, 0) for head in range(4))


@pytest.mark.parametrize("name", ["optimizer.pt", "model.safetensors", "rng_state.pth"])
@pytest.mark.parametrize("by_name", [False, True])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(marian, tmp_path, caplog, name, by_name):
    whole = make_trainer(marian, tmp_path, **SCHEDULE)
    whole.train()
    damaged = tmp_path / "checkpoint-3" / name
    damaged.write_bytes(damaged.read_bytes()[:-100])
    resumed = make_trainer(marian, tmp_path, **SCHEDULE)
    resumed.train(str(damaged.parent) if by_name else True)
    assert caplog.text.count("is damaged") == 1 and name in caplog.text
    assert weights(resumed.model).equal(weights(whole.model))


def test_a_damaged_checkpoint_with_none_before_it_is_refused(marian, tmp_path):
    make_trainer(marian, tmp_path, **SCHEDULE).train()
    (tmp_path / "checkpoint-1/optimizer.pt").write_bytes(b"")
    with pytest.raises(AlignmentError, match=r"optimizer\.pt is damaged, and there is no earlier"):
        make_trainer(marian, tmp_path, **SCHEDULE).train(tmp_path / "checkpoint-1")


@pytest.mark.parametrize("failing", ["optimizer", "weights"])
def test_a_full_disk_gives_one_message_and_keeps_the_checkpoint_before(marian, tmp_path, monkeypatch, failing):
    trainer = make_trainer(marian, tmp_path, **SCHEDULE)
    save, save_weights = torch.save, trainer.model.save_pretrained

    def save_on_full_disk(value, path):
        save(value, "/dev/full" if "checkpoint-2/optimizer" in str(path) else path)

    def fail_at_step_two(*arguments, **options):
        if trainer.state.global_step == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        save_weights(*arguments, **options)

    if failing == "optimizer":
        monkeypatch.setattr(torch, "save", save_on_full_disk)
    else:
        monkeypatch.setattr(trainer.model, "save_pretrained", fail_at_step_two)
    with pytest.raises(
        AlignmentError, match=r"Cannot write .*checkpoint-2: .*(full|No space).* resume from .*checkpoint-1"
    ):
        trainer.train()
    assert [path.name for path in tmp_path.glob("checkpoint-*")] == ["checkpoint-1"]
