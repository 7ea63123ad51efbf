"""One suite for every decoder-only shape, checked against the library's own ids, eager attention and logits."""

import weakref

import numpy as np
import pytest
import torch
import transformers as hf

from hf_nmt_align import Aligner, AlignmentError, AlignmentTrainer, AlignmentTrainingArguments
from hf_nmt_align.core.sentences import Sentence, SentencePair

from .. import tiny
from ..conftest import slow_except
from ..methods.reference import merge
from .plain import as_lists
from .plain import pair as pair_of

SOURCE, TARGET = "sunflower seeds are cheap, Anna said", "Sonnenblumenkerne sind billig, sagte Anna"
REQUEST = "Translate this English text into German. Reply with the translation only.\n\n"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(params=slow_except(tiny.DECODERS, "gemma2", "gpt2"))
def folder(request, tiny_folder):
    return tiny_folder(request.param)


@pytest.fixture
def align(folder):
    return hf.pipeline("word-alignment", model=folder, **tiny.LANGUAGES, return_matrix=True)


def encoded_by(align, source=SOURCE, target=TARGET):
    pair = SentencePair(Sentence.from_raw(source), Sentence.from_raw(target))
    return as_lists(align.aligner.scorer.encode([pair]))


def eager(folder):
    return hf.AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager", dtype="float32")


@torch.no_grad()
def drops(model, pair, side):
    """By a plain loop, the fall in each target piece's probability when each piece of a side's words is zeroed."""
    ids, start = torch.tensor(pair.source.ids + pair.target.ids), len(pair.source.ids)

    def probabilities(position=None):
        inputs = model.get_input_embeddings()(ids)
        if position is not None:
            inputs[position] = 0
        found = model(inputs_embeds=inputs[None]).logits[0, start - 1 : -1].softmax(-1)
        return found[range(len(found)), ids[start:]].numpy()

    whole, offset = probabilities(), start * (side == "target")
    words = getattr(pair, side).words
    return np.array([whole - probabilities(offset + k) if word >= 0 else 0 * whole for k, word in enumerate(words)]).T


def test_ids_are_those_of_the_chat_template_or_of_a_plain_prompt(align):
    pair, tokenizer = encoded_by(align), align.tokenizer
    if tokenizer.chat_template:
        turns = [{"role": "user", "content": REQUEST + SOURCE}, {"role": "assistant", "content": TARGET}]
        expected = tokenizer.apply_chat_template(turns)["input_ids"]
    else:
        expected = tokenizer(f"English: {SOURCE}\nGerman: {TARGET}\n")["input_ids"]
    assert pair.source.ids + pair.target.ids == expected
    in_words = [piece for piece, word in zip(pair.source.ids, pair.source.words, strict=True) if word >= 0]
    assert tokenizer.decode(in_words).strip() == SOURCE


def test_attention_equals_the_librarys_in_a_padded_batch(folder, align):
    pair = encoded_by(align)
    with torch.no_grad():
        output = eager(folder)(torch.tensor([pair.source.ids + pair.target.ids]), output_attentions=True)
    start, expected = len(pair.source.ids), 0
    for layer, head, shift in (units := [(2, 1, 0), (0, 3, 1), (1, 2, 1)]):
        rows = output.attentions[layer][0, head, start - 1 + shift :][: len(pair.target.ids), :start].numpy()
        rows = rows * (np.array(pair.source.words) >= 0)
        expected += merge(rows / rows.sum(1, keepdims=True).clip(1e-30), pair.target.words, pair.source.words) / 3
    found = align([(SOURCE * 2, "Tür"), (SOURCE, TARGET), ("door", TARGET * 2)], heads=units, max_tokens=9000)[1]
    assert np.array(found["matrix"]) == pytest.approx(expected, abs=1e-4)
    assert align.model.config._attn_implementation == hf.AutoModel.from_pretrained(folder).config._attn_implementation


def test_only_one_layers_attention_is_held_at_a_time(tiny_folder):
    align = hf.pipeline("word-alignment", model=tiny_folder("llama"), **tiny.LANGUAGES)
    translator, seen = align.aligner.scorer.need_translator(), []
    held = []

    def count(_module, _inputs, output):
        seen.append(weakref.ref(output[1]))
        held.append(sum(weights() is not None for weights in seen))

    for layer in translator.model.model.layers:
        layer.self_attn.register_forward_hook(count)
    with torch.no_grad():
        translator.attention_by_unit(translator.batch(translator.encode([pair_of(SOURCE, TARGET)])), translator.units())
    assert held == [1, 1, 1]


@pytest.mark.parametrize("max_tokens", [1, 2048])
def test_both_relevances_equal_a_plain_loop(folder, align, max_tokens):
    pair, model = encoded_by(align), eager(folder)
    explain = hf.pipeline("word-contribution", model=folder, **tiny.LANGUAGES, max_tokens=max_tokens)
    result, words = explain(SOURCE, TARGET, return_matrix=True, criterion="relevance"), pair.target.words
    expected = merge(drops(model, pair, "source"), words, pair.source.words)
    assert np.array(result["matrix"]) == pytest.approx(expected, abs=min(1e-5, abs(expected).max() / 100))
    history = np.tril(merge(drops(model, pair, "target"), words, words), -1)
    assert np.array(result["history_matrix"]) == pytest.approx(history, abs=min(1e-5, abs(history).max() / 100))


