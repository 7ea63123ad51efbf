import evaluate
import numpy as np
import pytest

from hf_nmt_align import AER_METRIC, AlignmentError, alignment_error_rate

PREDICTED, GOLD = ["0-0 1-1 2-2", "0-1"], ["0-0 1p1 2-3", "0-1 1-0"]


def test_by_hand():
    score = alignment_error_rate(PREDICTED, GOLD)
    assert score.counts == (4, 4, 2, 3)
    assert (score.aer, score.precision, score.recall, score.f1) == pytest.approx((37.5, 75, 50, 60))
    assert str(score).startswith("AER = 37.50")


def test_precision_is_a_share_of_the_predicted_links_and_recall_of_the_sure_ones():
    score = alignment_error_rate(["0-0 1-1 2-2 3-3"], ["0-0 1p1 2p2 4-4"])
    assert score.counts == (4, 2, 1, 3)
    assert (score.aer, score.precision, score.recall) == pytest.approx((100 / 3, 75, 50))


def test_lists_score_as_lines_do():
    assert alignment_error_rate([[[0, 0], [1, 1]]], [[(0, 0)]], possible=[[(1, 1)]]).aer == 0


def test_the_interval_is_that_of_a_proportion():
    score = alignment_error_rate(["0-0"] * 400, ["0-0", "1-1"] * 200)
    assert score.interval == pytest.approx(50 + 1.96 * 2.5 * np.array([-1, 1]), abs=0.7)


@pytest.mark.parametrize(
    ("predicted", "gold", "cause"),
    [
        ([], [], "no sentences"),
        (["0-0"], GOLD, "1 predictions"),
        ("0-0", "0-0", "single string"),
        ([[(0.7, 1)]], ["0-0"], "item 0"),
    ],
)
def test_bad_input(predicted, gold, cause):
    with pytest.raises(AlignmentError, match=cause):
        alignment_error_rate(predicted, gold)


def test_evaluate_metric():
    metric = evaluate.load(AER_METRIC)
    assert metric.compute(predictions=PREDICTED, references=GOLD)["aer"] == 37.5
    metric.add(prediction=[(0, 0), (1, 1), (2, 2)], reference=GOLD[0])
    metric.add_batch(predictions=[[[0, 1]]], references=GOLD[1:])
    assert metric.compute()["aer"] == 37.5
    assert evaluate.combine([metric]).compute(predictions=PREDICTED, references=GOLD)["aer"] == 37.5
    with pytest.raises(ValueError, match="whole numbers"):
        metric.compute(predictions=[[(0.7, 0)]], references=["0-0"])


def test_each_pair_has_its_own_score():
    assert alignment_error_rate(["0-0 1-1", "0-1", "0-0"], ["0-0 1-1", "0-0", "0-0 1-1 2-2"]).per_pair == [0, 100, 50]


def system(right, wrong):
    """A system on pairs of one link, which is right on the first so many."""
    return alignment_error_rate(["0-0"] * right + ["0-1"] * wrong, ["0-0"] * (right + wrong))


def test_the_comparison_is_paired():
    a, b = system(200, 200), system(212, 188)
    assert a.interval[0] < b.aer < a.interval[1]  # so a test that is not paired would see nothing
    comparison = a.compare(b)
    assert (
        comparison.difference == pytest.approx(-3) and comparison.p_value < 0.005 and "B is better" in str(comparison)
    )
    assert comparison.interval == pytest.approx((-4.7, -1.3), abs=0.3)  # 3 points, with a standard error of 0.85
    assert b.compare(a).p_value == pytest.approx(comparison.p_value, abs=0.003) and "A is better" in str(b.compare(a))


def test_the_p_value_is_two_sided():
    gold = ["0-0"] * 400
    a = alignment_error_rate(["0-0"] * 220 + ["0-1"] * 180, gold)
    b = alignment_error_rate(["0-1"] * 220 + ["0-0"] * 180, gold)
    assert a.compare(b).p_value == pytest.approx(0.05, abs=0.02)  # 220 wins in 400 is two standard errors from even


@pytest.mark.parametrize(("pairs", "expected"), [(0, 1), (1, 1), (3, 0.25), (5, 0.0625)])
def test_a_few_pairs_prove_nothing(pairs, expected):
    comparison = system(5 - pairs, pairs).compare(system(5, 0))
    assert comparison.p_value == expected and "may be chance" in str(comparison)


def test_scores_on_different_gold_are_not_compared():
    with pytest.raises(AlignmentError, match="same gold"):
        system(2, 0).compare(system(3, 0))
