import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align.core.batching import length_batches, tight_batches
from hf_nmt_align.core.ragged import Ragged
from hf_nmt_align.models import word_table
from hf_nmt_align.models.batch import Batch
from hf_nmt_align.models.encoded import Encoded
from hf_nmt_align.models.pieces import Pieces


def test_pieces_are_averaged_over_the_target_and_summed_over_the_source():
    def pieces(words, count):
        return Pieces(Ragged.of([[5] * len(words)]), Ragged.of([words]), np.array([count]), Ragged.of([[]]))

    encoded = Encoded([None], pieces([0, 0, 2, -1], 3), pieces([0, 0, -1], 1), np.zeros(1, int))
    batch = Batch.of(encoded, torch.device("cpu"))
    scores = torch.tensor([[[0.1, 0.2, 0.1, 0.6], [0.3, 0.2, 0.0, 0.5], [1.0, 0.0, 0.0, 0.0]]])
    np.testing.assert_allclose(batch.split(batch.to_words(scores))[0], [[0.4, np.nan, 0.05]], rtol=1e-6)


@pytest.mark.parametrize(
    "make", [length_batches, lambda lengths, budget: tight_batches(np.reshape(lengths, (-1, 2)), budget)]
)
@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60))), st.integers(1, 400))
def test_batches_hold_every_pair_once_within_the_budget(make, lengths, budget):
    batches = list(make(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * np.max([lengths[k] for k in batch], axis=0).sum() <= budget


def test_length_batches_are_full_and_the_longest_comes_first():
    assert list(length_batches([(2, 2), (9, 9), (2, 1), (1, 2), (1, 1)], 12)) == [[1], [0, 2, 3], [4]]


def test_tight_batches_keep_unlike_shapes_apart():
    assert sorted(map(sorted, tight_batches(np.array([(50, 5), (5, 50), (50, 5), (5, 50)]), 400))) == [[0, 2], [1, 3]]


@given(st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=1, max_size=6), st.data())
def test_ragged_rows_behave_as_lists_do(rows, data):
    def as_lists(ragged):
        return [ragged[row] for row in range(len(ragged))]

    ragged, chosen = Ragged.of(rows), data.draw(st.lists(st.integers(0, len(rows) - 1)))
    assert as_lists(ragged.take(np.array(chosen, int))) == [rows[row] for row in chosen]
    assert as_lists(ragged.where(ragged.values > 4)) == [[value for value in row if value > 4] for row in rows]
    assert as_lists(Ragged.side_by_side(ragged, ragged)) == [row + row for row in rows]
    assert ragged.sums().tolist() == list(map(sum, rows))
    assert ragged.padded(-1).tolist() == [row + [-1] * (max(map(len, rows)) - len(row)) for row in rows]


def test_the_word_table_describes_each_type_once_and_in_bulk_until_it_is_full(monkeypatch):
    monkeypatch.setattr(word_table, "MAX_TYPES", 3)
    asked = []

    def describe(words):
        asked.append(" ".join(words))
        return {"letters": Ragged.of([list(map(ord, word)) for word in words])}

    table = word_table.WordTable(describe)
    texts = ["a bb a", "bb a", "c a dd c", "a c"]
    found = [table.look_up([text.split()]) for text in texts]
    assert (asked, len(table)) == (["a bb", "c dd", "a c"], 2)
    for text, (rows, columns) in zip(texts, found, strict=True):  # even those from before it started again
        assert [bytes(columns["letters"][row]).decode() for row in rows[0]] == text.split()
