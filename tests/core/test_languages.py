import pytest

from hf_nmt_align import AlignmentError
from hf_nmt_align.core.languages import find_language, is_one_language, language_in_heading

NLLB = ["eng_Latn", "arb_Arab", "arb_Latn", "zho_Hans", "zho_Hant", "pes_Arab", "nob_Latn", "nno_Latn", "tgl_Latn"]


@pytest.mark.parametrize(
    ("code", "known", "expected"),
    [
        ("en", NLLB, "eng_Latn"),
        ("ar", NLLB, "arb_Arab"),
        ("zh", NLLB, "zho_Hans"),
        ("zh-TW", NLLB, "zho_Hant"),
        ("arb_Latn", NLLB, "arb_Latn"),
        ("fa", NLLB, "pes_Arab"),
        ("no", NLLB, "nob_Latn"),
        ("tl", NLLB, "tgl_Latn"),
        ("de", NLLB, None),
        ("fa", ["prs_Arab", "pes_Arab"], "pes_Arab"),
        ("zh", ["cmn", "cmn_Hans", "cmn_Hant"], "cmn_Hans"),
        ("zh-Hant", ["zho_Hans"], None),
        ("DE", ["en_XX", "de_DE"], "de_DE"),
        ("pt", ["pt_BR", "pt"], "pt"),
        ("pt-br", ["pt_BR", "pt"], "pt_BR"),
    ],
)
def test_iso_codes_map_to_a_models_own(code, known, expected):
    assert find_language(code, known) == expected


def test_an_ambiguous_code_is_not_guessed():
    with pytest.raises(AlignmentError, match="es_MX, es_AR"):
        find_language("es", ["es_MX", "es_AR"])


def test_headings():
    headings = ["French", "pt-BR", "deu_Latn", "cat", "xx", "text"]
    assert list(map(language_in_heading, headings)) == ["fr", "pt-BR", "deu_Latn", None, None, None]


@pytest.mark.parametrize(("known", "expected"), [(["por", "pob"], "pob"), (["pt", "pt_br", "pt_BR", "pt_PT"], "pt_BR")])
def test_brazilian_portuguese_as_opus_mt_names_it(known, expected):
    assert (find_language("pt-BR", known), find_language("pt", known)) == (expected, known[0])


def test_a_language_with_no_two_letter_code_is_no_group():
    codes = ["de", "ceb", "bcl", "gem", "mul", "ROMANCE", "NORTH_EU", None]
    assert list(filter(is_one_language, codes)) == ["de", "ceb", "bcl"]
