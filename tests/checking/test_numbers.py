import pytest
from hypothesis import given
from hypothesis import strategies as st
from icu4py.messageformat import MessageFormat

from hf_nmt_align.tasks.check.numbers import measures
from hf_nmt_align.tasks.check.numbers.numerals import NumeralReader
from hf_nmt_align.tasks.check.numbers.vocabulary import locale_of

from .helpers import by_rule, texts


@pytest.mark.parametrize(
    ("source", "target", "language"),
    [
        ("1,500 and 2.5", "1.500 und 2,5", "de"),
        ("1,234,567.8", "1\u202f234\u202f567,8", "fr"),
        ("on 06 May 2020", "am 6.5.2020", "de"),
        ("at 8 pm, 5:30 p.m.", "um 20:00, 17.30", "de"),
        ("2.5 million, 3 billion", "250万，30亿", "zh"),
        ("15,000 and 7", "1万5000と７", "ja"),
        ("$37bn in 2019", "٣٧ مليار في ٢٠١٩", "ar"),
        ("100,000 and 4", "1,00,000 और ४", "hi"),
        ("the 1990s, 5 m", "die 90er, 5 Meter", "de"),
        ("2,000,000 or 3", "2 миллиона или 3", "ru"),
        ("5 apples", "fünf Äpfel", "de"),
        ("2–3 days", "2 - 3 Tage", "de"),
        ("-5 degrees is the limit.", "Die Grenze ist -5 Grad.", "de"),
        ("20% off", "8折", "zh"),
        ("open 24/7", "immer geöffnet", "de"),
    ],
)
def test_equal_numbers_need_no_language(source, target, language):
    assert by_rule(source, target, "number", ("en", language)) == []
    assert by_rule(source, target, "number", (None, None)) == []


@pytest.mark.parametrize(
    ("source", "target", "language"),
    [
        ("10 miles away", "16 Kilometer entfernt", "de"),
        ("at 10 miles", "à 16,1 km", "fr"),
        ("10 to 15 miles", "16 bis 24 km", "de"),
        ("10 miles", "10 Meilen (16 km)", "de"),
        ("350°F", "175 °C", "de"),
        ("a rise of 9 °F", "ein Anstieg um 5 °C", "de"),
        ("500 mg", "0,5 g", "de"),
        ("2 pounds", "900 gramos", "es"),
        ("60 mph", "97 км/ч", "ru"),
        ("two weeks", "14 Tage", "de"),
        ("90 minutes", "1,5 Stunden", "de"),
        ("£5", "5 libras", "es"),
        ("£11 million", "1100万ポンド", "ja"),
        ("$90", "90 US-Dollar", "de"),
        ("$2 to 3 million", "200万至300万美元", "zh"),
        ("2 billion", "2 Milliarden", "de"),
        ("205 people", "zweihundertfünf Menschen", "de"),
        ("two hundred and five people", "205 personnes", "fr"),
        ("with 2 friends", "с двумя друзьями", "ru"),
        ("at 6 p.m.", "um 6 Uhr", "de"),
        ("at 6 p.m.", "um 6 Uhr abends", "de"),
        ("at 8:30 pm", "à 20h30", "fr"),
        ("at 3 pm", "下午3点", "zh"),
        ("8 on Monday", "8 am Montag", "de"),
        ("2017-18", "2017-2018", "fr"),
        ("in 2018", "ในปี 2561", "th"),
        ("2020-03-04", "04.03.2020", "de"),
        ("1,500.5", "1’500.5", "de-CH"),
        ("1,500", "1,500", "es-MX"),
        ("Use -1 here", "Nimm „-1“ hier", "de"),
        ("Use -1 for 3-5 days", "使用-1表示3天-5天", "zh"),
        ("version 1.104", "Version 1.104", "de"),
        ("from 9 to 5", "von 9 bis 17 Uhr", "de"),
        ("$0.99", "99 Cent", "de"),
        ("5 m2", "5 m²", "de"),
        ("Last 7 days", "Letzte Woche", "de"),
        ("1/2 cup", "½ Tasse", "de"),
        ("page 1/2", "Seite 1 von 2", "de"),
        ("5 MiB", "5 Mo", "fr"),
        ("March 5, 2020", "05.03.2020", "de"),
        ("minus 5 degrees", "-5 Grad", "de"),
        ("5 mg now and 5 mg later", "je 5 mg jetzt und später", "de"),
    ],
)
def test_a_right_conversion_is_no_finding(source, target, language):
    assert by_rule(source, target, "number", ("en", language)) == []


