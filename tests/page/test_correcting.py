import json

import pytest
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


def numbered(count, links="0-0"):
    return [f"a{k} b ||| x{k} y ||| {links}" for k in range(count)]


def rows_in(file):
    return list(map(json.loads, file.read_bytes().splitlines()))


def finish(page):
    for box in correct(page).get_by_label("Done").all():
        box.check()
    return page


def forget(page):
    """Become another browser."""
    page.evaluate("localStorage.clear()")
    page.goto("about:blank")


def open_file(page, file):
    with page.expect_file_chooser() as chooser:
        word(page, "Open corrections").click()
    chooser.value.set_files(file)


def test_a_smaller_page_or_another_models_downloads_all_work_as_it_was_shown(view, tmp_path):
    finish(view(numbered(12)))
    for lines, options in ((numbered(12, "1-1"), ["--max-pairs", 6]), (numbered(12, "0-1")[9:], [])):
        page = correct(view(lines, *options))
        page.get_by_label("Done").first.uncheck()
        expect(page.locator(".progress")).to_contain_text("leaves out 1 pair begun but not done")
        page.get_by_label("Done").first.check()
        rows = rows_in(download(page, tmp_path))
        assert sorted(row["source"] for row in rows) == sorted(f"a{k} b" for k in range(12))
        assert {row["links"] for row in rows} == {"0-0"}


def test_another_corpus_stays_out_of_the_download(view, tmp_path):
    finish(view(numbered(4)))
    page = view([*PAIRS, numbered(4)[2]])  # it shares one pair, and so opens for correcting
    page.get_by_label("Done").first.check()
    assert [row["source"] for row in rows_in(download(page, tmp_path))] == ["the green door", "a2 b"]


def test_work_from_another_page_is_marked_and_can_be_reset(view, write, serious_findings):
    page = correct(view(PAIRS))
    for text in ("door", "la"):
        word(page, text).click()
    page = view(PAIRS, "--gold", write("gold", "0-0 1-2 2-1\n0-0\n"))
    assert page.locator(".changed").all_text_contents() == ["Changed on another page", ""]
    assert serious_findings(page) == [] and not overflows(page)
    word(page, "Reset").click()
    assert page.locator(".errors").first.text_content().endswith("green\xa0–\xa0verte · door\xa0–\xa0porte")
    expect(word(page, "Reset")).to_have_count(0)
    word(page, "Undo").click()
    expect(page.locator(".changed").first).to_have_text("Changed on another page")


def test_work_goes_on_from_a_download_in_another_browser(view, show, cli, tmp_path):
    page = correct(view(numbered(3)))
    for text in ("a2", "x2"):  # a done pair may have no links
        word(page, text).click()
    for box in page.get_by_label("Done").all()[1:]:
        box.check()
    expect(page.locator(".progress")).to_contain_text("an AER of 33.3%")
    saved = download(page, tmp_path).rename(tmp_path / "saved.jsonl")
    assert round(score_files(saved, saved).aer, 1) == 33.3

    forget(page)
    page = show(cli("view", saved).out)
    assert [box.is_checked() for box in page.get_by_label("Done").all()] == [True, True]
    expect(correct(page).locator(".summary")).to_contain_text("(AER) of 33.3%")

    forget(page)
    page = correct(view(numbered(2)))  # this page lacks one of the file's pairs
    open_file(page, saved)
    expect(page.get_by_label("Done").last).to_be_checked()
    page = view(numbered(3))
    page.get_by_label("Done").first.check()
    assert rows_in(download(page, tmp_path))[1:] == rows_in(saved)


def test_a_file_overwrites_no_work_unless_asked(view, tmp_path):
    page = finish(view(numbered(1)))
    saved = download(page, tmp_path).rename(tmp_path / "saved.jsonl")
    for text in ("b", "y"):
        word(page, text).click()
    open_file(page, saved)
    expect(page.get_by_role("status")).to_contain_text("other work on 1 pair, and has kept it")
    assert gold_in(download(page, tmp_path)) == ["0-0 1-1"]
    word(page, "Use the file's").click()
    assert gold_in(download(page, tmp_path)) == ["0-0"]


@pytest.mark.parametrize("change", [{"gold_links": "0-9"}, {"links": [[0, 0]]}, {"source_words": None}])
def test_a_damaged_file_is_refused_whole(view, tmp_path, write, change):
    page = finish(view(numbered(2)))
    good, other = rows_in(download(page, tmp_path))
    forget(page)
    page = correct(view(numbered(2)))
    open_file(page, write("bad.jsonl", f"{json.dumps(good)}\r\n{json.dumps(other | change)}"))
    expect(page.get_by_role("status")).to_contain_text("Line 2 is not a corrected pair")
    expect(page.get_by_role("button", name="Download")).to_be_disabled()


@pytest.mark.parametrize(("key", "code", "undoes"), [("Z", "KeyZ", True), ("я", "KeyZ", True), ("y", "KeyZ", False)])
def test_undo_under_caps_lock_and_other_layouts(view, key, code, undoes):
    page = finish(view(PAIRS[:1]))
    page.dispatch_event("body", "keydown", {"key": key, "code": code, "ctrlKey": True})
    assert page.get_by_label("Done").is_checked() != undoes


@pytest.mark.parametrize(("button", "left"), [("Remove", "1 link:"), ("Make possible", "2 links:")])
def test_a_click_after_a_button_makes_no_link(view, button, left):
    page = correct(view(PAIRS[:1]))
    for text in ("green", button, "verte"):
        word(page, text).click()
    assert page.locator(".errors b").text_content() == left


def test_a_page_of_part_of_a_download_still_downloads_it_all(view, show, cli, tmp_path):
    page = finish(view(numbered(3)))
    saved = download(page, tmp_path).rename(tmp_path / "saved.jsonl")
    forget(page)
    assert rows_in(download(show(cli("view", saved, "--max-pairs", 1).out), tmp_path)) == rows_in(saved)


def test_work_on_a_repeated_pair_stays_with_its_own_copy(view, write, tmp_path):
    lines, gold = [PAIRS[0], PAIRS[1], PAIRS[1]], write("gold", "0-0 1-1\n0-0\n0-1\n")
    finish(view(lines, "--gold", gold, "--max-pairs", 1))
    page = view(lines, "--gold", gold)
    assert [(row["pair"], row["gold_links"]) for row in rows_in(download(page, tmp_path))] == [(3, "0-1")]
    page.get_by_label("Done").last.check()
    saved = download(page, tmp_path).rename(tmp_path / "saved.jsonl")
    forget(page)
    open_file(correct(view(lines, "--max-pairs", 1)), saved)
    expect(page.get_by_role("status")).to_contain_text("Took 2 done pairs")
    page = view(lines, "--gold", gold)
    assert [box.is_checked() for box in page.get_by_label("Done").all()] == [True, False, True]  # the worst first
    assert rows_in(download(page, tmp_path)) == rows_in(saved)


def test_a_file_of_another_corpus_is_not_taken_unasked(view, tmp_path):
    saved = download(finish(view(numbered(2))), tmp_path).rename(tmp_path / "saved.jsonl")
    page = correct(view(PAIRS))
    open_file(page, saved)
    expect(page.get_by_role("status")).to_contain_text("another corpus")
    expect(page.get_by_role("button", name="Download")).to_be_disabled()
