"""The page that `check` writes."""

from .pages import ATTACK, order, overflows, status, word

LINES = [
    "the door ||| die Tür",
    "the {door} ||| die Tür",
    f"a {{b}} {{c}} {ATTACK} ||| a {ATTACK}",
    "it is open ||| it is open",
]


def test_findings_are_marked_counted_sorted_and_filtered(cli, write, show, tiny_folder, serious_findings, tmp_path):
    options = write("pairs.txt", "\n".join(LINES)), "--model", tiny_folder("bert"), "--kinds", "placeholder,copy"
    assert cli("check", *options, "-o", tmp_path / "out.html").code == 1
    stored = write("out.jsonl", cli("check", *options, "--format", "jsonl").out)
    for html in ((tmp_path / "out.html").read_text(encoding="utf-8"), cli("view", stored).out):
        page = show(html)
        assert "3 findings: a broken placeholder" in page.locator(".legend").inner_text()
        assert page.locator(".pair").nth(1).locator(".word.placeholder").all_inner_texts() == ["{", "door", "}"]
        assert "In the source, a broken placeholder" in page.locator(".pair").nth(1).inner_text()
        word(page, "open").last.click()
        assert "It is untranslated." in status(page, 3)
        assert not overflows(page) and serious_findings(page) == []
        page.get_by_label("Order").select_option("Most findings")
        assert order(page) == [3, 2, 4, 1]
        page.get_by_label("Show").select_option("With a finding: untranslated")
        assert order(page) == [3, 4]
