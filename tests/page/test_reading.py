import json

import pytest
from playwright.sync_api import expect
from transformers import pipeline

from .pages import ATTACK, DOOR, centre, lit, order, overflows, press, status, word

LINKED = f"{DOOR} ||| 0-0 1-2 2-1"


def long_pair(words):
    """Its links run backwards, so the first word's partner is the last."""
    source, target = (" ".join(f"{letter}{k}" for k in range(words)) for letter in "st")
    return f"{source} ||| {target} ||| " + " ".join(f"{k}-{words - 1 - k}" for k in range(words))


def test_lines_join_the_centres_of_their_words(view):
    page = view([LINKED])
    expect(page.locator("line")).to_have_count(3)
    left = page.locator("svg").bounding_box()["x"]
    ends = [("the", "la"), ("green", "verte"), ("door", "porte")]
    for line, words in zip(page.locator("line").all(), ends, strict=True):
        drawn = [left + float(line.get_attribute(end)) for end in ("x1", "x2")]
        assert drawn == pytest.approx([centre(word(page, text)) for text in words], abs=1)


def test_pointing_lights_the_partners_and_a_tap_pins_them(view):
    page = view([f"{DOOR} ||| 0-0 1-2 1p1"])
    word(page, "la").hover()
    assert lit(page) == ["the", "la"]
    page.mouse.move(0, 0)
    assert lit(page) == []
    word(page, "green").tap()
    word(page, "the").hover()
    assert (lit(page), status(page)) == (["green", "porte", "verte"], "green goes with porte (possible), verte.")


def test_the_keyboard_goes_to_true_partners_only(view):
    page, seen = view([f"{DOOR} ||| 0-0 1-2"]), []
    for key in ("Tab", "Tab", "ArrowRight", "ArrowDown", "ArrowUp", "End", "ArrowDown"):
        press(page, key)
        seen.append(" ".join(lit(page)))
    assert seen == ["", "the la", "green verte", "green verte", "green verte", "door", "door"]
    assert status(page) == "door has no partner."


def test_long_text_wraps_and_only_the_lit_words_lines_are_drawn(view):
    page = view([long_pair(60), f"{'x' * 300} ||| y ||| 0-0"])
    word(page, "s0").click()
    expect(page.locator(".pair").first.locator("line")).to_have_count(1)
    expect(word(page, "t59")).to_be_in_viewport()
    assert not overflows(page)


def test_a_partner_in_a_document_is_scrolled_into_sight(view):
    page = view([long_pair(1500)])
    expect(word(page, "t1499")).not_to_be_in_viewport()
    word(page, "s0").click()
    expect(word(page, "t1499")).to_be_in_viewport()
    expect(word(page, "s0")).to_be_in_viewport()
    assert not overflows(page)


def test_most_words_set_the_direction(view):
    page = view(["Google opened the door ||| Google فتحت الباب ||| 0-0 1-1 3-2", "שלום means peace ||| x ||| 0-0"])
    assert centre(page.locator(".target .word").first) > centre(word(page, "فتحت")) > centre(word(page, "الباب"))
    assert centre(word(page, "שלום")) < centre(word(page, "means"))
    word(page, "فتحت").focus()
    press(page, "ArrowLeft")
    assert lit(page) == ["door", "الباب"]


def test_text_keeps_its_own_spacing_and_links_keep_their_scores(view, write):
    words = {"source_words": ["Hi", "😀", ",", "you", "!"], "target_words": ["你好", "！"]}
    links = write("a.jsonl", json.dumps({**words, "links": [[3, 0]], "scores": [0.75]}))
    page = view(["Hi 😀, you! ||| 你好！"], "--raw", "--links", links)
    word(page, "you").hover()
    assert page.locator(".sentence").all_inner_texts() == ["Hi 😀, you!", "你好！"]
    assert status(page) == "you goes with 你好 (0.75)."
    expect(page.get_by_text("The links are those in a.jsonl.")).to_be_visible()


