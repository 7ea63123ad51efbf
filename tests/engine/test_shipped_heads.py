"""What the two shipped aligners promise, on their real encoders."""

import numpy as np
import pytest
from transformers import pipeline

from hf_nmt_align import Aligner, AlignmentError

from ..conftest import ROOT

pytestmark = pytest.mark.slow
PAIRS = [tuple(line.split(" ||| ")) for line in (ROOT / "examples/en-fr.txt").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module", params=[None, "fast"])
def aligner(request):
    return Aligner.load(request.param)


def one(aligner, source, target):
    return next(aligner.align([(source, target)]))


def test_the_main_example(aligner):
    assert one(aligner, "The green door.", "La porte verte.").links == [(0, 0), (1, 2), (2, 1), (3, 3)]


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        (("הַמֶּ֣לֶךְ בָּנָ֔ה בַּ֖יִת גָּד֑וֹל", "The king built a big house"), ("המלך בנה בית גדול", "The king built a big house")),
        (("كَتَبَ الوَلَدُ رِسَالَةً", "The boy wrote a letter"), ("كتب الولد رسالة", "The boy wrote a letter")),
        (
            ("FRESH BREAD IS SOLD HERE", "TÄÄLLÄ MYYDÄÄN TUORETTA LEIPÄÄ"),
            ("Fresh bread is sold here", "Täällä myydään tuoretta leipää"),
        ),
    ],
)
def test_marks_and_capitals_change_nothing(aligner, odd, plain):
    found, expected = one(aligner, *odd), one(aligner, *plain)
    assert found.scored_links == expected.scored_links and found.score > 0.7
    assert found.source_words == odd[0].split()


def test_repeats_are_linked_in_order(aligner):
    assert one(aligner, "yes " * 10, "sí " * 10).links == [(k, k) for k in range(10)]


def test_one_word_pairs_are_told_apart(aligner):
    assert one(aligner, "dog", "Hund").score > 0.8 > 0.2 > one(aligner, "dog", "Regierung").score


def test_unknown_words_are_counted(default_aligner, caplog):
    assert default_aligner("ᎠᏍᎦᏯ ᎠᎹ ᎠᏗᏔᏍᎦ", "The man drinks water")["unknown_words"] == 3
    assert "3 word(s) in 1 pair(s) are unknown to the model" in caplog.text
    assert default_aligner("Der Mann", "The man")["unknown_words"] == 0


def test_a_pair_has_the_same_scores_alone_and_in_a_batch(aligner):
    for pair, found in zip(PAIRS, aligner.align(PAIRS), strict=True):
        assert found.matrix == pytest.approx(one(aligner, *pair).matrix, abs=1e-4)


def test_the_usual_arithmetic_agrees_with_float32_and_similarity_ignores_the_adapters(default_aligner):
    usual, exact = default_aligner.aligner, Aligner.load(precision="float32")
    for rough, fine in zip(usual.align(PAIRS), exact.align(PAIRS), strict=True):
        assert abs(rough.matrix - fine.matrix).mean() < 0.005
    assert usual.with_options(method="similarity").scorer.encoder.model is usual.model.main.model


def test_a_saved_copy_aligns_alike_and_a_folder_named_fast_comes_first(aligner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    aligner.with_options(threshold=0.7).save("fast")
    again = Aligner.load("fast")
    assert again.settings.threshold == 0.7
    assert np.array_equal(one(again, *PAIRS[0]).matrix, one(aligner, *PAIRS[0]).matrix)


def test_pipeline_says_what_to_type_in_the_place_of_fast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AlignmentError, match="For the fast aligner, give model=") as refusal:
        pipeline("word-alignment", model="fast")
    advised = pipeline("word-alignment", model=str(refusal.value).split('"')[1])
    assert advised.aligner.model.head.origin.endswith("fast_head")
