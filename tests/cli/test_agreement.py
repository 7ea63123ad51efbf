"""What all commands have in common: their flags, the names of their outputs, and how they split raw text."""

import json
from pathlib import Path

import pytest

from hf_nmt_align import Aligner, Corpus, build_lexicon, filter_pairs
from hf_nmt_align.cli.learning import _read_overrides
from hf_nmt_align.training.recipe import parse_options, read_options
from hf_nmt_align.training.recipe_data import open_corpora

from ..conftest import ROOT
from ..page.pages import data_of
from ..released.surface import flags

PAIRS, LINKS, XLIFF = (str(ROOT / "examples" / name) for name in ("en-fr.txt", "en-fr.links", "en-de.xlf"))
MARKUP = [str(ROOT / "examples" / name) for name in ("markup.en", "markup.de")]
ARTICLE = [str(ROOT / "examples" / name) for name in ("article.en", "article.de")]
RAW = "source\ttarget\nOpen the door.\tÖffne die Tür.\nThe door is green.\tDie Tür ist grün.\n"
PMI = "--method", "pmi"


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    takes = {}
    for command, own in flags().items():
        for flag, (kind, _) in own.items():
            if flag.startswith("-") and (command, flag) != ("study", "--model"):  # which compares several
                assert takes.setdefault(flag, kind) == kind, (command, flag)


def test_gold_and_links_have_one_flag_each():
    assert all({"--gold", "--gold-base"} <= flags()[name].keys() for name in ("view", "fit", "calibrate", "study"))
    readers = "view", "fit", "calibrate", "filter", "lexicon", "project"
    assert all({"--links", "--links-base", "--links-encoding"} <= flags()[name].keys() for name in readers)
    assert all("-o" in own for name, own in flags().items() if name != "train")
    overrides = _read_overrides(["-o", "run", "--dev-gold", "dev", "--test_gold=test", "--alignment_layer", "-1"])
    assert overrides == {
        "output_dir": "run",
        "dev_gold_links": "dev",
        "test_gold_links": "test",
        "alignment_layer": "-1",
    }


@pytest.mark.slow
def test_calibrate_learns_the_same_from_either_flag(cli, marian, tmp_path):
    runs = [
        cli("calibrate", PAIRS, "--model", marian, flag, LINKS, "-o", tmp_path / flag) for flag in ("--gold", "--links")
    ]
    assert runs[0].out == runs[1].out != ""


@pytest.mark.parametrize(
    ("command", "name", "key"),
    [
        (["align", PAIRS, *PMI], "x.jsonl", "links"),
        (["align", PAIRS, *PMI], "x.JSONL", "links"),
        (["lexicon", PAIRS, *PMI], "x.jsonl", "count"),
        (["project", *MARKUP, "--kind", "markup", *PMI], "x.jsonl", "elements"),
        (["score", LINKS, LINKS], "x.json", "aer"),
    ],
)
def test_an_ending_chooses_json(cli, tmp_path, command, name, key):
    assert cli(*command, "-o", tmp_path / name).code == 0
    assert key in json.loads((tmp_path / name).read_text().splitlines()[0])


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["align", PAIRS], "x.tsv"),
        (["align", PAIRS], "x.html"),
        (["align", PAIRS], "x.json"),
        (["view", PAIRS], "x.png"),
        (["project", *MARKUP, "--kind", "markdown"], "y.html"),
        (["align", PAIRS, "--format", "pharaoh"], "x.jsonl.gz"),
        (["explain", PAIRS, "--model", "none"], "x.csv"),
        (["view", PAIRS], "x.jsonl"),
        (["view", PAIRS], "x.pdf"),
        (["check", PAIRS], "x.xlsx"),
        (["check", PAIRS, "--format", "jsonl"], "x.html"),
        (["project", XLIFF], "y.po"),
        (["project", XLIFF, "--format", "jsonl"], "y.xlf"),
        (["project", *MARKUP, "--kind", "markup"], "y.tmx"),
        (["filter", XLIFF], "y.tmx"),
        (["lexicon", PAIRS], "x.html"),
        (["sentences", *ARTICLE], "x.xlf"),
        (["silver", PAIRS], "x.jsonl"),
        (["symmetrize", LINKS, LINKS], "x.jsonl"),
        (["score", LINKS, LINKS], "x.csv"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(cli, tmp_path, command, name):
    run = cli(*command, "-o", tmp_path / name)
    assert run.code and "would be misread" in run.err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ["align", PAIRS, "--restart"],
        ["check", PAIRS, "--restart"],
        ["align", PAIRS, "-o", "-", "--restart"],
        ["explain", PAIRS, "--model", "MARIAN", "--format", "html", "--matrix"],
        ["align", PAIRS, "--header"],
        ["align", PAIRS, "--source-column", "1"],
        ["align", *MARKUP, "--split", "train"],
        ["align", XLIFF, "--no-raw"],
        ["align", PAIRS, *PMI, "--device", "cpu"],
        ["align", PAIRS, *PMI, "--margin", "1"],
        ["align", PAIRS, "--model", "MARIAN", "--criterion", "relevance"],
        ["align", PAIRS, "--model", "MARIAN", "--corpus", PAIRS],
        ["align", PAIRS, "--model", "MARIAN", "--method", "prediction-difference", "--seed", "1"],
        ["filter", PAIRS, "--links", LINKS, "--precision", "int8"],
        ["filter", PAIRS, "--links-base", "1"],
        ["lexicon", PAIRS, "--links-encoding", "cp1252"],
        ["view", PAIRS, "--links", LINKS, "--threshold", "0.5"],
        ["view", PAIRS, "--gold-base", "1"],
        ["project", XLIFF, "--format", "pairs", "--model", "fast"],
        ["sentences", *ARTICLE, "--prefix", "x"],
        ["fit", PAIRS, "-o", "OUT", "--gold", LINKS, "--links", LINKS],
        ["fit", PAIRS, "-o", "OUT", "--gold-base", "1"],
        ["silver", PAIRS, "--aligner", "eflomal", "--device", "cpu"],
        ["silver", PAIRS, "--model", "fast", "--no-lowercase"],
        ["study", PAIRS, "-o", "OUT", "--model", "none", "--corpus-target", PAIRS],
    ],
    ids=lambda command: " ".join(Path(word).name for word in command),
)
def test_a_flag_that_would_be_ignored_is_refused(cli, marian, tmp_path, command):
    run = cli(*({"MARIAN": marian, "OUT": tmp_path / "out"}.get(word, word) for word in command))
    flag = [word for word in command if word.startswith("--")][-1]
    assert (run.code, run.out) == (2 if command[0] == "check" else 1, "")
    assert f"{flag} would have no effect" in run.err


