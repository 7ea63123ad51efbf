"""Rows of text are trained on exactly as the model's own tokenizer would have them, or are refused with the cause."""

import json

import datasets
import pytest
import transformers as hf

from hf_nmt_align import Aligner, AlignmentError, AlignmentTrainer, AlignmentTrainingArguments, load_corpus
from hf_nmt_align.training.rows import prepared
from hf_nmt_align.training.rows.text import TextReader

from .. import tiny
from ..conftest import T5_SMALL
from .helpers import ONE_STEP, QUIET, ROWS, linked_texts, make_trainer

IN_ORDER = QUIET | ONE_STEP | {"train_sampling_strategy": "sequential"}
TWO_DIRECTIONS = [
    ROWS[0] | {"src_lang": "en", "tgt_lang": "de"},
    {"source": "the door", "target": "la porte", "src_lang": "en", "tgt_lang": "fr", "silver_links": [[1, 1]]},
    {"source": "die Tür", "target": "the door", "src_lang": "de", "tgt_lang": "en", "silver_links": [[1, 1]]},
]
CODES = {"nllb": "eng_Latn deu_Latn fra_Latn", "mbart": "en_XX de_DE fr_XX", "mbart50": "en_XX de_DE fr_XX"}


def trainer_for(model, tokenizer, rows, output, **options):
    return AlignmentTrainer(
        model, AlignmentTrainingArguments(str(output), **IN_ORDER | options), None, rows, None, tokenizer
    )


def first_batch(trainer):
    batch = next(iter(trainer.get_train_dataloader()))
    sources = [ids[mask.bool()].tolist() for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True)]
    return sources, [labels[labels >= 0].tolist() for labels in batch["labels"]], batch["decoder_input_ids"]


@pytest.mark.parametrize("family", ["nllb", "mbart", "mbart50", "m2m100"])
def test_each_row_has_its_own_languages(family, tiny_folder, write, tmp_path):
    model, tokenizer = tiny.load(tiny_folder(family))
    corpus = load_corpus(write("multi.jsonl", "".join(json.dumps(row) + "\n" for row in TWO_DIRECTIONS)))
    trainer = trainer_for(model, tokenizer, corpus, tmp_path / "run", **tiny.LANGUAGES, predict_with_generate=True)
    sources, labels, decoder_inputs = first_batch(trainer)
    translations = trainer.predict(corpus, max_new_tokens=2).predictions

    trainer.train()
    trainer.save_model()
    with pytest.raises(AlignmentError, match="multilingual"):  # and not one of the directions, in silence
        Aligner.load(tmp_path / "run")
    assert Aligner.load(tmp_path / "run", src_lang="en", tgt_lang="fr").settings["heads"]

    codes = dict(zip(("en", "de", "fr"), CODES.get(family, "en de fr").split(), strict=True))
    for k, row in enumerate(TWO_DIRECTIONS):
        tokenizer.src_lang, tokenizer.tgt_lang = codes[row["src_lang"]], codes[row["tgt_lang"]]
        expected = tokenizer(row["source"], text_target=row["target"])
        assert (sources[k], labels[k]) == (expected["input_ids"], expected["labels"])
        start = [labels[k][-1]] if family == "mbart" else [tokenizer.eos_token_id, labels[k][0]]
        assert decoder_inputs[k, : len(start)].tolist() == translations[k, : len(start)].tolist() == start


def test_a_rows_languages_choose_the_prefix_of_t5(tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder("t5"))
    sources, *_ = first_batch(trainer_for(model, tokenizer, TWO_DIRECTIONS[::2], tmp_path))
    texts = ["translate English to German: the green door", "translate German to English: die Tür"]
    assert sources == tokenizer(texts)["input_ids"]


@pytest.mark.parametrize("token", ["qaa", "qaa_Latn"])
@pytest.mark.parametrize("family", ["nllb", "mbart50", "m2m100"])
def test_a_new_language_code(family, tiny_folder, tmp_path, token):
    model, tokenizer = tiny.load(tiny_folder(family))
    tokenizer.add_tokens([token], special_tokens=True)
    code = tokenizer.convert_tokens_to_ids(token)
    model.resize_token_embeddings(max(code + 1, model.config.vocab_size))
    trainer = trainer_for(model, tokenizer, ROWS[:1], tmp_path, src_lang="en", tgt_lang="qaa")
    assert first_batch(trainer)[1][0][0] == code
    trainer.train()
    trainer.save_model()
    assert next(Aligner.load(tmp_path).align([("the door", "die Tür")])).matrix.shape == (2, 2)


