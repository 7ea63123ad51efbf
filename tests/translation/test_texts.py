import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt

from hf_nmt_align import BadPairError
from hf_nmt_align.models.encoded import Generated
from hf_nmt_align.translation import faults
from hf_nmt_align.translation.splicing import gap_between

from .conftest import causes, target

shared_fixture = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_each_sentence_is_translated_alone_and_keeps_its_spacing(translate, model):
    result = translate("  One came.  Dr. Two left!\r\n\r\n- Three?\tFour \n")
    assert set(model.seen) == {*("One came.", "Dr. Two left!", "Three?", "Four")}
    assert target(result) == "  ONE CAME.  DR. TWO LEFT!\r\n\r\n- THREE?\tFOUR \n"
    assert result.target_words == [word.upper() for word in result.source_words]
    assert result.links == [(k, k) for k in range(12)]


def test_offsets_and_links_count_from_the_start_of_the_whole_text(translate, model):
    model.says = {"A red car.": "CAR RED.", "It went.": "WENT IT!"}
    result = translate("A <b>red</b> car. It went.").to_dict()
    assert result["target"] == "CAR <b>RED</b>. WENT IT!"
    assert result["links"] == [[1, 1], [2, 0], [3, 2], [4, 4], [5, 3]]
    assert (result["source_offsets"][1], result["target_offsets"][3]) == ([5, 8], [16, 20])


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again(translate, model):
    assert target(translate("We saw the\n   old house.")) == "WE SAW THE\n   OLD HOUSE."
    assert model.seen == ["We saw the old house."]


def test_a_sentence_that_is_too_long_is_cut_at_a_clause(translate, model):
    first, second = "qj " * 50 + "qj,", "zq " * 40 + "end"
    assert target(translate(f"{first} {second}")) == f"{first} {second}".upper()
    assert set(model.seen) == {first, second}


@pytest.mark.parametrize("text", ["", " \n", "12 + 3", "{name}", "<br/>", "%s: %d"])
def test_text_with_no_words_is_copied(translate, model, text):
    assert (target(translate(text)), model.seen) == (text, [])


def test_the_gap_between_sentences_suits_the_target():
    assert [gap_between("好。", " "), gap_between("Good.", ""), gap_between("好。", "\n")] == ["", " ", "\n"]


@pytest.mark.parametrize(
    "kept",
    [
        *("{name}", "%(who)s", "%1$s", "{{ user.name }}", "${HOME}", "$HOME", "%d%%", "`make all`", "snake_case"),
        *(
            "https://a.example/b?c=d",
            "me@a.example",
            r"C:\new\table",
            "/usr/bin/env",
            "--dry-run",
            "<input>",
            "&brand;",
        ),
        *('<span translate="no">Acme cloud</span>', "<code>a b</code>", '<img src="a.png">'),
    ],
)
def test_what_must_not_change_is_one_word_that_the_model_places(translate, model, kept):
    model.says = {f"Use {name} now.": f"NOW {name} USE." for name in ("X1", "37")}
    result = translate(f"Use {kept} now.")
    assert target(result) == f"NOW {kept} USE."
    assert result.source_words[1] == result.target_words[1] == kept and (1, 1) in result.links


def test_a_stand_in_is_never_a_word_of_the_text(translate, model):
    assert target(translate("Put X1 and 37 in {a} or {count}.")) == "PUT X1 AND 37 IN {a} OR {count}."
    assert model.seen == ["Put X1 and 37 in X2 or 47."]


@pytest.mark.parametrize(
    ("said", "mended"),
    [("HELLO DEAR, COME IN.", "HELLO DEAR {name}, COME IN."), ("HELLO DEAR X1, X1 COME IN.", None)],
)
def test_a_placeholder_that_the_model_loses_or_doubles_is_there_once(translate, model, said, mended):
    model.says = {"Hello dear X1, come in.": said}
    result = translate("Hello dear {name}, come in.")
    assert target(result) == (mended or "HELLO DEAR {name}, COME IN.")
    assert causes(result) == [faults.LOST_A_STAND_IN]


def test_placeholders_that_are_filled_in_turn_keep_their_order(translate, model):
    model.says = {"X1 has 37 files": "37 FILES HAS X1"}
    result = translate("%s has %d files")
    assert target(result) == "%s FILES HAS %d" and "keep their order" in result.warnings[0]
    numbered = translate("%1$s has %2$d files")
    assert (target(numbered), numbered.warnings) == ("%2$d FILES HAS %1$s", [])


