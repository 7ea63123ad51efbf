import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align import BadPairError
from hf_nmt_align.core.links import LinkSet
from hf_nmt_align.core.sentences import MAX_CHARACTERS, Sentence, SentencePair, looks_unsegmented


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The green door.", ["The", "green", "door", "."]),
        ("l'homme paid 3.50", ["l'homme", "paid", "3.50"]),
        ("我喜欢北京。", ["我", "喜欢", "北京", "。"]),
        ("私は学生です", ["私", "は", "学生", "です"]),
        ("ฉันรักแมว", ["ฉัน", "รัก", "แมว"]),
        (" a\u200bb \u200e\u2028c\n", ["a", "b", "c"]),
    ],
)
def test_raw_text_is_split_at_unicode_word_boundaries(text, words):
    assert Sentence.from_raw(text).words == words


def test_offsets_count_characters_not_utf16_units():
    assert Sentence.from_raw("😀 Grüße aus Köln").offsets[-1] == (12, 16)


def test_offsets_index_decomposed_text_as_given():
    assert Sentence.from_raw(unicodedata.normalize("NFD", "Grüße aus Köln")).offsets == ((0, 6), (7, 10), (11, 16))


def test_only_ascii_space_and_tab_separate_tokenized_words():
    assert Sentence.from_tokenized("It  costs\t10\u00a0000 euros").words == ["It", "costs", "10\u00a0000", "euros"]
    assert Sentence.from_tokenized("a \u3000 b").words == ["a", "\u3000", "b"]


def test_given_words_are_kept():
    sentence = Sentence.from_words(["bệnh viện", "", "mới"])
    assert (sentence.words, sentence.text) == (["bệnh viện", "", "mới"], "bệnh viện  mới")


@pytest.mark.slow
@given(st.text())
def test_raw_words_are_in_order_and_lose_no_letter(text):
    sentence = Sentence.from_raw(text)
    bounds = [bound for span in sentence.offsets for bound in span]
    assert bounds == sorted(bounds)
    assert all(word == word.strip() != "" for word in sentence.words)
    assert list(filter(str.isalnum, "".join(sentence.words))) == list(filter(str.isalnum, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a" * (MAX_CHARACTERS + 1), "limit is 5,000,000"), ("\ud83d", "surrogate")],
    ids=["long", "surrogate"],
)
def test_impossible_text_is_refused(text, cause):
    with pytest.raises(BadPairError, match=cause):
        Sentence.from_raw(text)


def test_unsegmented_text_is_noticed():
    assert looks_unsegmented([Sentence.from_tokenized("我喜欢北京")])
    assert not looks_unsegmented([Sentence.from_tokenized("科学家 一直 喜欢 北京"), Sentence.from_tokenized("a,b,c,d")])


def test_a_swapped_pair_swaps_every_kind_of_link():
    one, other = Sentence.from_tokenized("a"), Sentence.from_tokenized("w x y z")
    pair = SentencePair(one, other, links=LinkSet.of([(0, 1)]), gold=LinkSet.of([], [(0, 2)]), silver={(0, 3)})
    expected = SentencePair(other, one, links=LinkSet.of([(1, 0)]), gold=LinkSet.of([], [(2, 0)]), silver={(3, 0)})
    assert pair.swapped() == expected