@pytest.mark.parametrize("family", ["marian", "bart", "t5"])
def test_added_special_tokens_keep_their_ids(family, tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder(family))
    tokenizer.add_special_tokens({"extra_special_tokens": ["<term>", "</term>"]})
    row = {"source": "the <term> door </term>", "target": "die <term> Tür </term>", "silver_links": "1-1 2-2 3-3"}
    with pytest.raises(
        AlignmentError, match=r"row 0: the token '</term>' has the id .* `model.resize_token_embeddings"
    ):
        trainer_for(model, tokenizer, [row], tmp_path)

    model.resize_token_embeddings(len(tokenizer))
    trainer = trainer_for(model, tokenizer, [row], tmp_path)
    expected = tokenizer(row["source"], text_target=row["target"])
    assert first_batch(trainer)[:2] == ([expected["input_ids"]], [expected["labels"]])
    assert linked_texts(trainer) == [{"<term>": "<term>", "Tür": "door", "</term>": "</term>"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "characters"), [("žlutý kůň běží .", "ž ý ů ň ě í"), ("река широкая .", "ш я")], ids=["Czech", "Russian"]
)
def test_text_that_the_tokenizer_cannot_write_is_refused_before_priors_are_made(tmp_path, target, characters):
    args = AlignmentTrainingArguments(str(tmp_path), **QUIET, tgt_lang="de")
    with pytest.raises(
        AlignmentError, match=f"% of the target pieces .* unknown .* characters: {characters}. The model"
    ):
        AlignmentTrainer(T5_SMALL, args, None, [{"source": "a horse", "target": target}], silver_aligner="./absent")


def test_a_few_unknown_pieces_are_reported(marian, tmp_path, caplog):
    make_trainer(marian, tmp_path, [*ROWS, {"source": "a", "target": "x ж", "silver_links": []}])
    assert "in 4.35% of the words. It lacks these characters: ж." in caplog.text


def test_text_in_subword_pieces_is_refused(marian, tmp_path):
    with pytest.raises(AlignmentError, match="training set, row 1: the target is in subword pieces"):
        make_trainer(marian, tmp_path, [ROWS[0], {"source": "▁the ▁gar den er", "target": "▁der ▁Gär t ner"}])


def test_raw_text_gets_the_tokenizers_own_ids(family, tiny_folder, write, tmp_path):
    model, tokenizer = tiny.load(tiny_folder(family))
    text = "cheap, Anna said.", "billig, sagte Anna."
    corpus = load_corpus(write("a.txt", " ||| ".join(text)), silver_links=write("links", "0-0 1-1 2-3"), raw=True)
    trainer = trainer_for(model, tokenizer, corpus, tmp_path / "run", **tiny.LANGUAGES)
    expected = tiny.library_inputs(family, tokenizer, *text)
    assert first_batch(trainer)[:2] == (expected["input_ids"].tolist(), expected["labels"].tolist())
    linked = {target: source.replace("▁", "") for target, source in linked_texts(trainer)[0].items()}
    assert linked == {"billig": "cheap", ",": ",", "Anna": "Anna"}


def test_rows_are_read_before_training_and_never_again(marian, tmp_path, monkeypatch):
    schedule = {"max_steps": 3, "eval_strategy": "epoch"}
    trainer = make_trainer(marian, tmp_path, datasets.Dataset.from_list(ROWS), ROWS, **schedule)
    monkeypatch.setattr(TextReader, "read", None)
    assert trainer.train().metrics["epoch"] == 3


def test_the_stock_collator_pads_rows_of_text_too(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    args = hf.Seq2SeqTrainingArguments(str(tmp_path), **IN_ORDER)
    trainer = AlignmentTrainer(model, args, hf.DataCollatorForSeq2Seq(tokenizer, model), ROWS)
    assert first_batch(trainer)[:2] == first_batch(make_trainer(marian, tmp_path, **IN_ORDER))[:2]


def test_helper_processes_prepare_the_same_rows_and_report_the_same_fault(marian, tmp_path, monkeypatch):
    expected = linked_texts(make_trainer(marian, tmp_path))
    monkeypatch.setattr(prepared, "_helpers", lambda *_: 2)
    monkeypatch.setattr(prepared, "WINDOW", 3)
    assert linked_texts(make_trainer(marian, tmp_path)) == expected
    with pytest.raises(AlignmentError, match=r"^training set, row 8: link 1-0 is outside"):
        make_trainer(marian, tmp_path, [*ROWS, {"source": "a", "target": "x", "silver_links": "1-0"}])