@pytest.mark.parametrize(
    ("source", "target", "language", "found"),
    [
        ("It costs 90 euros", "Es kostet 900 Euro", "de", ["90", "900"]),
        ("1,500 kg", "1,5 kg", "de", ["1,500", "1,5"]),
        ("1.5 kg", "5,1 kg", "de", ["1.5", "5,1"]),
        ("1.500 mg", "1.500 mg", "de", ["1.500", "1.500"]),
        ("1,500 euros", "1,500 euros", "fr", ["1,500", "1,500"]),
        ("3 billion", "3 Millionen", "de", ["3 billion", "3 Millionen"]),
        ("3 billion", "3 Billionen", "de", ["3 billion", "3 Billionen"]),
        ("It is -5 °C", "Es sind 5 °C", "de", ["-5", "5"]),
        ("version 1.2.3", "Version 1.3.2", "de", ["1.2.3", "1.3.2"]),
        ("5 mg", "5 g", "de", ["5", "5"]),
        ("5 mg", "5 ml", "fr", ["5", "5"]),
        ("10 miles", "10 км", "ru", ["10", "10"]),
        ("10 miles", "20 km", "de", ["10", "20"]),
        ("3 days", "3 semanas", "es", ["3", "3"]),
        ("70 °F", "70 °C", "de", ["70", "70"]),
        ("$90", "90 €", "de", ["90", "90"]),
        ("90 dollars", "90欧元", "zh", ["90", "90"]),
        ("8 am", "20 Uhr", "de", ["8", "20"]),
        ("6 p.m.", "6 heures du matin", "fr", ["6", "6"]),
        ("3 pm", "上午3点", "zh", ["3", "3"]),
        ("[-5, 6]", "[5, 6]", "de", ["-5", "5"]),
        ("10:15", "15:10", "de", ["10", "15", "15", "10"]),
        ("5 mW", "5 MW", "de", ["5", "5"]),
        ("100 Mbps", "100 Gbps", "de", ["100", "100"]),
        ("5", "neun", "de", ["5", "neun"]),
        ("five", "девять", "ru", ["five", "девять"]),
    ],
)
def test_a_changed_quantity_is_critical(source, target, language, found):
    findings = by_rule(source, target, "number", ("en", language))
    assert texts(findings) == found and {one.severity for one in findings} == {"critical"}


def test_a_date_is_read_in_its_locales_order():
    assert by_rule("03/04/2020", "04.03.2020", "number", ("en-US", "de")) == []
    assert by_rule("03/04/2020", "03.04.2020", "number", ("en-GB", "de")) == []
    assert texts(by_rule("03/04/2020", "03.04.2020", "number", ("en-US", "de"))) == ["03/04/2020", "03.04.2020"]
    assert "03" in texts(by_rule("March 5, 2020", "03.05.2020", "number", links="0-0 1-0 3-0"))


@pytest.mark.parametrize(("source", "target"), [("$90", "82 €"), ("1,234,567 people", "1,2 Millionen Menschen")])
def test_what_may_be_right_but_cannot_be_checked_is_minor(source, target):
    assert [one.severity for one in by_rule(source, target, "number")] == ["minor", "minor"]


def test_a_lost_number_unless_a_word_says_it():
    (lost,) = by_rule("Take 12 pills", "Nimm Tabletten", "number", links="0-0 1-1 2-1")
    assert (lost.text, lost.severity) == ("12", "major")
    assert by_rule("Take 12 pills", "Nimm Dutzend Tabletten", "number", links="0-0 1-1 2-2") == []


def test_numbers_are_compared_at_their_linked_places():
    source, words = "Take 2 tablets every 8 hours", "0-0 2-5 3-1 5-3"
    assert by_rule(source, "Nimm alle 8 Stunden 2 Tabletten", "number", links=f"{words} 1-4 4-2") == []
    swapped = by_rule(source, "Nimm alle 2 Stunden 8 Tabletten", "number", links=f"{words} 1-2 4-4")
    assert texts(swapped) == ["2", "8", "2", "8"]


@given(st.sampled_from(["en", "de", "fr", "es", "ru", "zh", "ja"]), st.integers(0, 999_999))
def test_what_icu_spells_out_is_read_back(language, number):
    text = MessageFormat("{n,spellout,%spellout-cardinal}", language).format({"n": number}).replace("\xad", "")
    (numeral,) = NumeralReader(text, locale_of(language), locale_of(language)).numerals()
    assert number in numeral.values


@given(
    st.lists(st.sampled_from([*"0123456789 .,-/:%$½万折", "million", " am", " km", "ten "]), max_size=20).map("".join)
)
def test_a_text_agrees_with_itself(text):
    assert by_rule(f"a {text}", f"a {text}", "number", ("en", "en")) == []


def test_pint_knows_every_unit():
    for unit in (name.partition("-")[2] for name in measures._UNITS.split()):
        assert measures.converted(2, unit, unit)[0] == 2
