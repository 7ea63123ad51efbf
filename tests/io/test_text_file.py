import pytest

from hf_nmt_align.io import text_file


@pytest.fixture
def short_lines(monkeypatch):
    monkeypatch.setattr(text_file, "MAX_LINE", 20)


@pytest.mark.parametrize(("name", "separator"), [("a.txt", " ||| "), ("a.tsv", "\t")])
@pytest.mark.parametrize("end", ["\n", "\r"])
def test_a_line_past_the_limit_is_one_bad_pair(cli, write, short_lines, name, separator, end):
    lines = ["a", "b" * 70, "c", "d" * 21]
    run = cli("align", write(name, "".join(f"{line}{separator}x{end}" for line in lines)), "--method", "pmi")
    assert run.lines == ["0-0", "", "0-0", ""] and run.err.count("which is the limit") == 2


def test_in_a_link_file_it_is_fatal(refused, write, short_lines):
    links = write("links", "0-0\n" + "0-0 " * 9)
    assert "line 2: the line has more than" in refused("score", links, links)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "a,x\n,\n\n"), ("a.tsv", "a\tx\n\t\n"), ("a.jsonl", '{"source": "a", "target": "x"}\n\n')],
)
def test_empty_rows_below_a_table_are_no_pairs(cli, write, name, content):
    run = cli("filter", write(name, content), "--links", write("links", "0-0\n"), "--strict")
    assert run.lines == content.splitlines()[:1]


def test_blank_lines_after_the_other_files_end_do_not_count(cli, refused, write):
    links, longer = write("links", "0-0\n"), write("longer", "0-0\n\n\n")
    assert cli("filter", write("a", "a\n \n"), write("b", "x"), "--links", longer, "--strict").lines == ["a\tx"]
    assert cli("symmetrize", longer, links).lines == cli("symmetrize", links, longer).lines == ["0-0"]
    assert "has 3 lines, but" in refused("filter", write("a", "a\n\nb\n"), write("b", "x\n\n"), "--links", links)
