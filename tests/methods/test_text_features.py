import pytest
import torch

from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models.batch import Batch
from hf_nmt_align.models.encoded import Encoded
from hf_nmt_align.models.heads.text_features import text_features
from hf_nmt_align.models.spelling import spelling_columns
from hf_nmt_align.models.word_table import WordTable


def test_hand_computed_channels_in_a_padded_batch():
    pairs = [
        SentencePair(*map(Sentence.from_tokenized, sides))
        for sides in (("a b c d e", "x"), ("ab no no", "Äb abc sí sí"))
    ]
    encoded = Encoded.without_model(pairs).with_spelling(WordTable(spelling_columns))
    channels, targets, _ = text_features(Batch.of(encoded, torch.device("cpu")))
    same, shared, distance, in_step = channels[1, :, :, :3]
    assert same.nonzero().tolist() == [[0, 0]]
    assert shared[:, 0].tolist() == pytest.approx([1, 2 * 2 / 7, 0, 0])  # ^a and ab, of ^a ab b$ and ^a ab bc c$
    assert distance[0].tolist() == pytest.approx([1 / 6 - 1 / 8, 1 / 2 - 1 / 8, 5 / 6 - 1 / 8])
    assert in_step.nonzero().tolist() == [[2, 1], [3, 2]]
    assert targets[1, :, 3:].tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 1]]  # capital, first, last
