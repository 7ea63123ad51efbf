"""What is read from each format of document, and what is refused. None of this needs a model."""

import http.server
import io
import sys
import threading
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align import AlignmentError, Corpus
from hf_nmt_align.documents.fragments import split_document
from hf_nmt_align.io.documents.html import read_html
from hf_nmt_align.io.documents.markdown import read_markdown_document
from hf_nmt_align.io.documents.plain import read_plain
from hf_nmt_align.io.documents.reading import read_document
from hf_nmt_align.io.documents.subtitles import read_subtitles
from hf_nmt_align.io.text_file import TextFile


@pytest.fixture
def read(write):
    return lambda name, content, **options: read_document(TextFile(write(name, content), **options))


def marked_up(document):
    """Each sentence, with its tags as the format writes them."""

    def typed(part):
        return part if isinstance(part, str) else part.style.closing if part.kind == "close" else part.style.opening

    return ["".join(map(typed, document.with_tags(*one[:2]))) for one in split_document(document, "en")]


def as_typed(document):
    return [document.typed[slice(*document.span_in_file(*one[:2]))] for one in split_document(document, "en")]


def places(document):
    return [document.place_at(one.start) for one in split_document(document, "en")]


PAGE = """<!DOCTYPE html>
<html><head><title>Tea &amp; cake</title><style>p { color: red }</style>
<script>if (a < b) document.write("<p>Not text.</p>")</script></head>
<body><!-- Nor this. --><h1>Menu<a href="#menu">¶</a></h1>
<p>We <b>bake. We <i>brew</i></b> &ldquo;daily&rdquo;.<sup><a href="#n1">1</a></sup> Rooms have
   9 m<sup>2</sup>.<img src="a.png" alt="a > b">
<p hidden>Hidden.<pre>code()</pre>
<ul><li>Green<li>Black <a href="?a=1&amp;b=2">tea</a></ul>
<table><tr><td>Mill Lane<br>Oakfield<td>|</table>
<div>Before<p>Inside</p>after &lt;b&gt;</div>
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_web_page(read, line_end):
    page = read("a.html", PAGE.replace("\n", line_end))
    assert marked_up(page) == [
        "Tea & cake",
        'Menu<a href="#menu">¶</a>',
        "We <b>bake.</b>",
        '<b>We <i>brew</i></b> “daily”.<sup><a href="#n1">1</a></sup>',
        'Rooms have 9 m<sup>2</sup>.<img src="a.png" alt="a &gt; b">',
        "Green",
        'Black <a href="?a=1&amp;b=2">tea</a>',
        "Mill Lane<br>",
        "Oakfield",
        "Before",
        "Inside",
        "after <b>",
    ]
    assert as_typed(page)[3] == "We <i>brew</i></b> &ldquo;daily&rdquo;." and as_typed(page)[-1] == "after &lt;b&gt;"
    assert places(page)[6] == "line 8, /html/body/ul[1]/li[2]"
    assert [block.kind for block in page.blocks][:6] == ["heading", "heading", "paragraph", "item", "item", "cell"]


def test_a_wrapped_chinese_page_with_ruby_gains_no_spaces(read):
    assert read("a.html", "<p>今天\n  <ruby>下雨<rt>xià yǔ</rt></ruby>。").text == "今天下雨。"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", '<meta charset="iso-8859-1"><p>Tür “auf”'.encode("cp1252")),
        ("a.html", '<meta charset="iso-8859-1"><p>Tür “auf”'.encode()),
        ("a.htm", "<p>Tür “auf”".encode("utf-16")),
        ("a.html.de", "Tür <b>“auf”"),
        ("a.txt", "<!-- x --><!doctype html><p>Tür “auf”"),
        (
            "a.xhtml",
            '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><script src="a"/><p>Tür “auf”</p>',
        ),
        ("a.txt", "Tür “auf”".encode("utf-16")),
        ("a.pdf.txt", "\ufeffTür “auf”".encode("utf-16-be")),
        ("a.srt", "\n1\r\n00:00:01,000 --> 00:00:02,000\r\nTür “auf”\r\n".encode("utf-16")),
        ("a.de", "1\n00:00:01,000 --> 00:00:02,000\nTür “auf”"),
    ],
)
def test_a_file_as_people_save_it(read, name, content):
    assert read(name, content).text == "Tür “auf”"


MARKDOWN = """---
title: Not text
---
# 1. Tea {#tea}

