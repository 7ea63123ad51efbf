import json

import pytest

from hf_nmt_align.core.symmetrize import HEURISTICS


def test_json(cli, write):
    run = cli(
        "score",
        write("gold", "1-1 2p2 3-4\n1-2 2-1\n"),
        write("out", '0-0 1-1 2-2\n{"links": [[0, 1]]}\n'),
        "--gold-base",
        1,
        "--json",
    )
    report = json.loads(run.out)
    assert [report[name] for name in ("aer", "precision", "recall", "f1")] == [37.5, 75, 50, 60]
    assert report["counts"] == {"sentences": 2, "predicted": 4, "sure": 4, "sure_found": 2, "possible_found": 3}
    assert report["interval"][0] <= 37.5 <= report["interval"][1]
    assert report["signature"].startswith("gold-base:1|") and run.err == ""


def test_one_based_gold_is_noticed(cli, write):
    run = cli("score", write("gold", "1-1 2-2\n"), write("out", "0-0 1-1\n"))
    assert "AER = 50.00" in run.out and "never uses index 0" in run.err and "--gold-base 1" in run.err


def test_one_based_predictions_are_noticed(cli, write):
    files = write("gold", "0-0 1-2\n"), write("out", "1-1 2-3\n")
    assert "--predicted-base 1" in cli("score", *files).err
    mended = cli("score", *files, "--predicted-base", 1)
    assert "AER = 0.00" in mended.out and mended.err == ""


def test_one_file_may_hold_both_and_predictions_never_stand_in_for_missing_gold(cli, write):
    both = write("a.jsonl", '{"links": "0-0", "gold_links": "0-0 1-2 2-1"}\n{"links": "0-0", "gold_links": null}\n')
    counts = json.loads(cli("score", both, both, "--json").out)["counts"]
    assert counts == {"sentences": 2, "predicted": 2, "sure": 3, "sure_found": 1, "possible_found": 1}


def test_gold_in_the_opposite_direction_is_noticed(cli, write):
    files = write("gold", "0-0 2-1 3-2\n"), write("out", "0-0 1-2 2-3\n")
    assert "--swap-gold" in cli("score", *files).err
    swapped = cli("score", *files, "--swap-gold")
    assert "AER = 0.00" in swapped.out and swapped.err == ""


def test_naacl_gold_may_end_in_unlinked_sentences(cli, write):
    assert "AER = 33.33" in cli("score", write("gold.wa", "0001 1 1 S\n"), write("out", "0-0\n0-0\n")).out


@pytest.mark.parametrize("command", ["score", "symmetrize"])
def test_faults_are_fatal_before_any_output(cli, write, command):
    for second, cause in (("0-0\n", "2 sentences, but"), ("0-0\nrubbish\n", "line 2")):
        run = cli(command, write("first", "0-0\n0-0\n"), write("second", second))
        assert (run.code, run.out) == (1, "") and cause in run.err


def test_symmetrize(cli, write):
    assert (
        cli("symmetrize", write("f", "0-0 0-1\n\n"), write("r", "0-0\n\n"), "--heuristic", "grow-diag").out
        == "0-0 0-1\n\n"
    )
    assert cli("symmetrize", write("f", "0-1\n"), write("r", "1-0\n"), "--swap-reverse").out == "0-1\n"
    files = write("f", "0-0 5-9\n"), write("r", "0-0 5-5\n")
    assert cli("symmetrize", *files).out == "0-0\n"
    assert cli("symmetrize", *files, "--heuristic", "grow-diag-final-and").out == "0-0 5-9\n"


@pytest.mark.parametrize(
    ("name", "aer", "wrong"),
    [("en-fr", 4.07, 43.7), ("ro-en", 20.75, 59.5), ("zh-en", 13.31, 69.3), ("ja-en", 37.36, 82.8)],
)
def test_published_scores(cli, data, name, aer, wrong):
    files = data / f"gold/{name}.gold", data / f"gold/{name}.awesome-align"
    right, careless = cli("score", *files, "--gold-base", 1, "--json"), cli("score", *files, "--json")
    assert (round(json.loads(right.out)["aer"], 2), right.err) == (aer, "")
    assert round(json.loads(careless.out)["aer"], 1) == wrong and "never uses index 0" in careless.err


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_symmetrize_equals_atools(cli, data, heuristic):
    folder = data / "symmetrize"
    assert (
        cli("symmetrize", folder / "forward", folder / "reverse", "--heuristic", heuristic).out
        == (folder / heuristic).read_text()
    )


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.tsv", "Title\nLinks\tSource\tTarget\tNote\n0-0 1p1\ta b\tx y\tok\n\t\t\t\n"),
        ("a.csv", 'source;target;links\n"a b";x y;"0-0 1p1"\n'),
    ],
)
def test_the_links_column_of_a_table(cli, write, name, table):
    run = cli("score", write(name, table), write("links", "0-0 0-1\n"), "--json")
    assert json.loads(run.out)["aer"] == pytest.approx(100 / 3, abs=0.01)


def test_an_unknown_encoding_is_refused_even_if_the_files_do_not_need_it(refused, write):
    links = write("links", "0-0\n")
    assert "Unknown encoding 'klingon'" in refused("score", links, links, "--encoding", "klingon")


def test_two_systems_are_compared_pair_by_pair(cli, refused, write):
    gold, a, b = write("gold", "0-0 1-1\n" * 8), write("a", "0-0 1-0\n" * 7 + "0-0 1-1\n"), write("b", "0-0 1-1\n" * 8)
    report = json.loads(cli("score", gold, a, b, "--json", "--per-pair").out)
    assert (report["a"]["aer"], report["b"]["aer"], report["difference"], report["p_value"]) == (
        43.75,
        0,
        -43.75,
        1 / 64,
    )
    assert report["a"]["per_pair"] == [50] * 7 + [0]
    lines = cli("score", gold, a, b, "--per-pair").lines
    assert lines[:2] == ["pair\tAER A\tAER B", "1\t50.00\t0.00"] and lines[-2].endswith("p = 0.016, so B is better")
    assert json.loads(cli("score", gold, a, "--json", "--per-pair").out)["per_pair"] == report["a"]["per_pair"]
    assert "short" in refused("score", gold, a, write("short", "0-0\n"))
