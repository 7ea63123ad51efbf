import json
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from transformers import pipeline

ATTACK = "<script>document.title='run'</script>"
PAIRS = [
    "the green door ||| la porte verte ||| 0-0 1-2 2-1",
    "the door opened ||| فتح الباب ||| 0-1 1-1 2-0",
    "我 喜欢 北京 ||| 北京 が 好き ||| 1-2 2-0",
    f'{ATTACK} "onmouseover=alert(1) ||| </span>&amp; ||| 0-0 1-0',
]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, cli, write):
    page = browser.new_page(offline=True)
    page.faults = []
    for event in ("request", "pageerror", "dialog"):
        page.on(event, lambda fault: page.faults.append(fault))
    page.set_content(cli("view", write("a.txt", "\n".join(PAIRS))).out)
    page.wait_for_selector("line[x1]", state="attached")
    yield page
    page.close()
    assert page.faults == []


def lit(page):
    return page.locator(".word.lit").all_inner_texts()


def test_lines_join_the_centres_of_their_words_in_any_script(page):
    def centre(word):
        box = word.bounding_box()
        return box["x"] + box["width"] / 2

    for figure in page.locator("figure").all():
        left, links = figure.locator("svg").bounding_box()["x"], json.loads(figure.get_attribute("data-links"))
        for (i, j, _), line in zip(links, figure.locator("line").all(), strict=True):
            expected = centre(figure.locator(".source .word").nth(i)), centre(figure.locator(".target .word").nth(j))
            assert [left + float(line.get_attribute(end)) for end in ("x1", "x2")] == pytest.approx(expected, abs=1)
    first, second = page.locator("figure").nth(1).locator(".target .word").all()
    assert centre(first) > centre(second)


def test_hovering_lights_the_partners(page):
    page.locator(".word", has_text="الباب").hover()
    assert lit(page) == ["the", "door", "الباب"]
    page.mouse.move(0, 0)
    assert lit(page) == []


def test_the_keyboard_does_the_same(page):
    seen = []
    for key in ("Tab", "ArrowRight", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
        seen.append(lit(page))
    assert seen == [["the", "la"], ["green", "verte"], ["green", "verte"], ["door", "porte"]]


def test_markup_in_a_sentence_shows_as_text(page):
    words = page.locator("figure").last.locator(".word")
    words.nth(1).hover()
    assert words.all_inner_texts() == [ATTACK, '"onmouseover=alert(1)', "</span>&amp;"]
    assert page.title() == "Word alignment"


def test_saved_results_draw_as_the_model_does(cli, marian, write):
    pairs = write("a.txt", "the door, open ||| die Tür, offen\n")
    saved = write("a.jsonl", cli("explain", pairs, "--raw", "--model", marian, "--matrix").out)
    page = cli("view", saved).out
    assert page == cli("view", pairs, "--raw", "--model", marian, "--explain").out
    assert 'class="word CF' in page


@pytest.mark.parametrize("extra", [{"labels": ["><script>"]}, {"scores": [1, 2]}, {"matrix": "x"}, {"links": [[0, 5]]}])
def test_a_damaged_result_is_refused(cli, write, extra):
    run = cli("view", write("a.jsonl", json.dumps({"source": "a", "target": "x", "links": [[0, 0]]} | extra)))
    assert (run.code, run.out) == (1, "") and "line 1" in run.err


def test_results_draw_themselves_in_a_notebook(marian):
    align, pair = pipeline("word-alignment", model=marian), {"source": [ATTACK], "target": ["x"]}
    html = align(pair)._repr_html_()
    assert "&lt;script&gt;document" in html and ATTACK not in html
    assert "Showing 20 of 21 pairs" in align([pair] * 21)._repr_html_()


def test_possible_links_are_fainter(cli, write):
    assert "[[0, 0, 1.0], [1, 1, 0.3]]" in cli("view", write("a", "a b ||| x y ||| 0-0 1p1\n")).out


def test_the_heat_map_has_a_row_for_each_target_word(cli, write):
    page = cli("view", write("a", "a b c ||| x y ||| 2-0 0p1\n")).out
    assert re.findall(r'<td [^>]*title="(.*?)"', page) == ["0", "0", "1", "0.3", "0", "0"]
