"""What `project` writes can be shipped. msgfmt and ICU are the judges."""

import os
import re
import shutil
import subprocess

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.messageformat import MessageFormat

from hf_nmt_align import Corpus, project_file, project_markup, project_squad
from hf_nmt_align.core.alignment import Alignment
from hf_nmt_align.linker import GivenLinks

from ..io.test_l10n import tmx, xliff, xliff2
from .helpers import FILES, HEADER, faults_in, po


def project(source, target, links="", **options):
    return project_markup({"source": source, "target": target, "links": links}, **options)


@pytest.fixture
def repaired(write, tmp_path):
    def repair(name, content, *links):
        project_file(
            write(name, content), output=tmp_path / f"new.{name}", links=write("links", "\n".join(links) + "\n")
        )
        return (tmp_path / f"new.{name}").read_bytes().decode()

    return repair


@pytest.fixture(scope="module")
def msgfmt(tmp_path_factory):
    """Returns its errors."""
    if not (shutil.which("msgfmt") or os.environ.get("CI")):
        pytest.skip("gettext is not installed")

    def run(path, *options):
        done = subprocess.run(["msgfmt", "-c", *options, "-o", os.devnull, path], capture_output=True, text=True)
        return done.stderr if done.returncode else ""

    return run


A, B = '<x id="A"/>', '<x id="B"/>'


@pytest.mark.parametrize(
    ("source", "target", "links", "expected", "is_guess"),
    [
        (
            f"translate from {A} to {B}",
            "von  nach  zu übersetzen.",
            "0-3 1-0 2-1",
            f"von {A} nach {B} zu übersetzen.",
            False,
        ),
        (
            f"translate from {A} to {B}",
            "von nach zu übersetzen.",
            "0-3 1-0 2-1",
            f"von {A} nach {B} zu übersetzen.",
            True,
        ),
        (f"from {A} to {B}", "nach  von ", "0-1 1-0", f"nach {B} von {A}", True),
        (f"Size: {A} {B}", "Größe:", "0-0 1-1", f"Größe: {A} {B}", True),
        (f"Error: {A}.", "Fehler: .", "0-0 1-1 2-2", f"Fehler: {A}.", False),
        (f'There are <g id="1">{A}</g> files', "Es gibt  Dateien", "2-2", f'Es gibt <g id="1">{A}</g> Dateien', False),
        ("Hello %s, open", "Hallo, öffne", "0-0 3-1 4-2", "Hallo %s, öffne", True),
        ("No field '%s'.", "Kein Feld ''.", "0-0 1-1", "Kein Feld '%s'.", False),
        ("Up to %d files", "最多文件", "0-0 4-1", "最多%d文件", True),
        ("%d red cars", "coches rojos aquí", "2-1 3-0", "%d coches rojos aquí", True),
        ("Copy %s to %s", "Kopiere nach %s", "0-0 3-1", "Kopiere %s nach %s", True),
    ],
)
def test_a_variable_goes_where_its_words_belong(source, target, links, expected, is_guess):
    result = project(source, target, links, dialect="xliff")
    assert (result["target"], bool(result["warnings"])) == (expected, is_guess)


def test_in_japanese_it_goes_before_what_follows_its_neighbour(repaired):
    assert 'msgstr "ここで%sから開く"' in repaired(
        "a.po", po(("Open from %s here", "ここでから開く"), language="ja"), "0-3 1-2 4-0"
    )


@pytest.mark.parametrize(
    ("name", "make", "mark"),
    [
        ("a.po", po, "#, fuzzy\n"),
        ("a.xlf", xliff, '<target state="needs-review-translation">'),
        ("a.xliff", xliff2, '<segment state="initial" subState="nmt-align:needs-review">'),
        ("a.tmx", tmx, '<prop type="x-state">needs-review</prop><seg>'),
    ],
)
def test_only_a_guess_is_marked_and_as_the_format_does_it(repaired, name, make, mark):
    text = repaired(name, make(("Hello %s, go", "Hallo, geh"), ("Bye %s, go", "Ade , geh")), "0-0", "0-0")
    assert text.count(mark) == 1 and text.index(mark) < text.index("Hallo %s, geh") < text.index("Ade %s, geh")