def test_each_branch_of_an_icu_message_sees_a_number_that_suits_it(translate, model):
    result = translate("{n, plural, one {# file} other {# files}}")
    assert target(result) == "{n, plural, one {# FILE} other {# FILES}}"
    assert set(model.seen) == {"1 file", "37 files"}


def test_a_page(translate, model):
    page = (
        '<!DOCTYPE html>\n<html><head><title>My page</title><script>if (a < b) go("home")</script></head>\n'
        '<body><h1 title="stays">Tea &amp; caf&eacute;</h1><!-- a note -->\n<ul><li>One<li>Two<br>Three</ul>\n'
        '<p>Go\n  <a href="x">back</a> 5&nbsp;km.</p><pre>as is</pre><p class="notranslate">Acme</p></body></html>'
    )
    model.says = {"Tea & café": "TEA & CAFé <", "Go back 5\xa0km.": "GO BACK 5 km."}
    assert target(translate(page, "markup")) == (
        '<!DOCTYPE html>\n<html><head><title>MY PAGE</title><script>if (a < b) go("home")</script></head>\n'
        '<body><h1 title="stays">TEA &amp; CAF&eacute; &lt;</h1><!-- a note -->\n<ul><li>ONE<li>TWO<br>THREE</ul>\n'
        '<p>GO\n  <a href="x">BACK</a> 5&nbsp;km.</p><pre>as is</pre><p class="notranslate">Acme</p></body></html>'
    )


def test_the_fields_of_xml_are_translated_apart_and_cdata_stays(translate, model):
    source = '<r><f>Open</f><f>Save <ui>all</ui></f><f translatable="false">Id</f><f><![CDATA[a <b>b</b> & c]]></f></r>'
    expected = source.replace("Open", "OPEN").replace("Save <ui>all", "SAVE <ui>ALL").replace("a <b>b", "A <b>B")
    assert target(translate(source, "markup")) == expected.replace("& c", "& C")
    assert set(model.seen) == {"Open", "Save all", "a b & c"}


def test_broken_markup_is_refused_but_plain_text_may_hold_anything(translate):
    with pytest.raises(BadPairError, match="<b> is never closed"):
        translate("So <b>bold", "markup")
    assert target(translate("So <b>bold & a < b")) == "SO <b> BOLD & A < B"


def test_a_markdown_document(translate):
    lines = [
        ("---\ntitle: stays\n---\n", None),
        ("# A *big* title {#id}\n\n", "# A *BIG* TITLE {#id}\n\n"),
        ("> Read **this\n> part** of [it](a.md).\n\n", "> READ **THIS\n> PART** OF [IT](a.md).\n\n"),
        ("```py\nprint('stays')\n```\n\n    stays too\n\n", None),
        ("1. Run `ls -l` for [docs].\n2. Not 2 \\* 3\n\n", "1. RUN `ls -l` FOR [docs].\n2. NOT 2 \\* 3\n\n"),
        ("| Name | Old age |\n|---|--:|\n| me | 4 |\n\n", "| NAME | OLD AGE |\n|---|--:|\n| ME | 4 |\n\n"),
        ("Under\n=====\n\n", "UNDER\n=====\n\n"),
        ('<div align="center">Some text\n\n', '<div align="center">SOME TEXT\n\n'),
        ("!!! note\n\n[docs]: https://a.example\n", None),
    ]
    source = "".join(line for line, _ in lines)
    assert target(translate(source, "markdown")) == "".join(new or line for line, new in lines)


def test_what_a_model_writes_cannot_become_markdown(translate, model):
    model.says = {"Plain words": "*PLAIN* [WORDS](x)"}
    html = MarkdownIt().renderInline(target(translate("Plain words", "markdown")))
    assert html == "*PLAIN* [WORDS](x)"


WORDS = st.sampled_from(
    ["a", "red", "Car", "it.", "3", "&amp;", "&lt;", "{x}", "%d", "é", "<br/>", '<x id="1"/>', "\n"]
)
TREES = st.recursive(
    st.lists(WORDS, max_size=4).map(" ".join),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map("".join),
        st.tuples(st.sampled_from(["b", "p", "code", "ui"]), inner).map(lambda one: "<{0}>{1}</{0}>".format(*one)),
    ),
    max_leaves=8,
)


@shared_fixture
@given(TREES, st.sampled_from([lambda text: " ".join(text.upper().split()[::-1]), lambda text: "<&", lambda text: ""]))
def test_any_translation_is_well_formed_with_its_sources_tags_and_lines(translate, model, source, say):
    model.says = type("Always", (dict,), {"get": lambda _, text, __: say(text)})()

    def tags(markup):
        root = etree.fromstring(f"<r>{markup}</r>")
        return sorted((node.tag, [above.tag for above in node.iterancestors()]) for node in root.iter())

    translated = target(translate(source, "markup"))
    assert tags(translated) == tags(source)
    assert [translated.count(kept) for kept in ("{x}", "%d", "\n")] == [source.count(k) for k in ("{x}", "%d", "\n")]


