"""What `view` puts on its page, and what it refuses. These need no browser."""

import json

import pytest

from hf_nmt_align import draw_pairs

from .pages import ATTACK, DOOR, data_of


def test_saved_results_draw_as_the_model_does(cli, marian, write, tmp_path):
    pairs = write("a.txt", "the door, open ||| die Tür, offen\n")
    saved = write("a.jsonl", cli("explain", pairs, "--raw", "--model", marian, "--matrix").out)
    data = data_of(cli("view", pairs, "--raw", "--model", marian, "--explain").out)
    cli("explain", pairs, "--raw", "--model", marian, "-o", tmp_path / "a.html")
    pages = cli("view", saved).out, cli("view", pairs, "--raw", "--links", saved).out, (tmp_path / "a.html").read_text()
    assert list(map(data_of, pages)) == [data] * 3 and len(data["pairs"][0]["marks"]) == 8  # by each criterion


@pytest.mark.parametrize(
    "extra",
    [
        *({"labels": ["><script>"]}, {"scores": [1, 2]}, {"matrix": "x"}, {"source_gain": [1, 2]}, {"links": [[0, 5]]}),
        *({"best_source": [1]}, {"relevance_labels": ["x"]}),
    ],
)
def test_a_damaged_result_is_refused(refused, write, extra):
    row = {"source": "a", "target": "x", "links": [[0, 0]]} | extra
    assert "line 1" in refused("view", write("a.jsonl", json.dumps(row)))


def test_raw_does_not_move_links_to_other_words_in_silence(cli, refused, write):
    text = "Well, hello you ||| Salut toi"
    assert "Leave out --raw" in refused("view", write("a.txt", f"{text} ||| 1-0 2-1"), "--raw")
    assert cli("view", write("a.txt", f"{text} ||| 2-0 3-1"), "--raw").code == 0  # these can only count raw words
    for links, warns in (("1-0 2-1", True), ("2-0 3-1", False), ("0-0", False)):
        run = cli("view", write("a.txt", text), "--raw", "--links", write("links", links))
        assert run.code == 0 and ("between spaces" in run.err) == warns


def test_two_files_of_links_are_not_one(refused, write):
    links = write("links", "0-0")
    assert "--against" in refused("view", write("a.txt", DOOR), "--links", links, f"--links={links}")
    assert "has links for 2" in refused("view", write("a.txt", DOOR), "--against", write("two", "0-0\n0-0"))


def test_gold_alone_is_compared_with_the_models_links(cli, marian, write):
    pairs = write("a.txt", DOOR)
    gold = write("gold", cli("align", pairs, "--model", marian).out)
    (pair,) = data_of(cli("view", pairs, "--model", marian, "--gold", gold).out)["pairs"]
    assert pair["errors"] == {"own-gold": 0} and pair["links"]["gold"]


def test_one_based_links_are_named_as_such(refused, write):
    for flag, advice in (("--gold", "--gold-base 1"), ("--against", "--links-base 1")):
        message = refused("view", write("a.txt", f"{DOOR} ||| 0-0"), flag, write("other", "1-1 3-2"))
        assert advice in message and "other does not fit" in message


def test_only_rows_with_both_kinds_of_links_are_compared(refused, write):
    row = {"source": "a b", "target": "x y", "gold_links": "0-0 1-1", "pair": 7}
    rows = [{"source": "a", "target": "x", "links": "0-0"}, row | {"links": "0-0 0-1"}]
    data = data_of(draw_pairs(rows))
    assert [(pair["number"], pair["errors"]) for pair in data["pairs"]] == [(1, {}), (7, {"own-gold": 50})]
    mixed = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert "line 2: some rows have `gold_links`" in refused("score", mixed, mixed)
    assert data_of(draw_pairs(row))["comparisons"] == []


def test_the_text_is_there_for_a_viewer_that_runs_no_script():
    page = draw_pairs({"source": [ATTACK], "target": ["x"], "links": "0-0"})
    assert "&lt;script&gt;document" in page and ATTACK not in page
