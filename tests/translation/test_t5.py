"""The real t5-small."""

import pytest
from transformers import pipeline

from hf_nmt_align.translation.unknown_letters import with_letters_restored

from ..conftest import T5_SMALL

pytestmark = pytest.mark.slow

PARAGRAPH = (
    "The door is green. The house is old. We live there. My sister has a red car. "
    "It rains today. The children play in the garden. Tomorrow we go to Paris."
)


@pytest.fixture(scope="module")
def german():
    return pipeline("aligned-translation", model=T5_SMALL, src_lang="en", tgt_lang="de")


def test_a_paragraph_of_seven_sentences_with_no_target(t5_french):
    result = t5_french(PARAGRAPH, return_matrix=True)
    assert result["target"].count(".") == 7
    linked = {(result["source_words"][i], result["target_words"][j]) for i, j in result["links"]}
    assert {("green", "verte"), ("red", "rouge"), ("Paris", "Paris")} < linked
    assert result["matrix"][-2][2] == 0 < result["matrix"][-2][-2]


def test_tags_and_placeholders_with_no_target(t5_french):
    assert t5_french("Click <b>Save</b>, {name}.")["target"] == "Cliquez sur <b>Enregistrer</b>, {name}."


def test_a_typed_prefix_holds_for_every_sentence(t5_french):
    result = t5_french("translate English to German: The door is green. The house is old.")
    assert (result["target"], result["source_words"][0]) == ("Die Tür ist grün. Das Haus ist alt.", "The")


def test_each_sentence_is_explained_as_it_was_translated():
    explain = pipeline("word-contribution", model=T5_SMALL, tgt_lang="de")
    both, second = explain(["The door is green. We live there.", "We live there."])
    assert both["labels"][5:] == second["labels"]
    assert both["best_source"][5:] == [word + 5 for word in second["best_source"]]


def test_characters_that_the_model_lacks(german, t5_french):
    words = t5_french.aligner.drafter().translator.target_words
    assert with_letters_restored("<unk> No<unk>l, xq<unk>z", words, "fr") == "À Noël, xq<unk>z"
    assert german("The changes help Muñoz 😀")["target"] == "Die Änderungen helfen Muñoz 😀"


@pytest.mark.parametrize(
    ("source", "term", "expected"),
    [
        ("We sent a formal request.", ("request", "Bitte"), "eine formelle Bitte"),
        ("The summit was a success.", ("summit", "Gipfeltreffen"), "Das Gipfeltreffen"),
        ("His body was found.", ("body", "Leiche"), "Seine Leiche"),
    ],
)
def test_the_words_around_a_forced_term_agree(german, source, term, expected):
    result = german(source, terms=[term])
    assert expected in result["target"] and result["terms"][0]["forced"]
