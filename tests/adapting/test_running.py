"""How runs learn, store and resume, with a tiny random aligner."""

import json
import os
import socket
import subprocess
import sys

import datasets
import numpy as np
import pytest
from tqdm import tqdm
from transformers import pipeline

from hf_nmt_align import (
    Aligner,
    AlignmentError,
    AlignmentTrainer,
    AlignmentTrainingArguments,
    add_silver_links,
    draw_pairs,
)
from hf_nmt_align.methods.adapting import sample
from hf_nmt_align.methods.learned import Learned

from ..conftest import ROOT
from .helpers import lines, made_up, tiny_learner

ROWS = [{"source": row["source"], "target": row["target"]} for row in made_up(48)]


@pytest.fixture(scope="module")
def learner(tiny_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learner")
    tiny_learner(tiny_folder("bert")).save(folder)
    return str(folder)


@pytest.fixture
def read(monkeypatch, tmp_path):
    """The sources that the encoder reads for the corrector, with an empty cache."""
    monkeypatch.setenv("NMT_ALIGN_CACHE", str(tmp_path / "cache"))
    sources, levels = [], Learned.levels

    def spy(self, batch):
        sources.extend(pair.source.text for pair in batch.encoded.pairs)
        return levels(self, batch)

    monkeypatch.setattr(Learned, "levels", spy)
    return sources


def matrices(aligner, rows):
    return np.concatenate([result.matrix.ravel() for result in aligner.align(rows)])


def test_the_encoder_reads_each_pair_once_and_a_second_run_none(learner, read):
    aligner = Aligner.load(learner, adapt=True)
    first = matrices(aligner, ROWS + ROWS[:5])
    assert sorted(read) == sorted(" ".join(row["source"]) for row in ROWS)
    assert np.array_equal(matrices(aligner, ROWS + ROWS[:5]), first) and len(read) == len(ROWS)
    assert abs(first - matrices(aligner.with_options(adapt=False), ROWS + ROWS[:5])).max() > 0.01


def test_a_huge_corpus_is_learnt_from_a_sample_and_aligned_whole(learner, read, monkeypatch):
    monkeypatch.setattr(sample, "MAX_PAIRS", 20)
    align = pipeline("word-alignment", model=learner)
    adapted = matrices(align.aligner.with_options(adapt=True), ROWS)
    assert len(read) == len(set(read)) == len(ROWS)
    assert align.fit(ROWS) == {"pairs": 20, "held_out_pairs": 0}
    assert matrices(align.aligner.with_options(adapt=False), ROWS) == pytest.approx(adapted, abs=0.02)


@pytest.mark.slow
def test_a_fitted_folder_aligns_single_pairs_as_adapt_does_and_holds_no_text(cli, learner, write, tmp_path):
    text, folder = write("a.txt", lines(ROWS)), tmp_path / "fitted"
    assert json.loads(cli("fit", text, "--model", learner, "-o", folder).out) == {"pairs": 48, "held_out_pairs": 0}
    run = cli("align", text, "--model", learner, "--adapt", "--format", "jsonl", "--matrix")
    alone = pipeline("word-alignment", model=str(folder))(ROWS[3], return_matrix=True)
    assert np.array(alone["matrix"]) == pytest.approx(np.array(json.loads(run.lines[3])["matrix"]), abs=0.02)
    assert not any(ROWS[0]["target"][0].encode() in path.read_bytes() for path in folder.iterdir())

    again = cli("align", text, "--model", folder, "--adapt", "--format", "jsonl")
    assert (
        again.out == cli("align", text, "--model", folder, "--no-adapt", "--format", "jsonl").out
    )  # not counted twice
    assert "48 sentence pairs" in (folder / "README.md").read_text()

    more = write("b.txt", lines(made_up(10, seed=1)))
    assert cli("fit", more, "--model", folder, "-o", folder).code == 0
    assert Aligner.load(folder).model.learnt.counts.pairs == 58
    Aligner.load(learner).save(folder)
    assert not (folder / "corpus_counts.safetensors").exists()


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-4] + b"\7\0\0\0", None])
def test_damaged_counts_are_refused(learner, tmp_path, damage):
    align, path = pipeline("word-alignment", model=learner), tmp_path / "corpus_counts.safetensors"
    align.fit(ROWS[:4])
    align.save_pretrained(tmp_path)
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(AlignmentError, match="is damaged: its corpus's counts"):
        Aligner.load(tmp_path)


def test_bad_pairs_keep_their_lines_and_a_long_one_is_aligned_in_parts(cli, learner, write):
    long = {side: ROWS[0][side] * 5 for side in ("source", "target")}
    text = write("a.txt", lines(ROWS[:3]) + "a |||\n" + lines([long]))
    run = cli("align", text, "--model", learner, "--adapt", "--threshold", 0)
    assert list(map(bool, run.lines)) == [True, True, True, False, True] and run.err.count("line 4") == 1


