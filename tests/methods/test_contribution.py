import json

import numpy as np
import pytest
import torch
from transformers import pipeline

from hf_nmt_align.core.contribution import Contribution, Relevance
from hf_nmt_align.core.settings import AlignmentSettings

from .. import tiny
from ..conftest import T5_SMALL
from .reference import label_probabilities, merge, piece_words

SOURCE, TARGET = "sunflower seeds are cheap", "Sonnenblumenkerne sind unglaublich billig"


def test_labels_by_hand():
    nan = np.nan
    relevance = Relevance(
        np.array([[0.1, -0.2], [0.05, 0.30], [0.1, 0.0]]),
        np.array([[nan, nan, nan], [0.25, nan, nan], [0.2, 0.6, nan]]),
    )
    found = Contribution(np.array([1.5, -0.2, 4.0]), relevance)
    assert found.to_dict("relevance", 0.0) == {
        "labels": ["CFS", "CFS", "CFT"],
        "source_gain": [1.5, -0.2, 4.0],
        "relevance_labels": ["CFS", "CFS", "CFT"],
        "best_source": [0, 1, 0],
        "source_relevance": [0.1, 0.3, 0.1],
        "best_history": [None, 0, 1],
        "history_relevance": [0, 0.25, 0.6],
        "shares": {"CFS": 2 / 3, "CFT": 1 / 3, "undecided": 0},
    }
    assert found.labels("relevance", 0.1) == ["undecided", "undecided", "CFT"]
    assert found.labels("relevance", 0.6) == ["undecided"] * 3
    assert found.labels("source-gain", 0) == ["CFT", "CFT", "CFS"]
    assert found.labels("source-gain", 1) == ["undecided", "CFT", "CFS"]


def test_source_gain_equals_the_librarys_two_passes_in_a_padded_batch(family, tiny_folder):
    model, tokenizer = tiny.load(tiny_folder(family))
    explain = pipeline("word-contribution", model=tiny_folder(family), **tiny.LANGUAGES, criterion="source-gain")
    source_words, target_words = piece_words(explain, SOURCE, TARGET)
    inputs = tiny.library_inputs(family, tokenizer, SOURCE, TARGET)
    blind = inputs["input_ids"][:, source_words < 0]
    with torch.no_grad():
        seen, unseen = (model(ids, labels=inputs["labels"]).logits[0] for ids in (inputs["input_ids"], blind))
    by_piece = (seen.log_softmax(-1) - unseen.log_softmax(-1)).gather(1, inputs["labels"].T)[:, 0].numpy()
    expected = [by_piece[target_words == j].sum() for j in range(4)]
    _, result = explain([(tiny.ENGLISH[3], tiny.GERMAN[2]), (SOURCE, TARGET)])
    assert result["source_gain"] == pytest.approx(expected, abs=1e-3)
    assert explain(SOURCE, TARGET, criterion="relevance")["source_gain"] == pytest.approx(expected, abs=1e-3)


def test_source_gain_alone_adds_two_passes_however_long_the_pair(marian):
    explain = pipeline("word-contribution", model=marian, criterion="source-gain", heads="0:1:1")
    rows, translator = [], explain.aligner.scorer.need_translator()
    translator.layers[0].query.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0])))
    result = explain(tiny.ENGLISH[3], tiny.GERMAN[2])
    assert rows == [1, 1, 1]  # the third is for the links
    assert "source_relevance" not in result and len(result["labels"]) == len(result["target_words"])


@pytest.mark.slow
def test_by_source_gain_the_words_of_a_plain_translation_come_from_the_source(cli, write):
    pairs = write("a.txt", "The green door . ||| La porte verte .\n")
    run = cli("explain", pairs, "--model", T5_SMALL, "--tgt-lang", "fr")
    result = json.loads(run.out)
    assert (result["labels"][1:3], result["relevance_labels"][1:3]) == (["CFS", "CFS"], ["CFT", "CFT"])


def test_the_default_has_the_labels_of_source_gain_and_all_else_of_the_paper(marian):
    explain = pipeline("word-contribution", model=marian)
    usual, paper, gain = (explain(SOURCE, TARGET, criterion=one) for one in (None, "relevance", "source-gain"))
    assert usual == paper | {"labels": gain["labels"], "shares": gain["shares"]} != paper
    assert usual["relevance_labels"] == paper["labels"]


def test_a_saved_aligner_keeps_the_criterion_that_it_unlinked_by():
    assert AlignmentSettings.from_config({"format_version": 1, "unlink_cft": True}).criterion == "relevance"
    assert AlignmentSettings.from_config(AlignmentSettings(unlink_cft=True).to_config()).criterion == "source-gain"


@pytest.mark.parametrize("occlusion", ["piece", "word"])
def test_relevances_equal_a_plain_loop(family, tiny_folder, occlusion):
    model, tokenizer = tiny.load(tiny_folder(family))
    inputs = tiny.library_inputs(family, tokenizer, SOURCE, TARGET)
    explain = pipeline(
        "word-contribution", model=tiny_folder(family), **tiny.LANGUAGES, occlusion=occlusion, return_matrix=True
    )
    _, words = piece_words(explain, SOURCE, TARGET)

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
    explain = pipeline("word-contribution", model=T5_SMALL, src_lang="en", tgt_lang="fr", criterion="relevance")
    result = explain("Anna does not like Berlin", "Anna ne aime pas Berlin à cause de")
    labels = dict(zip(result["target_words"], result["labels"], strict=True))
    # Without its source or without "pas", "Berlin" loses nearly all of its probability.
    assert (labels["Anna"], labels["Berlin"], labels["de"]) == ("CFS", "undecided", "CFT")
    assert (result["best_source"][4], result["best_history"][7]) == (4, 6)
    own = explain("The door is green.", margin=0.999)
    assert own["target"] == "La porte est verte." and own["shares"]["undecided"] >= 0.8


@pytest.mark.parametrize("method", ["pooled-attention", "prediction-difference"])
def test_the_aligner_can_leave_cft_words_unlinked(t5_french, method):
    pair = "Anna does not like Berlin", "Anna ne aime pas Berlin à cause de"
    result = t5_french(*pair, method=method, unlink_cft=True, criterion="relevance")
    assert {"CFS", "CFT"} <= set(result["labels"])
    assert result["links"] == [
        [i, j] for i, j in t5_french(*pair, method=method)["links"] if result["labels"][j] != "CFT"
    ]


def test_only_words_past_the_margin_are_left_unlinked(marian):
    align = pipeline("word-alignment", model=marian, method="pooled-attention", unlink_cft=True, criterion="relevance")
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


def test_a_tie_and_noise_are_undecided():
    source = np.array([[1e-9], [0.9], [0.9], [-0.1], [0.001]])
    history = np.full((5, 5), np.nan)
    history[1:, 0] = 0.89995, 0.899, -0.2, 0.002
    result = Contribution(np.array([2.001, 1.999, 2.1, 1.9, np.nan]), Relevance(source, history)).to_dict(None, 0)
    assert result["relevance_labels"] == ["undecided", "undecided", "CFS", "undecided", "CFT"]
    assert result["labels"] == ["undecided", "undecided", "CFS", "CFT", "undecided"]
