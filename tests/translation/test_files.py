import json
import shutil
import subprocess

import datasets
import polib
import pytest
from lxml import etree

from hf_nmt_align import AlignedTranslationPipeline, Aligner, AlignmentError, translate_file


@pytest.fixture
def translated(model, write, tmp_path):
    def run(name, content, **options):
        output = tmp_path / f"out-{name}"
        translate_file(write(name, content), output, align=model.aligner, **options)
        return output.read_bytes().decode()

    return run


def test_a_line_for_each_line(translated):
    assert translated("a.txt", "\ufeffOne. Two\r\n\r\na ||| b\n \n") == "ONE. TWO\n\nA ||| B\n \n"
    lines = translated("a.en", "One\n\nTwo\n", format="jsonl").splitlines()
    assert [json.loads(line)["target"] for line in lines] == ["ONE", "", "TWO"]


def test_a_bad_line_keeps_its_place(translated, caplog):
    assert translated("a.txt", "<b>one\n<b>two</b>\n", kind="markup", strict=False) == "\n<b>TWO</b>\n"
    assert "a.txt, line 1: in the source, <b> is never closed" in caplog.text


def test_the_ending_gives_the_kind_and_a_document_is_read_whole(translated):
    assert translated("a.md", "Run:\r\n```\r\nmake it\r\n```\r\n") == "RUN:\r\n```\r\nmake it\r\n```\r\n"
    assert translated("a.html", "<div>\n<p>Go &amp;\nsee</p>\n</div>") == "<div>\n<p>GO &amp;\nSEE</p>\n</div>"


PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

msgid "Done"
msgstr "Fertig"

#: a.c:1
#, c-format
msgid "%d file\n"
msgid_plural "%d files\n"
msgstr[0] ""
msgstr[1] ""

msgctxt "menu"
msgid "Say \"hi\""
msgstr ""

#~ msgid "Old"
#~ msgstr ""
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_po_entries_are_filled_and_marked(translated, model, tmp_path, line_end):
    filled = translated("a.po", PO.replace("\n", line_end))
    done, files, greeting, old = polib.pofile(filled)
    assert (done.msgstr, done.flags, old.msgstr) == ("Fertig", [], "")
    assert (files.msgstr_plural, files.flags) == ({0: "%d FILE\n", 1: "%d FILES\n"}, ["fuzzy", "c-format"])
    assert (greeting.msgstr, greeting.flags, greeting.tcomment) == ('SAY "HI"', ["fuzzy"], "Machine translation")
    assert {"1 file", "2 files"} < set(model.seen) and filled.count("\n") == filled.count(line_end)
    assert translated("b.po", filled) == filled
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "--check-format", "-f", "-o", tmp_path / "mo", tmp_path / "out-a.po"], check=True)


def test_a_po_file_whose_encoding_lacks_a_letter_is_not_spoilt(translated, model):
    model.says = {'Say "hi"': "Ω"}
    with pytest.raises(AlignmentError, match="has no 'Ω'"):
        translated("a.po", PO.replace("UTF-8", "ISO-8859-1"))


def test_xliff_1(translated):
    units = [
        '\n  <source>Hi <g id="1">you</g> &amp; <x id="2"/></source>',
        '<source>New</source><target state="new" xml:lang="de"/>',
        '<source>Copy</source><target state="new">Copy</target>',
        "<source>Done</source><target>Fertig</target>",
        '<source>Blank</source><target state="final"></target>',
        '<source>A. B.</source><seg-source><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">Be.</mrk>'
        '</seg-source><target><mrk mtype="seg" mid="1">Ja.</mrk> <mrk mtype="seg" mid="2"/></target>',
    ]
    body = "".join(f'<trans-unit id="{k}">{unit}</trans-unit>' for k, unit in enumerate(units))
    body += '<trans-unit id="n" translate="no"><source>Never</source></trans-unit>'
    filled = translated("a.xlf", f'<xliff version="1.2"><file source-language="en"><body>{body}</body></file></xliff>')
    root = etree.fromstring(filled)
    review = "needs-review-translation"
    assert [("".join(one.itertext()), one.get("state")) for one in root.iter("target")] == [
        *[
            ("HI YOU & ", review),
            ("NEW", review),
            ("COPY", review),
            ("Fertig", None),
            ("", "final"),
            ("Ja. BE.", review),
        ]
    ]
    marks = f'state="{review}" state-qualifier="mt-suggestion"'
    assert f'</source>\n  <target {marks}>HI <g id="1">YOU</g> &amp; <x id="2"/></target>' in filled
    assert root[0].get("target-language") == "de" and f'<target xml:lang="de" {marks}>' in filled


