"""`train finetune` from end to end, and the folder that it leaves: a model with a link head inside."""

import json
import shutil
from dataclasses import replace

import pytest
from transformers import pipeline

from hf_nmt_align import Aligner, run_recipe
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models.pair_tokenizer import Direction
from hf_nmt_align.training.reading import Case, score_of
from hf_nmt_align.training.scores import table, warn_if_worse

from .. import tiny
from ..conftest import ROOT, T5_SMALL
from ..fitting.test_learned import rows

pytestmark = pytest.mark.slow
TEST = rows(10, seed=1)


def links(model, **options):
    return [result["links"] for result in pipeline("word-alignment", model=model, **options)(TEST)]


@pytest.fixture(scope="module")
def run(tiny_folder, tmp_path_factory):
    """The links follow a house convention, which a link head learns and two updates of attention cannot."""
    folder = tmp_path_factory.mktemp("finetune")
    (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows(400)))
    options = {"train": folder / "train.jsonl", "max_steps": 2, "generation_max_length": 4, "use_cpu": True}
    return folder / "run", run_recipe("finetune", model=tiny_folder("marian"), output_dir=folder / "run", **options)


def test_it_scores_before_and_after_and_the_folder_aligns_by_the_better_reading(run):
    folder, scores = run
    assert {"before_eval_silver_aer", "before_eval_bleu", "before_eval_translation_loss", "eval_bleu"} <= scores.keys()
    assert scores["eval_silver_aer"] == scores["eval_learned_silver_aer"] < scores["eval_attention_silver_aer"] - 10
    assert Aligner.load(folder).settings.method == "learned"
    assert links(str(folder)) == links(str(folder), method="learned") != links(str(folder), method="attention")


def test_the_model_alone_is_a_plain_one_that_aligns_by_attention(run, tmp_path, caplog):
    model, tokenizer = tiny.load(run[0])
    assert model.generate(**tokenizer("the door", return_tensors="pt"), max_new_tokens=2).shape == (1, 3)
    assert links(model, tokenizer=tokenizer) == links(str(run[0]))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert links(str(tmp_path)) == links(str(run[0]), method="attention")
    assert "Going on without the link head" in caplog.text


def test_a_moved_or_saved_again_folder_keeps_both_readings(run, tmp_path):
    shutil.copytree(run[0], tmp_path / "moved")
    Aligner.load(run[0]).save(tmp_path / "saved")
    for copy in ("moved", "saved"):
        for method in (None, "attention"):
            assert links(str(tmp_path / copy), method=method) == links(str(run[0]), method=method)
    assert str(run[0].parent) not in (run[0] / "config.json").read_text()


def test_an_option_of_attention_chooses_attention(run):
    assert links(str(run[0]), heads="0:1:1") == links(str(run[0]), method="attention", heads="0:1:1")


def test_a_head_is_not_used_with_weights_that_have_changed(run, caplog):
    model, tokenizer = tiny.load(run[0])
    model.get_decoder().layers[0].fc1.weight.data += 0.1
    assert Aligner.load(model, tokenizer=tokenizer).settings.method == "attention"
    assert "changed since the head was fitted" in caplog.text


def test_the_manuals_command_leaves_a_real_model_no_worse(cli, t5_french, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs, gold = ROOT / "examples/en-fr.txt", ROOT / "examples/en-fr.links"
    options = "--model", T5_SMALL, "--tgt_lang", "fr", "--train", pairs, "--test", pairs, "--test_gold_links", gold
    trained = cli("train", "finetune", *options)
    scores = json.loads(trained.out)
    assert scores["test_aer"] <= scores["before_test_aer"] < 20
    assert table(scores) in trained.err
    assert Aligner.load("runs/finetune").heads == t5_french.heads


def test_scoring_does_not_warn_of_unknown_words_at_every_evaluation(t5_french, caplog):
    pair = SentencePair(Sentence.from_raw("door"), Sentence.from_raw("門"), silver=[(0, 0)])
    score_of(aligner := replace(t5_french.aligner), [Case(pair, Direction("en", "fr"))])
    assert not caplog.messages
    next(aligner.align([pair]))
    assert "unknown to the model" in caplog.text


def test_a_pair_that_is_too_long_for_one_pass_is_scored_as_align_links_it(marian):
    source, target = (
        Sentence.from_tokenized(f"{text} " * 30) for text in ("the door is open .", "die Tür ist offen .")
    )
    aligner = Aligner.load(marian, heads="0:1:1", decoder="map")
    (result,) = aligner.align([SentencePair(source, target)])
    pair = SentencePair(source, target, silver=frozenset(result.links))
    assert result.links and score_of(aligner, [Case(pair, Direction())]).aer == 0


def test_the_table_and_its_warning(caplog):
    scores = {"before_eval_aer": 6.0, "eval_aer": 33.8, "before_eval_bleu": 30.0, "eval_bleu": 29.5}
    rows = [row.split() for row in table(scores | {"eval_translation_loss": 1.5}).splitlines()[1:]]
    assert [row[-2:] for row in rows] == [["6.0", "33.8"], ["loss", "1.500"], ["30.0", "29.5"]]
    warn_if_worse(scores)
    assert caplog.messages == ["Training made this worse: Dev set, AER against gold links, from 6.00 to 33.80."]
