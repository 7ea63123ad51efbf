import numpy as np
import pytest
import torch
from transformers import pipeline

from hf_nmt_align import AlignmentError
from hf_nmt_align.methods.prediction_difference import Unigrams

from .. import tiny
from .reference import label_probabilities, merge, piece_words

SOURCE, TARGET = "sunflower seeds are cheap", "Sonnenblumenkerne sind billig"


@pytest.fixture
def align(family, tiny_folder):
    return pipeline(
        "word-alignment",
        model=tiny_folder(family),
        **tiny.LANGUAGES,
        method="prediction-difference",
        return_matrix=True,
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"max_tokens": 1}, {"occlusion": "word"}, {"log_probs": True}, {"samples": 2, "corpus": ["the the"]}],
    ids=lambda options: next(iter(options), "paper"),
)
def test_it_equals_a_plain_loop(family, tiny_folder, align, options):
    model, tokenizer = tiny.load(tiny_folder(family))
    inputs, embedding = tiny.library_inputs(family, tokenizer, SOURCE, TARGET), model.get_encoder().embed_tokens
    words, target_words = piece_words(align, SOURCE, TARGET)
    transform = np.log if options.get("log_probs") else np.array
    replacements = torch.zeros(1, len(words), 1)
    if "samples" in options:
        drawn = align.aligner.with_options(**options).scorer.unigrams.draw(
            inputs["input_ids"][0].tolist(), samples=2, seed=0
        )
        assert set(drawn.flatten().tolist()) <= set(
            tokenizer("the the")["input_ids"] + tokenizer(" the")["input_ids"]
        ) - set(tokenizer.all_special_ids)
        replacements = embedding(torch.from_numpy(drawn))

    whole = transform(label_probabilities(model, inputs))
    drops = np.zeros((len(whole), len(words)))
    for position in np.flatnonzero(words >= 0):
        removed = np.flatnonzero(words == words[position]) if "occlusion" in options else [position]
        if position == removed[0]:
            after = [label_probabilities(model, inputs, embedding, removed, sample[removed]) for sample in replacements]
            drops[:, position] = whole - transform(after).mean(0)
    expected = merge(drops, target_words, words)

    tolerance = 1e-4 if options.get("log_probs") else min(1e-5, abs(expected).max() / 100)
    assert np.array(align(SOURCE, TARGET, **options)["matrix"]) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("family", ["marian"])
def test_sampling_follows_its_seed_and_not_its_batch(align):
    options = {"samples": 3, "corpus": tiny.ENGLISH}
    alone = align(SOURCE, TARGET, **options)["matrix"]
    together = align([("the door", "die Tür"), (SOURCE, TARGET)], **options)[1]["matrix"]
    assert np.array(together) == pytest.approx(np.array(alone), abs=1e-6)
    assert align(SOURCE, TARGET, **options, seed=1)["matrix"] != alone
    with pytest.raises(AlignmentError, match="corpus"):
        align(SOURCE, TARGET, samples=3)


def test_draws_follow_the_counts_and_nest():
    unigrams, source = Unigrams(np.array([7, 9]), np.array([3, 1])), [1] * 10
    many = unigrams.draw(source, samples=400, seed=0)
    assert (many == 7).mean() == pytest.approx(0.75, abs=0.03)
    assert unigrams.draw(source, samples=2, seed=0).tolist() == many[:2].tolist()


@pytest.mark.parametrize("family", ["marian"])
def test_the_token_budget_bounds_each_pass(align):
    sizes = []
    align.model.get_encoder().register_forward_hook(lambda _m, _i, output: sizes.append(output[0].shape[:2].numel()))
    align(SOURCE, TARGET, samples=20, corpus=tiny.ENGLISH, max_tokens=200)
    assert len(sizes) > 1 and 40 < max(sizes) <= 200


@pytest.mark.parametrize("family", ["marian"])
def test_the_occlusions_of_many_pairs_share_a_pass(align):
    rows = []
    align.model.get_encoder().register_forward_hook(lambda _m, _i, output: rows.append(len(output[0])))
    align([(SOURCE, TARGET)] * 5, max_tokens=100_000)
    assert rows == [5 * len(align.tokenizer(SOURCE).input_ids)]  # the plain pair, and each piece but the end token
