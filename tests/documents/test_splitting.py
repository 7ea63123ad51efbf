import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align.documents.splitting import split_lines, split_sentences

SENTENCES = [
    "The town opened its new bridge on Monday, and Dr. Miller of the U.S. Army cut the ribbon.",
    "It rained all day in Oakfield, so that J. K. Smith and the other guests left early.",
    '"Never again!" he said on Oct. 3, back in the U.S.',
    "The bridge stays.",
]


def texts(text, language=None):
    return [one.text for one in split_sentences(text, language)]


@pytest.mark.parametrize("width", [40, 55, 72, 1000])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_wrapping_changes_nothing_and_a_heading_stands_alone(width, end):
    body = textwrap.fill(" ".join(SENTENCES), width)
    text = f"A new bridge\n{body}\n\n\n{body}\n- One item\n- another\n".replace("\n", end)
    assert texts(text, "en") == ["A new bridge", *SENTENCES, *SENTENCES, "- One item", "- another"]


def test_other_languages():
    assert texts("Er kam am 3. Mai, z. B. mit Prof. Abel. Gut.", "de") == [
        "Er kam am 3. Mai, z. B. mit Prof. Abel.",
        "Gut.",
    ]
    chinese = ["今天早上我们一起去了城里新开的那家图书馆看书。", "她说：“这里的书真多。”", "下午我们就回家吃饭了。"] * 2
    assert texts(textwrap.fill("".join(chinese), 18)) == chinese


@given(st.text(st.sampled_from("Aa. \n\r\t!😀中。\u200b-3"), max_size=60))
def test_every_letter_is_in_exactly_one_sentence(text):
    passages = split_sentences(text)
    edges = [edge for one in passages for edge in (one.start, one.end)]
    assert edges == sorted(edges) and all(one.text for one in passages)
    letters = [one for one in text if one not in " \n\r\t\u200b"]
    assert [letter for one in passages for letter in text[one.start : one.end] if letter in letters] == letters


def test_lines_keep_their_numbers():
    assert [one[:3] for one in split_lines("a. B\r\n\r\n c\n\n")] == [(0, 4, "a. B"), (6, 6, ""), (8, 10, "c")]
