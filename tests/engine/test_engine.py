"""`Aligner`, used without a pipeline or a command."""

import json
import subprocess
import sys

import pytest
from datasets.fingerprint import Hasher
from transformers import pipeline

from hf_nmt_align import Aligner, AlignmentError, BadPairError, Corpus, alignment_error_rate, build_lexicon, load_corpus

from .. import tiny

PAIR = {"source": "sunflower seeds are cheap", "target": "Sonnenblumenkerne sind billig"}


@pytest.fixture
def aligner(marian):
    return Aligner.load(marian, heads="1:2:0", decoder="map")


@pytest.mark.parametrize("name", ["marian", "t5", "nllb", "bert"])
@pytest.mark.parametrize("as_object", [False, True])
def test_it_gives_what_the_pipeline_does(tiny_folder, name, as_object):
    pipe = pipeline("word-alignment", model=tiny_folder(name), **tiny.LANGUAGES, decoder="map")
    (result,) = Aligner.load(pipe.model if as_object else tiny_folder(name), **tiny.LANGUAGES, decoder="map").align(
        [PAIR]
    )
    assert result.to_dict(return_matrix=True) == pipe(PAIR, return_matrix=True)
    assert sorted(j for _, j in result.links) == [0, 1, 2] and result.matrix.shape == (3, 4)


def test_a_bad_pair_takes_its_place_and_says_why_it_has_no_links(aligner):
    empty, good, long = aligner.align([("a", ""), PAIR, ("door" * 600, "Tür")])
    assert (empty.origin, len(good.links), long.origin) == ("item 0", 3, "item 2")
    assert isinstance(long, BadPairError) and not hasattr(long, "links")
    with pytest.raises(AttributeError, match="the target is empty"):
        _ = empty.links


def test_a_lone_pair_is_not_a_list_of_its_keys_and_a_file_name_is_not_a_sentence(aligner, write):
    (result,) = aligner.align(PAIR)
    assert result.source_words == PAIR["source"].split()
    path = write("a.txt", "the door. ||| die Tür.\n")
    assert [result.source_words for result in aligner.align(Corpus(path))] == [["the", "door."]]
    with pytest.raises(AlignmentError, match=r"give `Corpus\(path\)`"):
        aligner.align(path)


def test_other_options_share_the_weights_and_leave_the_first_aligner_alone(aligner):
    before, other = next(aligner.align([PAIR])).links, aligner.with_options(threshold=0.99)
    assert other.scorer.need_translator().model is aligner.scorer.need_translator().model
    assert next(other.align([PAIR])).links == [] and next(aligner.align([PAIR])).links == before != []
    assert aligner.with_options(threshold=None, method="auto") is aligner
    with pytest.raises(TypeError, match="treshold"):
        aligner.with_options(treshold=0.2)


def test_it_saves_its_settings_and_explains(aligner, tmp_path):
    aligner.save(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["word_alignment"]["heads"] == [[1, 2, 0]]
    assert next(Aligner.load(tmp_path).align([PAIR])).scores == next(aligner.align([PAIR])).scores
    explained = next(Aligner.load(tmp_path, explain=True).align([PAIR])).to_dict()
    assert explained == pipeline("word-contribution", model=str(tmp_path))(PAIR) and len(explained["labels"]) == 3


def test_it_serves_as_align_and_as_a_reverse_model(aligner, tiny_folder):
    links = next(aligner.align([PAIR])).links
    assert build_lexicon(PAIR, align=aligner) == build_lexicon(PAIR | {"links": links}) != []
    reverse = Aligner.load(tiny_folder("bart"), heads="0:0:0", decoder="map")
    (one,), (other,) = aligner.align([PAIR]), reverse.align([(PAIR["target"], PAIR["source"])])
    (both,) = aligner.with_options(reverse_model=reverse, symmetrize="union").align([PAIR])
    assert set(both.links) == {*one.links, *((i, j) for j, i in other.links)} != set(one.links)


def test_pmi_needs_no_model_until_it_is_saved(tmp_path):
    aligner = Aligner.load(method="pmi", corpus=iter([("a b", "y x"), ("a c", "x z"), ("b c", "y z")]))
    assert [result.links for result in aligner.align([("b a", "x y"), ("c", "z")])] == [[(0, 1), (1, 0)], [(0, 0)]]
    with pytest.raises(AlignmentError, match="nothing to save"):
        aligner.save(tmp_path)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (None, {"method": "attention"}, "needs a translation model"),
        (None, {"explain": True}, "needs a translation model"),
        (None, {"method": "magic"}, "Unknown method"),
        ("./absent", {}, "Cannot load the model ./absent"),
        (7, {}, "must be a name, a folder or"),
    ],
)
def test_what_cannot_load_is_refused_before_any_download(model, options, cause):
    with pytest.raises(AlignmentError, match=cause):
        Aligner.load(model, **options)


@pytest.mark.slow
def test_a_head_loads_without_the_pipelines(marian, tmp_path):
    pipe = pipeline("word-alignment", model=marian)
    pipe.fit([PAIR | {"links": "0-0 1-0 3-2"}], "explicit", epochs=20)
    pipe.save_pretrained(tmp_path)
    code = f"""import sys; from hf_nmt_align import Aligner
(result,) = Aligner.load({str(tmp_path)!r}).align([{PAIR}])
print(result.to_dict()["links"], "hf_nmt_align.pipelines" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{pipe(PAIR)['links']} False\n"


@pytest.mark.parametrize(("mark", "text"), [("▁", "▁the ▁gre en ▁door"), ("@@", "the gre@@ en door")])
def test_text_in_subword_pieces_is_refused_by_its_mark(aligner, mark, text):
    pieces, plain = aligner.align([(text.split(), ["Tür"]), ("mail me @@ a@@b.de ▁", "Tür")])
    assert f"the source is in subword pieces, marked with {mark}" in str(pieces) and plain.links


def test_other_ways_of_translating_have_another_identity(aligner):
    beams = aligner.with_options(generate_kwargs={"num_beams": 2})
    before = aligner.identity()
    assert before != beams.identity() == aligner.with_options(generate_kwargs={"num_beams": 2}).identity()
    assert Hasher.hash(aligner) != Hasher.hash(beams)
    aligner.model.main.model.generation_config.num_beams = 3
    assert aligner.identity() != before


def test_a_pair_that_is_too_long_only_for_the_reverse_model_is_aligned_in_parts(marian, tiny_folder):
    forward = Aligner.load(tiny_folder("t5"), **tiny.LANGUAGES, heads="0:0:0", decoder="map")
    reverse = Aligner.load(marian, heads="0:0:0", decoder="map")
    source, target = "The door is green. " * 14, "Die Tür ist offen. " * 14
    assert len(reverse.model.main.tokenizer(target).input_ids) > 128
    assert len(forward.model.main.tokenizer(target).input_ids) < 500
    (result,) = forward.with_options(reverse_model=reverse, symmetrize="union").align([(source, target)])
    assert {j for _, j in result.links} == set(range(70))


def test_the_default_on_real_gold(default_aligner, data):
    gold = load_corpus(data / "gold/en-fr.txt", gold_links=data / "gold/en-fr.gold", gold_base=1)
    links = [result["links"] for result in default_aligner(gold.to_list())]
    assert alignment_error_rate(links, gold["gold_links"], gold["possible_links"]).aer == pytest.approx(1.8, abs=0.2)