def test_an_approved_target_is_changed_only_with_a_mark(repaired):
    def final(*pairs):
        return xliff2(*pairs).replace("<segment>", '<segment state="final">')

    on_purpose = final(('<pc id="1">a</pc> b<ph id="2"/>', '<pc id="1">x</pc> y'))
    assert repaired("a.xliff", on_purpose, "0-0 1-1") == on_purpose
    text = repaired("b.xliff", final(('<pc id="1">a</pc>', "x")), "0-0")
    assert '<pc id="1">x</pc></target>' in text and 'state="initial"' in text


def test_a_code_that_must_stay_comes_back_beside_a_copy_of_another():
    source, target = '<ph id="1" canDelete="no"/> a <ph id="2"/>', ' x <ph id="2"/><ph id="3" copyOf="2"/>'
    assert project(source, target, "0-0", dialect="xliff")["target"] == '<ph id="1" canDelete="no"/>' + target


def test_two_pairs_of_a_tmx_segment_never_share_a_number():
    bold, italic = ('<bpt i="{0}" x="%d">b</bpt>{1}<ept i="{0}">/b</ept>' % x for x in (1, 2))  # noqa: UP031
    source, target = f"{bold.format(1, 'a')} {italic.format(2, 'b')}", f"x {italic.format(1, 'y')}"
    assert (
        project(source, target, "0-0 1-1", dialect="tmx")["target"] == f"{bold.format(2, 'x')} {italic.format(1, 'y')}"
    )


def test_escaped_tags_come_back_as_they_came(repaired):
    text = repaired("a.xlf", (FILES / "cdata.xlf").read_bytes(), *["0-0 1-1 2-2 3-3"] * 2)
    assert "<![CDATA[Öffne die <b>Tür</b>.]]>" in text and "Öffne die &lt;b&gt;Tür&lt;/b&gt;." in text
    assert project("&lt;a-b&gt;c&lt;/a-b&gt;", "x", dialect="xliff")["target"] == "&lt;a-b&gt;x&lt;/a-b&gt;"
    assert project("&lt;b&gt;c&lt;/b&gt;", "&lt;b&gt;x", dialect="xliff")["target"] == "&lt;b&gt;x&lt;/b&gt;"


def test_xcodes_plural_forms_stay(repaired):
    before = (FILES / "xcode.xliff").read_text("utf-8")
    after = before.replace("enthält .", "enthält %#@items@.")
    after = after.replace('"translated">%#@Dateien@', '"needs-review-translation">%#@files@')
    assert repaired("a.xliff", before, *[""] * 8) == after


def test_only_dropped_units_are_in_the_dropped_file(cli, write, tmp_path):
    links, rest = write("links", "0-0 1-1 2-2 3-3\n\n"), tmp_path / "rest.tmx"
    kept = cli("filter", FILES / "three.tmx", "--tgt-lang", "de", "--links", links, "--dropped", rest).out
    assert rest.read_text("utf-8").count("<tu>") == 1 and "Morgen" in rest.read_text("utf-8")
    assert kept.count("<tu>") == 3 and "Morgen" not in kept


@pytest.mark.parametrize(
    ("source", "expected"), [("Read [this][]", "Lies [das][this]"), ("Read [this]", "Lies [das][this]")]
)
def test_a_markdown_link_whose_text_is_its_label(write, tmp_path, source, expected):
    paths = (write(name, f"{text}\n\n[this]: a.html\n") for name, text in (("a.md", source), ("b.md", "Lies das")))
    project_file(*paths, tmp_path / "c.md", kind="markdown", links=write("links", "0-0 1-1\n"))
    assert (tmp_path / "c.md").read_text() == f"{expected}\n\n[this]: a.html\n"