def test_a_dictionary_of_raw_text_has_no_punctuation_in_its_words(cli, write, marian):
    def words(*options):
        rows = cli("lexicon", write("raw.tsv", RAW), "--model", marian, "--decoder", "map", *options).lines[1:]
        return {row.split("\t")[1] for row in rows}

    assert "Tür" in words("--max-words", 1) and "Tür." not in words("--max-words", 1)
    assert "Tür." in words("--max-words", 1, "--no-raw")


def test_a_page_splits_raw_text_unless_links_count_its_words(cli, write):
    def words(*options):
        return data_of(cli("view", write("raw.tsv", RAW), *options).out)["pairs"][0]["sides"][0]["words"]

    links = write("links", "2-2\n1-1\n")
    assert words(*PMI) == ["Open", "the", "door", "."]
    for options in ([*PMI, "--gold", links], [*PMI, "--against", links], ["--links", links]):
        assert words(*options) == ["Open", "the", "door."]


@pytest.mark.parametrize("command", [["lexicon", "--max-words", 1], ["align", "--raw", "--format", "jsonl"], ["view"]])
def test_stored_words_give_way_when_a_model_links_afresh(cli, write, command):
    raw = write("raw.tsv", RAW)
    stored = write("stored.jsonl", cli("align", raw, *PMI, "--format", "jsonl").out)
    assert cli(*command, stored, *PMI).out == cli(*command, raw, *PMI).out != ""


def test_a_range_of_years_does_not_pass_for_gold(cli, write):
    page = cli("view", write("a.tsv", "The door.\tDie Tür.\nThe war.\tDer Krieg.\t1914-1918\n"), *PMI).out
    assert data_of(page)["pairs"][0]["sides"][0]["words"] == ["The", "door", "."]


def test_a_corpus_of_a_generator_can_be_read_again():
    corpus, aligner = Corpus(iter([{"source": "a.", "target": "x."}])), Aligner.load(method="pmi")
    assert build_lexicon(corpus, align=aligner) == build_lexicon(corpus, align=aligner)


def test_a_check_of_nothing_does_not_pass(cli, default_aligner):
    run = cli("check", PAIRS, "--kinds", "language")
    assert run.code == 2 and "--src-lang" in run.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("the door. ||| l'entrée.\n", ["l'entrée", "."]),
        ("green tea ||| 我喜欢绿茶\n", ["我", "喜欢", "绿茶"]),
        ("the door . ||| l' entrée .\n", ["l'", "entrée", "."]),
        ("the door. ||| la porte. ||| 1-1\n", ["la", "porte."]),
    ],
)
def test_learning_splits_only_text_that_is_plainly_raw_and_has_no_links(write, tmp_path, text, words):
    path = write("a", text)
    recipe = read_options("finetune", {"model": "none", "train": path, "dev": path, "output_dir": tmp_path})
    corpora = open_corpora(*parse_options(recipe))
    for corpus in (Corpus(path).for_learning(), corpora["train"], corpora["dev"]):
        assert next(iter(corpus)).target.words == words
    assert not open_corpora(*parse_options(recipe | _read_overrides(["--no-raw"])))["train"].raw


def test_align_counts_the_words_between_spaces(cli, write):
    first = cli("align", write("raw.tsv", RAW), *PMI, "--format", "jsonl").lines[0]
    assert json.loads(first)["source_words"] == ["Open", "the", "door."]


def test_a_corpus_in_python_is_split_as_the_command_splits_it(write, default_aligner):
    entries = build_lexicon(Corpus(write("raw.tsv", RAW)), align=default_aligner, max_words=1)
    assert [(entry["target"], entry["count"]) for entry in entries if "door" in entry["source"]] == [("Tür", 2)]


def test_filter_keeps_true_chinese_pairs(cli, write, data, default_aligner):
    sides = [(data / f"ntrex/{name}.txt").read_text().splitlines()[:40] for name in ("eng", "zho-CN")]
    files = [write(name, "\n".join(lines)) for name, lines in zip(("en", "zh"), sides, strict=True)]
    assert sum(verdict["keep"] for verdict in filter_pairs(Corpus(*files), align=default_aligner)) == 40
