import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align.core.batching import length_batches, tight_batches
from hf_nmt_align.models.batch import Batch
from hf_nmt_align.models.pieces import EncodedPair, Pieces


def test_pieces_are_averaged_over_the_target_and_summed_over_the_source():
    batch = Batch.of(
        [EncodedPair(None, Pieces([5, 5, 5, 5], [0, 0, 2, -1], 3), Pieces([5, 5, 5], [0, 0, -1], 1))], pad_id=0
    )
    scores = torch.tensor([[[0.1, 0.2, 0.1, 0.6], [0.3, 0.2, 0.0, 0.5], [1.0, 0.0, 0.0, 0.0]]])
    np.testing.assert_allclose(batch.split(batch.to_words(scores))[0], [[0.4, np.nan, 0.05]], rtol=1e-6)


@pytest.mark.parametrize("make", [length_batches, tight_batches])
@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60))), st.integers(1, 400))
def test_batches_hold_every_pair_once_within_the_budget(make, lengths, budget):
    batches = list(make(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * np.max([lengths[k] for k in batch], axis=0).sum() <= budget


def test_length_batches_are_full_and_the_longest_comes_first():
    assert list(length_batches([(2, 2), (9, 9), (2, 1), (1, 2), (1, 1)], 12)) == [[1], [0, 2, 3], [4]]


def test_tight_batches_keep_unlike_shapes_apart():
    assert sorted(map(sorted, tight_batches([(50, 5), (5, 50), (50, 5), (5, 50)], 400))) == [[0, 2], [1, 3]]