class Unlinked(GivenLinks):
    def align_window(self, items, progress=None):
        return [Alignment(pair, {}) for pair in items]


def test_a_question_that_lost_its_answer_does_not_pass_for_unanswerable(monkeypatch):
    monkeypatch.setattr("hf_nmt_align.tasks.project.calls.as_aligner", lambda align: align)
    source = [{"context": "a b", "answers": answers} for answers in ([{"text": "a", "answer_start": 0}], [])]
    lost, impossible = project_squad(source, [{"context": "x y"}, {"context": "x y"}], align=Unlinked())
    assert (lost["answers"], lost["error"]) == ([], "no answer has a place in the target") and "error" not in impossible


def test_msgfmt_accepts_the_repaired_samples_even_with_their_guesses(repaired, msgfmt, tmp_path):
    assert msgfmt(FILES / "formats.po")
    text = repaired("a.po", (FILES / "formats.po").read_bytes(), *[""] * 9)
    assert msgfmt(tmp_path / "new.a.po", "--use-fuzzy") == "" and '"%2$d Dinge hat %1$s"' in text


PLURAL = '#, {}-format\nmsgid "{}"\nmsgid_plural "{}"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
RULE = '"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'


def test_what_msgfmt_accepts_is_left_alone(repaired, msgfmt, write):
    entries = [
        ("%m/%d/%Y", "%d.%m.%Y", "python-format"),
        ("%d files", "%Id Dateien", "c-format"),
        ("on {0:MM/dd}", "am {0:dd.MM}", "csharp-format"),
        ('<a href=\\"/en\\">a</a>', '<a href=\\"/de\\">x</a>'),
    ]
    plural = PLURAL.format("php", "%1$s note on %2$s", "%1$s notes on %2$s", "Eine zu %2$s", "%1$s zu %2$s")
    content = po(*entries).replace("\n\n", f"\n{RULE}{plural}\n", 1)
    assert msgfmt(write("valid.po", content)) == "" and repaired("a.po", content, *[""] * 6) == content


@pytest.mark.parametrize(
    "entry",
    [
        '#, c-format\nmsgid "Open <b>%s</b>"\nmsgstr "Öffne <b>jetzt"\n',
        '#, no-wrap\n#, c-format\nmsgid "a"\nmsgstr "x %s"\n',
        'msgid "Path\\n"\nmsgstr " "\n',
        PLURAL.format("c", "%d file", "%d files", "%d Datei", ""),
        '#, java-format\nmsgid "a {0}"\nmsgstr "x {0} {"\n',
        '#, sh-format\nmsgid "a $b"\nmsgstr "x $b $1"\n',
        '#, python-brace-format\nmsgid "a {b}"\nmsgstr "x { b }"\n',
    ],
)
def test_what_cannot_be_repaired_is_marked(write, msgfmt, tmp_path, entry):
    path = write("a.po", f'{HEADER % "de"}{RULE}{entry}\nmsgid "b"\nmsgstr "y"\n')
    project_file(path, output=tmp_path / "b.po", links=write("links", "\n" * Corpus(path).total), strict=False)
    assert msgfmt(path) and msgfmt(tmp_path / "b.po") == ""


def test_a_message_is_taken_for_icus_only_with_a_mark(repaired):
    plural = "{n, plural, other {a}}", "{n, plural, other {x}}"
    kept = ("of {{name}}", "d'{{name}}"), ("Delete '{name}'?", "Supprimer {name} ?")
    assert repaired("a.po", po(plural, *kept), *[""] * 3) == po(plural, *kept)
    assert repaired("b.po", po(plural, ("of {a}", "c'est d'{a}")), "", "") == po(
        plural, ("of {a}", "c'est d''{a}", "fuzzy")
    )


