import json

import datasets
import numpy as np
import pytest
from transformers import pipeline

from hf_nmt_align import filter_pairs
from hf_nmt_align.core.alignment import Alignment
from hf_nmt_align.core.findings import KINDS, Doubts
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.linker import GivenLinks
from hf_nmt_align.tasks.check.checker import Checker

GERMAN = {"src_lang": "en", "tgt_lang": "de"}


def by_rule(source, target, kind, languages=("en", "de"), links=None):
    """Every word is linked to every other, unless `links` are given."""
    pair = SentencePair(Sentence.from_raw(source), Sentence.from_raw(target))
    every = np.ndindex(len(pair.source), len(pair.target))
    alignment = Alignment(pair, dict.fromkeys(every if links is None else links, 1.0))
    found = Checker(GivenLinks(), [kind], languages).findings(alignment)[0]
    assert all(one.text == (source if one.side == "source" else target)[one.start : one.end] for one in found)
    return [one.text for one in found]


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
    ],
)
def test_equal_numbers(source, target, language):
    assert by_rule(source, target, "number", ("en", language)) == []
    assert by_rule(source, target, "number", (None, None)) == []


@pytest.mark.parametrize(
    ("source", "target", "texts"),
    [
        ("It costs 90 euros", "Es kostet 900 Euro", ["90", "900"]),
        ("1,500 kg", "1,5 kg", ["1,500", "1,5"]),
        ("1.5 kg", "5,1 kg", ["1.5", "5,1"]),
        ("3 billion", "3 Millionen", ["3", "3"]),
        ("It is -5 °C", "Es sind 5 °C", ["5", "5"]),
        ("version 1.2.3", "Version 1.2.4", ["1.2.3", "1.2.4"]),
    ],
)
def test_changed_numbers(source, target, texts):
    assert by_rule(source, target, "number") == texts


def test_a_lost_number():
    assert by_rule("Take 2 pills", "Nimm Tabletten", "number", links=[(0, 0), (2, 1)]) == ["2"]


@pytest.mark.parametrize(
    ("source", "target", "texts"),
    [
        ("Deleted %d files from %s.", "Aus %s wurden %d Dateien gelöscht.", ["%s", "%d"]),
        ("Deleted %d files from %s.", "Aus %2$s wurden %1$d Dateien gelöscht.", []),
        ("Deleted %d files.", "Dateien gelöscht.", ["%d"]),
        ("Deleted files.", "%d Dateien gelöscht.", ["%d"]),
        ("Hello {name}", "Hallo {Name}", ["{name}", "{Name}"]),
        ("{a} and {b}", "{b} und {a}", []),
        ("Click <b>here</b>", "Hier klicken", ["<b>"]),
        ("Click <b>here</b>", "<b>Hier</b> klicken", []),
        ("{n, plural, one {# file} other {# files}}", "{n, plural, other {# berkas}}", []),
        ("50% of a < b", "50 % von a < b", []),
    ],
)
def test_placeholders_and_tags(source, target, texts):
    assert by_rule(source, target, "placeholder") == texts


@pytest.mark.parametrize(
    ("text", "is_copy"),
    [
        ("The shop is closed .", True),
        ("Save your changes", True),
        ("Angela Merkel", False),
        ("2020", False),
        ("OK", False),
        ("Ludwig van Beethoven", False),
        ("%s {name}", False),
    ],
)
def test_copies(text, is_copy):
    assert by_rule(text, text, "copy") == [text] * is_copy


def test_the_wrong_language():
    assert by_rule("The shop is closed .", "De winkel is gesloten .", "language") == ["De winkel is gesloten ."]
    for target in ("Der Laden ist geschlossen.", "Abmelden", "Google Chrome Enterprise öffnen"):
        assert by_rule("Open Google Chrome Enterprise", target, "language") == []


