import json
from html import escape
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.breakers import WordBreaker
from lxml import etree

from hf_nmt_align import BadPairError, project_markup
from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.io.markup.segment import MAX_DEPTH, Conventions, parse_pair


def project(source, target, links="", **options):
    return project_markup({"source": source, "target": target, "links": links}, **options)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("We <b>like</b> <i>swimming</i>", "Wir schwimmen gern", "Wir <i>schwimmen</i> <b>gern</b>"),
        ('Press <img src="k.png"/> now<u></u>', "Drücken Sie jetzt", 'Drücken Sie <img src="k.png"/>jetzt<u></u>'),
        ('<g id="1">Save the file.</g>', "Datei speichern.", '<g id="1">Datei speichern.</g>'),
        ("Tom &amp; <b>Jerry</b>", "Tom & Jerry < 3", "Tom &amp; <b>Jerry</b> &lt; 3"),
        ("Click <b>Save</b>.", "[保存] をクリックします。", "<b>[保存]</b> をクリックします。"),
    ],
)
def test_with_the_default_aligner(default_aligner, source, target, expected):
    assert project_markup(source, target, align=default_aligner)["target"] == expected


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("<g>a b</g>", " x y ", "", "<g> x y </g>"),
        ("<A HREF=x title='&lt;'  >a</A > b", "y x", "0-1 1-0", "y <A HREF=x title='&lt;'  >x</A >"),
        ("<xliff:g>a</xliff:g>&nbsp;b", "y x", "0-1 1-0", "y <xliff:g>x</xliff:g>"),
        ("<u>F</u>ile menu", "Menü Datei", "0-1 1-0", "Menü <u>Datei</u>"),
        ("a<br>b", "w x y z", "0-0 0-1 1-3", "w x<br> y z"),
        ("<li>a</li><li>b</li>", "x y", "0-0 1-1", "<li>x</li> <li>y</li>"),
        ("a <img/> b", "x  y", "0-0 1-1", "x <img/> y"),
        ("<0>a</0> <12/>b", "y x", "0-1 1-0", "y <0>x</0><12/>"),
        # Blocks leave no text between them
        ("<td>a</td><td>b</td>", "le x la y z", "0-1 1-3", "<td>le x</td> <td>la y z</td>"),
        ("<p>a</p><p>b</p>", "x w ! (v, y", "0-0 1-6", "<p>x w !</p> <p>(v, y</p>"),
        ("<p>a.</p><p>b?</p>", "x. ¿y?", "0-0 1-1 2-3 3-4", "<p>x.</p> <p>¿y?</p>"),
        ("<p>a</p><p>b</p>", '"x" $5', "0-1 1-4", '<p>"x"</p> <p>$5</p>'),
        ("<1> <b>a</b>", "<1> x", "3-3", "&lt;1&gt; <b>x</b>"),
        ("<li>a</li><li>b</li>", "名前は価格", "0-0 1-2", "<li>名前は</li><li>価格</li>"),
        ("c <li>a</li>", "z le x", "0-0 1-2", "z le <li>x</li>"),
        ("<link>a</link> <!-- <b> -->b", "x y", "0-0 1-1", "<link>x</link> <!-- <b> -->y"),
        ("<b><![CDATA[a]]></b> b", "y x", "0-1 1-0", "y <b>x</b>"),
        ("a <b>b <i>c</i></b>", "z y x", "0-2 1-1 2-0", "<b><i>z</i> y</b> x"),
        ("<b>a!</b> b", "x! y", "0-0 2-2", "<b>x!</b> y"),
        ("<b>a c</b> b", "x (z) y", "0-0 1-2 2-4", "<b>x (z)</b> y"),
        ("[<b>a</b>]", "[x]", "1-1", "[<b>x</b>]"),
        ("<img/>", "", "", "<img/>"),
        ("&e; <b>a</b>", "&e; x", "3-3", "&amp;e; <b>x</b>"),
        # XLIFF's codes
        ('<bx id="1"/>a<ex id="1"/> b', "y x", "0-1 1-0", 'y <bx id="1"/>x<ex id="1"/>'),
        (
            '<bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept> b<ph id="2">&lt;br/></ph>',
            "y x",
            "0-1 1-0",
            'y <bpt id="1">&lt;b></bpt>x<ept id="1">&lt;/b></ept><ph id="2">&lt;br/></ph>',
        ),
        ('<ph id="1">a</ph> b', "y x", "0-1 1-0", 'y <ph id="1">x</ph>'),
        ('<ph id="1">$USER</ph> b', "y", "0-0", '<ph id="1">$USER</ph>y'),
        ('<ph id="1">userName</ph> b', "y", "0-0", '<ph id="1">userName</ph>y'),
        (r"<ph>{\b}</ph>a<ut>}</ut>", "x", "0-0", r"<ph>{\b}</ph>x<ut>}</ut>"),
        ('<ph id="1">API</ph> b', "y API", "0-1", 'y <ph id="1">API</ph>'),
        ('<x id="START_B_1"/>a<x id="CLOSE_B"/> b', "y x", "0-1 1-0", 'y <x id="START_B_1"/>x<x id="CLOSE_B"/>'),
        ("m<sup>2</sup> b", "m2 y", "0-0 1-0 2-1", "m2<sup></sup> y"),
        ("a<sup>1</sup> b", "x 1 y", "0-0 1-1 2-2", "x <sup>1</sup> y"),
        ("a <b>b</b>", r"x\ny", "1-2", r"x<b>\ny</b>"),
        # Placeholders
        ("<b>{name}</b> a", "x {name}", "1-0 3-2", "x <b>{name}</b>"),
        ("a <b>{name}</b>", "x, {name}!", "0-0", "x, <b>{name}</b>!"),
        ("<b>%s</b> a <i>%s</i>", "%s x %s", "", "<b>%s</b> x <i>%s</i>"),
        ("a <b>{n}</b> b", "x y", "0-0 4-1", "x <b>{n}</b> y"),
        ("<b>%d</b> a", "5%des x %d", "", "5%des x <b>%d</b>"),
        ("<b>%d</b> a", "x %dten", "", "x <b>%dten</b>"),
        ("%1$s a", "x", "", "%1$s x"),
        ("100% sure, 50%s", "x", "", "x"),
        ("<b>%d</b>%% a", "%%%d x", "", "%%<b>%d</b> x"),
        ("<b>%1</b> a <i>%2</i>", "%2 x %1", "", "<i>%2</i> x <b>%1</b>"),
        ("%5 indirim", "5% off", "", "5% off"),
        ("a <b>{0,number}</b> b", "x {0,number} y", "2-2", "x <b>{0,number}</b> y"),
        ("<b>%s</b> a <i>%s</i>", "%2$s x %1$s", "", "<i>%2$s</i> x <b>%1$s</b>"),
        ("<b>{}</b> a <i>{:d}</i>", "{1:d} x {0}", "", "<i>{1:d}</i> x <b>{0}</b>"),
    ],
)
def test_with_given_links(source, target, links, expected):
    assert project(source, target, links)["target"] == expected


