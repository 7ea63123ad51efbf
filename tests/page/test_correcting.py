import json

from playwright.sync_api import expect

from hf_nmt_align import Corpus, score_files

from .pages import ATTACK, DOOR, order, overflows, press, status, word

PAIRS = [f"{DOOR} ||| 0-0 1-1", "a b ||| x y ||| 0-0"]


def correct(page):
    word(page, "Correct links").click()
    return page


def download(page, tmp_path):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    started.value.save_as(tmp_path / "corrected.jsonl")
    return tmp_path / "corrected.jsonl"


def gold_in(file):
    return [json.loads(line)["gold_links"] for line in file.read_bytes().splitlines()]


def test_clicks_change_links_and_only_done_pairs_are_gold(view, tmp_path, serious_findings):
    page = correct(view(PAIRS))
    expect(page.get_by_role("button", name="Download")).to_be_disabled()
    for text in ("green", "porte", "verte", "green", "door"):
        word(page, text).click()
    word(page, "porte").click(modifiers=["Shift"])
    assert serious_findings(page) == [] and not overflows(page)
    for text in ("b", "y"):  # this pair is changed, but never done
        word(page, text).click()
    page.get_by_label("Done").first.check()
    file = download(page, tmp_path)
    assert gold_in(file) == ["0-0 1-2 2p1"]
    (pair,) = Corpus(file)  # as `fit` reads it
    assert (pair.reference.sure, pair.reference.possible) == ({(0, 0), (1, 2)}, {(0, 0), (1, 2), (2, 1)})
    assert score_files(file, file).aer == 50  # of the links that the page began with


def test_the_keyboard_does_the_same(view, tmp_path):
    page = correct(view(PAIRS[:1]))
    word(page, "the").focus()
    press(page, "ArrowRight", "Delete", "Enter", "Tab", "End", "Enter", "ArrowLeft", "Enter")
    press(page, "Shift+Tab", "Shift+Enter", "Shift+Tab", "Space")
    assert gold_in(download(page, tmp_path)) == ["0-0 1p1 1-2"]


def test_buttons_do_the_same_where_there_is_no_shift_key(view):
    page = correct(view(PAIRS))
    word(page, "green").tap()
    word(page, "Make possible").tap()
    assert status(page).startswith("green goes with porte (possible)")
    word(page, "Remove").tap()
    assert status(page) == "green has no partner."


def test_work_can_be_undone_and_survives_a_reload(view, tmp_path):
    page = correct(view(PAIRS))
    page.get_by_label("Done").first.check()
    for text in ("door", "porte", "door", "verte", "door", "la"):
        word(page, text).click()
    word(page, "Undo").click()
    press(page, "Control+z")
    page.reload()
    assert gold_in(download(page, tmp_path)) == ["0-0 1-1 2-1"]


def test_work_follows_the_words_to_another_tab_and_another_page(view, tmp_path):
    page = correct(view([PAIRS[0]] * 2))
    tab = page.context.new_page()
    tab.goto(page.url)
    for text in ("door", "verte"):
        word(page, text).first.click()
    expect(correct(tab).locator(".errors").first).to_contain_text("3 links")
    tab.get_by_label("Done").first.check()
    other = view([f"{DOOR} ||| 1-2"] * 2)  # as from another model, so it opens with that model's links
    assert gold_in(download(correct(other), tmp_path)) == ["0-0 1-1 2-2"]


def test_version_1_of_the_stored_work(view, tmp_path):
    """Never edit this: browsers hold such work."""
    work = '{"links":[{"ends":[1,2],"sure":true},{"ends":[2,1],"sure":false}],"done":true,"shown":"0-0 1-1"}'
    page = view(PAIRS)
    page.evaluate("work => localStorage.setItem('hf-nmt-align:1:c075cf302b6a5691-1', work)", work)
    page.reload()
    assert gold_in(download(page, tmp_path)) == ["1-2 2p1"]


def test_undo_leaves_another_tabs_work_alone(view, tmp_path):
    page = correct(view(PAIRS))
    tab = page.context.new_page()
    tab.goto(page.url)
    for text in ("b", "y", "door", "verte"):
        word(page, text).click()
    expect(correct(tab).locator(".errors").first).to_contain_text("3 links")
    for text in ("green", "verte"):
        word(tab, text).click()
    tab.get_by_label("Done").first.check()
    expect(page.get_by_label("Done").first).to_be_checked()
    word(page, "Undo").click()  # the other pair's change is the last that is still this tab's own
    page.get_by_label("Done").last.check()
    assert gold_in(download(page, tmp_path)) == ["0-0 1-1 1-2 2-2", "0-0"]


def test_it_says_so_if_work_cannot_be_kept(view):
    page = correct(view(PAIRS))
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('full') } }")
    page.get_by_label("Done").first.check()
    expect(page.get_by_role("alert")).to_contain_text("download it before you leave")


def test_the_least_certain_pairs_come_first(show, cli, write):
    rows = [{"source": "a", "target": "x", "links": "0-0", "scores": [score]} for score in (0.9, 0.5, 0.7)]
    page = show(cli("view", write("a.jsonl", "\n".join(map(json.dumps, rows)))).out)
    assert order(page) == [1, 2, 3] and order(correct(page)) == [2, 3, 1]


def test_the_download_keeps_the_text_and_its_words(show, cli, write, tmp_path):
    words = [ATTACK, '"a\\', "b\u2028c", "😀", "|||"]
    row = {"source": "\t".join(words) + "\n", "source_words": words, "target": "你好", "target_words": ["你", "好"]}
    page = correct(show(cli("view", write("a.jsonl", json.dumps(row | {"links": "3-1"}))).out))
    page.get_by_label("Done").check()
    (pair,) = Corpus(download(page, tmp_path))
    assert (pair.source.text, pair.source.words, pair.target.words) == (row["source"], words, ["你", "好"])
    assert pair.gold.sure == {(3, 1)}