def test_doubtful_words_merge_into_spans_around_a_sure_one():
    pair = SentencePair(Sentence.from_raw("a b, c d e f g."), Sentence.from_raw("x y"))
    source = np.array([[0.1, 0.5, 0.0, 0.9, 0.2, 0.5, 0.1, 0, 0.99], [0, 0, 0, 0, 0, 0, 0.9, 0, 0]]).T
    alignment = Alignment(pair, {(6, 1): 1.0}, doubts=Doubts(source, np.array([[0.0, 0], [0.5, 0.8]])))
    report = Checker(GivenLinks(), KINDS).report(alignment)
    assert [tuple(one.values()) for one in report["findings"]] == [
        ("omitted", "source", 2, 6, "b, c", 0.9),
        ("mistranslated", "target", 2, 3, "y", pytest.approx((0.9 + 0.91) / 2)),
    ]
    assert report["invented"] == pytest.approx([1 - 0.9 * (1 - 0.9 / 4), 0.9])  # x has no link, and stands beside y


@pytest.fixture(scope="module")
def check(default_aligner):
    return pipeline("translation-check", model=default_aligner.model, tokenizer=default_aligner.tokenizer, **GERMAN)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("I do not know the answer.", "Ich weiß die Antwort nicht.", []),
        ("Life is hard.", "Das Leben ist hart.", []),
        ("It is not safe for children .", "Es ist für Kinder sicher .", [("omitted", "not")]),
        (
            "The museum is closed on Mondays .",
            "Übersetzung : Das Museum ist montags geschlossen .",
            [("invented", "Übersetzung")],
        ),
        ("The shop is shut. Call us tomorrow.", "Der Laden ist geschlossen.", [("omitted", "Call us tomorrow")]),
        ("On Monday we met our friends.", "Am Freitag trafen wir unsere Freunde.", [("mistranslated", "Freitag")]),
        ("She lives in Paris with her family.", "Sie lebt mit ihrer Familie in Rom.", [("mistranslated", "Rom")]),
        ("Prices have increased this year.", "Die Preise sind dieses Jahr gesunken.", [("mistranslated", "gesunken")]),
        ("The dog is in the garden.", "Das Klavier ist im Garten.", [("mistranslated", "Klavier")]),
    ],
)
def test_words(check, source, target, expected):
    result = check(source, target)
    assert [(one["kind"], one["text"]) for one in result["findings"]] == expected
    assert (len(result["omitted"]), len(result["invented"])) == (
        len(result["source_words"]),
        len(result["target_words"]),
    )
    assert (max(result["omission"], result["invention"]) > 0.5) == bool(expected)


@pytest.mark.parametrize("kinds", [["omitted", "invented", "mistranslated"], KINDS])
def test_a_wrong_number_is_no_fault_of_words_whichever_kinds_are_asked_for(kinds):
    pair = SentencePair(Sentence.from_raw("Take 2 pills"), Sentence.from_raw("Nimm 3 Pillen"))
    doubts = np.array([[0, 0], [0, 0.99], [0, 0]])
    alignment = Alignment(pair, {(k, k): 1.0 for k in range(3)}, doubts=Doubts(doubts, doubts))
    found, _ = Checker(GivenLinks(), kinds).findings(alignment)
    assert [one.kind for one in found] == ["number", "number"] * ("number" in kinds)


def test_repeated_calls_share_one_cap_on_warnings(default_aligner, caplog):
    check = pipeline("translation-check", model=default_aligner.model, tokenizer=default_aligner.tokenizer)
    for number in range(30):
        check(f"ᎠᏍᎦᏯ {'Ꭰ' * (number + 1)}", "the man")
    assert 0 < caplog.text.count("unknown to the model") < 30


def test_an_unknown_language_is_not_judged(check, caplog):
    pair = "This house is very beautiful, and I live there.", "Kay wasiqa ancha sumaqmi, ñuqaqa chaypi tiyani."
    unnamed = pipeline("translation-check", model=check.model, tokenizer=check.tokenizer)
    for result in (check(*pair, tgt_lang="quy_Latn"), unnamed(*pair)):
        assert (result["cannot_judge"], result["findings"]) == ("the model does not know Quechua", [])
    assert "Cannot judge" in caplog.text


