import json

import pytest

from hf_nmt_align import Aligner, alignment_error_rate

from ..conftest import ROOT, T5_SMALL
from ..training.helpers import ROWS


def test_gold_recovers_the_head_that_made_it(cli, marian, write, tmp_path):
    pairs = write("a.txt", "".join(f"{row['source']} ||| {row['target']}\n" for row in ROWS * 2))
    gold = cli("align", pairs, "--model", marian, "--heads", "0:1:1").out
    run = cli("calibrate", pairs, "--model", marian, "--gold", write("gold", gold), "-o", tmp_path / "out")
    assert run.out == "--heads 0:1:1 --threshold 0.35\n" and " 0.0 after" in run.err
    assert cli("align", pairs, "--model", tmp_path / "out").out == gold


@pytest.mark.slow
def test_without_gold(cli, tmp_path):
    pairs = ROOT / "examples/en-fr.txt"
    assert (
        cli("calibrate", pairs, "--model", T5_SMALL, "--src-lang", "en", "--tgt-lang", "fr", "-o", tmp_path).code == 0
    )
    stored = json.loads((tmp_path / "config.json").read_text())["word_alignment"]
    assert (stored["tgt_lang"], len(stored["heads"])) == ("fr", 8)
    assert cli("align", pairs, "--model", tmp_path).lines[0] == "0-0 1-2 2-1 3-3 4-4 5-5"


def test_one_based_gold_is_refused(cli, marian, write, tmp_path):
    run = cli(
        "calibrate",
        write("a.txt", "a b ||| x y\n"),
        "--model",
        marian,
        "--gold",
        write("gold", "1-1 2-2\n"),
        "-o",
        tmp_path / "out",
    )
    assert run.code == 1 and "link 2-2 is outside" in run.err


def test_it_never_overwrites_another_model(cli, tiny_folder, write, tmp_path):
    def run(family):
        return cli("calibrate", write("a.txt", "a b ||| x y\n"), "--model", tiny_folder(family), "-o", tmp_path / "out")

    assert run("marian").code == run("marian").code == 0
    saved, other = (tmp_path / "out/config.json").read_text(), run("bart")
    assert other.code == 1 and "holds another model" in other.err
    assert (tmp_path / "out/config.json").read_text() == saved


def test_it_never_overwrites_a_fitted_head_and_says_when_it_sets_one_aside(cli, refused, marian, write, tmp_path):
    pairs, head = write("a.txt", "a b ||| x y ||| 0-0\n"), tmp_path / "head"
    assert "With only 1 pairs" in cli("fit", pairs, "--model", marian, "--epochs", 1, "-o", head).err
    assert (head / "alignment_head.safetensors").stat().st_mode == (head / "config.json").stat().st_mode
    assert "holds a fitted head" in refused("calibrate", pairs, "--model", marian, "-o", head)
    assert "ask for learned" in cli("calibrate", pairs, "--model", head, "-o", tmp_path / "other").err
    assert "does not go on from" in cli("fit", pairs, "--model", head, "--epochs", 1, "-o", tmp_path / "again").err


@pytest.mark.parametrize(("command", "option"), [("fit", "--links"), ("calibrate", "--gold")])
def test_blank_or_one_based_links_are_named(cli, marian, write, tmp_path, command, option):
    arguments = command, write("a.txt", "a b ||| x y\n" * 2), "--model", marian, "-o", tmp_path / "out", option
    blank = cli(*arguments, write("links", "\n0-0\n"), "--max-pairs", 1)
    assert blank.code == 1 and "no links in its first 1 lines" in blank.err
    assert f"add {option}-base 1" in cli(*arguments, write("links", "1-1\n2-2\n")).err


@pytest.mark.slow
@pytest.mark.parametrize("gold", [[], ["--gold", ROOT / "examples/en-fr.links"]], ids=["no gold", "gold"])
def test_poor_stored_heads_end_no_worse_than_the_probes(cli, tmp_path, gold):
    pairs, poor = ROOT / "examples/en-fr.txt", tmp_path / "poor"
    Aligner.load(T5_SMALL, tgt_lang="fr", heads=[(4, head, 1) for head in range(8)], threshold=0.05).save(poor)

    def aer(*options):
        gold_links = pairs.with_suffix(".links").read_text().splitlines()
        return alignment_error_rate(cli("align", pairs, *options).lines, gold_links).aer

    assert cli("calibrate", pairs, "--model", poor, *gold, "-o", tmp_path / "out").code == 0
    probed = aer("--model", T5_SMALL, "--tgt-lang", "fr")
    assert aer("--model", poor, "--heads", "auto") == probed < aer("--model", poor) - 20
    assert aer("--model", tmp_path / "out") <= probed
