"""`sentences` and `--whole-files` on documents in their own formats."""

import json
from pathlib import Path

import pytest
from lxml import etree

from hf_nmt_align import load_corpus, pair_files, pair_sentences

from .test_formats import word_file

FILES = Path(__file__).parent / "files"


@pytest.fixture
def groups(tmp_path):
    def groups(source, target, align):
        pair_files(source, target, tmp_path / "out.jsonl", align=align)
        return list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))

    return groups


def side(groups, name):
    return [group[name] for group in groups]


def test_a_sentence_may_span_cues(groups, default_aligner):
    found = groups(FILES / "film.en.srt", FILES / "film.fr.srt", default_aligner)
    assert len(found) == 4 and found[1]["source"] == "I parked it behind the station, because the square was full."
    assert found[1]["target"] == "Je l'ai garée derrière la gare, parce que la place était pleine."
    assert (found[2]["source_place"], found[2]["target_place"]) == (
        "line 15, cue 4 at 0:00:10",
        "line 12, cue 3 at 0:00:11",
    )


def test_text_from_a_pdf(groups, default_aligner):
    found = groups(FILES / "pdf.en", FILES / "pdf.de", default_aligner)
    assert list(zip(side(found, "source_sentences"), side(found, "target_sentences"), strict=True)) == [
        ([k], [k]) for k in range(6)
    ]
    assert found[0]["target"] == "Die Stadtbibliothek wurde 1921 eröffnet und seitdem dreimal erweitert."
    assert "will stay open to visitors" in found[3]["source"] and "Budget für die Instand" in found[2]["target"]
    typed = (FILES / "pdf.en").read_bytes().decode()
    assert typed[slice(*found[4]["source_span"])] == "Children can borrow\nup to ten books free of charge."


def test_an_opening_quote_starts_its_own_sentence(groups, default_aligner):
    expected = ["“桥封了。”司机说。", "“我们得回去。”", "没有人回答他。", "“还有别的路吗？”女孩问。", "老人摇了摇头。"]
    assert side(groups(FILES / "quotes.en", FILES / "quotes.zh", default_aligner), "target") == expected


def test_the_other_side_chooses_where_thai_is_cut(default_aligner):
    english, thai = ((FILES / f"th.{code}").read_text("utf-8") for code in ("en", "th"))
    parts = thai.split()
    assert side(pair_sentences(english, thai, align=default_aligner), "target") == parts
    two = english.replace(". Farmers", ", and farmers").replace(". In the", ", but in the")
    found = pair_sentences(thai, two, align=default_aligner)
    assert side(found, "source") == [" ".join(parts[:2]), " ".join(parts[2:])]


def test_a_long_run_of_thai_is_still_read(default_aligner):
    english, thai = ((FILES / f"th.{code}").read_text("utf-8") for code in ("en", "th"))
    run = thai.replace(" ", "และ").strip()
    assert len(run) > 100 and pair_sentences([english], [run], align=default_aligner)[0]["score"] > 0.6


@pytest.mark.parametrize("missing", [3, 4, 5])
def test_times_tell_like_cues_apart_whatever_the_delay(groups, by_spelling, write, missing):
    cues = ["Anna lives in Oslo.", "Boris plays chess.", "Carla sings opera.", "No.", "No.", "No.", "Dmitri drives."]
    cues += ["Elena paints walls.", "Farid grows mangoes."]

    def film(name, delay, left_out=None):
        shown = ((k, cue) for k, cue in enumerate(cues) if k != left_out)
        timed = (f"{k}\n00:{delay}:{4 * k:02},000 --> 00:{delay}:{4 * k + 2:02},000\n{cue}\n\n" for k, cue in shown)
        return write(name, "".join(timed))

    found = groups(film("a.srt", "00"), film("b.srt", "02", missing), by_spelling)
    assert [group["source_sentences"] for group in found if not group["target"]] == [[missing]]


@pytest.mark.parametrize(("tag", "alone"), [("h2", 2), ("p", 1)])
def test_blocks_tell_like_sentences_apart(groups, by_spelling, write, tag, alone):
    source = write("a.html", "<h1>Tea</h1><h2>Opening hours</h2><p>Opening hours<p>Daily from nine.")
    target = write("b.html", f"<h1>Tea</h1><{tag}>Opening hours</{tag}><p>Daily from nine.")
    assert [one["source_sentences"] for one in groups(source, target, by_spelling) if not one["target"]] == [[alone]]


def test_inline_markup_reaches_the_tmx_as_codes(by_spelling, write, tmp_path):
    source = write("a.html", '<p>Press <b>Save</b> or <a href="?a&amp;b">quit</a> &lt;now&gt;<img src="a.png">.')
    target = write("b.md", "Press [quit](b) or **Save** \\<now>.")
    pair_files(source, target, tmp_path / "out.tmx", align=by_spelling)
    ours, theirs = etree.parse(tmp_path / "out.tmx").iter("seg")
    assert [(code.tag, code.get("x"), code.get("type"), code.text) for code in ours] == [
        ("bpt", "1", "bold", "<b>"),
        ("ept", None, None, "</b>"),
        ("bpt", "2", "link", '<a href="?a&amp;b">'),
        ("ept", None, None, "</a>"),
        ("ph", "3", "image", '<img src="a.png">'),
    ]
    assert [(code.get("x"), code.get("i"), code.text) for code in theirs] == [
        ("2", "2", "["),
        (None, "2", "](b)"),
        ("1", "1", "**"),
        (None, "1", "**"),
    ]
    assert load_corpus(tmp_path / "out.tmx")["raw_target"][0] == "Press quit or Save <now>."


def test_a_folder_may_mix_formats_and_hold_other_files(by_spelling, tmp_path, caplog):
    for language, name, content in (("en", "a.docx", word_file()), ("de", "a.html", b"<h1>Tea</h1>")):
        (tmp_path / language).mkdir()
        (tmp_path / language / name).write_bytes(content)
        (tmp_path / language / "b.pdf").write_bytes(b"%PDF-")
    totals = pair_files(tmp_path / "en", tmp_path / "de", tmp_path / "out.tsv", align=by_spelling, strict=False)
    assert (totals["groups"], totals["bad"]) == (1, 1) and "is PDF" in caplog.text
    assert (tmp_path / "out.tsv").read_text().endswith("\ta\tparagraph 1\tline 1, /html/body/h1[1]\n")


def test_an_unreadable_file_in_a_folder_costs_only_its_own_pair(by_spelling, tmp_path):
    for language in ("en", "de"):
        (tmp_path / language).mkdir()
        (tmp_path / language / "a.txt").write_text("Tea is served.")
        (tmp_path / language / "b.txt.gz").write_text("Not compressed.")
    totals = pair_files(tmp_path / "en", tmp_path / "de", tmp_path / "out.tsv", align=by_spelling, strict=False)
    assert (totals["groups"], totals["bad"]) == (1, 1)


def test_a_finding_in_a_whole_file_has_its_place_there(cli, write, tiny_folder):
    source = write("a.html", "<script>{x}</script>\n<h1>Doors</h1>\n<p>Open\n<b>the</b> {door}.")
    options = "--whole-files", "--model", tiny_folder("bert"), "--kinds", "placeholder", "--format", "jsonl"
    result = json.loads(cli("check", source, write("b.md", "# Türen\n\nÖffne **die** Tür."), *options).out)
    assert (result["source"], result["target"]) == ("Doors\n\nOpen the {door}.", "Türen\n\nÖffne die Tür.")
    assert [(one["line"], one["place"]) for one in result["findings"]] == [(4, "line 4, /html/body/p[1]")]
