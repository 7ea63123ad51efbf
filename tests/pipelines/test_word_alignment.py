import itertools
import json
import unicodedata
from collections.abc import Iterator

import datasets
import numpy as np
import pytest
import torch
import transformers as hf
from transformers import pipeline

from hf_nmt_align import AlignmentError, load_corpus
from hf_nmt_align.core.decode import two_way_scores
from hf_nmt_align.core.symmetrize import symmetrize
from hf_nmt_align.models.encoded import Generated

from .. import tiny

PAIR = {"source": "the green door", "target": "die grüne Tür"}
OTHER = {"source": "sunflower seeds are unbelievably cheap , Anna said", "target": "Sonnenblumenkerne sind billig"}
METHODS = ["attention", "pooled-attention", "prediction-difference"]


@pytest.fixture
def align(marian):
    return pipeline("word-alignment", model=marian)


def test_the_result(t5_french):
    result = t5_french({"source": "The green door.", "target": "La porte verte."})
    scores, score = result.pop("scores"), result.pop("score")
    assert (
        json.loads(json.dumps(result))
        == result
        == {
            "unknown_words": 0,
            "source": "The green door.",
            "target": "La porte verte.",
            "source_words": ["The", "green", "door", "."],
            "target_words": ["La", "porte", "verte", "."],
            "source_offsets": [[0, 3], [4, 9], [10, 14], [14, 15]],
            "target_offsets": [[0, 2], [3, 8], [9, 14], [14, 15]],
            "links": [[0, 0], [1, 2], [2, 1], [3, 3]],
        }
    )
    assert all(0.35 < value <= 1 for value in scores)
    assert score == pytest.approx(sum(scores) / 4)


def test_links_are_between_words_not_pieces(t5_french):
    assert t5_french("Unbelievably cheap", "Unglaublich billig", tgt_lang="de")["links"] == [[0, 0], [1, 1]]


def test_an_untranslated_sentence_stays_unlinked_and_lowers_the_score(t5_french):
    target = "Der Laden ist zu ."
    whole, half = t5_french(
        [("The shop is shut .", target), ("The shop is shut . Call us tomorrow .", target)], tgt_lang="de"
    )
    assert {(0, 0), (1, 1), (2, 2)} <= set(map(tuple, half["links"]))
    assert max(i for i, _ in half["links"]) <= 4
    assert half["score"] < whole["score"] - 0.1


def test_a_target_that_the_model_would_not_produce_is_aligned(t5_french):
    result = t5_french("Anna likes Paris", "Paris plaît à Anna")
    assert result["target"] == "Paris plaît à Anna"
    assert [0, 3] in result["links"] and [2, 0] in result["links"]


def test_translate_then_align(t5_french):
    result = t5_french("The door is green.")
    assert result["target"] == "La porte est verte."
    assert result["links"] == [[k, k] for k in range(5)]


def test_decomposed_accents_link_as_composed_ones(t5_french):
    source, target = "The summer was hot", "L'été était très chaud"
    decomposed = t5_french(source, unicodedata.normalize("NFD", target))
    assert decomposed["links"] == t5_french(source, target)["links"]
    assert decomposed["target_offsets"][0] == [0, 7]


def test_600_words_are_aligned_whole_or_translated_in_parts(t5_french, align):
    words = [f"{k}" for k in range(599)]
    assert [599, 599] in t5_french({"source": [*words, "door"], "target": [*words, "porte"]})["links"]
    result = align({"source": [*words, "door"]}, generate_kwargs={"max_new_tokens": 3})  # its limit is 128 tokens
    assert len(result["source_words"]) == 600 and [0, 0] in result["links"]


def test_input_forms(align):
    one, other = align(PAIR), align(OTHER)
    rows, tuples = [PAIR, OTHER], [tuple(PAIR.values()), tuple(OTHER.values())]
    assert align(*tuples[0]) == align(tuples[0]) == align(**PAIR) == one
    assert align({side: text.split() for side, text in PAIR.items()}) == one
    assert align([PAIR]) == [one] and align([]) == []

    def links(results):
        return [result["links"] for result in results]

    assert (
        links(align(rows, batch_size=8)) == links(align(*map(list, zip(*tuples, strict=True)))) == links([one, other])
    )
    dataset = datasets.Dataset.from_list(rows)
    translations = datasets.Dataset.from_list([{"translation": {"de": de, "en": en}} for en, de in tuples])
    for lazy in (iter(rows), iter(tuples), dataset, dataset.to_iterable_dataset(), dataset.to_pandas(), translations):
        results = align(lazy)
        assert isinstance(results, datasets.Dataset if isinstance(lazy, datasets.Dataset) else Iterator)
        assert links(results) == links([one, other])
    assert next(align(itertools.repeat(PAIR)))["links"] == one["links"]


