"""Codes, terms, consistency, punctuation, encodings and languages."""

import pytest

from hf_nmt_align import AlignmentError, BadPairError, Corpus
from hf_nmt_align.core.alignment import Alignment
from hf_nmt_align.linker import GivenLinks
from hf_nmt_align.tasks.check.checker import Checker
from hf_nmt_align.tasks.check.consistency import Consistency
from hf_nmt_align.tasks.check.terms import Glossaries

from ..io.test_l10n import xliff, xliff2
from .helpers import FILES, HEADER, by_rule, faults_in, po, texts

FILE = "{n, plural, one {# file} other {# files}}"


@pytest.mark.parametrize(
    ("source", "target", "found"),
    [
        ("Deleted %d files from %s.", "Aus %s wurden %d Dateien gelöscht.", ["%s", "%d"]),
        ("Deleted %d files from %s.", "Aus %2$s wurden %1$d Dateien gelöscht.", []),
        ("Deleted %d files from %s.", "Aus %2$s wurden %d Dateien gelöscht.", ["%d"]),
        ("Deleted %d files.", "Dateien gelöscht.", ["%d"]),
        ("Deleted files.", "%d Dateien gelöscht.", ["%d"]),
        ("Hello {name}", "Hallo {Name}", ["{name}", "{Name}"]),
        ("Hello %name%", "Hallo", ["%name%"]),
        ("{a} and {b}", "{b} und {a}", []),
        ("{a} or {a}", "nur {a}", []),
        ("Click <b>here</b>", "Hier klicken", ["<b>"]),
        ("Click <b>here</b>", "<b>Hier</b> klicken", []),
        (
            '<a href="%(url)s">Help</a>',
            '<a href="%(ulr)s">Hilfe</a>',
            ['<a href="%(url)s">', '<a href="%(ulr)s">', "%(ulr)s"],
        ),
        ("50% of a < b", "50 % von a < b", []),
        ("{ count } left", "übrig", ["{ count }"]),
        ("{ count } left", "{count} übrig", []),
        ("the {n, ordinal} day of {n, spellout}", "der Tag von", ["{n, ordinal}", "{n, spellout}"]),
        ("{0:MM/dd} {d, date, short}", "{0:dd.MM} {d, date, medium}", []),
        ("%A %d", "%A %e", []),
        ("%s at %H:%M", "um %H:%M", ["%s"]),
        ("{n} files", FILE, []),
        ("{g, select, male {a} other {b}}", "{g, select, homme {x} other {y}}", ["homme"]),
        (FILE, "{n, plural, ein {# Datei} other {# Dateien}}", ["ein"]),
        (FILE, "{n, plural, other {# berkas}}", []),
        (FILE, "{n, plural, one {# Datei}}", ["{n, plural, one {# Datei}}"]),
        (
            FILE,
            "{n, plural, one {# fichier'} other {# fichiers}}",
            ["{n, plural, one {# fichier'} other {# fichiers}}"],
        ),
        (FILE, "{n, plural, one {# '{x' y} other {# z}}", []),
    ],
)
def test_placeholders_and_tags(source, target, found):
    assert sorted(texts(by_rule(source, target, "placeholder", links=""))) == sorted(found)


def test_the_language_says_which_plural_form_may_omit_its_count():
    def found(target, language):
        return texts(by_rule("{n, plural, one {a file} other {# files}}", target, "placeholder", ("en", language), ""))

    assert found("{n, plural, one {файл} other {# файла}}", "ru") == ["#"]
    assert found("{n, plural, one {un fichier} many {des millions de fichiers} other {# fichiers}}", "fr") == []


def test_an_apostrophe_quotes_only_in_icu(write):
    entry = "Photos of {name} in {album}", "Photos d'{name} dans {album}"
    flagged = po((*entry, "icu-format"), (*entry, "python-brace-format"), ("Type '{a}'", "Tippe", "icu-format"))
    assert faults_in(Corpus(write("a.po", flagged))) == [["{name}", "{album}"], [], []]
    assert faults_in(Corpus(write("b.xlf", xliff(entry, (FILE, f"{FILE}."))))) == [["{name}", "{album}"], []]
    assert [one.severity for one in by_rule(*entry, "placeholder", links="")] == ["minor"]


def test_variables_in_each_others_place():
    source, words = "Move {a} into {b}", "0-0 4-4"
    assert by_rule(source, "Verschiebe {a} nach {b}", "placeholder", links=words) == []
    assert texts(by_rule(source, "Verschiebe {b} nach {a}", "placeholder", links=words)) == ["{b}", "{a}"]


def test_every_entry_that_msgfmt_rejects_is_found():
    found = faults_in(Corpus(FILES / "formats.po"))
    assert found[1] == ["%.*s", "%p", "%o", "%<PRIuMAX>", "%hd", "%e"]
    assert found[:1] + found[2:] == [["%s"], ["{name}"], ["%s"], ["%s"], ["%s"], ["$file"], ["%1"], ["%d", "%s"]]


