"""XLIFF, TMX and PO files: as corpora, repaired by `project`, and thinned by `filter`."""

import errno
import io
import json
from pathlib import Path
from xml.sax.saxutils import escape

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_nmt_align import AlignmentError, Corpus, load_corpus, project_file
from hf_nmt_align.io.l10n.bilingual import BilingualFile
from hf_nmt_align.linker import GivenLinks


def xliff(*pairs, encoding="UTF-8"):
    units = "".join(
        f"<trans-unit id='u{k}'><source>{source}</source>"
        f"<target state='new'>{target}</target><note>n</note></trans-unit>\r\n"
        for k, (source, target) in enumerate(pairs)
    )
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="en" target-language="de"><body><!-- c -->\n{units}</body></file></xliff>\n'
    )


def xliff2(*pairs):
    units = "".join(
        f'<unit id="u{k}"><segment><source>{source}</source><target>{target}</target></segment></unit>\n'
        for k, (source, target) in enumerate(pairs)
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">'
        f'<file id="f">\n{units}</file></xliff>'
    )


def tmx(*rows):
    def variants(row):
        return "".join(
            f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>'
            for code, text in zip(("en", "de", "fr"), row, strict=False)
        )

    units = "".join(f'<tu tuid="u{k}">{variants(row)}</tu>\n' for k, row in enumerate(rows))
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx version="1.4"><header srclang="en"/><body>\n{units}</body></tmx>'


def po(*pairs):
    entries = (
        f'\n#: a.py:{k}\nmsgctxt "u{k}"\nmsgid "{polib.escape(a)}"\nmsgstr "{polib.escape(b)}"\n'
        for k, (a, b) in enumerate(pairs)
    )
    return 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n' + "".join(entries)


FILES = {"a.xlf": xliff, "a.xliff": xliff2, "a.tmx": tmx, "a.po": po}
every_format = pytest.mark.parametrize(("name", "make"), FILES.items())


@every_format
def test_a_corpus_has_ids_and_languages_and_skips_the_untranslated(write, caplog, name, make):
    rows = load_corpus(write(name, make(("Open it.", "Öffnen."), ("New", ""), ("a", "b")))).to_list()
    assert [(row["id"][:2], row["tgt_lang"], row["target"]) for row in rows] == [
        ("u0", "de", ["Öffnen", "."]),
        ("u2", "de", ["b"]),
    ]
    assert "Skipped 1 of the 3 units" in caplog.text


@every_format
def test_the_format_is_known_without_an_ending(write, name, make):
    assert load_corpus(write("export", make(("a", "b"))))[0]["target"] == ["b"]


def test_codes_are_not_words(write):
    segment = '<bpt id="1">&lt;b&gt;</bpt>Tom<ept id="1">&lt;/b&gt;</ept> &amp; <![CDATA[Jerry]]>'
    assert load_corpus(write("a.xlf", xliff((segment, "x"))))[0]["raw_source"] == "Tom & Jerry"


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16", "Shift_JIS"])
def test_the_declared_encoding_is_read_and_written(write, tmp_path, encoding):
    word = "扉" if encoding == "Shift_JIS" else "Tür"
    path = write("a.xlf", xliff(('<g id="1">door</g>', word), encoding=encoding).encode(encoding))
    assert load_corpus(path)[0]["target"] == [word]
    project_file(path, output=tmp_path / "b.xlf", links=write("links", "0-0\n"))
    expected = xliff(('<g id="1">door</g>', f'<g id="1">{word}</g>'), encoding=encoding)
    assert (tmp_path / "b.xlf").read_bytes() == expected.encode(encoding)


def test_a_file_that_declares_entities_is_refused(write):
    secret = write("secret.txt", "hidden")
    text = tmx(("&e;", "b")).replace('SYSTEM "tmx14.dtd"', f'[<!ENTITY e SYSTEM "{secret}">]')
    with pytest.raises(AlignmentError, match="entit"):
        load_corpus(write("a.tmx", text))


def test_the_languages_choose_among_a_memorys_variants(write):
    path = write("a.tmx", tmx(("door", "Tür", "porte")))
    row = load_corpus(path, src_lang="fr", tgt_lang="de-DE")[0]
    assert (row["source"], row["target"]) == (["porte"], ["Tür"])
    with pytest.raises(AlignmentError, match="--tgt-lang"):
        load_corpus(path)


def test_plural_forms(write):
    entry = (
        '\nmsgid "file"\nmsgid_plural "files"\nmsgstr[0] "Datei"\nmsgstr[1] "Dateien"\n\n#~ msgid "a"\n#~ msgstr "b"\n'
    )
    rows = load_corpus(write("a.po", po() + entry))
    assert [(row["raw_source"], row["raw_target"], row["plural_form"]) for row in rows] == [
        ("file", "Datei", 0),
        ("files", "Dateien", 1),
    ]


@every_format
def test_project_changes_only_the_targets_that_lost_codes(cli, write, tmp_path, name, make):
    tagged = {
        "a.xlf": '<g id="1">{}</g>',
        "a.xliff": '<pc id="1">{}</pc>',
        "a.tmx": "<hi>{}</hi>",
        "a.po": "<b>{}</b>",
    }[name].format
    others = ("new", ""), (f"a {tagged('b')}", f"{tagged('x')} y")
    path = write(name, make((f"a {tagged('b')}", "y x"), *others))
    assert cli("project", path, "-o", tmp_path / f"new.{name}", "--links", write("l", "0-1 1-0\n0-0 1-1\n")).code == 0
    assert (tmp_path / f"new.{name}").read_bytes() == make((f"a {tagged('b')}", f"{tagged('y')} x"), *others).encode()


