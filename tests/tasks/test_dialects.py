"""ICU messages, ruby, Markdown, and targets that have kept some of their tags."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_nmt_align import BadPairError, project_markup

PLURAL = "{n, plural, one {file} other {files}}"


def project(source, target, links="", **options):
    return project_markup({"source": source, "target": target, "links": links}, **options)


@pytest.mark.parametrize(
    "target",
    [
        "{n, plural, other {berkas}}",
        "{n, plural, one {Datei} other {Dateien}}",
        "{n, plural, =0 {нет} one {# файл} few {# файла} other {# файлов}}",
    ],
)
def test_the_branches_of_an_icu_message_are_text(target):
    result = project(PLURAL, target)
    assert (result["target"], result["warnings"]) == (target, [])


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "{n, plural, one {One <b>file</b>} other {# <b>files</b>}} saved",
            "{n, plural, one {Eine Datei} other {# Dateien}} gespeichert",
            "{n, plural, one {Eine <b>Datei</b>} other {# <b>Dateien</b>}} gespeichert",
        ),
        (
            "{g, select, female {She left <i>home</i>} other {They left <i>home</i>}}",
            "{g, select, female {Elle a quitté la maison} other {Ils ont quitté la maison}}",
            "{g, select, female {Elle a quitté la <i>maison</i>} other {Ils ont quitté la <i>maison</i>}}",
        ),
        ("<ruby>猫<rt>ねこ</rt></ruby>が寝る。", "The cat sleeps.", "The <ruby>cat<rt>ねこ</rt></ruby> sleeps."),
        ("He works for <b>UNESCO</b>.", "Il travaille pour l'UNESCO.", "Il travaille pour l'<b>UNESCO</b>."),
        ("Ask <b>O'Brien</b>.", "Demandez à O'Brien.", "Demandez à <b>O'Brien</b>."),
        (
            'The <x id="1"/>mayor<x id="2"/> visited a small school.',
            "Une petite école a reçu le maire.",
            'Une petite école a reçu le <x id="1"/>maire<x id="2"/>.',
        ),
    ],
)
def test_with_no_flag(default_aligner, source, target, expected):
    assert project_markup(source, target, align=default_aligner)["target"] == expected


def test_a_placeholder_in_a_branch_is_still_checked():
    result = project("{n, plural, other {hi {name}}}", "{n, plural, other {salut}}", "0-0")
    assert result["target"].count("{name}") == 1 and result["target"].endswith("}}")


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        (
            "Read **this** in [the guide](g.html).",
            "Lies das in der Anleitung.",
            "0-0 1-1 2-2 3-3 4-4",
            "Lies **das** in [der Anleitung](g.html).",
        ),
        ("Call `__init__` _now_", "Jetzt __init__ rufen", "0-2 1-1 2-0", "_Jetzt_ `__init__` rufen"),
        ("*a* and **b**", "**y** und x", "0-2 1-1 2-0", "**y** und *x*"),
        ("## A ~~b~~", "x y", "0-0 1-1", "## x ~~y~~"),
        ('[a](u_(1) "t") b', "x < y", "0-0 1-2", '[x](u_(1) "t") < y'),
        ("2 * 3 * 4", "2 * 3 * 4", "", "2 * 3 * 4"),
    ],
)
def test_markdown(source, target, links, expected):
    assert project(source, target, links, dialect="markdown")["target"] == expected


@pytest.mark.parametrize("source", ["Read **this**", "Read [this](g.html)", r"Read {\i1}this{\i0}"])
def test_markup_of_another_kind_is_reported(source):
    (warning,) = project(source, "Lies das")["warnings"]
    assert "looks like" in warning


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        (
            'Open <g id="1">Settings</g><x id="2"/>',
            '<g id="1">Optionen</g> öffnen',
            "0-1 1-0",
            '<g id="1">Optionen</g> öffnen<x id="2"/>',
        ),
        ('<g id="1">a</g> <g id="2">b</g>', 'x <g id="1">y</g>', "0-1 1-0", '<g id="2">x</g> <g id="1">y</g>'),
        ('a <g id="1">b</g>', '<g id="1">x</g> y', "0-0 1-1", '<g id="1">x</g> y'),  # the links disagree
        (
            '<bpt id="1">&lt;b&gt;</bpt>a<ept id="1">&lt;/b&gt;</ept> b',
            "y x",
            "0-1 1-0",
            'y <bpt id="1">&lt;b&gt;</bpt>x<ept id="1">&lt;/b&gt;</ept>',
        ),
        ('<pc id="1">a</pc> b', "y &#38; x", "0-2 1-0", 'y &#38; <pc id="1">x</pc>'),
    ],
)
def test_kept_tags_stay_and_lost_ones_come_back(source, target, links, expected):
    assert project(source, target, links, dialect="xliff")["target"] == expected


def test_codes_that_may_not_be_reordered_keep_their_order():
    source = '<pc id="1" canReorder="firstNo">a</pc> <pc id="2" canReorder="no">b</pc>'
    target = project(source, "y x", "0-1 1-0")["target"]
    assert target.index('id="1"') < target.index('id="2"')


def test_a_placeholder_in_tmx_is_carried_whole():
    assert project("a <ph>logo.png</ph>", "x logo.png", "0-0", dialect="tmx")["target"].count("<ph>logo.png</ph>") == 1


BITS = ["a", "b ", " ", "*", "**", "_", "`", "[", "](u)", "![", "\\", "<b>", "</b>", '<x id="1"/>', "&amp;", "&", "\n"]
BITS += ["{n, plural, ", "one {", "other {", "}", "{", "#", "'", "%s", "<ruby>", "<rt>", "</rt>", "</ruby>", "# ", "猫"]
SEGMENTS = st.lists(st.sampled_from(BITS), max_size=12).map("".join)


@settings(max_examples=400)
@given(SEGMENTS, SEGMENTS, st.sampled_from([None, "markdown", "xliff", "tmx", "gettext", "dita"]))
def test_any_pair_gives_a_result_or_our_own_error(source, target, dialect):
    try:
        result = project(source, target, "0-0", dialect=dialect)
    except BadPairError as error:
        assert error.cause
    else:
        assert result["source"] == source
