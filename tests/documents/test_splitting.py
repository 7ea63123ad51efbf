import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align.documents.fragments import split_document
from hf_nmt_align.documents.splitting import split_lines, split_sentences
from hf_nmt_align.io.documents.document import Document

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


@pytest.mark.parametrize(
    "sentences",
    [
        ["“桥封了。”", "司机说。", "“我们得回去。”", "没有人回答他。", "（他睡着了。）", "iPhone 响了。"],
        ["他说完了。", '"走吧。"', '"好。"', "他读过《谁是最可爱的人？》这本书。", "“可是……”", "她没有说下去。"],
        [
            "「橋は閉まっています。」と運転手は言った。",
            "「戻りましょう。」",
            "ところが誰も答えなかった。",
            "『本当？』って聞いた。",
        ],
        ["「おはよう」", "「おはようございます」"],
        ["Πού είναι ο κ. Παπάς; ", "Έφυγε στις 8 π.μ. με το τρένο· θα γυρίσει. ", "«Πότε\u037e» ", "Αύριο."],
        ["It ended.[1] ", "He left; Anna stayed.[2][3] ", "Done."],
    ],
)
def test_a_sentence_keeps_its_own_marks(sentences):
    assert texts("".join(sentences)) == [one.strip() for one in sentences]


def test_thai_is_cut_wherever_a_sentence_may_end():
    text = "ตลาดเปิดในปี พ.ศ. 2530 เขาบอกว่า ชาวนามาขายผัก นักท่องเที่ยวมาซื้อผลไม้"
    assert texts(text) == [text]
    fragments = split_document(Document.plain(text), "th")
    assert [one.text for one in fragments] == [
        "ตลาดเปิดในปี",
        "พ.ศ.",
        "2530",
        "เขาบอกว่า ชาวนามาขายผัก",  # no sentence ends in "that"
        "นักท่องเที่ยวมาซื้อผลไม้",
    ]
    assert fragments[0].bond is None and fragments[2].bond > fragments[4].bond


def test_a_short_form_before_a_number():
    sentences = ["Nach § 5 Abs. 2 Nr. 3 gilt das so.", "Vgl. Art. 4 des Vertrags.", "No. 5 fehlt."]
    assert texts(" ".join(sentences), "de") == sentences
