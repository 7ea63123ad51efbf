"""What the judge finds, and what `filter` makes of all findings."""

import datasets
import numpy as np
import pytest
from transformers import pipeline

from hf_nmt_align import Corpus, filter_pairs
from hf_nmt_align.core.alignment import Alignment
from hf_nmt_align.core.findings import KINDS, WORD_KINDS, Doubts
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.linker import GivenLinks
from hf_nmt_align.tasks.check.checker import Checker

from .helpers import FILES

GERMAN = {"src_lang": "en", "tgt_lang": "de"}
ARTICLE = """
The council met on Monday to talk about the new bridge.\tDer Rat traf sich am Montag, um über die neue Brücke zu reden.
Many members said that the bridge would cost too much.\tViele Mitglieder sagten, die Brücke würde zu viel kosten.
The mayor said that the town had waited long enough.\tDer Bürgermeister sagte, die Stadt habe lange genug gewartet.
One member said that her group was worried about noise.\tEin Mitglied sagte, ihre Gruppe sei wegen des Lärms besorgt.
Another member said that his group wanted a cheap ferry.\tEin anderes Mitglied sagte, seine Gruppe wolle eine Fähre.
A third said that his group was open to all of the plans.\tEin drittes sagte, seine Gruppe sei offen für alle Pläne.
The old bridge was built of stone after the great flood.\tDie alte Brücke wurde nach der großen Flut aus Stein gebaut.
Lorries have been banned from it since the last winter.\tLastwagen sind dort seit dem letzten Winter verboten.
Shops in the centre say that they have lost customers.\tGeschäfte im Zentrum sagen, sie hätten Kunden verloren.
The engineers will present their report in the spring.\tDie Ingenieure werden ihren Bericht im Frühling vorstellen.
The council will then vote on the plan and its budget.\tDer Rat wird dann über den Plan und sein Budget abstimmen.
"""


def judged(source, target, links, doubts):
    """`doubts` has the three probabilities of some words, by their side and index."""
    pair = SentencePair(Sentence.from_raw(source), Sentence.from_raw(target))
    sides = np.zeros((len(pair.source), 3)), np.zeros((len(pair.target), 3))
    for (side, word), values in doubts.items():
        sides[side][word] = values
    return Alignment(pair, dict.fromkeys(links, 1.0), doubts=Doubts(*sides))


def found_in(alignment):
    return [(one.kind, one.text, one.severity) for one in Checker(GivenLinks(), WORD_KINDS).findings(alignment)[0]]


def test_doubtful_words_merge_into_spans_around_a_sure_one():
    missing = {(0, word): (value, 0, 0) for word, value in {0: 0.1, 1: 0.5, 3: 0.9, 4: 0.2, 5: 0.5, 8: 0.99}.items()}
    alignment = judged("a b, c d e f g.", "x y", [(6, 1)], missing | {(0, 6): (0.1, 0.9, 0), (1, 1): (0.5, 0.8, 0)})
    checker = Checker(GivenLinks(), WORD_KINDS)
    report = checker.report(alignment, *checker.findings(alignment))
    assert [tuple(one.values())[:6] for one in report["findings"]] == [
        ("omitted", "source", 2, 6, "b, c", 0.9),
        ("mistranslated", "target", 2, 3, "y", pytest.approx((0.9 + 0.91) / 2)),
    ]
    # x has no link, and stands beside y. Both take half of their side's mean, which is 0.45.
    assert report["invented"] == pytest.approx([1 - 0.9 * (1 - 0.5 * 0.45) * (1 - 0.225), 1 - 0.1 * (1 - 0.225)])


@pytest.mark.parametrize(
    ("doubts", "expected"),
    [
        ({(0, 5): (0.99, 0, 0)}, ("omitted", "f", "minor")),
        ({(0, 4): (0.99, 0, 0), (0, 5): (0.99, 0, 0)}, ("omitted", "e f", "major")),
        ({(0, 5): (0.99, 0, 0.99)}, ("omitted", "f", "critical")),
        ({(0, 0): (0, 0.99, 0.99), (1, 0): (0, 0.99, 0.99)}, ("mistranslated", "w", "critical")),
        ({(0, 0): (0, 0.6, 0.6), (1, 0): (0, 0.6, 0.6)}, ("mistranslated", "w", "minor")),
    ],
)
def test_how_serious_a_fault_of_words_is(doubts, expected):
    assert found_in(judged("a b c d e f", "w x y z", [(k, k) for k in range(4)], doubts)) == [expected]


