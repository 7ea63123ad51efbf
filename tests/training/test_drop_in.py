"""A `Seq2SeqTrainer` script in which only the trainer's class has changed."""

import json
import re
import runpy
import sys
from pathlib import Path

import datasets
import pytest
import torch
import transformers as hf

from hf_nmt_align import Aligner, AlignmentError, AlignmentTrainer, AlignmentTrainingArguments

from .. import tiny
from ..conftest import ROOT, T5_SMALL, slow_except
from ..models import more_tiny
from .helpers import ONE_STEP, QUIET, ROWS, assert_same_update, linked_texts, tokenised, update, weights

ADAM = QUIET | {"max_steps": 5, "learning_rate": 0.01, "per_device_train_batch_size": 3}
IN_ORDER = QUIET | ONE_STEP | {"train_sampling_strategy": "sequential"}
TRAINABLE = [*tiny.FAMILIES, *(kind for kind in more_tiny.SEQ2SEQ if kind != "t5gemma2")]


def stock_script(trainer_class, folder, output, rows, options=ADAM, config=None, arguments=None, **more):
    model, tokenizer = tiny.load(folder, **config or {})
    more.setdefault("data_collator", hf.DataCollatorForSeq2Seq(tokenizer, model))
    args = (arguments or hf.Seq2SeqTrainingArguments)(str(output), **options)
    return trainer_class(model=model, args=args, train_dataset=rows, processing_class=tokenizer, **more)


def unguided(output, **options):
    return AlignmentTrainingArguments(output, alignment_weight=0, **options)


def batches_seen(trainer):
    seen = []

    def keep(module, _, inputs):
        if module.training:
            seen.append({name: value.tolist() for name, value in inputs.items() if name != "num_items_in_batch"})

    trainer.model.register_forward_pre_hook(keep, with_kwargs=True)
    trainer.train()
    return seen


@pytest.mark.parametrize("kind", slow_except(TRAINABLE, "marian", "t5"))
def test_weight_zero_gives_the_stock_weights_and_guidance_the_stock_ids(kind, tiny_folder, tmp_path):
    folder = tiny_folder(kind) if kind in tiny.FAMILIES else more_tiny.save(kind, tmp_path)
    config = tiny.load(folder)[0].config
    dropout = {name: 0.2 for name in ("dropout", "dropout_rate") if hasattr(config, name)}
    rows = datasets.Dataset.from_list(tokenised(kind, tiny.load(folder)[1]))

    stock = stock_script(hf.Seq2SeqTrainer, folder, tmp_path / "run", rows, config=dropout)
    expected = batches_seen(stock)
    plain = stock_script(AlignmentTrainer, folder, tmp_path / "run", rows, config=dropout, arguments=unguided)
    assert batches_seen(plain) == expected and len(expected) == 5
    assert weights(plain.model).equal(weights(stock.model))

    guided = stock_script(AlignmentTrainer, folder, tmp_path / "run", rows, config=dropout)
    assert batches_seen(guided) == expected
    assert guided.state.log_history[0]["alignment_loss"] > 0
    assert not weights(guided.model).allclose(weights(stock.model))


@pytest.mark.parametrize(
    "options",
    [{"label_smoothing_factor": 0.1}, {"train_sampling_strategy": "group_by_length"}, {"dataloader_drop_last": True}],
    ids=str,
)
@pytest.mark.parametrize("streams", [False, True])
def test_other_stock_options_give_the_stock_weights_too(marian, tmp_path, options, streams):
    rows = datasets.Dataset.from_list(tokenised("marian", tiny.load(marian)[1], keep_text=False))
    rows = rows.to_iterable_dataset(2).shuffle(seed=1) if streams else rows
    trained = []
    for trainer_class, arguments in ((hf.Seq2SeqTrainer, None), (AlignmentTrainer, unguided)):
        trainer = stock_script(trainer_class, marian, tmp_path, rows, ADAM | options, {"dropout": 0.2}, arguments)
        trained.append(update(trainer))
    assert trained[0].equal(trained[1])


def test_ids_and_text_make_the_same_update(family, tiny_folder, tmp_path):
    folder, options = tiny_folder(family), IN_ORDER | tiny.LANGUAGES | {"alignment_unlinked_to_end": True}
    with_ids = tokenised(family, tiny.load(folder)[1])
    updates = [
        update(stock_script(AlignmentTrainer, folder, tmp_path, rows, options, arguments=AlignmentTrainingArguments))
        for rows in (ROWS, with_ids)
    ]
    assert_same_update(*updates)


