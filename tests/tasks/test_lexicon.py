import json

import pytest

from hf_nmt_align import AlignmentError, build_lexicon
from hf_nmt_align.io.spreadsheet import tsv_line


def lexicon(*rows, **options):
    entries = build_lexicon([dict(zip(("source", "target", "links"), row, strict=True)) for row in rows], **options)
    return {(entry["source"], entry["target"]): tuple(entry.values())[2:] for entry in entries}


def test_counts_probabilities_and_the_best_example():
    rows = ("the door", "Tür", "1-0"), ("door", "Tür", "0-0"), ("Door", "Tor", "0-0"), ("gate", "Tor", "0-0")
    assert lexicon(*rows, lowercase=True) == {
        ("door", "tür"): (2, 2 / 3, 1.0, "door", "Tür"),
        ("door", "tor"): (1, 1 / 3, 0.5, "Door", "Tor"),
        ("gate", "tor"): (1, 1.0, 0.5, "gate", "Tor"),
    }
    assert lexicon(*rows, lowercase=True, min_count=2) == {("door", "tür"): (2, 2 / 3, 1.0, "door", "Tür")}


def test_the_commonest_entry_is_first_and_keeps_its_best_example_wherever_that_came():
    rows = ("a", "x", "0-0"), ("c b", "y", "1-0"), ("b", "y", "0-0"), ("b d", "y", "0-0")
    assert list(lexicon(*rows).items()) == [(("b", "y"), (3, 1, 1, "b", "y")), (("a", "x"), (1, 1, 1, "a", "x"))]


def test_phrases_are_closed_under_the_links():
    row = "green potato .", "pomme de terre verte .", "0-3 1-0 1-1 1-2 2-4"
    assert lexicon(row).keys() == {("green", "verte"), ("potato", "pomme de terre"), (".", ".")}
    assert ("green potato", "pomme de terre verte") in lexicon(row, max_words=4)
    assert ("potato", "terre") in lexicon(row, max_words=1)
    assert lexicon(("not go", "ne va pas", "0-0 0-2 1-1")).keys() == {("not go", "ne va pas"), ("go", "va")}
    assert lexicon(("door .", "Tür .", "0-0 1-1")).keys() == {("door", "Tür"), (".", ".")}


@pytest.mark.parametrize("text", ["=1+1", "+x", "-", " @a", '"a', "'s", "007", "1/2", "1e5", "3 May", "SEPT2", "TRUE"])
def test_a_cell_that_a_spreadsheet_would_change_is_marked(text):
    assert tsv_line([text, "MP3", "a\tb", 2, 1 / 3]) == f"'{text}\tMP3\ta b\t2\t0.333333"


def test_the_command(cli, write):
    pairs = write("pairs", "=A1 door ||| =A1 Tür ||| 0-0 1-1\nbroken\n")
    run = cli("lexicon", pairs, "--max-words", 1)
    assert run.lines[0].startswith("source\ttarget\tcount\t") and "line 2" in run.err
    assert run.lines[1:] == [f"{words}\t1\t1.0\t1.0\t'=A1 door\t'=A1 Tür" for words in ("'=A1\t'=A1", "door\tTür")]
    crossed = cli("lexicon", pairs, "--links", write("links", "0-1\n\n"), "--format", "jsonl")
    assert [(entry["source"], entry["target"]) for entry in map(json.loads, crossed.lines)] == [("=A1", "Tür")]


def test_with_the_default_aligner(default_aligner):
    entries = build_lexicon([("I like Beijing.", "我喜欢北京。")], align=default_aligner)
    assert {("Beijing", "北京"), ("like Beijing", "喜欢北京")} < {(row["source"], row["target"]) for row in entries}


def words_of(entries):
    return [(entry["source"], entry["target"], entry["count"]) for entry in entries]


def test_turkish_is_lowercased_by_its_own_rules():
    pairs = [{"source": word, "target": "x", "links": "0-0"} for word in ("İyi", "iyi", "Işık", "ışık")]
    assert words_of(build_lexicon(pairs, lowercase=True, src_lang="tr")) == [("iyi", "x", 2), ("ışık", "x", 2)]


def test_a_sentence_aligners_marks_are_left_out():
    pairs = [
        {"source": "a ~~~ b", "target": "x ~~~ y", "links": "0-0 1-1 2-2"},
        {"source": "<p>", "target": "<p>", "links": "0-0"},
    ]
    assert words_of(build_lexicon(pairs)) == [("a", "x", 1), ("b", "y", 1)]


def test_a_glossary_has_terms_grouped_and_in_their_usual_case():
    rows = [
        ("Vaccines work , therefore .", "Vaccins marchent , donc ."),
        ("the vaccine of NATO", "le vaccin de l'OTAN"),
        ("the vaccines work", "les vaccins marchent"),
        ("people work", "gens marchent"),
    ]
    pairs = [{"source": a, "target": b, "links": [[k, k] for k in range(len(a.split()))]} for a, b in rows]
    entries = build_lexicon(pairs, glossary=True, max_words=1, src_lang="en", tgt_lang="fr")
    assert words_of(entries)[0] == ("vaccine", "vaccin", 3)
    assert set(entries[0]["source_forms"].split("; ")) == {"Vaccines", "vaccine", "vaccines"}
    assert ("NATO", "OTAN", 1) in words_of(entries)
    assert not {entry["source"] for entry in entries} & {"the", "of", ",", ".", "therefore"}
    with pytest.raises(AlignmentError, match="both languages"):
        build_lexicon(pairs, glossary=True)


def test_a_corpus_with_no_good_pair_is_an_error():
    with pytest.raises(AlignmentError, match="No valid pair"):
        build_lexicon([{"source": "a", "target": "x", "links": "5-5"}], strict=False)
