import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import fields

import pytest
import torch
import transformers as hf
from accelerate.commands.config.config_args import load_config_from_file

from hf_nmt_align import AlignmentError
from hf_nmt_align.training.options import GuidanceOptions, Recipe, shipped_recipes
from hf_nmt_align.training.recipe import _suits_bfloat16, parse_options, read_options
from hf_nmt_align.training.run_folder import require_same_recipe
from hf_nmt_align.training.scratch import Truecaser, new_model, train_tokenizer, word_dropout

from .. import tiny
from ..conftest import ROOT
from .helpers import ONE_STEP, QUIET, ROWS, assert_same_update, launch, weights

TRAIN = "-m", "hf_nmt_align", "train"


@pytest.fixture
def corpus(write):
    return write("train.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS))


@pytest.mark.parametrize(
    ("name", "weight", "heads"), [("unguided", 0, None), ("l1", 0.05, [0]), ("h1", 0.5, [0]), ("ha", 0.5, None)]
)
def test_the_recipes_are_the_papers(name, weight, heads):
    recipe, args = parse_options(read_options(name, {"train": "t", "dev": "d", "src_lang": "no"}))
    assert (args.alignment_weight, args.alignment_heads, args.alignment_smoothing) == (weight, heads, 0.1)
    assert (args.learning_rate, args.max_batch_tokens, args.max_steps, args.src_lang) == (2e-4, 3200, 10000, "no")
    config = hf.AutoConfig.from_pretrained(recipe.architecture)
    assert (config.decoder_layers, config.d_model, config.decoder_attention_heads, config.dropout) == (6, 512, 8, 0.3)


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ({"architecture": "hub_configs/transformer-cpu"}, {"architecture": "transformer-cpu"}),
        ({"architecture": "/gone/hub_configs/transformer-6x512/config.json"}, {"architecture": "transformer-6x512"}),
        ({"architecture": "hub_configs/transformer-3x512/"}, {"architecture": "transformer-6x512", "layers": 3}),
        (
            {"architecture": "hub_configs/transformer-3x512", "layers": "2"},
            {"architecture": "transformer-6x512", "layers": 2},
        ),
        (
            {"architecture": "/gone/hf_nmt_align/training/recipes/transformer-cpu.json"},
            {"architecture": "transformer-cpu"},
        ),
    ],
)
def test_a_stored_run_finds_a_shipped_architecture_that_has_moved(write, tmp_path, stored, meant):
    record = write("recipe.json", json.dumps({"format_version": 1, "options": stored}))
    options = read_options([], meant)
    assert read_options(record, {}) == options
    assert hf.AutoConfig.from_pretrained(options["architecture"]).model_type == "marian"
    require_same_recipe(tmp_path, options)


def test_later_recipes_override_earlier_ones_and_a_users_file_extends_a_name(write):
    own = write("own.yaml", "extends: [best, cpu]\nmax_steps: 7")
    assert read_options(own, {}) == read_options(["best", "cpu"], {"max_steps": 7})
    assert [read_options(names, {})["max_steps"] for names in (["ha", "cpu"], ["cpu", "ha"])] == ["4000", "10000"]


def test_the_help_lists_every_recipe_and_option(cli):
    printed = cli("train", "--help").out
    assert all(f"--{field.name} " in printed for field in (*fields(Recipe), *fields(GuidanceOptions)))
    assert all(name in printed for name in shipped_recipes())


@pytest.mark.parametrize(
    ("content", "overrides", "cause"),
    [
        ("alignment_wieght: 1", {}, "Did you mean `alignment_weight`"),
        ("train: a\nmodel: b", {"max_steps": "many"}, "invalid int value"),
        ("train: a", {}, "either `model`"),
        ("extends: r.yaml", {}, "extends itself"),
        ("extends: finetuen", {}, "or one of: best, cpu"),
        ("a: [", {}, "not valid YAML"),
    ],
)
def test_a_bad_recipe(write, tmp_path, content, overrides, cause):
    write("r.yaml", content)
    with pytest.raises(AlignmentError, match=cause):
        parse_options(read_options(tmp_path / "r.yaml", overrides))


