import pytest

from hf_nmt_align import AlignmentError, load_corpus


def test_columns(write):
    dataset = load_corpus(
        write("a.txt", "a b ||| x y\nc ||| z\n"),
        silver_links=write("silver", "0-1\n\n"),
        gold_links=write("gold", "1-1 2p2\n1-1\n"),
        gold_base=1,
    )
    assert dataset.to_dict() == {
        "source": [["a", "b"], ["c"]],
        "target": [["x", "y"], ["z"]],
        "silver_links": [[[0, 1]], []],
        "gold_links": [[[0, 0]], [[0, 0]]],
        "possible_links": [[[1, 1]], []],
    }


def test_a_saved_dataset_reads_back_whole(write, tmp_path):
    dataset = load_corpus(write("a.tsv", "Hi, you\t你好\t0-0 1p0\n"), raw=True)
    assert (dataset[0]["source"], dataset[0]["raw_source"]) == (["Hi", ",", "you"], "Hi, you")
    dataset.to_json(tmp_path / "a.jsonl")
    assert load_corpus(tmp_path / "a.jsonl").to_list() == dataset.to_list()


def test_a_direct_call_refuses_a_bad_pair_unless_told(write, caplog):
    path = write("a.txt", "a ||| x\n\nb ||| y\n")
    with pytest.raises(AlignmentError, match="line 2"):
        load_corpus(path)
    assert load_corpus(path, strict=False).to_dict() == {"source": [["a"], [], ["b"]], "target": [["x"], [], ["y"]]}
    assert "1 of 3 pairs" in caplog.text


@pytest.mark.parametrize(
    ("links", "cause"), [("0-0 2-1\n", "line 1: link 2-1 is outside"), ("0-0\n0-0\n", "2 sentences, but .* has 1")]
)
def test_links_must_fit(write, links, cause):
    with pytest.raises(AlignmentError, match=cause):
        load_corpus(write("a.txt", "a b ||| x y\n"), silver_links=write("links", links))


def test_the_base_of_the_gold_leaves_a_silver_column_alone(write):
    path = write("a.jsonl", '{"source": "a b c", "target": "x y", "gold_links": "3-1", "silver_links": "2-1"}')
    (row,) = load_corpus(path, gold_base=1)
    assert (row["gold_links"], row["silver_links"]) == ([[2, 0]], [[2, 1]])
