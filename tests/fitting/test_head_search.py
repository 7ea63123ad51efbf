import numpy as np

from hf_nmt_align.core.links import LinkSet
from hf_nmt_align.core.units import Unit
from hf_nmt_align.training.fitting.head_search import calibrate_by_agreement, calibrate_on_gold

HEADS = [Unit(0, k, 0) for k in range(4)]
DIAGONAL, SHIFTED, FLAT = np.eye(5), np.roll(np.eye(5), 1, axis=1), np.full((5, 5), 0.2)
GOLD = LinkSet.of((k, k) for k in range(5))


def test_gold_finds_the_right_head():
    result = calibrate_on_gold([np.stack([SHIFTED, FLAT, DIAGONAL, FLAT])] * 9, [GOLD] * 9, HEADS, HEADS[:1], 0.35)
    assert (result.heads, result.held_out_pairs, result.aer_before, result.aer_after) == ((HEADS[2],), 3, 100, 0)


def test_gold_is_source_first():
    gold = LinkSet.of(((j + 1) % 5, j) for j in range(5))
    assert calibrate_on_gold([np.stack([FLAT, SHIFTED.T, SHIFTED, FLAT])], [gold], HEADS, HEADS[:1], 0.35).heads == (
        HEADS[2],
    )


def test_a_choice_that_fails_on_held_out_pairs_is_dropped():
    misleading, true = np.stack([SHIFTED, DIAGONAL, FLAT, FLAT]), np.stack([DIAGONAL, SHIFTED, FLAT, FLAT])
    assert calibrate_on_gold([misleading, misleading, true] * 2, [GOLD] * 6, HEADS, HEADS[:1], 0.35).heads == (
        HEADS[0],
    )


def test_agreement_swaps_a_dissenter_for_a_head_that_agrees():
    matrices = [np.stack([DIAGONAL, DIAGONAL, SHIFTED, DIAGONAL])] * 3
    assert calibrate_by_agreement(matrices, HEADS, HEADS[:3], 0.35).heads == (HEADS[0], HEADS[1], HEADS[3])


def test_flat_attention_gets_a_lower_threshold():
    faint = 0.1 * DIAGONAL + 0.9 * FLAT  # the diagonal scores 0.28
    assert calibrate_by_agreement([np.stack([faint] * 4)], HEADS, HEADS, 0.2).threshold == 0.25
