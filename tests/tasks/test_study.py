import json
import re

import numpy as np
import pytest
import sacrebleu

from hf_nmt_align.core.pharaoh import format_pharaoh, parse_pharaoh
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.methods.prediction_difference import PredictionDifference
from hf_nmt_align.models.seq2seq import Seq2SeqTranslator
from hf_nmt_align.tasks.study import analyses

from ..training.helpers import ROWS


def pair(target, gold):
    return SentencePair(Sentence.from_tokenized("a b c d"), Sentence.from_tokenized(target), gold=parse_pharaoh(gold))


def test_the_class_table_by_hand():
    links, statistical = [[(0, 0), (1, 1), (0, 2), (3, 3)]], [[(0, 0), (2, 2)]]
    rows = analyses.class_table(
        [pair("w x y z", "0-0 1p1 2-2 3-3")], [[0.5, 0.05, -0.5, -0.05]], links, statistical, ["W z."], [0, 0.1, 0.9]
    )
    assert [list(row.values()) for row in rows] == [
        ["All", 0, 100, pytest.approx(200 / 7), 20, 75, 50],
        ["CFS", 0, 50, 0, 0, 50, 50],
        ["CFT", 0, 50, 50, pytest.approx(100 / 3), 100, 50],
        ["CFS", 0.1, 25, 0, 0, 100, 100],
        ["CFT", 0.1, 25, 100, 0, 100, 0],
        ["CFS", 0.9, 0, None, None, None, None],
        ["CFT", 0.9, 0, None, None, None, None],
    ]


def test_bleu_is_sacrebleus():
    references, translations = (
        ["the cat sat on the mat .", "a dog ran far away"],
        ["The cat sat on a mat.", "a dog ran"],
    )
    statistics = analyses.bleu_statistics(translations, [pair(reference, "") for reference in references])
    assert analyses.bleu_of(statistics.sum(0)) == pytest.approx(
        sacrebleu.corpus_bleu(translations, [references], lowercase=True).score
    )


def test_correlation_is_negative_where_the_better_translator_aligns_better():
    pairs = [pair("w x y z", "0-0 1-1")] * 5
    good = analyses.bleu_statistics(["w x y z"] * 5, pairs), [[(0, 0), (0, 1)]] * 5
    bad = analyses.bleu_statistics(["w x q z"] * 5, pairs), [[(1, 0), (1, 1)]] * 5
    result = analyses.correlation(pairs, [good, bad], [[1, -1, 0, 0]] * 5)
    assert result["pearson"] == {"All": None, "CFS": pytest.approx(-1), "CFT": pytest.approx(1)}


@pytest.mark.slow
def test_the_command_agrees_with_align_and_resumes(cli, tiny_folder, write, tmp_path, monkeypatch):
    test = write(
        "test.txt",
        "".join(
            f"{r['source']} ||| {r['target']} ||| {format_pharaoh(map(tuple, r['silver_links']))}\n" for r in ROWS[:5]
        ),
    )
    corpus = write("corpus.txt", "".join(f"{row['source']} ||| {row['target']}\n" for row in ROWS))
    models = "--model", tiny_folder("marian"), "--model", tiny_folder("bart")
    arguments = "study", test, *models, "--corpus", corpus, "--sample-sizes", "1,2", "--sample-pairs", 2, "-o", tmp_path
    run = cli(*arguments)
    assert run.code == 0, run.err
    study = json.loads((tmp_path / "study.json").read_text())

    def aer(*options):
        return json.loads(
            cli("score", test, write("links", cli("align", test, *models[:2], *options).out), "--json").out
        )["aer"]

    assert (study["test_pairs"], study["corpus_pairs"], len(study["methods"])) == (5, 3, 7)
    for method in ("attention", "pooled-attention", "prediction-difference"):
        assert study["methods"][method]["aer"] == aer("--method", method)
    assert np.shape(study["heads"]["by_head"]) == (2, 3, 4)
    assert study["heads"]["by_head"][1][0][2] == aer("--heads", "0:2:1", "--decoder", "map")
    assert [len(size["aer"]) for size in study["sampling"]["sizes"]] == [3, 3]
    page = (tmp_path / "report.html").read_text()
    assert study["warnings"] == list(dict.fromkeys(re.findall("warning: (.*)", run.err))) != []
    assert 'src="data:image/png' in page and not re.search(r"https?://", page)

    for kind, name in (
        (Seq2SeqTranslator, "_run_encoder"),
        (Seq2SeqTranslator, "generate"),
        (PredictionDifference, "relevances"),
    ):
        monkeypatch.setattr(kind, name, None)
    assert cli(*arguments, "--margins", "0.02").code == 0
    again = json.loads((tmp_path / "study.json").read_text())
    assert again["classes"][1]["margin"] == 0.02 and again | {"classes": None} == study | {"classes": None}


def test_it_needs_gold(refused, write, tmp_path):
    assert "needs gold links" in refused("study", write("a.txt", "a ||| x\n"), "--model", "./absent", "-o", tmp_path)
