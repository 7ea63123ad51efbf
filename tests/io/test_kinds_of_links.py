"""Ready-made, gold and silver links are read by one rule, and kept apart."""

import json

import pytest

from hf_nmt_align import Corpus, build_lexicon, draw_pairs, filter_pairs, load_corpus, project_bio, score_files

from ..page.pages import linked_words

ROW = {"source": ["a", "b", "c"], "target": ["x", "y", "z"], "tags": ["B-X", "O", "O"]}
KINDS = {"links": "0-2", "gold_links": "0-1", "silver_links": "0-0"}


def sure(links):
    return links and set(links.sure)


@pytest.mark.parametrize(("first", "word"), [(0, "z"), (1, "y"), (2, "x")])
def test_every_job_prefers_links_then_gold_then_silver(cli, write, first, word):
    row = ROW | dict(list(KINDS.items())[first:])
    assert project_bio(row)["spans"][0]["text"] == build_lexicon(row)[0]["target"] == word
    assert linked_words(draw_pairs(row)) == [["a", word]]
    file = write("a.jsonl", json.dumps(row))
    assert cli("lexicon", file).lines[1].startswith(f"a\t{word}\t")
    assert linked_words(cli("view", file).out) == [["a", word]]
    assert build_lexicon(load_corpus(file))[0]["target"] == word


def test_scores_go_with_the_links_and_not_with_the_gold():
    row = {"source": "a", "target": "x y", "links": "0-0", "scores": [0.5], "gold_links": "0-0 0-1"}
    assert (
        filter_pairs(row).items()
        >= {"keep": False, "score": 0.25, "source_coverage": 1, "target_coverage": 0.5}.items()
    )


def test_learning_prefers_gold_and_never_fills_its_gaps_with_predictions(write):
    rows = [ROW | KINDS, ROW | KINDS | {"gold_links": None}, ROW | {"links": "0-2", "silver_links": "0-0"}]
    pairs = Corpus(write("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert [sure(pair.reference) for pair in pairs] == [{(0, 1)}, {(0, 0)}, {(0, 2)}]


def test_each_file_fills_its_own_field_with_its_own_base(write):
    files = {
        "links": write("links", "0-2\n"),
        "gold_links": write("gold", "1-2\n"),
        "silver_links": write("silver", "0-0"),
    }
    (pair,) = Corpus(write("a.txt", "a ||| x y z ||| 0-1\n"), **files, gold_base=1)
    assert (sure(pair.links), sure(pair.gold), pair.silver) == ({(0, 2)}, {(0, 1)}, {(0, 0)})
    (pair,) = Corpus(write("a.csv", "source,target,links,gold_links\na,x y z,0-2,1-2\n"), gold_base=1)
    assert (sure(pair.links), sure(pair.gold)) == ({(0, 2)}, {(0, 1)})


def test_a_gold_file_replaces_a_links_column_in_a_dataset(write):
    (row,) = load_corpus(write("a.tsv", "a\tx y\t1-1\n"), gold_links=write("gold", "1-2\n"), gold_base=1)
    assert row == {"source": ["a"], "target": ["x", "y"], "gold_links": [[0, 1]], "possible_links": []}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "source,target,gold_links,links\na b,x y,0-0 1-1 0-1,0-0\n"),
        ("a.jsonl", '{"source": "a b", "target": "x y", "gold_links": "0-0 1-1 0-1", "links": [[0, 0]]}\n'),
    ],
)
def test_one_file_can_hold_both_sides_of_a_score(cli, write, name, content):
    path = write(name, content)
    assert score_files(path, path).counts == (1, 3, 1, 1)
    assert len(cli("lexicon", write("pairs", "a b ||| x y\n"), "--links", path).lines) == 2


def test_a_note_among_a_tables_gold_links_is_no_link(write):
    first, second = Corpus(write("a.csv", "source,target,gold_links\na,x,n/a\na,x y,0-1\n"))
    assert (first.reference, sure(first.gold), sure(second.gold)) == (None, set(), {(0, 1)})


@pytest.mark.parametrize("links_encoding", ["utf-8", "utf-16"])
def test_a_link_file_is_utf_8_or_else_in_the_texts_encoding(cli, write, links_encoding):
    pairs, links = write("pairs", "é ||| x y\n".encode("utf-16")), write("links", "0-1\n".encode(links_encoding))
    options = "--links", links, "--encoding", "utf-16"
    assert cli("lexicon", pairs, *options).lines[1].startswith("é\ty\t")
    assert linked_words(cli("view", pairs, *options).out) == [["é", "y"]]
    sides = write("source", "<b>é</b> b\n".encode("utf-16")), write("target", "x y\n".encode("utf-16"))
    assert cli("project", *sides, "--kind", "markup", *options).out == "x <b>y</b>\n"
    assert load_corpus(pairs, gold_links=links, encoding="utf-16")[0]["gold_links"] == [[0, 1]]
    assert score_files(links, write("other", "0-1 0-0\n"), encoding="utf-16").precision == 50