def test_the_letters_of_a_placeholder_are_no_words():
    assert found_in(judged("a {name}", "x {name}", [(0, 0)], {(0, 2): (0.99, 0, 0.99)})) == []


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


@pytest.mark.parametrize(
    ("source", "target", "language", "severities"),
    [
        ("Disable Two-Factor Authentication", "Habilitar la autenticación de dos factores", "es", {"critical"}),
        ("Disable Two-Factor Authentication", "Deshabilitar la autenticación de dos factores", "es", set()),
        ("Show the toolbar", "Masquer la barre d'outils", "fr", {"critical"}),
        ("The file was saved.", "Файл не был сохранён.", "ru", {"critical"}),
        ("Invalid address", "Dirección no válida", "es", set()),
        ("Save", "Löschen", "de", {"critical"}),
        ("Log out", "Abmelden", "de", set()),
    ],
)
def test_an_opposite_or_a_negation_is_critical(check, source, target, language, severities):
    assert {one["severity"] for one in check(source, target, tgt_lang=language)["findings"]} == severities


def test_the_samples_with_real_links(check):
    def kinds(name):
        results = check(Corpus(FILES / name, src_lang="en", tgt_lang="de"))
        return [{one["kind"] for one in result["findings"]} - {"inconsistent"} for result in results]

    assert kinds("numbers.tsv") == [{"number"}] * 9 and kinds("swap.tsv") == [{"number"}] * 3 + [set()]
    assert kinds("units.tsv") == [set()] * 2 and kinds("dates.po") == [set()] * 5
    assert kinds("track.sdlxliff") == [set(), {"omitted"}, {"placeholder"}, set()]
    assert kinds("xcode.xliff") == [set()] * 4 + [{"placeholder"}] * 2 + [set()] * 2


def test_a_sentence_that_is_left_out_of_an_article_that_the_model_could_take_whole(check):
    rows = [line.split("\t") for line in ARTICLE.strip().splitlines()]
    source = " ".join(english for english, _ in rows)
    whole, cut = (check(source, " ".join(german for _, german in own)) for own in (rows, rows[:4] + rows[5:]))
    assert len(whole["source_words"]) > 120 and whole["rank"] < 2
    (lost,) = (one for one in cut["findings"] if one["severity"] == "major")
    assert lost["kind"] == "omitted" and lost["text"] in rows[4][0]


def test_a_pipeline_takes_terms(check):
    pair = "Send the invoices.", "Senden Sie die Rechnungen."
    assert check(*pair, terms=[("invoice", "Rechnung")])["findings"] == []
    (finding,) = check(*pair, terms=[("invoice", "Faktura")])["findings"]
    assert (finding["text"], finding["detail"]) == ("invoices", "the glossary has 'Faktura', not 'Rechnungen'")


@pytest.mark.parametrize("kinds", [WORD_KINDS, KINDS])
def test_a_wrong_number_is_no_fault_of_words_whichever_kinds_are_asked_for(kinds):
    doubts = dict.fromkeys([(0, 1), (1, 1)], (0, 0.99, 0))
    alignment = judged("Take 2 pills", "Nimm 3 Pillen", [(k, k) for k in range(3)], doubts)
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
        ("Log out:", "Abmelden", None),
        ("Save", "Löschen", "reverses the meaning"),
        ("It is not safe.", "Es ist sicher.", "omitted in the source: 'not'"),
        ("The door is green.", "Die TÃ¼r ist grÃ¼n.", "encoding"),
        ("The town is 10 miles away.", "Die Stadt ist 16 Kilometer entfernt.", None),
        ("Hello {name} , welcome back .", "Hallo {Name} , willkommen zurück .", "placeholder"),
    ],
)
def test_filter_gives_its_reason(check, source, target, reason):
    verdict = filter_pairs((source, target), align=check)
    assert verdict["keep"] == (reason is None) and (verdict["keep"] or reason in verdict["reason"])


def test_filter_names_added_words_and_drops_them_on_request(check):
    pair = "The museum is closed on Mondays .", "Übersetzung : Das Museum ist montags geschlossen ."
    kept, dropped = (filter_pairs(pair, align=check, drop=drop) for drop in (None, "invented"))
    assert kept["keep"] and kept["findings"][0]["text"] == "Übersetzung"
    assert dropped["reason"] == "invented in the target: 'Übersetzung'"
    assert filter_pairs(("It costs 90 euros .", "Es kostet 900 Euro ."), align=check, drop="none")["keep"]
