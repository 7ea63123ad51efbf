import pytest
from transformers import pipeline

from hf_nmt_align.methods import probe
from hf_nmt_align.models.hooks import inference

PAIR = "the green door", "die grüne Tür"


def test_it_finds_t5s_early_copying_heads(t5_french):
    with inference(t5_french.model):
        heads, accuracy = probe.run_probe(t5_french.aligner.scorer.need_translator())
    assert accuracy > 0.95
    assert (0, 3, 1) in heads and max(head.layer for head in heads) <= 2


def test_a_model_that_cannot_copy_is_reported_and_still_aligns(marian, caplog):
    align = pipeline("word-alignment", model=marian)
    assert align(*PAIR)["links"]
    assert "no convincing alignment head" in caplog.text
    assert {(head.layer, head.shift) for head in align.aligner.scorer.settings["heads"]} == {(0, 1), (1, 0), (2, 0)}
    assert align.aligner.scorer.settings.decoding == ("two-way", 0.2)


@pytest.fixture
def runs(monkeypatch):
    calls, run_probe = [], probe.run_probe
    monkeypatch.setattr(probe, "run_probe", lambda translator: calls.append(1) or run_probe(translator))
    return calls


def test_it_runs_once_and_a_damaged_cache_is_rebuilt(marian, runs, tmp_path, monkeypatch):
    monkeypatch.setenv("NMT_ALIGN_CACHE", str(tmp_path))
    first, second = (pipeline("word-alignment", model=marian)(*PAIR) for _ in range(2))
    assert (first, len(runs)) == (second, 1)
    next(tmp_path.glob("probe/*.json")).write_text("[[")
    assert (pipeline("word-alignment", model=marian)(*PAIR), len(runs)) == (first, 2)
    retrained = pipeline("word-alignment", model=marian)
    retrained.model.get_decoder().layers[1].fc1.weight.data += 0.1
    retrained(*PAIR)
    assert len(runs) == 3


def test_an_unwritable_cache_is_no_obstacle(marian, write, monkeypatch, caplog):
    monkeypatch.setenv("NMT_ALIGN_CACHE", write("a-file", ""))
    assert pipeline("word-alignment", model=marian)(*PAIR)["links"]
    assert "Could not write to the cache" in caplog.text
