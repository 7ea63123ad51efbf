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