def test_a_flag_concerns_one_syntax(write):
    entries = [("5% done by {a}", "fertig", "no-c-format"), ("%d%% done", "%d% fertig", "c-format"), ("a\\n", "b")]
    assert faults_in(Corpus(write("a.po", po(*entries)))) == [["{a}"], ["% f"], ["\n"]]


def test_a_plural_form_that_also_serves_21_needs_its_count(write):
    rule = '"Plural-Forms: nplurals=2; plural=n%10==1 && n%100!=11 ? 0 : 1;\\n"\n'
    entry = '\n#, c-format\nmsgid "a file"\nmsgid_plural "%d files"\nmsgstr[0] "{}"\nmsgstr[1] "%d x"\n'
    assert faults_in(Corpus(write("a.po", HEADER % "ru" + rule + entry.format("файл"))))[0] == ["%d"]
    assert faults_in(Corpus(write("b.po", HEADER % "ru" + rule + entry.format("%d файл"))))[0] == []
    for one in ("eine Datei", "%d Datei"):
        assert faults_in(Corpus(write("c.po", HEADER % "de" + entry.format(one))))[0] == []


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("xcode.xliff", [[], [], [], [], ["%#@items@"], ["%#@files@", "%#@Dateien@"], [], []]),
        ("track.sdlxliff", [[], [], ['<g id="5">'], []]),
        ("omegat.tmx", [["&lt;g0&gt;"], [], ["&lt;br0/&gt;"]]),
        ("cdata.xlf", [["&lt;b&gt;"], ["&lt;b&gt;"]]),
        ("dates.po", [[]] * 5),
    ],
)
def test_the_codes_of_each_tool(name, found):
    assert faults_in(Corpus(FILES / name)) == found


ANGULAR = '{VAR_PLURAL, plural, one {<x id="INTERPOLATION"/> item} other {item #2}}'


@pytest.mark.parametrize(
    ("source", "target", "original", "found"),
    [
        ("%@ items for %d days", "%@ssä kohteita %dTage", "a.strings", []),
        ("%1 by %s", "von", "main.cpp", ["%1", "%s"]),
        (ANGULAR, "{VAR_PLURAL, plural, one {ein Ding} other {Ding Nr. 2}}", "a", []),
        ('&lt;a href="%1$s"&gt;a&lt;/a&gt;', '&lt;a href=""&gt;x&lt;/a&gt;', "a", ["%1$s"]),
        ('a <ph id="1">%1$s</ph>', 'x <ph id="1">%2$d</ph>', "a", ["%2$d"]),
        ('a <ph id="1">%1$s</ph>', 'x <ph id="1"/>', "a", []),
    ],
)
def test_the_codes_of_an_xliff_unit(write, source, target, original, found):
    content = xliff((source, target)).replace("<file ", f'<file original="{original}" ')
    assert faults_in(Corpus(write("a.xlf", content))) == [found]


def test_deleted_text_is_no_part_of_the_translation():
    first, second = (pair.target.text for pair in list(Corpus(FILES / "track.sdlxliff"))[:2])
    assert (first, second) == ("Ziehen Sie die Schraube mit 15 Nm an.", "Öffnen Sie die Abdeckung.")


def test_a_copy_of_a_code_is_no_fault_and_stands_for_no_other(write):
    source = '<ph id="1" canDelete="no"/> a <ph id="2"/>'
    pairs = [(source, f'{kept} x <ph id="2"/><ph id="3" copyOf="2"/>') for kept in ('<ph id="1" canDelete="no"/>', "")]
    assert faults_in(Corpus(write("a.xliff", xliff2(*pairs)))) == [[], ['<ph id="1" canDelete="no"/>']]


def test_the_format_of_a_date_is_no_copy(write):
    assert faults_in(Corpus(FILES / "dates.po"), "copy") == [[]] * 5
    assert by_rule("yyyy-MM-dd hh:mm", "yyyy-MM-dd hh:mm", "copy") == []


@pytest.mark.parametrize(
    ("name", "cause"), [("keys.po", "msgids are keys"), ("stale.po", "Content-Type header says ISO")]
)
def test_a_file_that_cannot_be_compared_is_refused(name, cause):
    with pytest.raises(AlignmentError, match=cause):
        list(Corpus(FILES / name))


def test_a_stale_xml_declaration_is_refused(write):
    with pytest.raises(AlignmentError, match="XML declaration says windows-1252"):
        list(Corpus(write("a.xlf", xliff(("door", "Tür"), encoding="windows-1252"))))


def test_a_memory_with_several_regions_or_a_control_character(write):
    assert [pair.source.text for pair in Corpus(FILES / "regions.tmx")] == ["One door", "Two doors"]
    for path in (FILES / "ctl.tmx", write("raw.tmx", (FILES / "ctl.tmx").read_bytes().replace(b"&#x1E;", b"\x1e"))):
        good, bad = Corpus(path)
        assert good.target.text == "Eine Tür" and isinstance(bad, BadPairError)
        assert "line 4" in bad.origin and "U+001E" in bad.cause


