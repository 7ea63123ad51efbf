"""A pair gets the same links alone, in a batch and from threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hf_nmt_align import Aligner

from .. import tiny

PAIRS = [(source, target) for source in tiny.ENGLISH[:2] + tiny.ENGLISH[3:] for target in tiny.GERMAN]


def assert_company_changes_nothing(aligner, pairs):
    def alone(pair):
        return next(aligner.align([pair]))

    in_turn = list(map(alone, pairs))
    with ThreadPoolExecutor(8) as threads:
        at_once = list(threads.map(alone, pairs))
    assert any(one.links for one in in_turn)
    for one, threaded, batched in zip(in_turn, at_once, aligner.align(pairs), strict=True):
        assert one.links == threaded.links == batched.links
        assert one.scores == threaded.scores == pytest.approx(batched.scores, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        ("bert", "similarity"),
        ("marian", "attention"),
        ("llama", "pooled-attention"),
        ("marian", "prediction-difference"),
    ],
)
def test_with_each_method(tiny_folder, model, method):
    aligner = Aligner.load(tiny_folder(model), **tiny.LANGUAGES, method=method, decoder="map")
    assert_company_changes_nothing(aligner, PAIRS)


@pytest.mark.slow
def test_with_the_default_in_int8():
    assert_company_changes_nothing(Aligner.load(precision="int8"), PAIRS * 4)