def test_xliff_2(translated):
    def document(languages, segment):
        unit = f'<x:file id="f"><x:unit id="u">{segment}</x:segment></x:unit></x:file>'
        return f'<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" {languages}>{unit}</x:xliff>'

    source = '<x:source>Go <x:pc id="1">home</x:pc></x:source>'
    marked = f'<x:segment state="translated" subState="nmt-align:mt">{source}'
    assert translated("a.xlf", document('srcLang="en"', f'<x:segment state="initial">{source}')) == document(
        'srcLang="en" trgLang="de"', marked + '<x:target>GO <x:pc id="1">HOME</x:pc></x:target>'
    )


def test_the_glossary_is_never_overwritten(model, write):
    terms = write("terms.txt", "a\tb\n")
    with pytest.raises(AlignmentError, match="would overwrite"):
        translate_file(write("a.txt", "one\n"), terms, align=model.aligner, terms=terms)


def test_a_dataset_keeps_its_references_and_may_bring_its_terms(model):
    pipe = AlignedTranslationPipeline(*model.aligner.model.main, heads=[(0, 0, 0)])
    rows = {"source": ["a door", ""], "target": ["eine Tür", ""], "terms": [[["door", "Pforte"]], []]}
    model.means = {"PFORTE": "door"}
    result = pipe(datasets.Dataset.from_dict(rows))
    assert (list(result["target"]), list(result["result_target"])) == (rows["target"], ["A PFORTE", ""])
    assert [len(terms) for terms in result["result_terms"]] == [1, 0]


def test_a_language_that_the_model_lacks_or_that_nobody_named_is_refused(tiny_folder, write, refused):
    lines = write("a.txt", "the door\n")
    assert "language is de, not fr" in refused("translate", lines, "--model", tiny_folder("marian"), "--tgt-lang", "fr")
    assert "several target languages" in refused("translate", lines, "--model", tiny_folder("marian-multi"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["marian", "mbart", "nllb", "t5", "llama"])
def test_a_random_model_of_any_kind_keeps_tags_placeholders_and_terms(tiny_folder, name):
    options = {"src_lang": "en", "tgt_lang": "de", "heads": [(0, 0, 0)], "generate_kwargs": {"max_new_tokens": 6}}
    pipe = AlignedTranslationPipeline(*Aligner.load(tiny_folder(name), **options).model.main, **options)
    result = pipe("<p>the <b>door</b> is {x}</p><p>open</p>", kind="markup", terms={"door": "Tür"})
    assert [node.tag for node in etree.fromstring(f"<r>{result['target']}</r>").iter()] == ["r", "p", "b", "p"]
    assert result["target"].count("{x}") == 1 and "Tür" in result["target"] and result["warnings"]


def test_a_page_keeps_to_the_encoding_that_it_declares(translated, model):
    model.says = {"Door": "Tür"}
    assert translated("a.html", '<html><meta charset="latin1"><p>Door') == '<html><meta charset="latin1"><p>T&#252;r'


def test_front_matter_needs_no_blank_line(translated):
    assert translated("a.md", "---\ntitle: stays\n---\nGo\n") == "---\ntitle: stays\n---\nGO\n"