def test_a_list_of_two_strings_is_a_batch_to_translate(align):
    results = align(["the door", "green"], generate_kwargs={"max_new_tokens": 3})
    assert [result["source"] for result in results] == ["the door", "green"]


def test_given_words_are_kept(align):
    result = align({"source": ["bệnh viện", "\u200b", "mới"], "target": ["new", "\u200b", "hospital"]}, decoder="map")
    assert result["source_words"] == ["bệnh viện", "\u200b", "mới"]
    assert sorted(j for _, j in result["links"]) == [0, 2]
    assert all(i != 1 for i, _ in result["links"])


def test_a_raw_corpus_keeps_its_offsets(align, write):
    (row,) = align(load_corpus(write("a.tsv", "the door.\tdie Tür.\n"), raw=True))
    expected = align("the door.", "die Tür.")
    assert all(row[key] == expected[key] for key in expected.keys() - {"source", "target"})


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"source": "a", "target": " "}, "the target is empty"),
        ([PAIR, {"source": "", "target": "x"}], "item 1: the source is empty"),
        ({"text": "a"}, "no 'source'"),
        ([["a", "b"]], "item 0: expected a dict"),
        ({"source": ["a", 1], "target": "x"}, "list of strings"),
        (None, "Expected a pair"),
    ],
)
def test_a_direct_call_refuses_bad_input(align, inputs, cause):
    with pytest.raises(AlignmentError, match=cause):
        align(inputs)


def test_bad_options(marian, align):
    with pytest.raises(TypeError, match="treshold"):
        align(PAIR, treshold=0.2)
    with pytest.raises(AlignmentError, match="3 layers of 4 heads"):
        pipeline("word-alignment", model=marian, heads=[(3, 0, 0)])


