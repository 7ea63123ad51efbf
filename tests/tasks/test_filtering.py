import json
from pathlib import Path

import datasets
import numpy as np
import pytest

from hf_nmt_align import AlignmentError, filter_pairs


def test_the_weaker_side_sets_the_score():
    row = {"source": "a b c d", "target": "x y", "links": [[0, 0], [0, 1], [1, 1]], "scores": [1.0, 0.8, 0.6]}
    figures = {"score": 0.4, "source_coverage": 0.5, "target_coverage": 1.0}
    assert filter_pairs(row) == {
        "keep": False,
        **figures,
        "reason": "the score 0.40 is below 0.5",
        "findings": [],
        "cannot_judge": None,
    }
    assert filter_pairs(row, min_score=0.4)["keep"] and not filter_pairs(row, min_score=0, min_coverage=0.6)["keep"]
    mirrored = row | {"source": "x y", "target": "a b c d", "links": [[0, 0], [1, 0], [1, 1]]}
    assert filter_pairs(mirrored) == filter_pairs(row) | {"source_coverage": 1.0, "target_coverage": 0.5}
    assert not filter_pairs(mirrored, min_score=0, min_coverage=0.6)["keep"]
    assert [verdict["score"] for verdict in filter_pairs([("a", ""), row], strict=False)] == [0, 0.4]
    with pytest.raises(AlignmentError, match="from 0 to 1"):
        filter_pairs(row, min_score=50)


@pytest.mark.parametrize(
    "links", ["1-1 0-0 0-1", ["1-1", "0-0", "0-1"], [[1, 1], [0, 0], [0, 1]], np.array([[1, 1], [0, 0], [0, 1]])]
)
@pytest.mark.parametrize("kind", [list, np.array])
def test_scores_count_in_any_form(links, kind):
    row = {"source": "a b c", "target": "x y", "links": links, "scores": kind([0.2, 0.4, 0.9])}
    assert filter_pairs(row)["score"] == pytest.approx((0.9 + 0.2 + 0) / 3)  # the best of a, b and c


def test_the_default_drops_wrong_and_truncated_pairs(default_aligner):
    source = "The shop is shut today, so please call us again tomorrow morning."
    targets = "Der Laden ist heute zu, rufen Sie uns also bitte morgen früh wieder an.", "Der Laden ist", "Es regnet."
    verdicts = filter_pairs([(source, target) for target in targets], align=default_aligner)
    assert [verdict["keep"] for verdict in verdicts] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "header", "rows"),
    [
        ("a.txt", "", ["a  b ||| x y\n", "c ||| z\n", "broken\n"]),
        ("a.csv", "Title\nid;source;target\n", ['7;"a\nb";x y\n', "8;c;z\n", "9;;z\n"]),
        ("a.jsonl", "", ['{"id":7,"source":"a b","target":"x y"}\n', '{"source":"c","target":"z"}\n', "{\n"]),
    ],
)
def test_pairs_are_written_as_they_were_read(cli, write, tmp_path, name, header, rows):
    kept, dropped, scores = (tmp_path / file for file in ("kept", "dropped", "scores"))
    arguments = write(name, header + "".join(rows)), "--links", write("links", "0-0 1-1\n\n\n")
    run = cli("filter", *arguments, "-o", kept, "--dropped", dropped, "--scores", scores)
    assert kept.read_text() == header + rows[0] == cli("filter", *arguments).out
    assert dropped.read_text() == header + rows[1] + rows[2]
    assert [line and json.loads(line)["score"] for line in scores.read_text().splitlines()] == [1, 0, ""]
    assert "Kept 1 of 3" in run.err and "1 of 3 pairs were bad" in run.err
    assert {path.name for path in tmp_path.iterdir()} == {name, "links", "kept", "dropped", "scores"}


def test_two_files_and_datasets(cli, write, tmp_path):
    links = "--links", write("links", "0-0\n\n")
    assert cli("filter", write("a", "a\nb\n"), write("b", "x\ny\n"), *links).out == "a\tx\n"
    datasets.Dataset.from_dict({"id": [1, 2], "source": ["a", "b"], "target": ["x", "y"]}).save_to_disk(tmp_path / "d")
    assert json.loads(cli("filter", tmp_path / "d", *links).out) == {"id": 1, "source": "a", "target": "x"}


def test_no_output_may_replace_the_input_or_another_output(refused, write, tmp_path):
    pairs = write("pairs", "a ||| x ||| 0-0\n")
    assert "overwrite the input" in refused("filter", pairs, "--dropped", pairs)
    assert "same name" in refused("filter", pairs, "-o", tmp_path / "x", "--dropped", tmp_path / "x")
    assert "same name" in refused("filter", pairs, "--dropped", "-")
    assert "runs no model" in refused("filter", pairs, "--links", pairs, "--method", "pmi")
    assert Path(pairs).read_text() == "a ||| x ||| 0-0\n"


def test_the_links_have_an_encoding_of_their_own(cli, write):
    pairs, links = write("pairs", "é ||| x\n".encode("utf-16")), write("links", "0-0\n")
    assert cli("filter", pairs, "--encoding", "utf-16", "--links", links).out == "é ||| x\n"


def test_attention_has_a_lower_threshold(t5_french):
    pair = "I should like to thank him for it.", "Je tiens à l'en remercier."
    verdict = filter_pairs(pair, align=t5_french)
    assert 0.3 < verdict["score"] < 0.5 and verdict["keep"]


@pytest.mark.slow
def test_one_stray_cell_does_not_pass_for_links(cli, write):
    run = cli("filter", write("a.tsv", "war\tKrieg\t1990-1995\n" + "dog\tHund\n" * 19))
    assert run.out.count("Hund") == 19 and "Using the links" not in run.err