@shared_fixture
@given(st.text(st.sampled_from("ab .\n\t<>/&;*_`[]()|#-{}%1\\\r!"), max_size=30), st.sampled_from(["text", "markdown"]))
def test_a_model_that_copies_changes_no_character_but_spaces(translate, model, source, kind):
    model.says = type("Copies", (dict,), {"get": lambda _, text, __: text})()
    assert "".join(target(translate(source, kind)).replace("\\", "").split()) == "".join(
        source.replace("\\", "").split()
    )


SENTENCE = "we saw the old house, and they left the town"


@pytest.mark.parametrize("wrong", ["WE SAW THE OLD OLD OLD OLD OLD OLD", Generated("WE SAW THE OLD HOUSE, AND", True)])
def test_a_loop_or_a_cut_is_tried_again_without_repeats(translate, model, wrong):
    model.says = {SENTENCE: lambda options: "ALL " + SENTENCE.upper() if options else wrong}
    result = translate(SENTENCE)
    assert (target(result), result.warnings) == ("ALL " + SENTENCE.upper(), [])


@pytest.mark.parametrize("wrong", ["SOMETHING ELSE", "", SENTENCE])
def test_an_unlinked_or_copied_sentence_is_tried_in_halves(translate, model, wrong):
    model.says = {SENTENCE: wrong}
    result = translate(SENTENCE)
    assert (target(result), result.warnings, len(result.links)) == (SENTENCE.upper(), [], 11)
    assert set(model.seen[1:]) == {"we saw the old house,", "and they left the town"}


def test_a_fault_that_stays_is_reported_with_its_sentence(translate, model):
    model.says = {"We saw the house.": "NO NO NO NO NO NO"}
    result = translate("Good. We saw the house.")
    assert result.warnings == [f"{fault}: 'We saw the house.'" for fault in (faults.LOOPS, faults.IS_UNLINKED)]


def test_a_repeat_that_the_source_has_is_no_loop(translate):
    assert translate("Ha ha ha ha ha ha ha. Wait...... for 1000000.").warnings == []


def test_a_pair_with_no_target_keeps_the_words_that_it_came_with(model):
    raw, listed = model.aligner.align(["Hi <b>you</b>. Go {x}.", {"source": ["Hi", "you.", "Go"]}])
    assert (target(raw), raw.source_words) == ("HI <b>YOU</b>. GO {x}.", ["Hi", "you", ".", "Go", "{x}", "."])
    assert (listed.source_words, listed.links) == (["Hi", "you.", "Go"], [(0, 0), (1, 1), (1, 2), (2, 3)])


def test_android_resources(translate, model):
    source = (
        r"""<resources><string name="a">Don\'t go.\nStay.</string><bool name="b">true</bool><item>@color/red</item>"""
    )
    model.says = {"Don't go.": "N'y va pas.", "Stay.": "L'ami & moi"}
    expected = source.replace(r"Don\'t go.", r"N\'y va pas.").replace("Stay.", r"L\'ami &amp; moi")
    assert target(translate(source + "</resources>", "markup")) == expected + "</resources>"


def test_a_web_page_may_be_sloppy_and_its_menu_is_no_sentence(translate, model):
    page = '<html><body><![if IE]></div><a href="a">Sign in</a> | <a>Help</a><p>Hi <?php echo $a->b; ?> you</p>'
    expected = page.replace("Sign in", "SIGN IN").replace("Help", "HELP").replace("Hi", "HI").replace("you", "YOU")
    assert target(translate(page, "markup")).replace(" ", "") == expected.replace(" ", "")
    assert {"Sign in", "Help"} < set(model.seen)


def test_an_address_ends_where_chinese_goes_on(translate, model):
    translate("请访问https://a.example/b了解user_name变量")
    assert model.seen == ["请访问X1了解X2变量"]


@pytest.mark.parametrize("text", ["SIZE %dX%d", "RED[^1] CAR", "SEE [[Main Page]]", "> <div>\n> A HOUSE\n> </div>"])
def test_marks_stay_attached_and_unescaped(translate, text):
    assert target(translate(text, "markdown")) == text


def test_text_that_is_not_unicode_is_a_bad_pair(translate):
    with pytest.raises(BadPairError, match="surrogate"):
        translate("a \ud800")
