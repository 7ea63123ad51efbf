"""The page that `explain` writes."""

import json

import pytest
from playwright.sync_api import expect

from .pages import ATTACK, lit, order, overflows, status, word

DOOR = {
    "source": "the green door",
    "target": "la porte verte ici",
    "links": "0-0 1-2 2-1",
    "labels": ["CFT", "CFS", "undecided", "CFT"],
    "source_gain": [1.0, 9.0, 2.001, -1.0],
    "relevance_labels": ["CFS", "CFT", "undecided", "undecided"],
    "best_source": [0, 2, 1, 0],
    "source_relevance": [0.4, 0.62, 0.9, 1e-9],
    "best_history": [None, 0, 1, 2],
    "history_relevance": [0, 0.6202, 0.89999, 0],
}


@pytest.fixture
def explained(show, cli, write):
    return lambda *rows: show(cli("view", write("a.jsonl", "\n".join(map(json.dumps, rows)))).out)


def reasons(page):
    for one in page.locator(".target .word").all():
        one.hover()
        yield status(page)


def test_a_sentence_gives_the_rule_and_names_both_words(explained, serious_findings):
    page = explained(DOOR)
    assert list(reasons(page)) == [
        "la is led by earlier words (CFT): the source makes it 2.7 times as likely, short of the 7.4 times that make "
        "a word CFS. It depends most on the in the source.",
        "porte is led by the source (CFS): the source makes it 8,100 times as likely, more than the 7.4 times that "
        "make a word CFS. It depends most on door in the source, and on la among the earlier words.",
        "verte is too close to call: the source makes it 7.4 times as likely, about the 7.4 times that make a word "
        "CFS. It depends most on green in the source, and on porte among the earlier words.",
        "ici is led by earlier words (CFT): the source makes it 2.7 times less likely, and so points to another word.",
    ]
    word(page, "porte").tap()
    assert lit(page) == ["door", "la", "porte"]
    expect(page.locator(".status")).to_be_in_viewport()
    assert serious_findings(page) == [] and not overflows(page)


def test_it_switches_to_the_papers_criterion(explained):
    page = explained(DOOR)
    page.get_by_label("Criterion").select_option("The paper's relevance")
    assert page.locator(".sentence .CFS").all_text_contents() == ["la"]
    expect(page.locator(".legend")).to_contain_text("2 words too close to call")
    assert list(reasons(page)) == [
        "la is led by the source (CFS): hiding the source word the lowers its probability by 40.0 points, and no word "
        "comes before it.",
        "porte is led by earlier words (CFT): hiding the earlier word la lowers its probability by 62.02 points, more "
        "than the 62.00 for the source word door.",
        "verte is too close to call: hiding the source word green lowers its probability by 90.0 points, and hiding "
        "the earlier word porte by 90.0, which is a tie.",
        "ici is too close to call: hiding any one word hardly lowers its probability.",
    ]


def test_labels_by_relevance_open_by_relevance_and_stored_noise_is_a_tie(explained):
    row = {key: value for key, value in DOOR.items() if key != "relevance_labels"}
    page = explained(row | {"labels": ["CFS", "CFT", "CFS", "CFS"]})
    expect(page.get_by_label("Criterion")).to_have_value("relevance")
    assert page.locator(".sentence .undecided").all_text_contents() == ["verte", "ici"]
    page.get_by_label("Criterion").select_option("Source gain")
    assert page.locator(".sentence .CFS").all_text_contents() == ["porte"]


def test_labels_are_counted_and_can_be_sorted_by(explained):
    labels = ["CFS", "CFS"], ["CFT", "CFS"], ["CFT", "CFT"]
    page = explained(*({"source": "a", "target": "x y", "links": "0-0", "labels": one} for one in labels))
    expect(page.locator(".legend")).to_contain_text("3 words led by earlier words (CFT): the model relied on")
    expect(page.get_by_label("Criterion")).to_be_hidden()
    page.get_by_label("Order").select_option("Most words led by earlier words (CFT)")
    page.get_by_label("Show").select_option("With a word led by the source (CFS)")
    assert order(page) == [2, 1]


def test_a_named_word_stays_text(explained):
    page = explained(DOOR | {"source": f"the green {ATTACK}"})
    word(page, "porte").hover()
    assert ATTACK in status(page) and page.title() == "Word alignment"


def test_a_caption_at_the_foot_of_the_page_does_not_move_it(explained):
    page = explained(*[DOOR | {"source": f"the green {'door' * 20}"}] * 8)
    last = word(page, "porte").last
    last.hover()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    last.hover()
    before = last.bounding_box()
    page.mouse.move(0, 0)
    assert status(page, 7) == "" and last.bounding_box() == before