def test_occlusions_do_not_run_the_prompt_again(tiny_folder):
    align = hf.pipeline("word-alignment", model=tiny_folder("llama"), **tiny.LANGUAGES, method="prediction-difference")
    translator, lengths = align.aligner.scorer.need_translator(), []
    translator.model.model.norm.register_forward_hook(lambda *call: lengths.append(call[2].shape[1]))
    align(SOURCE, TARGET)
    whole, *occluded = lengths
    assert 0 < max(occluded) <= whole - len(translator.prompt.source_start)


def test_a_translation_is_the_librarys_whatever_its_batch(folder, align):
    ids = torch.tensor([encoded_by(align, "door").source.ids])
    expected = eager(folder).generate(ids, max_new_tokens=4, do_sample=False)[0, ids.shape[1] :]
    found = align([SOURCE, "door"], generate_kwargs={"max_new_tokens": 4}, heads=[(0, 0, 1)])[1]["target"]
    assert found == align.tokenizer.decode(expected, skip_special_tokens=True).strip()


@pytest.mark.parametrize(
    ("prefix", "text"),
    [
        ("In German:", "<|user|>\nIn German:\n\ndoor<|end|><|assistant|>\nTür<|end|>"),
        ("Put {source} into German {x}", "<|user|>\nPut door into German {x}<|end|><|assistant|>\nTür<|end|>"),
        ("EN: {source}\nDE: {target}", "EN: door\nDE: Tür<|endoftext|>"),
    ],
)
def test_a_users_prompt_is_used_and_saved(tiny_folder, tmp_path, prefix, text):
    Aligner.load(tiny_folder("llama"), prefix=prefix, heads=[(0, 0, 1)]).save(tmp_path)
    align = hf.pipeline("word-alignment", model=str(tmp_path))
    pair = encoded_by(align, "door", "Tür")
    assert align.tokenizer.decode(pair.source.ids + pair.target.ids) == text


def test_a_typed_special_token_stays_text(align):
    words = Sentence.from_words(["<|end|>", "<|endoftext|>", "</s>"])
    target = as_lists(align.aligner.scorer.encode([SentencePair(words, words)])).target
    assert set(target.ids[:-1]).isdisjoint(set(align.tokenizer.all_special_ids) - {align.tokenizer.unk_token_id})
    assert set(target.words[:-1]) == {0, 1, 2}


@pytest.mark.parametrize("method", ["learned", "explicit"])
def test_a_head_is_fitted_and_reloaded(tiny_folder, tmp_path, method):
    align = hf.pipeline("word-alignment", model=tiny_folder("qwen3"), **tiny.LANGUAGES)
    pair = {"source": ["green", "door"], "target": ["Tür", "grün"], "gold_links": [[0, 1], [1, 0]]}
    align.fit([pair] * 4, method, epochs=60)
    align.save_pretrained(tmp_path)
    assert hf.pipeline("word-alignment", model=str(tmp_path))(pair)["links"] == pair["gold_links"]


def test_what_such_a_model_cannot_do_is_refused(tiny_folder, tmp_path, refused):
    folder = tiny_folder("llama")
    for options, message in (
        ({"method": "similarity"}, "has no encoder"),
        ({"full_context": True}, "needs a model with an encoder"),
        ({"prefix": "{target} {source}"}, "must hold {source} once"),
    ):
        with pytest.raises(AlignmentError, match=message):
            next(Aligner.load(folder, **tiny.LANGUAGES, **options).align([("a", "x")]))
    with pytest.raises(AlignmentError, match="Llama is a decoder alone"):
        tokenizer = hf.AutoTokenizer.from_pretrained(folder)
        AlignmentTrainer(eager(folder), AlignmentTrainingArguments(str(tmp_path)), processing_class=tokenizer)
    (pairs := tmp_path / "pairs.txt").write_text("".join(f"a {k} ||| x {k}\n" for k in range(60)))
    options = "--model", folder, "--train", pairs, "--output_dir", tmp_path / "run"
    assert "Llama is a decoder alone" in refused("train", "finetune", *options)


@pytest.mark.slow
def test_a_real_chat_model():
    align = hf.pipeline("word-alignment", model=SMOL, src_lang="en", tgt_lang="fr")
    assert {(1, 2), (2, 1)} <= set(map(tuple, align("The green door is open.", "La porte verte est ouverte.")["links"]))
    pair = encoded_by(align, "a door", "une porte")
    expected = merge(drops(eager(SMOL), pair, "source"), pair.target.words, pair.source.words)
    found = align("a door", "une porte", method="prediction-difference", return_matrix=True)["matrix"]
    assert np.array(found) == pytest.approx(expected, abs=1e-5)