def test_pairs_keep_their_numbers_past_a_bad_one(view):
    assert order(view([LINKED, "empty ||| ||| ", LINKED])) == [1, 3]


def test_markup_in_a_sentence_shows_as_text(view):
    page = view([f'{ATTACK} "onmouseover=alert(1) <!--<script> ||| </span>&amp; ||| 0-0 1-0'])
    words = page.locator(".sentence .word")
    words.last.hover()
    assert words.all_inner_texts() == [ATTACK, '"onmouseover=alert(1)', "<!--<script>", "</span>&amp;"]
    assert ATTACK in status(page) and page.title() == "Word alignment"


def test_only_a_known_matrix_gets_a_heat_map(show, cli, write, serious_findings):
    row = {"source": "a b c", "target": "x y", "links": "2-0"}
    rows = [row, row | {"matrix": [[0, 0.1, 0.8], [0.2, 0, 0]]}]
    page = show(cli("view", write("a.jsonl", "\n".join(map(json.dumps, rows)))).out)
    page.locator("summary").click()  # there is only one
    expect(page.locator("td.linked")).to_have_attribute("title", "c – x: 0.8")
    assert page.locator("th[scope=row]").all_inner_texts() == ["x", "y"]
    assert serious_findings(page) == []


def test_it_follows_dark_mode(view):
    page, colours = view([LINKED]), []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(255, 255, 255)", "rgb(13, 17, 23)"]


def test_every_pair_of_a_long_page_arrives(view):
    page = view([LINKED] * 130, "--max-pairs", 120)
    expect(page.locator(".pair")).to_have_count(120)
    expect(page.get_by_text("Showing the first 120 of 130 pairs.")).to_be_visible()


def test_each_output_of_a_notebook_is_a_reader_of_its_own(show, marian):
    align, pair = pipeline("word-alignment", model=marian), {"source": [ATTACK], "target": ["x"]}
    page = show(
        f"<meta charset=utf-8><title>Notes</title>{align(pair)._repr_html_()}{align([pair] * 21)._repr_html_()}"
    )
    assert order(page) == [1, *range(1, 21)] and page.title() == "Notes"
    expect(page.get_by_text("Showing 20 of 21 pairs.")).to_be_visible()


@pytest.mark.parametrize(
    ("target", "options"), [("افتح Google Play Store أولاً.", []), ("افتح Google Play Store", ["--tgt-lang", "ar"])]
)
def test_arabic_with_more_latin_words_still_runs_right_to_left(view, target, options):
    page = view([f"Open Google Play Store ||| {target} ||| 0-0"], *options)
    assert page.locator(".target").get_attribute("dir") == "rtl"


def test_a_tap_brings_the_partner_into_sight_and_a_tap_elsewhere_clears(view):
    page = view([long_pair(70).replace("s", "sourceword").replace("t", "targetword")] * 2)
    word(page, "sourceword0").first.tap()
    expect(word(page, "targetword69").first).to_be_in_viewport()
    expect(word(page, "sourceword0").first).to_be_in_viewport()
    word(page, "sourceword1").last.tap()
    assert lit(page) == ["sourceword1", "targetword68"]
    page.locator("h2").last.tap()
    assert lit(page) == []


def test_a_heat_maps_labels_stay_as_it_scrolls(show, cli, write):
    source, target, links = long_pair(60).split(" ||| ")
    row = {"source": source, "target": target, "links": links, "matrix": [[0.5] * 60] * 60}
    page = show(cli("view", write("a.jsonl", json.dumps(row))).out)
    page.locator("summary").click()
    page.locator(".scroll").evaluate("map => { map.scrollIntoView(); map.scrollTo(9999, 9999) }")
    for scope in ("row", "col"):
        expect(page.locator(f"th[scope={scope}]").last).to_be_in_viewport(ratio=0.9)
