from math import log

import pytest
import torch

from hf_nmt_align import alignment_loss
from hf_nmt_align.training.loss import prior_distribution

# Two heads, three target pieces, three source pieces and one of padding. The last target piece has no link.
ATTENTION = torch.tensor(
    [
        [
            [[0.7, 0.2, 0.1, 9], [0.1, 0.1, 0.8, 9], [0.3, 0.3, 0.4, 9]],
            [[0.3, 0.4, 0.3, 9], [0.1, 0.5, 0.4, 9], [0.9, 0.05, 0.05, 9]],
        ]
    ]
)
LINKS = torch.tensor([[[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]]]).bool()
MASK = torch.tensor([[True, True, True, False]])


def test_one_head():
    expected = -log(0.7) - (log(0.1) + log(0.8)) / 2
    assert alignment_loss(ATTENTION[:, :1].log(), LINKS, MASK).item() == pytest.approx(expected)


def test_heads_are_averaged_before_the_log():
    expected = -log(0.5) - (log(0.3) + log(0.6)) / 2
    assert alignment_loss(ATTENTION.log(), LINKS, MASK).item() == pytest.approx(expected)


def test_smoothing():
    expected = -(0.9 * log(0.5) + 0.05 * log(0.3) + 0.05 * log(0.2)) - (
        0.1 * log(0.1) + 0.45 * log(0.3) + 0.45 * log(0.6)
    )
    assert alignment_loss(ATTENTION.log(), LINKS, MASK, smoothing=0.1).item() == pytest.approx(expected)


def test_a_fully_linked_row_still_sums_to_one():
    assert prior_distribution(MASK[:, None], MASK, 0.1).flatten().tolist() == pytest.approx([1 / 3] * 3 + [0])


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_attention_that_rounds_to_zero_stays_finite(dtype):
    scores = torch.tensor([[[[-200.0, 200.0, 0.0, 0.0]] * 3]], dtype=dtype, requires_grad=True)
    loss = alignment_loss(scores, LINKS, MASK, smoothing=0.1).sum()
    loss.backward()
    assert 400 < loss < 600 and scores.grad.isfinite().all() and scores.grad[0, 0, 0, 0] < 0


def test_the_logarithm_of_attention_with_zeros_gives_a_finite_loss_and_gradient():
    weights = torch.tensor([[[[0.0, 1.0, 0.0]] * 3]], requires_grad=True)  # as after dropout
    links = torch.tensor([[[True, False, False]] * 3])
    assert alignment_loss(weights.log(), links).item() == pytest.approx(-3 * log(1e-9))
    alignment_loss(weights.clamp(min=1e-9).log(), links).backward()
    assert weights.grad.isfinite().all()
