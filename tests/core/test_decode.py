import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hf_nmt_align.core.decode import DECODERS, decode, pair_score, two_way_scores

MATRIX = np.array([[0.8, 0.2], [0.6, 0.4], [0.0, 0.4]])  # three target words, two source words


def test_by_hand():
    assert two_way_scores(MATRIX) == pytest.approx(np.array([[1.6 / 2.4, 0.2], [0.5, 0.4], [0, 0.8 / 1.4]]))
    assert decode(MATRIX, "map", 0) == {(0, 0), (0, 1), (1, 2)}
    assert decode(MATRIX, "mutual-best", 0) == {(0, 0)}
    assert decode(MATRIX, "two-way", 0.35) == {(0, 0), (0, 1), (1, 1), (1, 2)}


def test_mutual_best_needs_the_best_of_both_the_row_and_the_column():
    assert decode(np.array([[0.1, 0.2], [0.6, 0.9], [0.0, 0.0]]), "mutual-best", 0) == {(1, 1)}
    assert decode(np.array([[0.1, 0.2], [0.3, 0.9], [0.5, 0.4]]), "mutual-best", 0) == {(1, 1), (0, 2)}


def test_a_negative_score_has_no_share():
    scores = two_way_scores(np.array([[0.6, -0.4], [0.2, 0.2]]))
    assert scores == pytest.approx(np.array([[1.2 / 1.4, 0], [0.4 / 1.2, 0.4 / 0.6]]))


def test_map_takes_the_best_of_negative_scores_but_never_a_blank():
    assert decode(np.array([[np.nan, -0.2, -0.1], [np.nan] * 3]), "map", 0) == {(2, 0)}


def test_pair_score_counts_unlinked_words_as_zero():
    assert pair_score([(0, 0), (0, 1), (0, 2)], [0.5, 0.9, 0.6], words=5) == pytest.approx((0.9 + 0.5 + 0.9 + 0.6) / 5)


@given(
    arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2, min_side=0),
        elements=st.floats(-1, 1, width=32) | st.just(np.nan),
    )
)
def test_scores_are_bounded_and_blanks_never_link(matrix):
    scores = two_way_scores(matrix)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert not any(np.isnan(matrix[j, i]) for decoder in DECODERS for i, j in decode(matrix, decoder, 0.0))


def test_two_way_drops_a_stray_second_best_but_keeps_an_adjacent_one():
    matrix = np.array([[0.5, 0.4, 0.0, 0.45]])
    assert two_way_scores(matrix)[0, 3] > 0.35
    assert decode(matrix, "two-way", 0.35) == {(0, 0), (1, 0)}
    assert decode(matrix.T, "two-way", 0.35) == {(0, 0), (0, 1)}