We **bake. We brew** `a_b` and [more](http://a.b "c").[^1] It is
2 \\* 3 &amp; ![a cup](cup.png) *hot*.

```sh
make tea
```

> - [x] Quoted
>   item

| Kind | Price |
|---|---|
| Green | Low |

<p align="center">In <b>HTML</b></p>

!!! note

    Indented text.

[^1]: A note.
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markdown(read, line_end):
    document = read("a.md", MARKDOWN.replace("\n", line_end))
    assert marked_up(document) == [
        "1. Tea{#tea}",
        "We **bake.**",
        '**We brew** `a_b` and [more](http://a.b "c").[^1]',
        "It is 2 * 3 & ![a cup](cup.png) *hot*.",
        "[x]Quoted item",
        *("Kind", "Price", "Green", "Low"),
        "In <b>HTML</b>",
        "Note",
        "Indented text.",
        "A note.",
    ]
    assert as_typed(document)[4] == f"Quoted{line_end}>   item" and as_typed(document)[8] == "Low"
    assert places(document)[9] == "line 20"


VTT = """WEBVTT - A film

NOTE Not text.

STYLE
::cue { color: red }

intro
00:01.000 --> 00:03.000 align:start
<v Ann>We <00:01.500><c.loud>left</c> at 10:30...

00:03.000 --> 00:05.000
...and came back &amp; slept.

00:05.000 --> 00:06.000

00:06.000 --> 00:08.000
[door slams]
- <i>Who is it?
- Only me</i>
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_subtitles(read, line_end):
    film = read("a.vtt", VTT.replace("\n", line_end))
    assert film.text == "We left at 10:30\nand came back & slept.\n\n[door slams]\n\nWho is it?\n\nOnly me"
    assert marked_up(film)[0] == "<v Ann>We <c.loud>left</c> at 10:30 and came back & slept."
    assert split_document(film, "en")[0].time == (1, 5)
    assert places(film)[:3] == ["line 10, cue 1 at 0:00:01", "line 18, cue 4 at 0:00:06", "line 19, cue 4 at 0:00:06"]


def srt(*cues):
    return "".join(f"{k}\n00:00:{k:02},000 --> 00:00:{k:02},900\n{cue}\n\n" for k, cue in enumerate(cues, 1))


def test_numbers_and_angles_in_cues_stay_text(read):
    assert read("a.srt", srt("{\\an8}In\n1984", "12", "a < b, -5")).text == "In 1984\n12\na < b, -5"


def test_captions_that_roll_up_are_read_once(read):
    assert read("a.srt", srt("one", "one\ntwo", "two", "two\nthree")).text == "one\ntwo\nthree"
    assert read("a.srt", srt("Go.", "No!", "No!", "Yes.")).text.count("No!") == 2


@pytest.mark.parametrize(("right", "wrong"), [("00:00:02,000 -->", "00:02 -->"), ("02,000 -->", "02,000 ->")])
def test_a_malformed_cue_is_not_lost_in_silence(read, right, wrong):
    with pytest.raises(AlignmentError, match="cue at line 6"):
        read("a.srt", srt("One.", "Two.", "Three.").replace(right, wrong))


def word_file(body=None, **parts):
    """A file from python-docx, with another body or more parts."""
    document, saved, changed = docx.Document(), io.BytesIO(), io.BytesIO()
    document.sections[0].footer.paragraphs[0].text = "Page 1"
    document.add_heading("Tea")
    paragraph = document.add_paragraph("We ")
    for text in ("ba", "ke"):
        paragraph.add_run(text).bold = True
    paragraph.add_run(".\tWe brew.").bold = False
    document.add_paragraph("Green", "List Bullet")
    document.add_table(1, 2).cell(0, 1).text = "Price"
    document.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        files = {name: old.read(name) for name in old.namelist()}
        if body is not None:
            files["word/document.xml"] = body if body.startswith("<!") else part("document", f"<w:body>{body}</w:body>")
        links = "".join(f'<Relationship Id="{name}" Type="a/{name}" Target="{name}.xml"/>' for name in parts)
        rels = "word/_rels/document.xml.rels"
        files[rels] = files[rels].replace(b"</Rel", f"{links}</Rel".encode())
        for name, content in (files | {f"word/{name}.xml": part(name, xml) for name, xml in parts.items()}).items():
            new.writestr(name, content)
    return changed.getvalue()


def part(root, content):
    return f'<w:{root} xmlns:w="urn:w" xmlns:r="urn:r" xmlns:mc="urn:mc">{content}</w:{root}>'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def test_a_word_file(read):
    document = read("a.docx", word_file())
    assert marked_up(document) == ["Tea", "We <b>bake</b>.", "We brew.", "Green", "Price"]
    assert [block.kind for block in document.blocks] == ["heading", "paragraph", "item", "cell"]
    assert places(document) == [f"paragraph {number}" for number in (1, 2, 2, 3, 5)]


def test_what_word_shows_is_read_and_nothing_else(read):
    box = f"<w:pict><w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent></w:pict>"
    paragraphs = [
        f"{run('It is ')}<w:del><w:r><w:delText>not </w:delText></w:r></w:del><w:ins>{run('open')}</w:ins>"
        + run(" secretly", "<w:vanish/>")
        + run(".", "<w:rPrChange><w:rPr><w:b/></w:rPr></w:rPrChange>")
        + '<w:r><w:footnoteReference w:id="2"/></w:r>',
        f"{run('Intro')}<w:r><w:tab/></w:r>{field(' PAGEREF _Toc1 ', '12')}",
        run("See ") + field('HYPERLINK "http://a.b"', "this"),
        f"{run('Around')}<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        f"</mc:AlternateContent></w:r><w:sdt><w:sdtContent>{run(' it')}</w:sdtContent></w:sdt>",
    ]
    notes = f'<w:footnote w:type="separator"><w:p>{run("Rule")}</w:p></w:footnote>'
    notes += f'<w:footnote w:id="2"><w:p>{run("A note.")}</w:p></w:footnote>'
    document = read("a.docx", word_file("".join(f"<w:p>{one}</w:p>" for one in paragraphs), footnotes=notes))
    assert marked_up(document) == [
        'It is open.<footnoteReference id="2"/>',
        "Intro",
        'See <a href="http://a.b">this</a>',
        "Around it",
        "In a box",
        "A note.",
    ]
    assert places(document)[-1] == "footnote 1"


LINES = [f"and the road goes on past {name} to the next town along the river," for name in "abcdefghijkl"]


@pytest.mark.parametrize("feed", ["", "\f"])
@pytest.mark.parametrize(
    ("head", "foot"),
    [
        ("Annual Report 2023", "{}"),
        ("", "- {} -"),
        ("Acme", "Page {} of 3"),
        ("Report        {}", ""),
        ("", "第 {} 页"),
    ],
)
def test_pages_lose_their_heads_and_numbers(head, foot, feed):
    pages = ([head.format(k + 1), "", *LINES[4 * k : 4 * k + 4], "", foot.format(k + 1), ""] for k in range(3))
    document = read_plain("".join("\n".join(page) + feed for page in pages))
    assert document.text.strip() == "\n".join(LINES)
    assert document.typed[slice(*document.span_in_file(document.text.index(LINES[4]), len(document.text)))].startswith(
        LINES[4]
    )


@pytest.mark.parametrize("heading", ["Article {}", "Chapter {}", "Notes", "20{}0", "Side {}", "Total        4{}0"])
def test_headings_are_not_taken_for_page_furniture(heading):
    text = "\n\n".join(f"{heading.format(k)}\n\n" + "\n".join(LINES[: 3 + k]) + "\nto its end." for k in range(1, 5))
    assert read_plain(text).text == text


@pytest.mark.parametrize(
    "text",
    [
        "Order A\nChairs    4\nTables    1\nLamps     6\n\nOrder B\nChairs    6\nTables    2\nLamps     3\n",
        "\n".join([*LINES, "Apples\t10", "Pears\t3", "Plums\t7", "Figs\t1", "Apples\t11", "Pears\t4", *LINES]),
        "\n\nChorus\n\n".join(["\n".join(line.capitalize()[:-1] for line in LINES[:4])] * 3),
        "\n".join([*LINES, "In an emergency call:", "", "112", "", *LINES]),
        "\f".join(f"Chapter {k}\n\n" + "\n".join(LINES[4 * k - 4 : 4 * k]) + "\n" for k in (1, 2, 3)),
    ],
    ids=["table", "table in prose", "song", "number", "chapters"],
)
def test_what_only_looks_like_page_furniture_stays(text):
    assert read_plain(text).text.split() == text.split()


def test_a_footer_may_end_in_a_full_stop():
    text = "".join("\n".join([*LINES[4 * k : 4 * k + 4], "", "© 2024 Acme Inc.", f"{k + 1}\n\f"]) for k in range(3))
    assert read_plain(text).text.strip() == "\n".join(LINES)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", "<nav><a>Home</a> <a>About</a></nav><label>A</label><input><label>B</label>", "Home|About|A|B"),
        ("a.html", "<p>Press <button>Save</button> or <a>a</a><a>b</a> now.", "Press Save or ab now."),
        ("a.md", '=== "Tab"\n\n    Text\n\n:::note Careful\nHot\n:::\n\n$$\nx^2\n$$\n\n[TOC]', "Tab|Text|Careful|Hot"),
        ("a.md", "---\n\nFirst one.\n\n---\n\nSecond one.", "First one.|Second one."),
        ("a.srt", srt("- Who? - Me."), "Who?|Me."),
    ],
)
def test_blocks_are_those_that_a_reader_sees(read, name, content, expected):
    assert read(name, content).text.split("\n\n") == expected.split("|")


def test_symbols_references_and_joined_paragraphs_in_word(read):
    first = f'<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("Take 5 ")}<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>'
    second = run("g, see page ") + field("PAGEREF _Ref1", "12") + run(".")
    second += run("3", '<w:vertAlign w:val="superscript"/>') + run(" Rest.")
    document = read("a.docx", word_file(f"<w:p>{first}</w:p><w:p>{second}</w:p><w:p>{run('End')}</w:p>"))
    assert marked_up(document) == ["Take 5 µg, see page 12.<sup>3</sup>", "Rest.", "End"]


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("The council pays for the main-\ntenance of the o\ufb03ce.", "maintenance of the office"),
        ("The council has hired a battle-\nhardened builder.", "battle-hardened"),
        ("They met during the COVID-\n19 pandemic, in a US-\nled study.", "COVID-19 pandemic, in a US-led"),
        ("They re-\ncover the chairs, and then re-cover the sofa.", "They re-cover the chairs"),
        ("Wir zahlen die Vereins-\nzeitungsgebühr am Ein-\nund Ausgang.", "Vereinszeitungsgebühr am Ein- und Ausgang"),
        ("Das Gebäude wird erwei\u00ad\ntert, wie in Nord-\nAmerika.", "erweitert, wie in Nord-Amerika"),
    ],
)
def test_only_a_hyphen_that_breaks_a_word_is_dropped(broken, whole):
    assert whole in read_plain(broken).text


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.pdf", "x", "PDF"),
        ("a.en", "%PDF-1.7", "PDF"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old or password-protected Office"),
        ("a.docx", "not a zip", "not a whole DOCX"),
        ("a.docx", word_file()[:-200], "not a whole DOCX"),
        ("a.txt", "{\\rtf1 x}", "RTF"),
        ("a.ODT", "x", "OpenDocument"),
        ("a.pptx", "x", "PowerPoint"),
        ("a.ass", "x", "SubStation Alpha"),
        ("a.tmx", "<tmx/>", "TMX"),
        ("a", "<?xml version='1.0'?><book/>", "XML"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_its_name(refused, write, name, content, named):
    files = write(name, content), write("good", "Hello.")
    assert named in refused("sentences", *files) and named in refused("align", *files, "--whole-files")


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.html", lambda: "<div>" * 300 + "x", "200 deep"),
        ("a.html", lambda: "<i>" * 500_001, "500,000 tags"),
        ("a.html", lambda: " " * 20_000_001, "20,000,000 characters"),
        ("a.html", lambda: "<p>" + "word " * 1_000_001, "5,000,000 characters"),
        ("a.html", lambda: "<p>a" * 200_001, "200,000 blocks"),
        ("a.html", lambda: "a\n" * 250_001, "500,000 runs"),
        ("a.md", lambda: "[" * 100_001, "100,000 characters"),
        ("a.md", lambda: ">" * 120 + " x", "100 deep"),
        ("a.docx", lambda: word_file("<w:sdt>" * 300 + "</w:sdt>" * 300), "200 deep"),
        ("a.docx", lambda: word_file("<w:p/>" * 2_000_001), "2,000,000 tags"),
        ("a.docx", lambda: word_file(" " * 50_000_001), "50,000,000 bytes"),
    ],
)
@pytest.mark.slow
def test_a_file_past_a_limit_is_refused(read, name, content, limit):
    with pytest.raises(AlignmentError, match=f"{limit}.* the limit"):
        read(name, content())


def test_nothing_that_a_document_names_is_fetched(read, write):
    asked = []
    handler = type("Handler", (http.server.BaseHTTPRequestHandler,), {"do_GET": lambda self: asked.append(self.path)})
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, private = f"http://127.0.0.1:{server.server_port}/a", f"file://{write('private', 'Private')}"
        doctype = f'<!DOCTYPE a SYSTEM "{url}" [<!ENTITY b SYSTEM "{private}">]>'
        page = read("a.html", f'{doctype}<link href="{url}"><iframe src="{private}"></iframe><img src="{url}">Hi &b;')
        with pytest.raises(AlignmentError, match="DOCTYPE"):
            read("a.docx", word_file(doctype + part("document", f"<w:p>{run('&b;')}</w:p>")))
        server.shutdown()
    assert asked == [] and "Hi" in page.text and "Private" not in page.text


def test_a_missing_extra_is_named_and_plain_text_needs_none(monkeypatch, refused, write):
    monkeypatch.setitem(sys.modules, "webvtt", None)
    assert "the extra `documents`" in refused("sentences", write("a.srt", srt("Hi.")), write("b.srt", srt("Hallo.")))
    (pair,) = Corpus(write("a", "Hi."), write("b", "Hallo."), whole_files=True)
    assert pair.target.text == "Hallo."


PIECES = [
    "<b>",
    "</b>",
    "<p>",
    "<br>",
    "<a href='x'>",
    "</a>",
    "<sup>",
    "&amp;",
    "**",
    "`",
    "[",
    "](u)",
    "> ",
    "- ",
    "|",
]
PIECES += ["Go", "on", "ไป", "中。", ". ", " ", "\n", "\n\n", "\r\n", "\f", "-\n", "\u00ad", "7", "...", "{\\i1}", "\\"]


@pytest.mark.parametrize("reader", [read_html, read_markdown_document, read_plain, read_subtitles])
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_markup_gives_balanced_tags_around_the_same_text(reader, typed):
    document = reader(srt("Hi", " ".join(typed.split()) + "x", "bye") if reader is read_subtitles else typed)
    for sentence in split_document(document, None):
        parts, opened, letters = list(document.with_tags(*sentence[:2])), [], sentence.text.replace(" ", "")
        assert "".join(part for part in parts if isinstance(part, str)).replace(" ", "") == letters
        for kind, style in (part for part in parts if not isinstance(part, str)):
            if kind == "open":
                opened.append(style)
            elif kind == "close":
                assert opened.pop() == style
        start, end = document.span_in_file(*sentence[:2])
        assert not opened and 0 <= start <= end <= len(document.typed)
