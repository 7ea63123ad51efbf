import json

import numpy as np
import pytest
from transformers import pipeline

from hf_nmt_align.core.contribution import Contribution
from hf_nmt_align.core.sentences import Sentence, SentencePair

from .. import tiny
from ..conftest import T5_SMALL
from .reference import label_probabilities, merge

SOURCE, TARGET = "sunflower seeds are cheap", "Sonnenblumenkerne sind unglaublich billig"


def test_labels_by_hand():
    nan = np.nan
    found = Contribution(
        np.array([[0.1, -0.2], [0.05, 0.30], [0.1, 0.0]]),
        np.array([[nan, nan, nan], [0.25, nan, nan], [0.2, 0.6, nan]]),
    )
    assert found.to_dict(0.0) == {
        "labels": ["CFS", "CFS", "CFT"],
        "best_source": [0, 1, 0],
        "source_relevance": [0.1, 0.3, 0.1],
        "best_history": [None, 0, 1],
        "history_relevance": [0, 0.25, 0.6],
        "shares": {"CFS": 2 / 3, "CFT": 1 / 3, "undecided": 0},
    }
    assert found.to_dict(0.1)["labels"] == ["undecided", "undecided", "CFT"]
    assert found.to_dict(0.6)["labels"] == ["undecided"] * 3


@pytest.mark.parametrize("occlusion", ["piece", "word"])
def test_relevances_equal_a_plain_loop(family, tiny_folder, occlusion):
    model, tokenizer = tiny.load(tiny_folder(family))
    inputs = tiny.library_inputs(family, tokenizer, SOURCE, TARGET)
    explain = pipeline(
        "word-contribution", model=tiny_folder(family), **tiny.LANGUAGES, occlusion=occlusion, return_matrix=True
    )
    words = np.array(
        explain.aligner.models.encode(SentencePair(Sentence.from_raw(SOURCE), Sentence.from_raw(TARGET))).target.words
    )

    whole, drops = label_probabilities(model, inputs), np.zeros((len(words), len(words)))
    for position in np.flatnonzero(words >= 0):
        removed = np.flatnonzero(words == words[position]) if occlusion == "word" else np.array([position])
        if position == removed[0]:
            drops[:, position] = whole - label_probabilities(
                model, inputs, model.get_decoder().embed_tokens, removed + 1
            )
    expected = np.tril(merge(drops, words, words), -1)

    result = explain(SOURCE, TARGET)
    assert np.array(result["history_matrix"]) == pytest.approx(expected, abs=min(1e-5, abs(expected).max() / 100))
    align = pipeline(
        "word-alignment",
        model=tiny_folder(family),
        **tiny.LANGUAGES,
        method="prediction-difference",
        occlusion=occlusion,
    )
    assert result["matrix"] == align(SOURCE, TARGET, return_matrix=True)["matrix"]


@pytest.mark.slow
def test_a_real_model_takes_names_from_the_source_and_idioms_from_the_history():
    explain = pipeline("word-contribution", model=T5_SMALL, src_lang="en", tgt_lang="fr")
    result = explain("Anna does not like Berlin", "Anna ne aime pas Berlin à cause de")
    labels = dict(zip(result["target_words"], result["labels"], strict=True))
    assert (labels["Anna"], labels["Berlin"], labels["de"]) == ("CFS", "CFS", "CFT")
    assert (result["best_source"][4], result["best_history"][7]) == (4, 6)
    own = explain("The door is green.", margin=0.999)
    assert own["target"] == "La porte est verte." and own["shares"]["undecided"] >= 0.8


@pytest.mark.parametrize("method", ["pooled-attention", "prediction-difference"])
def test_the_aligner_can_leave_cft_words_unlinked(t5_french, method):
    pair = "Anna does not like Berlin", "Anna ne aime pas Berlin à cause de"
    result = t5_french(*pair, method=method, unlink_cft=True)
    assert {"CFS", "CFT"} <= set(result["labels"])
    assert result["links"] == [
        [i, j] for i, j in t5_french(*pair, method=method)["links"] if result["labels"][j] != "CFT"
    ]


def test_only_words_past_the_margin_are_left_unlinked(marian):
    align = pipeline("word-alignment", model=marian, method="pooled-attention", unlink_cft=True)
    pair = "door", tiny.GERMAN[2]
    close, wide = align(*pair), align(*pair, margin=0.99)
    assert {"CFS", "CFT"} <= set(close["labels"]) and set(wide["labels"]) == {"undecided"}
    assert close["links"] == [[0, j] for j, label in enumerate(close["labels"]) if label != "CFT"]
    assert wide["links"] == [[0, j] for j in range(len(wide["labels"]))]


def test_the_command_and_odd_targets(cli, marian, write):
    run = cli(
        "explain",
        write("a.txt", "the door ||| Tür\n\nthe door ||| die \u200b Tür\n\u200b ||| \u200b\n"),
        "--model",
        marian,
    )
    single, gap, blank = (json.loads(line) for line in run.lines if line)
    assert (run.lines[1], single["best_history"], single["history_relevance"]) == ("", [None], [0])
    assert (gap["labels"][1], gap["best_source"][1], gap["best_history"][2]) == ("undecided", None, 0)
    assert (blank["labels"], blank["links"]) == (["undecided"], [])
