import json
import subprocess
import sys

import pytest

from ..conftest import ROOT, T5_SMALL

GOOD = "the green door ||| die grüne Tür\n"


@pytest.fixture
def align(cli, marian):
    return lambda *arguments: cli("align", *arguments, "--model", marian, "--heads", "1:0:0", "--decoder", "map")


@pytest.mark.slow
def test_the_readme_command_from_standard_input():
    command = [sys.executable, "-c", "from hf_nmt_align.cli.main import main; main()", "align", "-"]
    options = ["--model", T5_SMALL, "--src-lang", "en", "--tgt-lang", "fr"]
    run = subprocess.run(
        command + options, input=(ROOT / "examples/en-fr.txt").read_bytes(), capture_output=True, check=True
    )
    lines = run.stdout.decode().splitlines()
    assert (len(lines), lines[0]) == (6, "0-0 1-2 2-1 3-3 4-4 5-5")


@pytest.mark.parametrize("bad", [" ||| leer", "", "a ||| b ||| c", "door" * 600 + " ||| Tür"], ids=range(4))
def test_a_bad_pair_gives_an_empty_line_and_one_warning(align, write, bad):
    path = write("a.txt", f"{GOOD}{bad}\n{GOOD}")
    run = align(path)
    assert (run.code, len(run.lines), run.lines[1]) == (0, 3, "")
    assert run.lines[0] == run.lines[2] != ""
    assert run.err.count("line 2") == 1 and "1 of 3 pairs" in run.err
    strict = align(path, "--strict")
    assert (strict.code, strict.out) == (1, "") and "line 2" in strict.err


def test_a_faulty_file_is_refused_before_the_model_loads(cli, write):
    run = cli("align", write("en", "a\nb\n"), write("de", "x\n"), "--model", "./no/such/model")
    assert (run.code, run.out) == (1, "")
    assert "2 lines" in run.err and "has 1" in run.err and run.err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "./no/such/model"], "Cannot load the model ./no/such/model"),
        (["--device", "warp"], "Cannot use --device warp"),
        (["--method", "magic"], "Unknown method 'magic'"),
        (["--encoding", "klingon"], "Unknown encoding 'klingon'"),
        (["-o", "no/such/folder/out"], "there is no folder"),
    ],
)
def test_a_fatal_fault_is_one_message(cli, marian, write, options, cause):
    run = cli("align", write("a.txt", GOOD), "--model", marian, *options)
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1) and cause in run.err


def test_json_lines_are_the_pipelines_results(align, write):
    run = align(write("a.txt", "😀 Grüße aus Köln ||| die\u2028Tür.\n"), "--raw", "--format", "jsonl")
    (result,) = map(json.loads, run.out.splitlines())
    assert (result["source_offsets"][-1], result["target_words"]) == ([12, 16], ["die", "Tür", "."])


def test_unsegmented_text_gets_a_warning_that_names_raw(align, write):
    path = write("a.txt", "我喜欢北京的天气 ||| die Tür\n")
    assert "--raw" in align(path).err
    raw = align(path, "--raw")
    assert raw.code == 0 and "--raw" not in raw.err


def test_a_failed_run_loses_nothing(align, write, tmp_path):
    output, corpus = write("out", "precious"), write("a.txt", GOOD + "door" * 600 + " ||| Tür\n")
    assert align(corpus, "--strict", "-o", output).code == 1
    assert align(corpus, "-o", corpus).code == 1
    assert (tmp_path / "out").read_text() == "precious" and sorted(path.name for path in tmp_path.iterdir()) == [
        "a.txt",
        "out",
    ]
    assert align(corpus, "-o", output).out == ""
    assert (tmp_path / "out").read_text() == align(corpus).out != ""


def test_the_model_supplies_the_languages_of_a_translation_column(align, write):
    row = json.dumps({"translation": {"de": "die grüne Tür", "en": "the green door"}})
    assert align(write("a.jsonl", row)).lines == align(write("a.txt", GOOD)).lines != []


@pytest.mark.slow
def test_translate(cli, write):
    run = cli(
        "align",
        write("en.txt", "The door is green.\n"),
        "--translate",
        "--raw",
        "--model",
        T5_SMALL,
        "--tgt-lang",
        "de",
    )
    assert json.loads(run.out)["target"] == "Die Tür ist grün."


def test_sampling_draws_from_the_input(cli, marian, write):
    arguments = (
        "align",
        write("a.txt", GOOD),
        "--model",
        marian,
        "--method",
        "prediction-difference",
        "--samples",
        2,
        "--matrix",
    )
    assert cli(*arguments).out == cli(*arguments, "--corpus", write("b.txt", GOOD)).out != ""
    assert cli(*arguments).out != cli(*arguments, "--corpus", write("c.txt", "cheap seeds\n")).out != ""