def test_overlapping_codes_keep_their_order():
    source = '<g>a <bx id="1"/>b</g> <g>c<ex id="1"/> d</g>'
    tagged = project(source, "z y x w", "0-3 1-2 2-1 3-0")["target"]
    assert tagged.index("<bx") < tagged.index("<ex")


def test_a_tag_without_an_anchor_is_reported():
    result = project("a <b>b</b> c {n}", "x z", "0-0 2-1")
    assert result["target"] == "x <b></b>z {n}" and result["unanchored"] == ["<b>", "{n}"]
    renamed = project("{a} <b>{language}</b>", "{Sprache} {a}")
    assert renamed["target"] == "<b>{Sprache}</b> {a}" and renamed["unanchored"] == ["{language}"]
    assert project("a {n}", "x", placeholders=False)["target"] == "x"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<b>a", "<b> is never closed"),
        ("a</b>", "</b> closes nothing"),
        ("<b><i>a</b></i>", "</b> comes before <i> is closed"),
        ('a <b c="', "ends inside a tag"),
        ("<é>a</é>", "ASCII name"),
        ("&#" + "1" * 5000 + ";", "character reference"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><b>&e;</b>', "never loaded or expanded"),
        ("<b>" * (MAX_DEPTH + 1) + "a" + "</b>" * (MAX_DEPTH + 1), f"more than {MAX_DEPTH} deep"),
        ("a" * 5_000_001, "limit is 5,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_markup(source, cause):
    with pytest.raises(BadPairError, match=cause):
        project(source, "x")


def test_markup_that_counts_as_text_is_reported():
    assert "holds </b> as text" in project("<![CDATA[a <b>b</b>]]>", "x y")["warnings"][0]
    assert "target holds &amp;" in project("a &amp; b", "x &amp; y")["warnings"][0]
    assert project("&lt;b/&gt; a", "<b/> x")["warnings"] == []
    assert "target holds </0>" in project("<0>a</0>", "<0>x</0>")["warnings"][0]
    assert "&brand; is not one of HTML's" in project("&brand; a", "&brand; x")["warnings"][0]
    assert "text, not code" in project('<ph id="1">name</ph> a', "du x", "0-0 1-1")["warnings"][0]


def test_an_escape_does_not_hide_the_word_after_it(default_aligner):
    result = project_markup(r"Tap <b>Save</b>\u00A0now", r"Jetzt\u00A0Speichern tippen", align=default_aligner)
    assert result["target"] == r"Jetzt<b>\u00A0Speichern</b> tippen"


def test_the_deepest_nesting_works():
    assert project("<b>" * MAX_DEPTH + "a" + "</b>" * MAX_DEPTH, "x")["target"].count("<b>") == MAX_DEPTH


PIECES = [
    "a",
    "bc",
    " ",
    " ",
    ".",
    "(",
    ")",
    "[",
    "]",
    "&",
    "<",
    "l'eau",
    "北京",
    "3.5",
    "\u0301",
    "\u202f",
    "👩‍🔬",
    " %s ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
names = st.sampled_from(["g", "p"])
trees = st.recursive(
    texts.map(escape) | st.just("<x @/>"),
    lambda inner: st.lists(inner | st.builds("<{0} @>{1}</{0}>".format, names, inner), max_size=4).map("".join),
    max_leaves=12,
)


def outline(xml):
    """Each element's attributes and parent, and the text offset of every tag."""
    parents, offsets, length = {}, [], 0
    for event, element in etree.iterwalk(etree.fromstring(f"<r>{xml}</r>"), ("start", "end")):
        if event == "start" and element.tag != "r":
            assert element.get("n") not in parents
            parents[element.get("n")] = element.tag, dict(element.attrib), element.getparent().get("n")
        offsets.append(length)
        length += len((element.text if event == "start" else element.tail) or "")
    return parents, offsets


@pytest.mark.slow
@settings(max_examples=400)
@given(trees, texts, st.data())
def test_the_guarantees_hold_for_any_tree_and_any_links(tree, target, data):
    parts = f"{tree}{data.draw(st.sampled_from([' w', '<p @>w</p>']))}".split("@")
    source = "".join(f'{part}n="{k}" t="a&amp;b"' for k, part in enumerate(parts[:-1])) + parts[-1]
    target += " z" + " %s" * source.count("%s")
    sizes = len(Sentence.from_raw(parse_pair(source, target, Conventions())[0].text)), len(Sentence.from_raw(target))
    links = data.draw(st.dictionaries(st.tuples(*(st.integers(0, size - 1) for size in sizes)), st.floats(0, 1)))
    row = {"source": source, "target": target, "links": list(links), "scores": list(links.values())}
    tagged = project_markup(row)["target"]

    parents, offsets = outline(tagged)
    assert parents == outline(source)[0]
    assert "".join(etree.fromstring(f"<r>{tagged}</r>").itertext()) == target
    between_spaces = {k for k in range(1, len(target)) if target[k - 1 : k + 1] == "  "}
    after_elisions = {k for k in range(len(target)) if target[k - 2 : k] == "l'"}
    assert set(offsets) <= {0, *accumulate(map(len, WordBreaker(target, "und"))), *between_spaces, *after_elisions}
    assert tagged.count("%s") == target.count("%s")


def test_a_variable_does_not_split_narrow_spaces():
    row = {"source": '<x id="1"/> w', "target": "\u202f\u202f z", "links": [], "scores": []}
    assert project_markup(row)["target"] == '<x id="1"/>\u202f\u202f z'


def test_the_command(cli, write):
    source = write("en", "We <b>like</b> it\n<b>broken\na <i>b</i> c\nplain\n")
    target = write("de", "Wir mögen es \nkaputt\nx z\nA & B\n")
    pairs = cli("project", source, target, "--kind", "markup", "--format", "pairs").lines
    assert pairs[:2] == ["We like it ||| Wir mögen es", ""]
    arguments = "project", source, target, "--kind", "markup", "--links", write("links", "0-0 1-1 2-2\n\n0-0 2-1\n\n")
    run = cli(*arguments)
    assert run.lines == ["Wir <b>mögen</b> es ", "", "x <i></i>z", "A &amp; B"]
    assert "line 2: in the source, <b> is never closed" in run.err and "line 3: <i> has no anchor" in run.err
    assert json.loads(cli(*arguments, "--format", "jsonl").lines[0])["elements"][0]["text"] == "mögen"
    strict = cli(*arguments, "--strict")
    assert (strict.code, strict.out) == (1, "")


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ("0-5\n", "outside the pair"),
        ("0-0\n0-0\n", "links for 2 sentences"),
        ('{"links": [[0, 0]], "source_words": ["<b>a</b>"]}\n', "made for the source words"),
    ],
)
def test_links_that_do_not_fit_are_fatal(cli, write, links, cause):
    run = cli("project", write("a", "<b>a</b>"), write("b", "x"), "--kind", "markup", "--links", write("c", links))
    assert (run.code, run.out) == (1, "") and cause in run.err


@pytest.mark.parametrize("method", ["attention", "prediction-difference", "pmi"])
def test_any_method_will_do(cli, write, marian, method):
    files = (
        "project",
        write("a", "<b>the</b> <u>green</u> <i>door</i>\n"),
        write("b", "la porte verte\n"),
        "--kind",
        "markup",
    )
    model = "--model", marian, "--method", method, "--decoder", "map"
    links = cli("align", write("pairs", cli(*files, "--format", "pairs").out), *model, "--format", "jsonl").out
    direct = cli(*files, *model, "--format", "jsonl").out
    assert direct == cli(*files, "--links", write("links", links), "--format", "jsonl").out
    assert '"placed_by": "links"' in direct


def test_a_pair_that_align_found_bad_stays_bad(cli, write):
    files = write("a", "<b>a</b> b\n" * 2), write("b", "x y\n" * 2)
    run = cli("project", *files, "--kind", "markup", "--links", write("c", '{"links": [[0, 1]]}\n\n'))
    assert run.lines == ["x <b>y</b>", ""] and "line 2: the pair has no `links`" in run.err