@pytest.fixture
def t5(tiny_folder, tmp_path):
    """Makes a guided trainer for a tiny T5, from rows and from what its tokenizer should do with them."""

    def make(rows=ROWS[:1], prefix="", tokenizing=None, extra=None, **more):
        tokenizer = tiny.load(tiny_folder("t5"))[1]
        ids = (tokenizer(prefix + row["source"], text_target=row["target"], **tokenizing or {}) for row in rows)
        rows = [{**row, **own, **(extra or {})} for row, own in zip(rows, ids, strict=True)]
        return stock_script(AlignmentTrainer, tiny_folder("t5"), tmp_path, rows, IN_ORDER, **more)

    return make


GREEN_DOOR = [{"die": "the", "grüne": "green", "Tür": "door"}]


@pytest.mark.parametrize("prefix", ["", "the door ", "translate English to German: "])
def test_the_users_prefix_is_not_linked_and_is_saved(t5, tmp_path, prefix):
    trainer = t5(prefix=prefix)
    assert linked_texts(trainer) == GREEN_DOOR
    trainer.save_model()
    saved = Aligner.load(tmp_path)
    assert (saved.settings.prefix, saved.tgt_lang) == (prefix.strip(), "de" if "German" in prefix else None)


def test_links_stop_where_the_user_truncated(t5, tiny_folder):
    length = len(tiny.load(tiny_folder("t5"))[1]("a b: the green")["input_ids"])
    row = {"source": "the green door is open", "target": "a b c", "silver_links": "0-0 1-1 2-2 4-2"}
    trainer = t5([row], "a b: ", {"max_length": length, "truncation": True})
    assert linked_texts(trainer) == [{"a": "the", "b": "green"}]


def test_words_are_found_in_ids_that_were_made_from_the_raw_text(t5):
    row = {"source": "open, Anna.", "target": "offen, Anna.", "silver_links": "0-0 1-1 2-2 3-3"}
    words = {"source": ["open", ",", "Anna", "."], "target": ["offen", ",", "Anna", "."]}
    assert linked_texts(t5([row], extra=words)) == [{"offen": "open", ",": ",", "Anna": "Anna", ".": "."}]


@pytest.mark.parametrize("padding", ["before", "left", "multiple"])
def test_links_follow_the_users_padding(t5, tiny_folder, padding):
    tokenizer = hf.AutoTokenizer.from_pretrained(
        tiny_folder("t5"), padding_side="left" if padding == "left" else "right"
    )
    collator = hf.DataCollatorForSeq2Seq(tokenizer, pad_to_multiple_of=64)
    if padding == "before":
        padded = {"padding": "max_length", "max_length": 40}
        trainer = t5(tokenizing=padded, data_collator=hf.default_data_collator)
    else:
        trainer = t5(data_collator=collator)
    assert linked_texts(trainer) == GREEN_DOOR
    assert trainer.evaluate(trainer.train_dataset)["eval_alignment_loss"] > 0


def test_a_collator_may_do_the_tokenising(tiny_folder, tmp_path):
    tokenizer = tiny.load(tiny_folder("t5"))[1]

    class Tokenising(hf.DataCollatorForSeq2Seq):
        def __call__(self, rows):
            return super().__call__([tokenizer("a b: " + row["source"], text_target=row["target"]) for row in rows])

    collate = Tokenising(tokenizer)
    trainer = stock_script(AlignmentTrainer, tiny_folder("t5"), tmp_path, ROWS, IN_ORDER, data_collator=collate)
    assert linked_texts(trainer)[:1] == GREEN_DOOR


def test_a_collator_that_moves_the_ids_is_refused(t5):
    def collate(rows):
        return {name: torch.tensor([[5, *row[name], 5] for row in rows]) for name in ("input_ids", "labels")}

    with pytest.raises(AlignmentError, match="links cannot be placed"):
        t5(data_collator=collate).train()


@pytest.mark.parametrize("form", ["torch", "transform", "translation"])
def test_a_dataset_may_have_a_format_a_transform_or_a_translation_column(tiny_folder, tmp_path, form):
    tokenizer = tiny.load(tiny_folder("t5"))[1]
    rows = datasets.Dataset.from_list(tokenised("t5", tokenizer, ROWS[:1]))
    if form == "torch":
        rows = rows.with_format("torch", columns=["input_ids", "attention_mask", "labels"])
    elif form == "transform":
        rows = datasets.Dataset.from_list(ROWS[:1]).with_transform(
            lambda some: {**some, **tokenizer(some["source"], text_target=some["target"])}
        )
    else:
        by_language = {"translation": {"de": ROWS[0]["target"], "en": ROWS[0]["source"]}}
        rows = rows.map(lambda _: by_language, remove_columns=["source", "target"])
    assert linked_texts(stock_script(AlignmentTrainer, tiny_folder("t5"), tmp_path, rows, IN_ORDER)) == GREEN_DOOR


