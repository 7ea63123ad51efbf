import pytest

from hf_nmt_align import AlignmentError
from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.io.glossary_file import read_glossary
from hf_nmt_align.translation.glossary import Glossary

from .conftest import target


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The User Account's owner", ["User Account"]),
        ("Two invoices for a user", ["invoices", "user"]),
        ("He invoiced us, the US, and a superuser", ["US"]),
        ("May we go in may or in May", ["May", "May"]),
    ],
)
def test_finding_terms_in_a_source(text, found):
    glossary = Glossary(
        {"user": "Nutzer", "user account": "Konto", "invoice": "Rechnung", "US": "USA", "May": "Mai"}, "en", "de"
    )
    assert [text[term.start : term.end] for term in glossary.terms_in(Sentence.from_raw(text))] == found


@pytest.mark.parametrize(
    ("language", "entry", "text"),
    [
        ("en", "User Account", "a user account"),
        ("fr", "carte mère", "des cartes mères"),
        ("ko", "파일", "파일을 여세요"),
    ],
)
def test_a_source_in_another_form(language, entry, text):
    (term,) = Glossary({entry: "Wort"}, language, "de").terms_in(Sentence.from_raw(text))
    assert term.source == entry


@pytest.mark.parametrize(("term", "form"), [("Haus", "Häusern"), ("Haus", "Wohnhaus"), ("Bau", "Bauwerk")])
def test_a_form_that_the_model_chose_counts_and_is_not_touched(translate, model, term, form):
    model.says, model.means = {"See houses.": f"SEE {form}."}, {form: "houses"}
    result = translate("See houses.", terms=[("house", term)])
    assert (target(result), model.seen) == (f"SEE {form}.", ["See houses."])
    assert [(one["used"], one["forced"]) for one in result.terms] == [(True, False)]


def test_a_missing_term_is_put_into_the_source_and_reported_with_its_spans(translate, model):
    model.says = {"Ask the owner.": "ASK THE BOSS.", "Ask the Inhaber.": "ASK THE Inhabers."}
    model.means = {"BOSS": "owner", "Inhabers": "owner"}
    result = translate("Now. Ask <b>the owner</b>.", terms=[("owner", "Inhaber"), ("owner", "Eigner")])
    assert target(result) == "NOW. ASK <b>THE Inhabers</b>."
    spans = {"source_span": [16, 21], "target_span": [16, 23]}
    assert result.terms == [{"source": "owner", "target": "Inhaber", "used": True, "forced": True, **spans}]


def test_a_term_that_the_model_will_not_write_replaces_its_linked_words(translate, model):
    model.says = dict.fromkeys(["The price of a prize", "The price of a Preis"], "THE Preis OF A CUP")
    model.means = {"Preis": "price", "CUP": "prize"}
    assert target(translate("The price of a prize", terms=[("prize", "Preis")])) == "THE Preis OF A Preis"


@pytest.mark.parametrize(("gain", "expected"), [(1.0, "einen formellen"), (2.0, "eine formelle")])
def test_the_words_before_a_term_change_only_for_a_clearly_likelier_form(translate, model, gain, expected):
    model.says = {"A formal request": "einen formellen Antrag", "A formal Bitte": "einen formellen Bitte"}
    model.means = {"Antrag": "request", "Bitte": "request"}
    model.log_prob = lambda text: gain * (text == "eine formelle Bitte")
    assert target(translate("A formal request", terms=[("request", "Bitte")])) == f"{expected} Bitte"


def test_the_models_score_chooses_between_a_new_translation_and_the_old_one(translate, model):
    model.says = {"Ask the owner.": "ASK THE BOSS.", "Ask the Inhaber.": "QUERY THE Inhaber."}
    model.means = {"BOSS": "owner", "Inhaber": "owner"}
    model.log_prob = lambda text: -1 - ("QUERY" in text)
    assert target(translate("Ask the owner.", terms=[("owner", "Inhaber")])) == "ASK THE Inhaber."


def test_code_holds_no_terms(translate):
    assert translate("Run <code>file</code> on {file}", terms=[("file", "Datei"), ("X1", "no")]).terms == []


TBX = """<?xml version="1.0" encoding="{}"?><martif><text><body><termEntry>
<langSet xml:lang="fr"><tig><term>porte</term></tig></langSet>
<langSet xml:lang="en-US"><tig><term>R&amp;D door</term></tig></langSet>
<langSet xml:lang="de-DE">
<tig><term>Pforte</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>Tür</term></tig></langSet></termEntry></body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "R&D door\tTür\n"),
        ("a.txt", "\ufeffR&D door\tTür\r\n\r\nlater\t\r\n"),
        ("a.csv", "German;English;Note\nTür;R&D door;of a house\n"),
        ("a.csv", "Source term,Target term\nR&D door,Tür\n"),
        ("a.tsv", "source\ttarget\tcount\ttermhood\nR&D door\tTür\t3\t1.5\n"),
        ("a.jsonl", '{"source": "R&D door", "target": "Tür", "count": 3}\n'),
        ("a.tbx", TBX.format("UTF-8")),
        ("a.xml", TBX.format("UTF-8")),
        ("a.tbx", TBX.format("UTF-16").encode("utf-16")),
    ],
)
def test_glossary_files(write, name, content):
    assert read_glossary(write(name, content), "en", "de") == [("R&D door", "Tür")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "", "no terms"),
        ("a.csv", "en,fr\ndoor,porte\n", "en, fr, but not it"),
        ("a.csv", "door,Tür".encode("cp1252"), "save it as CSV UTF-8"),
        ("a.tsv", "a\tb\tc d\n", "needs a header"),
        ("a.tbx", TBX.format("UTF-8"), "de-DE, en-US"),
    ],
)
def test_a_glossary_that_cannot_be_read(write, name, content, message):
    with pytest.raises(AlignmentError, match=message):
        read_glossary(write(name, content), "en", "it")


def test_a_list_of_terms_must_hold_pairs():
    with pytest.raises(AlignmentError, match="source, target"):
        Glossary(["ab"], None, None)
