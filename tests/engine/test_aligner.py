import pytest
import torch
from transformers import pipeline

from hf_nmt_align import BadPairError
from hf_nmt_align.linker import GivenLinks

PAIRS = [("the door is green " * repeats, "la porte verte") for repeats in (1, 2, 1, 3, 2, 1)]


def with_memory(align, tokens, error=torch.OutOfMemoryError):
    """As on a GPU whose encoder has room for only so many tokens at once."""

    def check(_module, _arguments, options):
        if options["attention_mask"].numel() > tokens:
            raise error

    align.model.get_encoder().register_forward_pre_hook(check, with_kwargs=True)


@pytest.mark.parametrize("method", ["attention", "prediction-difference"])
def test_out_of_memory_halves_the_batch(marian, caplog, method):
    align = pipeline("word-alignment", model=marian, method=method)
    expected = [result["links"] for result in align(PAIRS)]
    longest = len(align.tokenizer(PAIRS[3][0]).input_ids)
    with_memory(align, 2 * longest)
    assert [result["links"] for result in align(PAIRS)] == expected and all(expected)
    assert 0 < caplog.text.count("ran out of memory") < 7

    with_memory(align, longest - 2)
    with pytest.raises(BadPairError, match="item 3: the device has too little memory"):
        align(PAIRS)


def test_a_mac_says_only_in_its_message_that_it_is_out_of_memory(marian, caplog):
    align = pipeline("word-alignment", model=marian)
    expected = [result["links"] for result in align(PAIRS)]
    room = 2 * len(align.tokenizer(PAIRS[3][0]).input_ids)
    with_memory(align, room, RuntimeError("MPS backend out of memory (MPS allocated: 8.2 GB, max allowed: 9.1 GB)."))
    assert [result["links"] for result in align(PAIRS)] == expected and "ran out of memory" in caplog.text

    with_memory(align, 0, RuntimeError("some other fault"))
    with pytest.raises(RuntimeError, match="some other fault"):
        align(PAIRS)


def test_calibration_halves_its_batches_too(marian, caplog):
    roomy, tight = (pipeline("word-alignment", model=marian) for _ in range(2))
    expected = roomy.calibrate(PAIRS).heads  # the probe's choice is cached from here on
    with_memory(tight, 2 * len(tight.tokenizer(PAIRS[3][0]).input_ids))
    assert tight.calibrate(PAIRS).heads == expected and "ran out of memory" in caplog.text


def test_a_pairs_score_is_the_mean_over_the_words_of_both_sides():
    row = {"source": "a b c d", "target": "x y", "links": "1-1 0-0 0-1", "scores": [0.6, 1.0, 0.8]}
    (result,) = GivenLinks().align([row])
    assert (result.links, result.scores) == ([(0, 0), (0, 1), (1, 1)], [1.0, 0.8, 0.6])
    assert result.score == pytest.approx((1.0 + 0.6 + 1.0 + 0.8) / 6)


def test_a_stream_keeps_its_order_across_windows():
    rows = ({"source": f"{k}", "target": "x", "links": "0-0"} for k in range(60))
    assert [result.source_words for result in GivenLinks().align(rows)] == [[f"{k}"] for k in range(60)]
