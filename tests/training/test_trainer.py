import math

import datasets
import pytest
import torch
import transformers as hf

from hf_nmt_align import AlignmentError, AlignmentTrainer, AlignmentTrainingArguments, alignment_error_rate
from hf_nmt_align.training.scratch import new_model, train_tokenizer

from .. import tiny
from .helpers import ROWS, assert_same_update, make_trainer, update


@pytest.mark.parametrize("shift", [0, 1])
def test_the_update_is_that_of_the_papers_formula_on_eager_attention(family, tiny_folder, tmp_path, shift):
    trainer = make_trainer(tiny_folder(family), tmp_path, alignment_heads=[1, 3], alignment_shift=bool(shift))
    model, tokenizer = tiny.load(tiny_folder(family), attn_implementation="eager")
    translation = alignment = tokens = 0
    for row in ROWS:
        inputs = tiny.library_inputs(family, tokenizer, row["source"], row["target"])
        output, encoded = model(**inputs, output_attentions=True), trainer.data_collator([row])["pairs"]
        attention = output.cross_attentions[-2][0, [1, 3]].mean(0)
        for t, j in enumerate(encoded.target.words[0]):
            if linked := [s for s, i in enumerate(encoded.source.words[0]) if [i, j] in row["silver_links"]]:
                alignment = alignment - attention[t + shift, linked].log().mean()
        translation = translation + output.loss * inputs["labels"].numel()
        tokens += inputs["labels"].numel()
    ((translation + 0.5 * alignment) / tokens).backward()
    if family.startswith("marian"):  # its start embedding is zero, and stays so
        model.get_decoder().embed_tokens.weight.grad[tokenizer.pad_token_id] = 0
    gradient = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in model.parameters()])

    assert_same_update(-gradient, update(trainer))
    logged = trainer.state.log_history[0]
    assert logged["translation_loss"] == pytest.approx(translation.item() / tokens, rel=1e-4)
    assert logged["alignment_loss"] == pytest.approx(alignment.item() / tokens, rel=1e-4)
    assert logged["loss"] == pytest.approx(logged["translation_loss"] + 0.5 * logged["alignment_loss"], rel=1e-4)
    assert trainer.model.config._attn_implementation == "sdpa"


@pytest.mark.slow
@pytest.mark.parametrize("full_context", [False, True])
def test_accumulation_checkpointing_and_a_token_budget_give_the_same_update(
    family, tiny_folder, tmp_path, full_context
):
    def run(**options):
        common = {"alignment_full_context": full_context, "label_smoothing_factor": 0.1, "alignment_smoothing": 0.1}
        return update(make_trainer(tiny_folder(family), tmp_path, **common, **options))

    whole = run()
    assert_same_update(whole, run(per_device_train_batch_size=3, gradient_accumulation_steps=3))
    assert_same_update(whole, run(max_batch_tokens=80, gradient_accumulation_steps=8, gradient_checkpointing=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "config", "options"),
    [
        (ROWS[5:7], {}, {"per_device_train_batch_size": 1, "max_steps": 2, "learning_rate": 0.01}),
        (ROWS, {"attention_dropout": 0.5}, {}),
        (ROWS, {"decoder_layerdrop": 1.0}, {}),
        (ROWS, {}, {"bf16": True, "alignment_full_context": True}),
        (ROWS, {"dtype": torch.bfloat16}, {}),
    ],
    ids=["a batch with no links", "attention dropout", "layerdrop", "mixed precision", "half weights"],
)
def test_loss_and_gradients_stay_finite(marian, tmp_path, rows, config, options):
    trainer = make_trainer(marian, tmp_path, rows, config=config, **options)
    change = update(trainer)
    assert change.isfinite().all() and change.norm() > 0
    assert math.isfinite(trainer.state.log_history[0]["alignment_loss"])


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (
            [*ROWS, {"source": "a b", "target": "x y", "silver_links": [[0, 0], [2, 1]]}],
            {},
            "row 8: link 2-1 is outside",
        ),
        ([{"source": "a", "target": "x", "silver_links": [[0, -1]]}], {}, r"row 0: link \[0, -1\]"),
        ([], {}, "training set is empty"),
        (ROWS[6:7], {}, "only empty lists of `silver_links`"),
        (ROWS, {"alignment_units": "0:1:2"}, "`alignment_units` must be 'auto', or"),
        (ROWS, {"alignment_units": "0:4:1"}, "3 layers of 4 heads"),
        (ROWS, {"alignment_units": "0:1:1", "alignment_layer": 0}, "either `alignment_units`"),
        (ROWS, {"alignment_layer": 3}, "3 layers of 4 heads"),
        (ROWS, {"alignment_heads": [4]}, "3 layers of 4 heads"),
        (ROWS, {"alignment_heads": 2}, "must list"),
        (ROWS, {"alignment_weight": -1}, "0 or more"),
        (
            ROWS,
            {"gradient_checkpointing": True, "gradient_checkpointing_kwargs": {"use_reentrant": True}},
            "reentrant",
        ),
    ],
)
def test_faults_are_refused_before_the_first_step(marian, tmp_path, rows, options, cause):
    with pytest.raises(AlignmentError, match=cause):
        make_trainer(marian, tmp_path, rows, **options)


