import pytest
from transformers import BertTokenizer

from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.models.spelling import StandardWordTokenizer, plain_form


@pytest.mark.parametrize(
    ("word", "plain"),
    [
        ("הַמֶּ֣לֶךְ", "המלך"),
        ("كَتَبَ", "كتب"),
        ("أَكَـــل", "أكل"),
        ("Молоко́", "молоко"),
        ("ёлкой", "ёлкой"),
        ("ѓавол", "ѓавол"),
        ("τῷ", "τώ"),
        ("ἘΝ", "εν"),
        ("Ｓｃｈö\u00adne", "schöne"),
        ("İyi", "iyi"),
        ("việt", "việt"),
        ("किताबें", "किताबें"),
        ("\u00ad", "\u00ad"),
    ],
)
def test_only_optional_marks_go(word, plain):
    assert plain_form(word) == plain


def test_a_word_takes_the_case_that_the_vocabulary_knows_best():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "The", "Paris", "NATO", "par", "##is", "paris", "na"]
    words = StandardWordTokenizer(BertTokenizer({token: k for k, token in enumerate(tokens)}, do_lower_case=False))
    for text in ("The PARIS nato nä ᎠᎹ", "THE paris Nato NÄ ᎠᎹ"):
        pieces = words([Sentence.from_raw(text)])
        assert (pieces.ids[0], pieces.unknown_words[0]) == ([5, 7, 8, 12, 1], [4])