def test_the_accelerate_configs_load():
    configs = {path.stem: load_config_from_file(str(path)) for path in (ROOT / "hub_configs/accelerate").glob("*.yaml")}
    assert {name: config.num_machines for name, config in configs.items()} == {"multi-gpu": 1, "multi-node": 2}


def test_truecasing():
    truecase = Truecaser([["The", "cat", "saw", "the", "Queen"]])
    assert (truecase(["The", "The"]), truecase(["queen"]), truecase(["New"])) == (["the", "The"], ["Queen"], ["New"])


@pytest.mark.parametrize("kind", ["word", "subword"])
def test_any_family_starts_from_scratch(family, tiny_folder, tmp_path, kind):
    tokenizer = train_tokenizer([*tiny.ENGLISH, *tiny.GERMAN, "a <unk> </s>"], kind, vocab_size=120)
    assert sorted(tokenizer.get_vocab().values()) == list(range(len(tokenizer)))
    new_model(tiny_folder(family), tokenizer, layers=1).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    model, loaded = tiny.load(tmp_path)
    inputs = loaded("the green door", text_target="die grüne Tür", return_tensors="pt")
    assert loaded.decode(inputs["labels"][0], skip_special_tokens=True).strip() == "die grüne Tür"
    assert model(**inputs).logits.shape[-1] == len(tokenizer)


@pytest.mark.slow
def test_a_model_from_scratch_translates_the_same_in_ctranslate2(cli, corpus, tmp_path):
    import ctranslate2

    small = "--layers", 1, "--max_steps", 60, "--warmup_steps", 5, "--learning_rate", 0.003, "--save_strategy", "no"
    assert cli("train", "unguided", "cpu", "--train", corpus, *small, "-o", tmp_path / "run").code == 0
    ctranslate2.converters.TransformersConverter(str(tmp_path / "run")).convert(str(tmp_path / "ct2"))
    model, tokenizer = tiny.load(tmp_path / "run")
    ids = tokenizer(ROWS[2]["source"], return_tensors="pt")
    expected = model.generate(**ids)[0, 1:-1]
    converted = ctranslate2.Translator(str(tmp_path / "ct2"))
    (result,) = converted.translate_batch([tokenizer.convert_ids_to_tokens(ids["input_ids"][0])], beam_size=1)
    assert result.hypotheses[0] == tokenizer.convert_ids_to_tokens(expected) and len(expected) > 1
    assert not model.get_input_embeddings().weight[-1].any()


def test_finetune_cuts_a_pair_only_at_the_models_limit():
    assert parse_options(read_options("finetune", {"train": "t", "model": "m"}))[1].max_length is None


@pytest.mark.slow
def test_from_text_files_to_a_model_that_aligns(cli, tmp_path):
    pairs, output = ROOT / "examples/en-fr.txt", tmp_path / "run"
    data = "--train", pairs, "--dev", pairs, "--test", pairs, "--test-gold-links", ROOT / "examples/en-fr.links"
    small = "--architecture", "transformer-cpu", "--layers", 2, "--max_steps", 3, "--use_cpu"
    arguments = (
        "train",
        "h1",
        *data,
        *small,
        "--src_lang",
        "en",
        "--tgt_lang",
        "fr",
        "--output_dir",
        output,
    )
    run = cli(*arguments, "--generation_max_length", 5)
    assert run.code == 0, run.err
    assert {"eval_translation_loss", "eval_silver_aer", "test_bleu", "test_aer"} <= json.loads(run.out).keys()
    assert (output / "losses.png").read_bytes().startswith(b"\x89PNG")
    assert (output / "test_translations.txt").read_text().count("\n") == 6
    assert "test_bleu" in (output / "README.md").read_text()
    assert hf.pipeline("word-alignment", model=str(output)).aligner.scorer.settings["heads"] == ((0, 0, 0),)

    other = cli(*arguments, "--alignment_weight", 0.1)
    assert other.code == 1 and "`alignment_weight` = 0.5, not 0.1" in other.err