@pytest.mark.parametrize(
    ("source", "target", "language", "links", "found"),
    [
        ("the invoices", "den Rechnungen", "de", "1-1", []),
        ("the invoice number", "die Rechnungsnummer", "de", "1-1 2-1", []),
        ("the invoice", "die Faktura", "de", "1-1", ["invoice"]),
        ("the invoice", "der Rechner", "de", "1-1", ["invoice"]),
        ("invoice and order", "Faktura und Rechnung", "de", "0-0 1-1 2-2", ["invoice"]),
        ("{invoice} sent", "{invoice} gesendet", "de", "1-1", []),
        ("the invoice", "die Rech&nung", "de", "1-1", []),
        ("sign in now", "melden Sie sich an", "de", "0-0 1-3", []),
        ("your account", "вашей учётной записи", "ru", "1-1 1-2", []),
        ("your account", "вашего аккаунта", "ru", "1-1", ["account"]),
    ],
)
def test_a_term_must_be_linked_to_a_form_of_its_translation(source, target, language, links, found):
    terms = Glossaries([("invoice", "Rechnung"), ("sign in", "anmelden"), ("account", "учётная запись")])
    assert texts(by_rule(source, target, "term", ("en", language), links, glossaries=terms)) == found


def inconsistent(corpus):
    checker = Checker(GivenLinks(), ["inconsistent"], consistency=Consistency(corpus))
    last_words = (Alignment(pair, {(len(pair.source) - 1, len(pair.target) - 1): 1.0}) for pair in corpus)
    return [texts(checker.findings(alignment)[0]) for alignment in last_words]


def test_the_rarer_wording_of_a_source_is_inconsistent(write):
    rows = "Save\tSichern\nSave\tSpeichern\nSave\tspeichern!\nTake 2\tNimm 2\nTake 2\tNimm 3\n"
    assert inconsistent(Corpus(write("a.tsv", rows), raw=True)) == [["Sichern"], [], [], [], []]
    entries = "".join(f'\nmsgctxt "{word}"\nmsgid "Open"\nmsgstr "{word}"\n' for word in ("Offen", "Öffnen"))
    assert inconsistent(Corpus(write("a.po", po() + entries))) == [[], []]


def test_a_word_that_is_nearly_always_translated_otherwise(write):
    targets = "Rechnung", "Rechnungen", "Faktura", "Rechnung"
    rows = "".join(f"{letter} invoice\t{letter} {target}\n" for letter, target in zip("abcd", targets, strict=True))
    assert inconsistent(Corpus(write("a.tsv", rows), raw=True)) == [[], [], ["Faktura"], []]


@pytest.mark.parametrize(
    ("source", "target", "severities"),
    [
        ("¿Está seguro?", "Está seguro.", ["major"]),
        ("It is done.", "Ist es fertig?", ["major"]),
        ("Name:", "Name", ["minor"]),
        ("Loading...", "Lädt.", ["minor"]),
        ("Loading...", "Lädt …", []),
        ('He said "Go."', "Il a dit « Va ! »", []),
        ("Sure?", "确定吗？", []),
        ("Sure?", "هل أنت متأكد؟", []),
        ("Sure?", "Σίγουρα;", []),
        ("Sure?", "よろしいですか。", []),
        ("It is done.", "เสร็จแล้ว", []),
    ],
)
def test_the_mark_at_the_end(source, target, severities):
    assert [one.severity for one in by_rule(source, target, "punctuation", (None, None))] == severities


@pytest.mark.parametrize(
    ("word", "wrong"),
    [("Tür", "cp1252"), ("été", "latin-1"), ("дверь", "cp1251"), ("扉です", "latin-1"), ("Größe", "mac-roman")],
)
def test_mojibake(word, wrong):
    garbled = word.encode().decode(wrong)
    (finding,) = by_rule("a door here", f"x {garbled} y", "encoding")
    assert (finding.text, finding.severity) == (garbled, "major") and word in finding.detail


@pytest.mark.parametrize(
    ("target", "found"),
    [("die T\ufffdr", ["T\ufffdr"]), ("die T?r", ["T?r"]), ("NÃO ÀS «Ñ» Tür?", []), ("x.org/a?b=c", [])],
)
def test_lost_letters_and_false_friends(target, found):
    assert texts(by_rule("not Ã¼", f"{target} Ã¼", "encoding")) == found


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
        ("%d h %d min", False),
        ("h:mm a", False),
    ],
)
def test_copies(text, is_copy):
    assert texts(by_rule(text, text, "copy")) == [text] * is_copy


def test_the_wrong_language():
    dutch = "De winkel is gesloten ."
    assert texts(by_rule("The shop is closed .", dutch, "language")) == [dutch]
    for target in ("Der Laden ist geschlossen.", "Abmelden", "Google Chrome Enterprise öffnen"):
        assert by_rule("Open Google Chrome Enterprise", target, "language") == []
