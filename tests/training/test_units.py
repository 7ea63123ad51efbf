"""Which heads are guided, towards what, and which the saved model aligns by."""

import pytest
import torch
from transformers import pipeline

from hf_nmt_align import Aligner
from hf_nmt_align.training import reading

from .. import tiny
from ..conftest import T5_SMALL
from .helpers import ROWS, make_trainer

STILL = {"learning_rate": 0.0}


@pytest.fixture
def with_stored_heads(marian, tmp_path):
    Aligner.load(marian, heads="0:1:1,2:3:1", threshold=0.2).save(tmp_path / "stored")
    return tmp_path / "stored"


def linked_by(folder, heads, **decoding):
    """Rows whose links are exactly those of the given heads."""
    pairs = [{"source": row["source"].split(), "target": row["target"].split()} for row in ROWS * 2]
    found = pipeline("word-alignment", model=str(folder), heads=heads, **decoding or {"decoder": "map"})(pairs)
    return [pair | {"silver_links": result["links"]} for pair, result in zip(pairs, found, strict=True)]


def saved_heads(trainer):
    trainer.train()
    trainer.save_model()
    return Aligner.load(trainer.args.output_dir).heads


@pytest.mark.parametrize("to_end", [False, True])
def test_the_loss_over_several_layers_and_both_shifts(family, tiny_folder, tmp_path, to_end):
    options = {"alignment_units": [(0, 1, 1), (2, 0, 1), (1, 3, 0)], "alignment_unlinked_to_end": to_end}
    trainer = make_trainer(tiny_folder(family), tmp_path, **options)
    model, tokenizer = tiny.load(tiny_folder(family), attn_implementation="eager")
    loss = tokens = 0
    for row in ROWS:
        inputs, encoded = (
            tiny.library_inputs(family, tokenizer, row["source"], row["target"]),
            trainer.data_collator([row])["pairs"],
        )
        with torch.no_grad():
            layers = torch.cat(model(**inputs, output_attentions=True).cross_attentions)
        seeing, predicting = (layers[0, 1] + layers[2, 0]) / 2, layers[1, 3]
        end = [encoded.source.ids[0].index(tokenizer.eos_token_id)] if to_end and row["silver_links"] else []
        for t, j in enumerate(encoded.target.words[0]):
            linked = [s for s, i in enumerate(encoded.source.words[0]) if [i, j] in row["silver_links"]]
            if j >= 0 and (wanted := linked or end):
                loss -= (seeing[t + 1, wanted].log().mean() + predicting[t, wanted].log().mean()).item() / 2
        tokens += inputs["labels"].numel()
    trainer.train()
    assert trainer.state.log_history[0]["alignment_loss"] == pytest.approx(loss / tokens, rel=1e-4)


def test_units_as_text_may_count_backwards_and_name_every_head(marian, tmp_path):
    trainer = make_trainer(marian, tmp_path, alignment_units="-1:*:0, 0:2:1")
    assert saved_heads(trainer) == ((2, 0, 0), (2, 1, 0), (2, 2, 0), (2, 3, 0), (0, 2, 1))


def test_the_heads_that_align_are_guided_and_in_a_new_model_the_papers_layer(with_stored_heads, marian, tmp_path):
    def loss(model, **options):
        return make_trainer(model, tmp_path, eval_rows=ROWS, **options).evaluate()["eval_alignment_loss"]

    stored, layer = loss(marian, alignment_units="0:1:1,2:3:1"), loss(marian, alignment_layer=-2)
    assert loss(with_stored_heads) == loss(with_stored_heads, alignment_units="auto") == stored != layer
    assert loss(marian) == loss(with_stored_heads, alignment_units="auto", alignment_layer=1) == layer


def test_heads_that_were_stored_with_a_poor_threshold_get_a_better_one_only_on_enough_pairs(marian, tmp_path):
    Aligner.load(marian, heads="0:1:1", threshold=0.99).save(tmp_path / "stored")
    rows = linked_by(marian, "0:1:1")
    few, many = (make_trainer(tmp_path / "stored", tmp_path, some).current_aligner() for some in (rows[:3], rows))
    assert few.settings.threshold == 0.99 and many.settings.threshold <= 0.5


@pytest.mark.parametrize("best", [((0, 1, 1), (2, 3, 1)), ((1, 0, 0),)], ids=["the earlier heads", "the probe's"])
def test_the_best_heads_on_held_out_pairs_are_stored(with_stored_heads, tmp_path, monkeypatch, best):
    monkeypatch.setattr(reading, "convincing_heads", lambda _: [(1, 0, 0)])
    dev = linked_by(with_stored_heads, best, threshold=0.2 if len(best) == 2 else 0.35)
    assert saved_heads(make_trainer(with_stored_heads, tmp_path / "run", eval_rows=dev, **STILL)) == best


def test_named_heads_are_stored_even_if_others_are_better(with_stored_heads, tmp_path):
    dev = linked_by(with_stored_heads, "0:1:1,2:3:1")
    trainer = make_trainer(with_stored_heads, tmp_path / "run", eval_rows=dev, alignment_heads=[2], **STILL)
    assert saved_heads(trainer) == ((1, 2, 0),)


@pytest.mark.slow
def test_a_short_run_with_the_defaults_keeps_the_heads_of_a_real_model(t5_french, tmp_path):
    rows = [{"source": "the green door", "target": "la porte verte", "silver_links": [[0, 0], [1, 2], [2, 1]]}]
    assert saved_heads(make_trainer(T5_SMALL, tmp_path, rows, tgt_lang="fr", **STILL)) == t5_french.heads
