"""Finding the words in ids that someone else has made."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align.models.pair_tokenizer import PairTokenizer
from hf_nmt_align.models.piece_text import UNKNOWN, Located, PieceTexts, pieces_of

from .. import tiny


def owners(texts, words):
    located = Located.of(range(len(texts)), texts, words)
    return pieces_of([located, located], control_ids=()).words[1]


@pytest.mark.parametrize(
    ("texts", "words", "expected"),
    [
        ([" the", ":", " ", "the", " do", "or"], ["the", "door"], [-1, -1, 0, 0, 1, 1]),
        ([" fix", ":", " the", " green", " door", " i"], ["the", "green", "door", "is", "open"], [-1, -1, 0, 1, 2, 3]),
        ([" tu", "r", " fi"], ["Tur", "ﬁ"], [0, 0, 1]),
        (
            [" go", ":", " ", UNKNOWN, "lut", UNKNOWN, " k", UNKNOWN, " ."],
            ["žlutý", "kůň", "."],
            [-1, -1, 0, 0, 0, 0, 1, 1, 2],
        ),
        ([" a", f" {UNKNOWN}", " door", f" {UNKNOWN}"], ["a", "turquoise", "door", "creaks"], [0, 1, 2, 3]),
        ([" a", ").", " b"], ["a", ")", ".", "b"], [0, 1, 3]),
        ([" a", " b"], ["a", "\u200b", "b"], [0, 2]),
    ],
    ids=["prefix", "truncated", "normalised", "unknown letters", "unknown words", "shared piece", "invisible word"],
)
def test_each_piece_goes_to_the_word_that_it_starts_in(texts, words, expected):
    assert owners(texts, words) == expected


@pytest.fixture(scope="module", params=["marian", "bart", "t5", "m2m100", "nllb"])
def vocabulary(request, tiny_folder):
    model, tokenizer = tiny.load(tiny_folder(request.param))
    return PairTokenizer(model.config, tokenizer).source


@given(st.lists(st.text("abdeinor", min_size=1, max_size=6), min_size=1, max_size=8))
def test_the_words_have_the_pieces_that_they_get_one_by_one(vocabulary, words):
    def ids_of(text):
        return vocabulary.tokenizer(text, add_special_tokens=False)["input_ids"]

    expected = [k for k, word in enumerate(words) for _ in ids_of(f" {word}" if k else word)]
    ids = ids_of(" ".join(words))
    texts = PieceTexts.of(vocabulary).of_row(ids)
    assert "".join(texts).split() == words
    assert pieces_of([Located.of(ids, texts, words)], vocabulary.control_ids).words[0] == expected


def test_a_character_in_several_bytes_is_put_together(tiny_folder):
    model, tokenizer = tiny.load(tiny_folder("bart"))
    vocabulary, ids = PairTokenizer(model.config, tokenizer).source, tokenizer("绿门 a")["input_ids"]
    located = Located.of(ids, PieceTexts.of(vocabulary).of_row(ids), ["绿", "门", "a"])
    assert pieces_of([located], vocabulary.control_ids).words[0][:8] == [-1, 0, 0, 0, 1, 1, 1, 2]
