from math import log

import numpy as np
import pytest
from transformers import pipeline

from hf_nmt_align.core.contribution import label_words
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.methods import pmi

NAN = np.nan


def pair(source, target, links=()):
    return SentencePair(Sentence.from_tokenized(source), Sentence.from_tokenized(target), silver=frozenset(links))


CORPUS = [pair("a b", "x y", [(0, 0), (1, 1)]), pair("A c", "X z", [(0, 0), (1, 1)]), pair("b", "y z", [(0, 0)])]


@pytest.mark.parametrize("chunk", [1, 100])
@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        # Z = 10; C(x) = 4, C(y) = 3; C(a) = C(b) = 4
        ("cooccurrence", [[log(10 * 2 / 16), log(10 / 16), NAN], [log(10 / 12), log(10 * 2 / 12), NAN]]),
        ("links", [[log(5 * 2 / 4), NAN, NAN], [NAN, log(5 * 2 / 4), NAN]]),
        # y after x, z after x, z after y
        ("history", [[NAN, NAN], [log(3 * 1 / (1 * 2)), NAN]]),
    ],
)
def test_by_hand(monkeypatch, chunk, statistic, expected):
    monkeypatch.setattr(pmi, "_CHUNK", chunk)
    np.testing.assert_allclose(pmi.PMI(CORPUS, statistic).matrix(pair("a b unseen", "x y")), expected)


def test_links_are_source_first_and_history_looks_only_back():
    crossed = pair("a b c", "x y", [(2, 0), (0, 1)])
    np.testing.assert_allclose(pmi.PMI([crossed], "links").matrix(crossed), [[NAN, NAN, log(2)], [log(2), NAN, NAN]])
    assert np.isnan(pmi.PMI(CORPUS, "history").matrix(pair("a", "y x"))).all()


def test_the_model_free_split():
    (found,) = pmi.model_free_relevances(CORPUS, [pair("a", "x y")])
    assert label_words(found.lead, 0) == ["CFS", "CFT"]


def test_the_aligner_needs_no_model(cli, refused, write, marian):
    path = write("a.txt", "a b ||| y x\na c ||| x z\nb c ||| y z\n")
    for options in ([], ["--symmetrize", "intersect"]):
        assert cli("align", path, "--method", "pmi", *options).lines == ["0-1 1-0", "0-0 1-1", "0-0 1-1"]
    assert "no links" in refused("align", path, "--method", "pmi", "--over-links")
    assert pipeline("word-alignment", model=marian, method="pmi", corpus=path)("c a", "x z")["links"] == [
        [0, 1],
        [1, 0],
    ]