@pytest.mark.parametrize("links", ["1-2 3-1", [[1, 2], [3, 1]]])
def test_links_between_pieces_are_taken_as_they_are(tiny_folder, tmp_path, links):
    (row,) = tokenised("nllb", tiny.load(tiny_folder("nllb"))[1], ROWS[:1], keep_text=False)
    trainer = stock_script(AlignmentTrainer, tiny_folder("nllb"), tmp_path, [row | {"piece_links": links}])
    assert next(iter(trainer.get_train_dataloader()))["links"][0].nonzero().tolist() == [[1, 3], [2, 1]]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"piece_links": "0-0"}, "before the sentences, which start at 1"),
        ({"piece_links": "1-99"}, "1-99 is outside the row"),
        ({"silver_links": "0-0"}, "keep `source` and `target`"),
        (ROWS[0] | {"source": ROWS[0]["target"], "target": ROWS[0]["source"]}, "its ids spell another"),
        ({"labels": None}, "`labels` must be a list of ids"),
    ],
)
def test_links_that_do_not_fit_the_ids_are_refused(tiny_folder, tmp_path, columns, cause):
    (row,) = tokenised("nllb", tiny.load(tiny_folder("nllb"))[1], ROWS[:1], keep_text=False)
    with pytest.raises(AlignmentError, match=cause):
        stock_script(AlignmentTrainer, tiny_folder("nllb"), tmp_path, [row | columns])


@pytest.mark.parametrize("generates", [False, True])
def test_the_users_metrics_get_the_stock_predictions_and_keep_their_names(marian, tmp_path, generates):
    rows, given = tokenised("marian", tiny.load(marian)[1]), []

    def compute_metrics(evaluated):
        given.append([torch.tensor(part).tolist() for part in (evaluated.predictions[0], evaluated.label_ids)])
        return {"bleu": 123}

    options = ADAM | {"predict_with_generate": generates, "generation_max_length": 6}
    for trainer_class in (hf.Seq2SeqTrainer, AlignmentTrainer):
        trainer = stock_script(trainer_class, marian, tmp_path, rows, options, compute_metrics=compute_metrics)
        metrics = trainer.evaluate(rows)
    assert given[0] == given[1] and metrics["eval_bleu"] == 123 and "eval_silver_aer" in metrics
    assert trainer.train_dataset is rows and trainer.args.remove_unused_columns


def test_rows_without_labels_are_translated(marian, tmp_path):
    rows, options = tokenised("marian", tiny.load(marian)[1]), ADAM | {"predict_with_generate": True}
    trainer = stock_script(AlignmentTrainer, marian, tmp_path, rows, options, data_collator=None)
    sources = [{"input_ids": row["input_ids"]} for row in rows]
    assert (trainer.predict(sources, max_length=5).predictions == trainer.predict(rows, max_length=5).predictions).all()


def test_a_name_a_model_init_and_a_loss_function_make_the_same_update(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    rows, args = tokenised("marian", tokenizer), hf.Seq2SeqTrainingArguments(str(tmp_path), **IN_ORDER)

    def loss(output, labels, num_items_in_batch):
        return torch.nn.functional.cross_entropy(output.logits.mT, labels, reduction="sum") / num_items_in_batch

    expected = update(stock_script(AlignmentTrainer, marian, tmp_path, rows, IN_ORDER))
    for given in ({"model": marian}, {"model_init": lambda: tiny.load(marian)[0], "compute_loss_func": loss}):
        trainer = AlignmentTrainer(args=args, train_dataset=rows, **given)
        trainer.train()
        assert_same_update(expected, weights(trainer.model) - weights(model))


def saved_direction(trainer):
    trainer.save_model()
    stored = json.loads(Path(trainer.args.output_dir, "config.json").read_text())["word_alignment"]
    return [stored.get(name) for name in ("src_lang", "tgt_lang", "prefix")]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["de en"] * 8, ["de", "en"]),
        (["en de", "de en"] * 4, [None, None]),
        (["en de"] * 5 + ["en nl"] * 3, ["en", None]),
        (["src tgt"] * 8, ["fr", "ro"]),
    ],
    ids=["one direction", "both ways", "two targets", "no languages"],
)
def test_a_translation_column_names_each_rows_languages(tiny_folder, tmp_path, keys, expected):
    Aligner.load(tiny_folder("t5"), src_lang="fr", tgt_lang="ro", heads="0:1:1").save(tmp_path / "earlier")
    tokenizer, rows = tiny.load(tiny_folder("t5"))[1], []
    for row, (source, target) in zip([ROWS[3], *ROWS[:3], *ROWS[4:]], map(str.split, keys), strict=True):
        texts = {target: row["target"], source: row["source"], "it": None}
        ids = tokenizer(row["source"], text_target=row["target"])
        rows.append({"translation": texts, "silver_links": row["silver_links"], **ids})
    trainer = stock_script(AlignmentTrainer, tmp_path / "earlier", tmp_path / "run", rows, IN_ORDER)
    assert linked_texts(trainer)[1:2] == GREEN_DOOR and saved_direction(trainer)[:2] == expected