PLACEHOLDERS = {
    "c-format": ["%s", "%d", "%lu", "%.*s", "%5.2f", "%p", "%<PRIuMAX>", "%%"],
    "python-format": ["%s", "%d", "%.2f", "%%"],
    "python-format ": ["%(a)s", "%(b)d", "%(c)s"],
    "python-brace-format": ["{a}", "{0}", "{b.c}", "{{"],
    "java-format": ["{0}", "{1}", "{2,number}"],
    "csharp-format": ["{0}", "{1:N2}"],
    "php-format": ["%s", "%d"],
    "sh-format": ["$a", "${b}"],
    "qt-format": ["%1", "%2"],
}


@st.composite
def entries(draw):
    """A message and a translation that has lost some of its placeholders, and shuffled the others."""
    flag = draw(st.sampled_from(list(PLACEHOLDERS)))
    codes = draw(st.lists(st.sampled_from(PLACEHOLDERS[flag]), min_size=1, max_size=4))
    source = draw(st.permutations([*codes, "a", "b", "<b>c</b>"]))

    def translation():
        kept = [code for code in codes if draw(st.booleans())]
        words = draw(st.permutations([*kept, *draw(st.lists(st.sampled_from(["y", "l'", ",", ""]), max_size=3)), "x"]))
        return " ".join(words) + draw(st.sampled_from(["", "\n"]))

    entry = polib.POEntry(msgid=" ".join(source) + draw(st.sampled_from(["", ".", "\n"])), flags=[flag.strip()])
    if draw(st.booleans()):
        entry.msgid_plural, entry.msgstr_plural = f"many {entry.msgid}", {0: translation(), 1: translation()}
    else:
        entry.msgstr = translation()
    return entry


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(entries(), min_size=8, max_size=12), st.randoms(use_true_random=True))
def test_msgfmt_accepts_every_file_that_is_repaired(tmp_path_factory, msgfmt, entries, random):
    folder = tmp_path_factory.mktemp("po")
    for number, entry in enumerate(entries):
        entry.msgctxt = str(number)
    rule = '"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n'
    (folder / "a.po").write_text("\n".join([HEADER % "de" + rule, *map(str, entries)]), "utf-8")
    count = Corpus(folder / "a.po").total
    (folder / "links").write_text("".join(f"{random.randrange(3)}-0\n" for _ in range(count)))
    project_file(folder / "a.po", output=folder / "b.po", links=folder / "links")
    assert msgfmt(folder / "b.po") == "", (folder / "b.po").read_text()

    # A mark must not be what saves it: whatever `check` passes, msgfmt takes too.
    catalogue = polib.pofile(str(folder / "b.po"))
    for entry in catalogue:
        entry.fuzzy = False
    catalogue.save(str(folder / "c.po"))
    corpus = Corpus(folder / "c.po")
    broken = {pair.unit["id"].partition("|")[0] for pair, found in zip(corpus, faults_in(corpus), strict=True) if found}
    catalogue[:] = [entry for entry in catalogue if entry.msgctxt not in broken]
    catalogue.save(str(folder / "d.po"))
    assert len(catalogue) >= len(entries) // 2 and msgfmt(folder / "d.po") == "", str(catalogue)


WORDS = st.lists(st.sampled_from(["x ", "y", "d'", "l'eau ", " ", "''"]), max_size=3).map("".join)


@given(WORDS, WORDS, WORDS, st.sampled_from(["", "{name}", "#", "<b>z</b>"]), st.sampled_from(["", "0-0", "1-0 2-0"]))
def test_icu_accepts_every_repaired_message_and_prints_its_values(before, one, other, kept, links):
    source = "a {album} {n, plural, one {# <b>b</b> {name}} other {{name} # <b>c</b>}}"
    target = f"w {before}{{n, plural, one {{v {one}}} other {{{other}{kept} u}}}}"
    message = MessageFormat(project(source, target, links, dialect="gettext")["target"], "fr")
    printed = message.format({"album": "ALBUM", "name": "NAME", "n": 7})
    assert sorted(re.findall("ALBUM|NAME|7|</?b>", printed)) == ["7", "</b>", "<b>", "ALBUM", "NAME"]