def test_a_dataset_keeps_its_columns_and_marks_a_bad_row(check):
    rows = {
        "id": [7, 8, 9],
        "source": ["Good morning", "Take 2 pills", "Hi"],
        "target": ["Guten Morgen", "Nimm 3 Pillen", ""],
    }
    dataset = datasets.Dataset.from_dict(rows)
    for found in (check(dataset, strict=False), dataset.map(lambda row: check(row, strict=False), writer_batch_size=1)):
        assert [len(one) for one in found["findings"]] == [0, 2, 0] and found["id"] == [7, 8, 9] and found["error"][2]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("It costs 90 euros .", "Es kostet 900 Euro .", "number in the source: '90'"),
        ("It costs 1,500 euros .", "Es kostet 1.500 Euro .", None),
        ("The shop is closed .", "The shop is closed .", "copy"),
        ("Angela Merkel", "Angela Merkel", None),
        ("The shop is closed .", "De winkel is gesloten .", "language"),
        ("table", "Wolke", ""),
        ("Log out", "Abmelden", None),
        ("Hello {name} , welcome back .", "Hallo {Name} , willkommen zurück .", "placeholder"),
    ],
)
def test_filter_gives_its_reason(check, source, target, reason):
    verdict = filter_pairs((source, target), align=check)
    assert verdict["keep"] == (reason is None) and (verdict["keep"] or reason in verdict["reason"])


@pytest.mark.parametrize("pair", [("Save", "Löschen"), ("Part 3", "Tabelle 3")])
def test_a_doubtful_term_is_dropped_or_called_too_short(check, pair):
    verdict = filter_pairs(pair, align=check)
    assert not verdict["keep"] or verdict["cannot_judge"] == "the pair is too short"
    assert check("Log out", "Abmelden")["cannot_judge"] is None


def test_filter_names_added_words_and_drops_them_on_request(check):
    pair = "The museum is closed on Mondays .", "Übersetzung : Das Museum ist montags geschlossen ."
    kept, dropped = (filter_pairs(pair, align=check, drop=drop) for drop in (None, "invented"))
    assert kept["keep"] and kept["findings"][0]["text"] == "Übersetzung"
    assert dropped["reason"] == "invented in the target: 'Übersetzung'"
    assert filter_pairs(("It costs 90 euros .", "Es kostet 900 Euro ."), align=check, drop="none")["keep"]


def test_the_command_and_its_exit_status(cli, write, tiny_folder, tmp_path):
    def run(text, *options):
        return cli(
            "check", write("pairs.tsv", text), "--model", tiny_folder("bert"), "--kinds", "placeholder", *options
        )

    faulty = "the door\tdie Tür\nthe {door}\tdie Tür\n"
    assert (run("the door\tdie Tür").code, run("").code, run("a\tb", "--kinds", "typo").code) == (0, 2, 2)
    found = run(faulty)
    assert found.code == 1 and "1 of 2 pairs have findings: 1 placeholder." in found.err
    assert found.lines[0].endswith("line 2") and found.lines[3] == "  - placeholder in the source: '{door}' (1.00)"
    assert run(faulty, "-o", tmp_path / "out.jsonl").code == 1
    results = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    finding = {"kind": "placeholder", "side": "source", "start": 4, "end": 10, "text": "{door}", "score": 1.0}
    assert [result["findings"] for result in results] == [[], [finding]]


def test_the_codes_of_a_localisation_file(cli, write, tiny_folder):
    units = (("1", '<g id="1">a</g>', "x"), ("2", '<g id="1">a</g> b', 'y <g id="1">x</g>'))
    body = "".join(f'<trans-unit id="{k}"><source>{a}</source><target>{b}</target></trans-unit>' for k, a, b in units)
    file = write(
        "a.xlf",
        f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{body}</body></file></xliff>',
    )
    run = cli("check", file, "--model", tiny_folder("bert"), "--kinds", "placeholder", "--format", "jsonl")
    found = [(row["id"], [one["text"] for one in row["findings"]]) for row in map(json.loads, run.lines)]
    assert found == [("1", ['<g id="1">']), ("2", [])]
