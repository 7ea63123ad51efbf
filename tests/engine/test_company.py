"""A pair gets the same links alone, in a batch and from threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hf_nmt_align import Aligner

from .. import tiny

PAIRS = [(source, target) for source in tiny.ENGLISH[:2] + tiny.ENGLISH[3:] for target in tiny.GERMAN]


def assert_company_changes_nothing(aligners, pairs):
    def alone(number):
        return next(aligners[number % len(aligners)].align([pairs[number]]))

    in_turn = list(map(alone, range(len(pairs))))
    with ThreadPoolExecutor(8) as threads:
        at_once = list(threads.map(alone, range(len(pairs))))
    for one, threaded, batched in zip(in_turn, at_once, aligners[0].align(pairs), strict=True):
        assert one.links == threaded.links == batched.links != []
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
    assert_company_changes_nothing([aligner], PAIRS)


@pytest.mark.slow
@pytest.mark.parametrize("copies", [1, 2])
def test_with_the_default_in_int8(copies):
    aligners = [Aligner.load(precision="int8") for _ in range(copies)]
    assert_company_changes_nothing(aligners, PAIRS * 4)
