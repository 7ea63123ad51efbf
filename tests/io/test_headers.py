import pytest

from hf_nmt_align import AlignmentError

from .test_corpus import read

ROW = "The red wine is here{0}Le vin rouge est ici\n"
PAIR = "The red wine is here", "Le vin rouge est ici"


@pytest.mark.parametrize(
    ("header", "separator"),
    [
        ("english_sentence,hindi_sentence", ","),
        ("Source (en-US),Target (fr-FR)", ","),
        ("Englisch;Französisch", ";"),
        ("text_en,text_fr", ","),
        ("英語,フランス語", ","),
    ],
)
def test_headers_that_name_languages_or_roles(write, header, separator):
    assert read(write("a.csv", f"{header}\n{ROW.format(separator)}")) == [PAIR]


def test_a_doubtful_first_row_is_shown_once_and_an_option_settles_it(write, caplog):
    table = write("a.csv", "Left,Right\n" + ROW.format(",") * 2)
    assert read(table) == [("Left", "Right"), PAIR, PAIR]
    assert caplog.text.count("('Left', 'Right')") == 1 and "--header" in caplog.text
    caplog.clear()
    assert read(table, header=True) == [PAIR, PAIR]
    assert read(table, header=False)[0] == ("Left", "Right")
    assert read(write("b.csv", "English,French\n"), header=False) == [("English", "French")]
    assert not caplog.text


def test_a_header_that_lacks_a_side(write):
    with pytest.raises(AlignmentError, match="no `source` column"):
        read(write("a.csv", "target,links\nvin rouge,0-1 1-0\n"))


def test_three_languages(write):
    table = write("a.csv", "en,fr,de\nRed wine,Vin rouge,Rotwein\n")
    assert read(table, src_lang="de", tgt_lang="en") == [("Rotwein", "Red wine")]
    with pytest.raises(AlignmentError, match="languages en, fr, de"):
        read(table)


@pytest.mark.parametrize("header", ["", "source\ttarget\n"])
def test_a_line_break_in_a_quoted_cell(write, header):
    table = write("a.tsv", header + '"Red\nwine"\t"Vin\nrouge"\n' + ROW.format("\t"))
    assert read(table) == [("Red wine", "Vin rouge"), PAIR]


def test_a_quotation_that_runs_over_two_pairs_is_not_one_cell(write):
    table = write("a.tsv", 'Go.\t"Va.\nNow."\tVite.\n')
    assert read(table) == [("Go.", '"Va.'), ('Now."', "Vite.")]
