import json

import pytest
from playwright.sync_api import expect

from hf_nmt_align import score_files
from hf_nmt_align.tasks.study.page import study_page

from ..conftest import ROOT
from .pages import ATTACK, DOOR, order, overflows, status, word


@pytest.fixture
def files(write):
    """In pair 2, A has one sure link of two, one that is possible, and one that is wrong: AER 1 - (1 + 2) / (3 + 2)."""
    gold = write("gold", "0-0 1-2 2-1\n0-0 1-2 2p1 0p1\n0-0\n")
    return "--links", write("a", "0-0 1-2 2-1\n0-0 1-1 2-1\n1-1\n"), "--gold", gold


def test_gold_shows_the_errors_of_the_worst_pairs_first(view, files, serious_findings):
    page = view([DOOR] * 3, *files)
    assert order(page) == [3, 2, 1]
    assert page.locator(".figures").all_text_contents() == ["AER 100.0", "AER 40.0", "AER 0.0"]
    expect(page.locator(".summary")).to_contain_text("On 3 pairs, a has an alignment error rate (AER) of 30.8%")
    second = page.locator(".pair").nth(1)
    assert second.locator(".errors p").all_text_contents() == [
        "1 link missing: green\xa0–\xa0verte",
        "1 link extra: green\xa0–\xa0porte",
    ]
    word(second, "green").click()
    assert status(page, 1) == "green goes with porte (extra), verte (missing)."
    assert serious_findings(page) == [] and not overflows(page)
    page.get_by_label("Show").select_option("Pairs that differ")
    page.get_by_label("Order").select_option("As in the file")
    assert order(page) == [2, 3]


def test_the_lines_follow_the_mode_even_of_pairs_that_were_out_of_sight(view, write):
    page = view([DOOR] * 12, "--links", write("a", "0-1\n" * 12), "--gold", write("gold", "0-0 1-1\n" * 12))
    for count in (3, 2, 3):  # both sets of links, or the gold that is being corrected
        for pair in (page.locator(".pair").last, page.locator(".pair").first):
            pair.scroll_into_view_if_needed()
            expect(pair.locator("line")).to_have_count(count)
        word(page, "Correct links").click()


def test_the_worst_pairs_are_chosen_from_all(view, files):
    page = view([DOOR] * 3, *files, "--max-pairs", 1)
    assert order(page) == [3]
    expect(page.locator(".summary")).to_contain_text("30.8%")


def test_a_second_system_is_compared_with_gold_and_with_the_first(view, files, write):
    page = view([DOOR] * 3, *files, "--against", write("b", "0-0\n0-0 1-2\n0-0\n"))
    page.get_by_label("Compare").select_option("b with gold")
    assert order(page)[0] == 1 and page.locator(".figures").first.text_content() == "AER 50.0"
    page.get_by_label("Compare").select_option("a with b")
    assert page.locator(".errors").first.locator("b").all_text_contents() == ["1 link only in b:", "1 link only in a:"]


def test_each_comparison_has_its_own_worst(view, files, write):
    page = view([DOOR] * 3, *files, "--against", write("b", "0-0\n0-0 1-2\n0-0\n"), "--max-pairs", 1)
    assert order(page) == [3]
    page.get_by_label("Compare").select_option("b with gold")
    assert order(page) == [1]


def test_a_second_systems_possible_links_count_as_its_links(view, write):
    page = view([DOOR], "--links", write("a", "0-0\n"), "--against", write("b", "0-0 1p2 2p1\n"))
    assert page.locator(".figures").text_content() == "difference 50.0"
    assert page.locator(".errors b").all_text_contents() == ["2 links only in b:"]


def test_a_bad_pair_counts_as_it_does_in_score(view, write):
    links, gold = write("a", "0-0 1-2 2-1\n\n"), write("gold", "0-0 1-2 2-1\n0-0 1-1\n")
    page = view([DOOR, "a b ||| "], "--links", links, "--gold", gold)
    assert score_files(gold, links).aer == 25
    expect(page.locator(".summary")).to_contain_text("On 2 pairs, a has an alignment error rate (AER) of 25.0%")


def test_the_studys_report_says_what_it_found(show, serious_findings):
    study = json.loads((ROOT / "tests/released/files/study.json").read_text(encoding="utf-8"))
    page = show(study_page(study | {"warnings": [ATTACK]}))
    expect(page.locator(".finding").first).to_contain_text("pmi aligns best, with an AER of 44.4")
    assert page.locator(".finding").count() == page.locator("h2").count() == 5
    assert serious_findings(page) == [] and not overflows(page)
    assert page.locator(".warnings li").all_inner_texts() == [ATTACK]
    expect(page.locator("dt", has_text="The explicit model")).to_be_visible()
    edges = page.locator("td").evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().right)")
    assert max(edges) <= page.viewport_size["width"]
