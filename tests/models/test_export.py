import json
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
import torch
from transformers import pipeline

from hf_nmt_align import Aligner, AlignmentError
from hf_nmt_align.core.sentences import Sentence, SentencePair

from .. import tiny

SOURCE, TARGET = "the green door is open", "die grüne Tür ist offen"
PAIRS = [(SOURCE, TARGET), ("Anna said", "sagte Anna")]


def exported(folder, output, shift=0, **options):
    aligner = Aligner.load(folder, **tiny.LANGUAGES, heads=[(1, 3, shift), (1, 1, shift)])
    aligner.export(output, **options)
    return aligner


def test_ctranslate2_itself_returns_the_attention_of_transformers(family, tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder(family), attn_implementation="eager")
    for name, weights in model.named_parameters():  # zero biases would hide a wrong order
        weights.data += torch.randn_like(weights) * name.endswith("proj.bias")
    Aligner.load(model, tokenizer=tokenizer, **tiny.LANGUAGES, heads=[(1, 3, 0), (1, 1, 0)]).export(tmp_path)

    inputs = tiny.library_inputs(family, tokenizer, SOURCE, TARGET)
    expected = model(**inputs, output_attentions=True).cross_attentions[1][0, [1, 3]].mean(0).detach()
    source, target = (tokenizer.convert_ids_to_tokens(inputs[key][0].tolist()) for key in ("input_ids", "labels"))
    prefix = [target[-1], *target[:-1]] if family == "mbart" else target  # which starts from its language's code
    engine = ctranslate2.Translator(str(tmp_path))
    steps = len(prefix) - (family == "mbart")
    (result,) = engine.translate_batch(
        [source], [prefix], beam_size=1, max_decoding_length=steps, return_attention=True, return_end_token=True
    )
    np.testing.assert_allclose(result.attention[0], expected[:steps], atol=1e-4)


@pytest.mark.parametrize("shift", [0, 1])
def test_an_export_aligns_scores_and_translates_as_its_model_does(family, tiny_folder, tmp_path, shift):
    original, export = exported(tiny_folder(family), tmp_path, shift), Aligner.load(tmp_path)
    for ours, theirs in zip(export.align(PAIRS), original.align(PAIRS), strict=True):
        np.testing.assert_allclose(ours.matrix, theirs.matrix, atol=1e-4)

    pairs = [SentencePair(*map(Sentence.from_raw, pair)) for pair in PAIRS]
    translators = [aligner.drafter().translator for aligner in (export, original)]
    with torch.no_grad():
        scores = [one.log_probs_of_variants(one.batch(one.encode([*pairs, pairs[0]])), 2048) for one in translators]
    np.testing.assert_allclose(*scores, atol=1e-3)
    translators[1].model.generation_config.forced_eos_token_id = None
    ours, theirs = ([text for text, _ in one.translate(one.encode(pairs), max_new_tokens=8)] for one in translators)
    assert ours == theirs


def test_marian_need_not_start_from_zeros_and_never_writes_what_it_forbids(marian, tmp_path):
    model, tokenizer = tiny.load(marian)
    model.get_input_embeddings().weight.data[tokenizer.pad_token_id] = 1  # as after fine-tuning
    model.final_logits_bias[0, tokenizer.pad_token_id] = 100
    model.generation_config.bad_words_ids = [[tokenizer.pad_token_id]]
    Aligner.load(model, tokenizer=tokenizer, heads=[(0, 0, 0)]).export(tmp_path)
    ids = tokenizer(SOURCE, return_tensors="pt")
    expected = tokenizer.convert_ids_to_tokens(model.generate(**ids, max_new_tokens=6)[0, 1:5].tolist())
    source = tokenizer.convert_ids_to_tokens(ids["input_ids"][0].tolist())
    (result,) = ctranslate2.Translator(str(tmp_path)).translate_batch([source], beam_size=1, max_decoding_length=4)
    assert result.hypotheses[0] == expected
    assert model.final_logits_bias[0, tokenizer.pad_token_id] == 100


def test_heads_of_several_layers_are_narrowed_to_one(marian, tmp_path, cli):
    result = cli("export", marian, "-o", tmp_path, "--heads", "0:1:0,1:2:1,1:3:0", "--precision", "int8")
    stored = json.loads((tmp_path / "config.json").read_text())["word_alignment_export"]
    assert (result.code, len(stored["heads"]), stored["precision"]) == (0, 1, "int8")
    assert pipeline("word-alignment", model=str(tmp_path)).heads == (tuple(stored["heads"][0]),)


@pytest.mark.parametrize("options", [{"heads": "0:0:0"}, {"method": "prediction-difference"}, {"method": "similarity"}])
def test_an_export_says_what_it_cannot_do(marian, tmp_path, options):
    exported(marian, tmp_path)
    with pytest.raises(AlignmentError, match="is an export"):
        list(Aligner.load(tmp_path, **options).align(PAIRS))


def test_an_export_and_a_model_never_overwrite_each_other(marian, tmp_path, refused):
    before = sorted(Path(marian).iterdir())
    assert "holds a model, which an export would overwrite" in refused("export", marian, "-o", marian)
    with pytest.raises(AlignmentError, match="holds an export"):
        exported(marian, tmp_path).save(tmp_path)
    assert sorted(Path(marian).iterdir()) == before


def test_a_decoder_alone_cannot_be_exported(tiny_folder, tmp_path, refused):
    assert "cannot be exported" in refused("export", tiny_folder("gpt2"), "-o", tmp_path / "out")


def test_an_export_of_a_newer_release_is_refused(marian, tmp_path):
    exported(marian, tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["word_alignment_export"]["format_version"] = 2
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(AlignmentError, match="format version 2"):
        Aligner.load(tmp_path)
