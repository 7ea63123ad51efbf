"""Files as people have them, and inputs at the very edge of a limit."""

import json

import pytest

from hf_nmt_align import (
    Aligner,
    AlignmentError,
    BadPairError,
    Corpus,
    alignment_error_rate,
    draw_pairs,
    load_corpus,
    project_markup,
)
from hf_nmt_align.core.pharaoh import MAX_LINKS
from hf_nmt_align.io.markup.icu import MAX_BRANCHES

from ..page.pages import data_of

HYPHENATED = {"source": "a well-known door", "target": "x y z", "gold_links": "0-0 1-1 2-2"}


@pytest.fixture
def by_counts():
    """An aligner that links the words of `HYPHENATED` as its gold does."""
    pairs = zip(HYPHENATED["source"].split(), HYPHENATED["target"].split(), strict=True)
    return Aligner.load(method="pmi", corpus=[{"source": [source], "target": [target]} for source, target in pairs])


@pytest.mark.parametrize("in_file", [False, True])
def test_a_page_compares_gold_on_the_words_that_it_counts(by_counts, write, in_file):
    pairs = Corpus(write("a.jsonl", json.dumps(HYPHENATED))) if in_file else [HYPHENATED]
    (pair,) = data_of(draw_pairs(pairs, align=by_counts))["pairs"]
    assert (pair["sides"][0]["words"], pair["errors"]) == (["a", "well-known", "door"], {"own-gold": 0})


@pytest.mark.parametrize("links", [{"gold_links": ""}, {"links": "0-0"}])
def test_a_row_without_gold_is_drawn_as_raw_text(by_counts, links):
    (pair,) = data_of(draw_pairs([{"source": "a door.", "target": "x z"} | links], align=by_counts))["pairs"]
    assert pair["sides"][0]["words"] == ["a", "door", "."]


def test_aer_refuses_gold_that_counts_other_words(by_counts):
    with pytest.raises(AlignmentError, match="words between spaces"):
        alignment_error_rate(by_counts.align([HYPHENATED]), [HYPHENATED])
    split = HYPHENATED | {"source": HYPHENATED["source"].split()}
    assert alignment_error_rate(by_counts.align([split]), [HYPHENATED]).aer == 0


@pytest.mark.parametrize(
    "header",
    [
        "Quelltext (de-DE),Zieltext (it-IT)",
        "Texte source [de_DE],Texte cible [it_IT]",
        "Quelle (de),Ziel (it)",
        "Quelltext de-DE,Zieltext it-IT",
        "Quelltext (Deutsch),Zieltext (Italienisch)",
        "原文 (de-DE),訳文 (it-IT)",
    ],
)
def test_a_header_in_another_language(write, header):
    path = write("a.csv", f"{header}\ndie Tür,la porta\n")
    assert load_corpus(path).to_list() == [{"source": ["die", "Tür"], "target": ["la", "porta"]}]
    assert load_corpus(path, src_lang="it", tgt_lang="de")[0]["source"] == ["la", "porta"]


@pytest.mark.parametrize(
    "pair", ["Size (cm),Größe (cm)", "Germany (DE),Deutschland (DE)", "Log in (new),Anmelden (neu)"]
)
def test_a_pair_with_brackets_is_no_header(write, pair):
    assert len(load_corpus(write("a.csv", f"{pair}\nthe door,die Tür\n"))) == 2


def test_filter_makes_no_formulas_of_two_plain_files(cli, write, tmp_path):
    sides = write("a", '=1+1\n"open\n@b\n'), write("b", "+1\nx\n-y\n")
    run = cli("filter", *sides, "--links", write("c", "0-0\n0-0\n\n"), "--dropped", tmp_path / "dropped.tsv")
    assert run.lines == [" =1+1\t +1", ' "open\tx']
    assert (tmp_path / "dropped.tsv").read_text() == " @b\t -y\n"
    assert load_corpus(write("kept.tsv", run.out))[0] == {"source": ["=1+1"], "target": ["+1"]}


def test_a_bad_bio_pair_is_left_out_and_its_document_goes_on(cli, write):
    source = write("a", "a\tPER\n\n" + "b\tB-X\n\n" * 4)
    target = write("b", "-DOCSTART-\tO\n\n# id = 1\nx\tO\n\n" + "y\tO\n\n" * 4)
    run = cli("project", source, target, "--kind", "bio", "--links", write("c", "0-0\n" * 5))
    assert run.out == "-DOCSTART-\tO\n\n" + "y\tB-X\n\n" * 4
    assert "1 of 5 pairs were bad and were left out" in run.err


def test_the_limit_of_icu_branches():
    def projected(count):
        message = "{n, select, " + "".join(f"k{k} {{a}} " for k in range(count - 1)) + "other {a}}"
        return project_markup({"source": message, "target": message, "links": []})["target"] == message

    assert projected(MAX_BRANCHES)
    with pytest.raises(BadPairError, match=f"over {MAX_BRANCHES}"):
        projected(MAX_BRANCHES + 1)


@pytest.mark.parametrize(("count", "is_bad"), [(MAX_LINKS, False), (MAX_LINKS + 1, True)])
def test_too_many_links_in_a_file_spoil_only_their_pair(cli, write, count, is_bad):
    pairs, links = write("a", "a ||| x\nb ||| y\n"), write("links", "0-0 " * count + "\n0-0\n")
    run = cli("filter", pairs, "--links", links)
    assert (run.code, run.lines, "is the limit" in run.err) == (0, ["a ||| x", "b ||| y"][is_bad:], is_bad)
    assert cli("symmetrize", links, links).lines == ["" if is_bad else "0-0", "0-0"]
    assert cli("score", links, links).code == is_bad  # a score of the others would mislead


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "gap", "options"), [("a.md", "\n\n", []), ("a.txt", "\n", []), ("a.txt", "\n\n", ["--whole-files"])]
)
def test_markdown_keeps_the_targets_line_ends(cli, write, tmp_path, line_end, name, gap, options):
    source, target = write(name, f"**a**{gap}*b*\n"), write("b", f"x{gap}y\n".replace("\n", line_end))
    links = write("links", "0-0 1-1\n" if options else "0-0\n0-0\n")
    cli("project", source, target, "--kind", "markdown", "--links", links, "-o", tmp_path / "out.md", *options)
    assert (tmp_path / "out.md").read_bytes().decode() == f"**x**{gap}*y*\n".replace("\n", line_end)