def test_a_model_of_many_directions_does_not_take_the_tokenizers_last_for_its_own(tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder("nllb"))
    rows = []
    for tokenizer.src_lang, tokenizer.tgt_lang in (("eng_Latn", "deu_Latn"), ("deu_Latn", "fra_Latn")):
        rows.append(ROWS[0] | dict(tokenizer(ROWS[0]["source"], text_target=ROWS[0]["target"])))
    AlignmentTrainer(
        model, hf.Seq2SeqTrainingArguments(str(tmp_path), **IN_ORDER), None, rows, None, tokenizer
    ).save_model()
    with pytest.raises(AlignmentError, match="multilingual"):
        Aligner.load(tmp_path)
    assert tokenizer.tgt_lang == "fra_Latn"


def test_any_added_token_in_the_place_of_a_language_code_is_one(tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder("nllb"))
    tokenizer.add_tokens(["<kab>"], special_tokens=True)
    model.resize_token_embeddings(len(tokenizer))
    (row,) = tokenised("nllb", tokenizer, ROWS[:1])
    row["labels"][0] = tokenizer.convert_tokens_to_ids("<kab>")
    trainer = AlignmentTrainer(
        model, hf.Seq2SeqTrainingArguments(str(tmp_path), **IN_ORDER), None, [row], None, tokenizer
    )
    assert saved_direction(trainer) == ["eng_Latn", "<kab>", ""]
    assert Aligner.load(tmp_path).scorer.need_translator().prompt.target_start == row["labels"][:1]


def test_without_the_text_each_rows_prefix_is_told_from_its_sentence(tiny_folder, tmp_path):
    tokenizer = tiny.load(tiny_folder("t5"))[1]
    texts = [("a b: the door", "x"), ("b a: Anna said", "x"), ("a b:", "x"), ("b a: open", "x")]
    rows = [{"source": "news", "target": 3, **tokenizer(source, text_target=target)} for source, target in texts]
    trainer = stock_script(AlignmentTrainer, tiny_folder("t5"), tmp_path, rows, arguments=unguided)
    assert [case.pair.source.text for case in trainer.data.training_cases()] == ["the door", "Anna said", "", "open"]
    assert saved_direction(trainer) == [None, None, None]


def test_a_multilingual_trainer_can_be_made_only_to_predict(tiny_folder, tmp_path):
    trainer = stock_script(AlignmentTrainer, tiny_folder("nllb"), tmp_path, None)
    assert "test_silver_aer" in trainer.predict(tokenised("nllb", tiny.load(tiny_folder("nllb"))[1])).metrics
    with pytest.raises(AlignmentError, match="out of step"):
        trainer.predict([row | tiny.LANGUAGES for row in (ROWS[0], {"source": "a", "target": ""})])


def test_the_card_takes_what_a_stock_script_gives_it(t5, tmp_path):
    t5().create_model_card(finetuned_from="/home/me/t5", tasks="translation", dataset_tags="wmt16", dataset="wmt16 de")
    card = (tmp_path / "README.md").read_text()
    assert "datasets: wmt16" in card and "pipeline_tag: translation" in card and "/home/me" not in card


@pytest.mark.slow
def test_the_example_script_is_a_stock_one_but_for_the_readmes_diff(t5_french, in_a_clone, tmp_path, monkeypatch):
    script = (ROOT / "trainers/run_translation.py").read_text()
    diff = (
        re.search(r"```diff\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        .replace("\n\n", "\n")
        .splitlines()
    )
    stock = script
    for old, new in zip(*([line[1:] for line in diff if line[0] == sign] for sign in "-+"), strict=True):
        stock = stock.replace(new, old)
    assert all(line[1:].strip() in script for line in diff if line[0] != "-")
    assert "import AlignmentTrainer" not in stock and "= Seq2SeqTrainer(" in stock

    data = "--train_file", "examples/en-fr.jsonl", "--validation_file", "examples/en-fr.jsonl"
    task = "--source_lang", "en", "--target_lang", "fr", "--source_prefix", "translate English to French: "
    options = "--model_name_or_path", T5_SMALL, "--max_steps", "1", "--predict_with_generate", "--save_strategy", "no"
    monkeypatch.setattr(sys, "argv", ["run_translation.py", *data, *task, *options, "--output_dir", "run"])
    runpy.run_path("trainers/run_translation.py", run_name="__main__")
    scores, saved = json.loads((tmp_path / "run/eval_results.json").read_text()), Aligner.load("run")
    assert scores["eval_bleu"] > 40 and scores["eval_silver_aer"] < 20
    assert (saved.heads, saved.src_lang, saved.tgt_lang) == (t5_french.heads, "en", "fr")
