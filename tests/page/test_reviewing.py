"""The page that `check` writes."""

import pytest

from .pages import ATTACK, order, overflows, status, word

LINES = [
    "the door ||| die Tür",
    "the {door} ||| die Tür",
    f"a {{b}} {{c}} {ATTACK} ||| a {ATTACK}",
    "it is open ||| it is open",
]


@pytest.fixture
def check_page(cli, write, show, tiny_folder):
    def check_page(name, content, *options):
        return show(
            cli("check", write(name, content), "--model", tiny_folder("bert"), "--format", "html", *options).out
        )

    return check_page


def test_findings_are_marked_counted_sorted_and_filtered(cli, write, show, tiny_folder, serious_findings, tmp_path):
    options = write("pairs.txt", "\n".join(LINES)), "--model", tiny_folder("bert"), "--kinds", "placeholder,copy"
    assert cli("check", *options, "-o", tmp_path / "out.html").code == 1
    stored = write("out.jsonl", cli("check", *options, "--format", "jsonl").out)
    for html in ((tmp_path / "out.html").read_text(encoding="utf-8"), cli("view", stored).out):
        page = show(html)
        assert order(page)[0] == 3 and order(page)[-1] == 1
        page.get_by_label("Order").select_option("As in the file")
        assert "3 findings: a broken placeholder" in page.locator(".legend").inner_text()
        assert page.locator(".pair").nth(1).locator(".word.placeholder").all_text_contents() == ["{", "door", "}"]
        assert "In the source, a broken placeholder" in page.locator(".pair").nth(1).text_content()
        word(page, "open").last.click()
        assert "It is untranslated." in status(page, 3)
        assert not overflows(page) and serious_findings(page) == []
        page.get_by_label("Order").select_option("Most findings")
        assert order(page) == [3, 2, 4, 1]
        page.get_by_label("Show").select_option("With a finding: untranslated")
        assert order(page) == [3, 4]


def test_it_opens_with_the_worst_and_shows_the_pairs_that_were_not_checked(check_page, serious_findings):
    lines = [
        "the door ||| die Tür",
        "Is it? ||| Ist es.",
        "the {door} ||| die Tür",
        f"{ATTACK} is lost ||| ",
        "no bars",
    ]
    page = check_page("pairs.txt", "\n".join(lines), "--kinds", "placeholder,punctuation")
    assert order(page) == [4, 5, 3, 2, 1]
    assert page.locator("header > span.figures").all_text_contents() == [
        *["not checked"] * 2,
        *("critical · 1 finding", "major · 1 finding", "no finding"),
    ]
    first = page.locator(".pair").first
    assert first.locator(".sentence").all_text_contents() == [f"{ATTACK} is lost", "The target is missing."]
    assert "pairs.txt, line 4" in first.text_content() and "the target is empty" in first.text_content()
    assert "2 more could not be checked" in page.inner_text("main")
    assert "unknown to the model" in page.text_content(".warnings")
    assert not overflows(page) and serious_findings(page) == []


def test_an_untranslated_unit_is_shown(check_page):
    page = check_page("de.po", 'msgid "Open it"\nmsgstr ""\n\nmsgid "door"\nmsgstr "Tür"\n', "--kinds", "copy")
    assert page.locator(".sentence").all_text_contents() == ["Open it", "The target is missing.", "door", "Tür"]


def test_a_long_corpus_shows_its_worst_and_not_its_first(check_page, monkeypatch):
    monkeypatch.setattr("hf_nmt_align.tasks.check.page.MAX_PAGE_PAIRS", 2)
    lines = ["a door ||| eine Tür", *["Is it? ||| Ist es."] * 3, "the {door} ||| die Tür", "lost ||| "]
    assert order(check_page("pairs.txt", "\n".join(lines), "--kinds", "placeholder,punctuation")) == [6, 5]