def test_reentrant_checkpointing_set_on_the_model_is_refused_too(marian, tmp_path):
    trainer = make_trainer(marian, tmp_path)
    trainer.model.gradient_checkpointing_enable({"use_reentrant": True})
    with pytest.raises(AlignmentError, match="train nothing"):
        trainer.train()


def test_empty_pairs_and_truncated_links_are_counted_once(marian, tmp_path, caplog):
    rows = [*ROWS, {"source": "", "target": "x", "silver_links": []}]
    make_trainer(marian, tmp_path, datasets.Dataset.from_list(rows), max_length=6, max_steps=3).train()
    assert caplog.text.count("Skipped 1 empty pairs") == caplog.text.count("Truncation to 6 tokens dropped") == 1


def test_pairs_without_links_are_counted(marian, tmp_path, caplog):
    make_trainer(marian, tmp_path)
    assert "1 of the 8 pairs of the training set have no links" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"alignment_shift": True, "alignment_full_context": True}])
def test_the_saved_model_aligns_with_its_guided_head(marian, tmp_path, options):
    rows = [row | {"gold_links": row["silver_links"]} for row in ROWS]
    trainer = make_trainer(marian, tmp_path, rows, rows, alignment_layer=0, alignment_heads=[1], **options)
    trainer.train()
    trainer.save_model()
    loaded = hf.pipeline("word-alignment", model=str(tmp_path), return_matrix=True)
    explicit = hf.pipeline(
        "word-alignment", model=trainer.model, tokenizer=trainer.processing_class, return_matrix=True
    )(ROWS[2], heads=[(0, 1, len(options) // 2)], full_context=bool(options))
    assert loaded(ROWS[2]) == explicit
    assert loaded.model.config.word_alignment["heads"] == [[0, 1, len(options) // 2]]

    score = alignment_error_rate([result["links"] for result in loaded(rows)], [row["gold_links"] for row in rows])
    assert trainer.evaluate()["eval_aer"] == pytest.approx(score.aer)
    assert not list(tmp_path.glob("*.bin"))


@pytest.mark.slow
def test_it_learns_to_translate_and_align_and_logs_each_apart(marian, tmp_path):
    rows = [row | {"gold_links": row["silver_links"]} for row in ROWS if row["silver_links"]]
    tokenizer = train_tokenizer([row[side] for row in rows for side in ("source", "target")], "word", 100)
    torch.manual_seed(0)
    new_model(marian, tokenizer, layers=1).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    learning = {
        "optim": "adamw_torch",
        "learning_rate": 0.01,
        "max_steps": 150,
        "logging_steps": 50,
        "max_grad_norm": 1,
    }
    trainer = make_trainer(
        tmp_path, tmp_path, rows, rows, **learning, predict_with_generate=True, per_device_eval_batch_size=3
    )
    before = trainer.evaluate()
    trainer.train()
    after = trainer.evaluate()
    assert before["eval_bleu"] < 5 and after["eval_bleu"] > 80
    assert before["eval_aer"] > 40 and after["eval_aer"] < 10
    assert after["eval_loss"] == pytest.approx(after["eval_translation_loss"] + 0.5 * after["eval_alignment_loss"])
    trainer.args.predict_with_generate, trainer.args.per_device_eval_batch_size = False, 8
    assert trainer.evaluate()["eval_loss"] == pytest.approx(after["eval_loss"], rel=1e-4)


@pytest.mark.slow
def test_early_stopping_keeps_the_best_checkpoint(marian, tmp_path):
    schedule = {"eval_strategy": "steps", "eval_steps": 1, "save_strategy": "steps", "save_steps": 1, "max_steps": 200}
    trainer = make_trainer(
        marian, tmp_path, ROWS[:2], ROWS[4:], **schedule, learning_rate=0.1, early_stopping_patience=2
    )
    trainer.train()
    losses = [entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry]
    assert losses.index(min(losses)) == len(losses) - 3
    assert trainer.evaluate()["eval_loss"] == pytest.approx(min(losses))


def test_four_arguments_are_enough(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    args = AlignmentTrainingArguments(str(tmp_path), num_train_epochs=1)
    trainer = AlignmentTrainer(
        model=model, args=args, train_dataset=datasets.Dataset.from_list(ROWS), processing_class=tokenizer
    )
    assert trainer.train().global_step == 1
