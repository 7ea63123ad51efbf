"""Programs that were written for a release keep working. An entry of `interface.json` changes only for a gain."""

import json
from pathlib import Path

import pytest
from transformers import pipeline

import hf_nmt_align

from . import surface

RELEASED = json.loads((Path(__file__).parent / "files/interface.json").read_text())


def test_public_names():
    assert set(RELEASED["names"]) == set(hf_nmt_align.__all__)
    assert all(getattr(hf_nmt_align, name) for name in hf_nmt_align.__all__)


@pytest.mark.parametrize("path", RELEASED["parameters"])
def test_arguments_keep_their_names_order_and_defaults(path):
    before, now = RELEASED["parameters"][path], surface.parameters(path)
    assert {name: now.get(name) for name in before} == before
    positional = [name for name, (kind, _) in before.items() if kind == "POSITIONAL_OR_KEYWORD"]
    assert list(now)[: len(positional)] == positional
    assert all(default != "required" for name, (_, default) in now.items() if name not in before)


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags_keep_their_names_and_defaults(command):
    before, now = RELEASED["flags"][command], surface.flags()[command]
    assert {flag: now.get(flag) for flag in before} == before
    assert all(default != "required" for flag, (_, default) in now.items() if flag not in before)


def test_recipe_options():
    assert RELEASED["recipe options"].items() <= surface.recipe_options().items()


def test_the_import_in_saved_shims():
    from hf_nmt_align.pipelines import WordAlignmentPipeline

    assert WordAlignmentPipeline is hf_nmt_align.WordAlignmentPipeline


def test_a_pipeline_class_takes_objects_and_every_option_that_is_not_stored(marian):
    loaded = pipeline("word-alignment", model=marian)
    options = {"max_tokens": 64, "corpus": ["a"], "generate_kwargs": {"max_new_tokens": 2}, "return_matrix": True}
    for kind in (hf_nmt_align.WordAlignmentPipeline, hf_nmt_align.WordContributionPipeline):
        built = kind(loaded.model, loaded.tokenizer, device="cpu", batch_size=4, num_workers=0, **options)
        assert (built.src_lang, built.tgt_lang, built.model) == ("en", "de", loaded.model)
        assert "matrix" in built("the door", **options)


def test_the_attributes_of_results_that_are_objects(marian):
    score = hf_nmt_align.alignment_error_rate(["0-0"], ["0-0"])
    assert (score.aer, score.precision, score.recall, score.f1, score.interval) == (0, 100, 100, 100, (0, 0))
    assert score.counts._asdict() == {"predicted": 1, "sure": 1, "sure_found": 1, "possible_found": 1}
    assert score.to_dict()["signature"] == score.signature

    found = pipeline("word-alignment", model=marian).calibrate([("the door", "die Tür")])
    assert (found.pairs, found.held_out_pairs, found.aer_before, found.aer_after) == (1, 0, None, None)
    assert found.heads[0]._fields == ("layer", "head", "shift") and 0 < found.threshold < 1

    error = hf_nmt_align.BadPairError("empty", "line 1")
    assert (error.cause, error.origin, str(error)) == ("empty", "line 1", "line 1: empty")
    assert isinstance(error, hf_nmt_align.AlignmentError) and isinstance(error, ValueError)


def test_links_is_a_name_for_the_gold_column(write):
    row = {"source": "a b", "target": "x y", "links": "0-0", "possible_links": "1-1"}
    (read,) = hf_nmt_align.load_corpus(write("a.jsonl", json.dumps(row)))
    assert read == {"source": ["a", "b"], "target": ["x", "y"], "gold_links": [[0, 0]], "possible_links": [[1, 1]]}