def test_a_run_that_stops_while_it_learns_goes_on(cli, learner, write, read, tmp_path, monkeypatch):
    arguments = "align", write("a.txt", lines(ROWS)), "--model", learner, "--adapt", "-o", tmp_path / "out.jsonl"
    spy = Learned.levels

    def failing(self, batch):
        if len(read) >= 32:  # one window
            raise OSError("stopped")
        return spy(self, batch)

    monkeypatch.setattr(Learned, "levels", failing)
    assert cli(*arguments).code == 1
    monkeypatch.setattr(Learned, "levels", spy)
    assert cli(*arguments).code == 0 and len(read) == len(ROWS)
    monkeypatch.setenv("NMT_ALIGN_CACHE", str(tmp_path / "another"))
    assert cli(*arguments[:-2], "--format", "jsonl").out == (tmp_path / "out.jsonl").read_text()


@pytest.mark.slow
def test_two_processes_write_what_one_does(cli, learner, write, tmp_path):
    arguments = ["align", write("a.txt", lines(made_up(100))), "--model", learner, "--adapt", "--format", "jsonl"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "--master-addr=127.0.0.1", f"--master-port={server.getsockname()[1]}"
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address, "-m", "hf_nmt_align"]
    own = {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT), "NMT_ALIGN_CACHE": str(tmp_path / "cache")}
    printed = subprocess.check_output([*launcher, *arguments], env=os.environ | own, text=True, timeout=200)
    assert printed == cli(*arguments).out


def test_what_cannot_learn_says_so(refused, learner, marian, tiny_folder, write):
    text = write("a.txt", lines(ROWS))
    for options in (["--model", marian], ["--model", tiny_folder("bert")], ["--model", learner, "--method", "pmi"]):
        assert "cannot learn from a corpus" in refused("align", text, "--adapt", *options)
    align = pipeline("word-alignment", model=learner, adapt=True)
    with pytest.raises(AlignmentError, match="must be read twice"):
        align(iter(ROWS))
    with pytest.raises(AlignmentError, match="must be True, False or None"):
        align(ROWS, adapt="no")


def test_a_stream_with_a_length_loses_no_pair(learner):
    align = pipeline("word-alignment", model=learner)
    for run in (align, align.aligner.align):
        assert len(list(run(tqdm(iter(ROWS), total=len(ROWS), disable=True)))) == len(ROWS)


def test_a_page_of_a_few_pairs_is_learnt_from_all(learner, read):
    draw_pairs(ROWS, align=Aligner.load(learner, adapt=True), max_pairs=2)
    assert len(read) == len(ROWS)


def test_the_splits_of_a_dataset_are_one_corpus(learner):
    align = pipeline("word-alignment", model=learner, adapt=True, threshold=0.0)
    splits = {"test": datasets.Dataset.from_list(ROWS[:8]), "train": datasets.Dataset.from_list(ROWS[8:])}
    together = [result["score"] for result in align(ROWS)[:8]]
    assert align(datasets.DatasetDict(splits))["test"]["score"][:] == pytest.approx(together, abs=1e-5)
    assert align(splits["test"])["score"][:] != pytest.approx(together, abs=1e-5)


def test_silver_links_are_learnt_from_their_corpus(learner):
    aligner, dataset = Aligner.load(learner), datasets.Dataset.from_list(ROWS)
    plain = aligner.with_options(adapt=False)
    aligner = aligner.with_options(threshold=float(np.median(matrices(aligner.with_options(adapt=True), ROWS))))
    adapted = [list(map(list, result.links)) for result in aligner.with_options(adapt=True).align(ROWS)]
    assert add_silver_links(dataset, aligner)["silver_links"][:] == adapted
    assert (
        add_silver_links(dataset, plain.with_options(threshold=aligner.settings.threshold))["silver_links"] != adapted
    )


@pytest.mark.parametrize("streams", [False, True])
def test_the_trainers_priors_are_learnt_from_the_training_set(learner, marian, tmp_path, monkeypatch, streams):
    known, align = [], Aligner.align_window

    def spy(self, pairs, progress=None):
        if self.can_learn:
            known.append(self.model.learnt and self.model.learnt.counts.pairs)
        return align(self, pairs, progress)

    monkeypatch.setenv("NMT_ALIGN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Aligner, "align_window", spy)
    words = ["the", "door", "green", "open", "is", "a"]
    rows = [{"source": [a, b], "target": ["die", "Tür"]} for a in words for b in words]
    dataset = datasets.Dataset.from_list(rows[:30])
    args = AlignmentTrainingArguments(str(tmp_path / "run"), max_steps=1, use_cpu=True, save_strategy="no")
    training = dataset.to_iterable_dataset() if streams else dataset
    trainer = AlignmentTrainer(marian, args, train_dataset=training, silver_aligner=learner)
    trainer.train()
    known_in_training = len(known)
    trainer.evaluate(rows[30:])
    assert set(known) == {30} and 0 < known_in_training < len(known)