@pytest.mark.parametrize("method", METHODS)
def test_a_pair_links_the_same_alone_and_in_a_mixed_batch(family, tiny_folder, method):
    align = pipeline("word-alignment", model=tiny_folder(family), method=method, **tiny.LANGUAGES)
    alone, mixed = align(PAIR), align([OTHER, PAIR, {"source": "a", "target": "x"}])[1]
    assert alone["links"] == mixed["links"] != []
    assert alone["scores"] == pytest.approx(mixed["scores"], abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_in_training_mode_works_and_is_left_as_it_was(marian, align, method):
    model, tokenizer = tiny.load(marian, dropout=0.5, attention_dropout=0.5)
    model.train().get_encoder().layers[0].eval()

    def state():
        modules = [(module.training, len(module._forward_hooks)) for module in model.modules()]
        return modules, model.config.to_dict(), model.config._attn_implementation

    before = state()
    assert pipeline("word-alignment", model=model, tokenizer=tokenizer, method=method)(PAIR) == align(
        PAIR, method=method
    )
    assert state() == before


def test_half_precision_is_not_used_on_a_cpu_unless_asked_for(marian):
    model, tokenizer = tiny.load(marian, dtype=torch.bfloat16)
    assert pipeline("word-alignment", model=model, tokenizer=tokenizer, device="cpu").dtype == torch.float32
    assert model.dtype == torch.bfloat16
    asked = pipeline("word-alignment", model=marian, dtype="bfloat16", device="cpu")
    assert asked.dtype == torch.bfloat16 and asked(PAIR)["links"]


@pytest.mark.parametrize("kind", ["opt", "t5-encoder"])
def test_an_unsupported_model_gets_the_list_of_supported_ones(tiny_folder, tmp_path, kind):
    model, tokenizer = tiny.load(tiny_folder("t5"))
    other = (
        hf.T5EncoderModel(model.config)
        if kind == "t5-encoder"
        else hf.OPTModel(hf.OPTConfig(num_hidden_layers=1, hidden_size=12, ffn_dim=12, vocab_size=9))
    )
    other.save_pretrained(tmp_path)
    with pytest.raises(AlignmentError, match=r"not supported.*Marian.*BART.*mBART.*NLLB.*mT5"):
        pipeline("word-alignment", model=str(tmp_path), tokenizer=tokenizer)


@pytest.mark.parametrize("reverse_family", [None, "mbart50"])
def test_symmetrising_combines_both_directions(tiny_folder, reverse_family):
    forward = pipeline("word-alignment", model=tiny_folder("m2m100"), **tiny.LANGUAGES, decoder="map")
    reverse = pipeline(
        "word-alignment", model=tiny_folder(reverse_family or "m2m100"), src_lang="de", tgt_lang="en", decoder="map"
    )
    source, target = tiny.ENGLISH[3], tiny.GERMAN[0]  # for these, it matters which direction is first
    there, back = forward(source, target, return_matrix=True), reverse(target, source, return_matrix=True)
    one, other = {(i, j) for i, j in there["links"]}, {(i, j) for j, i in back["links"]}
    assert one != other
    scores = (two_way_scores(np.array(there["matrix"])).T + two_way_scores(np.array(back["matrix"]))) / 2
    for model in [tiny_folder(reverse_family), reverse] if reverse_family else [None]:
        for heuristic in ("union", "intersect", "grow-diag-final"):
            result = forward(source, target, symmetrize=heuristic, reverse_model=model)
            assert set(map(tuple, result["links"])) == symmetrize(one, other, heuristic)
            assert result["scores"] == pytest.approx([scores[i, j] for i, j in result["links"]], abs=1e-5)


def test_a_reverse_model_keeps_its_own_heads_and_threshold(align, tiny_folder):
    reverse = pipeline("word-alignment", model=tiny_folder("bart"), heads="1:2:1", threshold=0.1)
    expected = sorted([i, j] for j, i in reverse(OTHER["target"], OTHER["source"])["links"])
    assert align(OTHER, threshold=0.99)["links"] == [] != expected
    assert align(OTHER, threshold=0.99, symmetrize="union", reverse_model=reverse)["links"] == expected


def test_a_one_way_model_needs_a_reverse_one(align, t5_french):
    for one_way in (align, t5_french):
        with pytest.raises(AlignmentError, match="reverse_model"):
            one_way(PAIR, symmetrize="union")


def test_saved_settings_need_no_flags_and_no_trust(family, tiny_folder, tmp_path):
    align = pipeline("word-alignment", model=tiny_folder(family), **tiny.LANGUAGES, heads="1:2:1", threshold=0.1)
    align.save_pretrained(tmp_path)
    assert pipeline("word-alignment", model=str(tmp_path))(OTHER) == align(OTHER)
    assert not hasattr(align.model.config, "word_alignment")
    assert not [path for path in tmp_path.iterdir() if path.suffix in (".py", ".bin")]


def test_saved_symmetrising_reloads_even_when_two_models_name_each_other(tiny_folder, tmp_path):
    same = pipeline("word-alignment", model=tiny_folder("mt5"), **tiny.LANGUAGES, symmetrize="union")
    same.save_pretrained(tmp_path / "one")
    assert pipeline("word-alignment", model=str(tmp_path / "one"))(PAIR) == same(PAIR)
    for name, other, languages in (
        ("two", "one", {"src_lang": "de", "tgt_lang": "en"}),
        ("one", "two", tiny.LANGUAGES),
    ):
        align = pipeline(
            "word-alignment", model=tiny_folder("mt5"), **languages, reverse_model=tmp_path / other, symmetrize="union"
        )
        align.save_pretrained(tmp_path / name)
    assert pipeline("word-alignment", model=str(tmp_path / "one"))(PAIR) == align(PAIR)
    with pytest.raises(AlignmentError, match="local `reverse_model`"):
        align.push_to_hub("me/model")


def test_an_unknown_piece_in_a_translation_stays_one_word(align, monkeypatch):
    monkeypatch.setattr(
        align.aligner.scorer.need_translator(),
        "translate",
        lambda sources, **_: [Generated("die <unk>.", False)] * len(sources),
    )
    assert align("the door")["target_words"] == ["die", "<unk>", "."]