@pytest.mark.parametrize(
    ("text", "links", "cause"),
    [
        ("a b ||| x y\n", "0-0 2-1\n", "line 1: link 2-1"),
        ("a ||| x\n", "0-0\n0-0\n", "2 sentences"),
        ("a ||| x\nb\n", "0-0\n\n", "line 2"),
    ],
)
def test_bad_data_fails_before_the_model_loads(cli, write, tmp_path, text, links, cause):
    files = "--train", write("a.txt", text), "--train_links", write("links", links)
    run = cli("train", "finetune", *files, "--model", "./absent", "--output_dir", tmp_path / "run")
    assert run.code == 1 and cause in run.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "batching", [{"per_device_train_batch_size": 2}, {"max_batch_tokens": 1}], ids=["pairs", "tokens"]
)
def test_two_processes_make_the_update_of_one_big_batch(cli, marian, corpus, write, tmp_path, batching):
    recipe = write(
        "r.yaml",
        json.dumps(QUIET | ONE_STEP | {"train": corpus, "dev": corpus, "model": marian, "generation_max_length": 4}),
    )
    alone = cli("train", recipe, "--output_dir", tmp_path / "one")
    options = batching | {
        "gradient_accumulation_steps": 4,
        "per_device_eval_batch_size": 3,
        "output_dir": tmp_path / "two",
    }
    run = launch(*TRAIN, recipe, *(f"--{name}={value}" for name, value in options.items()))
    assert "in 2 process(es)" in run.stderr
    start, one, two = (weights(tiny.load(folder)[0]) for folder in (marian, tmp_path / "one", tmp_path / "two"))
    assert_same_update(one - start, two - start)
    assert json.loads(run.stdout)["eval_translation_loss"] == pytest.approx(
        json.loads(alone.out)["eval_translation_loss"], rel=1e-3
    )


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(cli, tiny_folder, corpus, write, tmp_path):
    model, tokenizer = tiny.load(tiny_folder("bart"), dropout=0.2)
    model.save_pretrained(tmp_path / "start")
    tokenizer.save_pretrained(tmp_path / "start")
    options = {
        "train": corpus,
        "model": str(tmp_path / "start"),
        "max_steps": 60,
        "max_batch_tokens": 30,
        "learning_rate": 0.01,
    }
    recipe = write("r.yaml", json.dumps(QUIET | options | {"save_strategy": "steps", "save_steps": 7}))
    cli("train", recipe, "--output_dir", tmp_path / "whole")

    killed = tmp_path / "killed"
    with subprocess.Popen([sys.executable, *TRAIN, recipe, "--output_dir", killed], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not (killed / "checkpoint-14").exists():
            time.sleep(0.005)
        run.kill()
    assert run.returncode == -signal.SIGKILL
    shutil.copytree(tmp_path / "start", killed / "checkpoint-999")  # as if the kill had come in the middle of a save

    assert "Resuming from" in cli("train", recipe, "--output_dir", killed).err
    whole, resumed = (weights(tiny.load(tmp_path / name)[0]) for name in ("whole", "killed"))
    assert_same_update(whole - weights(model), resumed - weights(model))


def test_best_has_its_own_small_form_and_uses_bfloat16_only_on_a_gpu(monkeypatch):
    def parsed(recipes, **overrides):
        return parse_options(read_options(recipes, {"train": "t", **overrides}))

    assert parsed(["best", "cpu"])[0].architecture.endswith("low-resource-cpu.json")
    assert parsed(["ha", "cpu"])[0].architecture.endswith("transformer-cpu.json")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    choices = [
        _suits_bfloat16(read_options(names, more))
        for names, more in (("best", {}), (["best", "cpu"], {}), ("best", {"fp16": True}))
    ]
    assert read_options("best", {})["bf16"] == "auto" and choices == [True, False, False]


def test_word_dropout_zeroes_whole_tokens_and_only_in_training(marian):
    model, ids = tiny.load(marian)[0], torch.full((1, 1000), 5)
    embed = model.get_decoder().embed_tokens
    torch.manual_seed(0)
    with word_dropout(model, 0.25):
        assert embed(ids).all()
        model.train()
        is_zero = embed(ids)[0] == 0
    assert is_zero.any(1).equal(is_zero.all(1)) and 200 < is_zero.all(1).sum() < 300
    assert embed(ids).all()