def test_project_says_what_a_bilingual_file_needs(refused, write):
    path = write("a.xlf", xliff(("a", "b")))
    assert "give no TARGET" in refused("project", path, write("b.xlf", ""))
    assert "only its targets" in refused("project", path, "--src-lang", "de", "--tgt-lang", "en")
    assert "TARGET" in refused("project", write("a.txt", "a ||| b\n"))


@every_format
def test_filter_writes_the_format_that_it_read(cli, write, tmp_path, name, make):
    path, kept, dropped = (
        write(name, make(("a", "x"), ("b", "y"))),
        tmp_path / f"kept.{name}",
        tmp_path / f"rest.{name}",
    )
    assert cli("filter", path, "--links", write("l", "\n0-0\n"), "-o", kept, "--dropped", dropped).code == 0
    assert [load_corpus(one)["source"][:] for one in (kept, dropped)] == [[["b"]], [["a"]]]


def test_a_json_array_is_read_and_filtered(cli, write):
    rows = [{"source": "a", "target": "x", "links": "0-0"}, {"source": "b", "target": "y", "links": ""}]
    assert json.loads(cli("filter", write("a.json", json.dumps(rows, indent=1))).out) == rows[:1]


TEXTS = st.text("ab ü猫😀<&>\"'\\\n\t", min_size=1, max_size=12).map("w{}".format)


@settings(max_examples=40)
@given(st.sampled_from(list(FILES)), st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_a_file_with_nothing_to_repair_comes_back_the_same(tmp_path_factory, name, pairs):
    folder = tmp_path_factory.mktemp("round_trip")
    typed = [(text, text) if name == "a.po" else tuple(map(escape, (text, f"x{other}"))) for text, other in pairs]
    (folder / name).write_bytes(FILES[name](*typed).encode())
    counts = project_file(folder / name, output=folder / f"new.{name}", align=lambda: pytest.fail("A model was loaded"))
    assert (folder / f"new.{name}").read_bytes() == (folder / name).read_bytes() and counts["pairs"] == len(pairs)


@settings(max_examples=300)
@given(
    st.sampled_from(list(FILES)),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 30),
            st.sampled_from(
                [b"", b"<", b'"', b"\\", b"\n", b"\xff", b"&", b"<seg/>", b"<target/>", b"msgid_plural", b"[9]", b"\0"]
            ),
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_a_damaged_file_gives_pairs_or_our_own_error(tmp_path_factory, name, cuts):
    content = FILES[name](('a <g id="1">b</g>', "x y"), ("c", "z")).encode()
    for share, length, filling in cuts:
        start = int(share * len(content))
        content = content[:start] + filling + content[start + length :]
    (path := tmp_path_factory.mktemp("damaged") / name).write_bytes(content)
    try:
        corpus, stream = Corpus(path), io.BytesIO()
        count = len(list(corpus))
        if corpus.bilingual:
            corpus.bilingual.write_targets([None] * count, stream)
            assert stream.getvalue() == content
    except AlignmentError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    ("typed", "text", "written"),
    [
        (r"\033[1m\a", "\x1b[1m\a", r"\033[1m\a"),
        (r"\x1b[1m\1", "\x1b[1m\x01", r"\033[1m\001"),
        (r"\\033\\a\t.", "\\033\\a\t.", r"\\033\\a\t."),
        (r"\303\244\042", 'ä"', r"ä\""),
    ],
)
def test_a_repair_keeps_what_escapes_mean(write, tmp_path, typed, text, written):
    entry = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "<b>door</b> x"\nmsgstr "%s"\n'
    path = write("a.po", entry % f"Tür {typed}")
    assert next(iter(Corpus(path))).target.text == f"Tür {text}"
    project_file(path, None, tmp_path / "out.po", links=write("links", "0-0 1-1\n"))
    assert (tmp_path / "out.po").read_text("utf-8") == entry % f"<b>Tür</b> {written}"


@pytest.mark.parametrize("command", ["project", "filter"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), SystemExit(143)])
def test_a_document_that_could_not_be_written_is_finished_without_aligning_again(
    cli, write, tmp_path, monkeypatch, command, fault
):
    def fail(*_):
        raise fault

    path, own = write("a.xlf", xliff(("<g id='1'>door</g>", "Tür"))), write("out.xlf.results", "mine")
    arguments = command, path, "--links", write("links", "0-0\n")
    expected = cli(*arguments).out
    with monkeypatch.context() as patch:
        patch.setattr(BilingualFile, "_write", fail)
        assert cli(*arguments, "-o", tmp_path / "out.xlf").code in (1, 143)
    assert not (tmp_path / "out.xlf").exists()
    monkeypatch.setattr(GivenLinks, "align_window", None)
    assert cli(*arguments, "-o", tmp_path / "out.xlf").code == 0
    assert (tmp_path / "out.xlf").read_bytes().decode() == expected
    assert sorted(path.name for path in tmp_path.glob("out*")) == ["out.xlf", "out.xlf.results"]
    assert Path(own).read_text() == "mine"
