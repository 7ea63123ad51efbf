"""One suite for every family, checked against the library's own tokenisation, eager attention and logits."""

import unicodedata

import numpy as np
import pytest
import torch
import transformers as hf

from hf_nmt_align import AlignmentError
from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.core.units import Unit
from hf_nmt_align.models.checksums import fingerprint
from hf_nmt_align.models.hooks import inference
from hf_nmt_align.models.logits import log_probabilities
from hf_nmt_align.models.occlusion import Occlusions
from hf_nmt_align.models.pieces import NO_WORD
from hf_nmt_align.models.seq2seq import Seq2SeqTranslator

from .. import tiny
from .plain import LONG, SHORT, attention_by_piece, pair


@pytest.fixture
def translator(family, tiny_folder):
    return Seq2SeqTranslator(*tiny.load(tiny_folder(family)), "en", "de")


@pytest.mark.parametrize("family", tiny.FAMILIES)  # all of them, even in the quick run
@pytest.mark.parametrize(
    ("texts", "split"),
    [(LONG, Sentence.from_tokenized), (("the door, Anna said.", "die Tür, sagte Anna."), Sentence.from_raw)],
)
def test_ids_are_the_tokenizers_own(family, translator, texts, split):
    encoded = translator.encode([pair(*texts, split)])
    expected = tiny.library_inputs(family, translator.tokenizer, *texts)
    assert encoded.source.ids[0] == expected["input_ids"][0].tolist()
    assert encoded.target.ids[0] == expected["labels"][0].tolist()


def test_pieces_map_back_to_their_words(translator):
    encoded = translator.encode([pair(*LONG)])
    for pieces, text in ((encoded.source, LONG[0]), (encoded.target, LONG[1])):
        assert pieces.lengths[0] > len(text.split()) + 2
        for index, word in enumerate(text.split()):
            ids = [piece for piece, owner in zip(pieces.ids[0], pieces.words[0], strict=True) if owner == index]
            assert "".join(translator.tokenizer.convert_ids_to_tokens(ids)).strip("▁Ġ") == word


def test_attention_and_logits_equal_the_librarys_in_a_padded_batch(family, tiny_folder, translator):
    eager, tokenizer = tiny.load(tiny_folder(family), attn_implementation="eager")
    batch = translator.batch(translator.encode([pair(*SHORT), pair(*LONG)]))
    with inference(translator.model):
        attention = attention_by_piece(translator, batch, translator.units([0])).unflatten(1, (3, 4))
        _, states = translator.run(batch)
        for row, texts in enumerate((SHORT, LONG)):
            inputs = tiny.library_inputs(family, tokenizer, *texts)
            expected, labels = eager(**inputs, output_attentions=True), inputs["labels"][0]
            for layer in range(3):
                weights = attention[row, layer, :, : len(labels)]
                sources = inputs["input_ids"].shape[1]
                torch.testing.assert_close(
                    weights[..., :sources], expected.cross_attentions[layer][0], atol=1e-4, rtol=0
                )
            torch.testing.assert_close(
                log_probabilities(translator.model, states[row, : len(labels)], labels),
                expected.logits[0].log_softmax(-1)[range(len(labels)), labels],
                atol=1e-4,
                rtol=1e-4,
            )


@pytest.mark.parametrize("side", ["source", "target"])
def test_occlusions_may_come_in_any_order(translator, side):
    batch, hiding = translator.batch(translator.encode([pair(*LONG)])), getattr(translator, f"hiding_{side}")

    def log_probs(*pieces):
        start = np.array(pieces)
        return hiding(batch, Occlusions(0 * start, start, start + 1), 2048)

    with inference(translator.model):
        alone = torch.cat([log_probs(piece) for piece in (12, 10, 11)])
        torch.testing.assert_close(log_probs(12, 10, 11), alone, atol=1e-4, rtol=0)
    assert torch.pdist(alone[:, 13:]).min() > 0.01


def test_attention_stops_at_the_last_layer_needed(translator):
    seen = []
    for name, module in (
        ("next layer", translator.layers[1].query),
        ("output", translator.model.get_output_embeddings()),
    ):
        module.register_forward_hook(lambda *_, name=name: seen.append(name))
    batch = translator.batch(translator.encode([pair(*SHORT)]))
    translator.summed_attention(batch, [Unit(0, 0, 0)])
    assert seen == []
    translator.summed_attention(batch, [Unit(2, 0, 0)])
    assert seen == ["next layer"]


def test_full_context_sees_later_words_but_not_padding(translator):
    def first_step(*targets, full_context):
        batch = translator.batch(translator.encode([pair("green door", target) for target in targets]))
        with inference(translator.model):
            return translator.run(batch, full_context)[1][0, 0]

    def differ(one, other):
        return not torch.allclose(one, other, atol=1e-4)

    assert not differ(first_step("die Tür", full_context=False), first_step("die x", full_context=False))
    assert differ(first_step("die Tür", full_context=True), first_step("die x", full_context=True))
    assert not differ(first_step("die Tür", full_context=True), first_step("die Tür", LONG[1], full_context=True))


@pytest.mark.parametrize("odd", ["\u200b", "", "<unk>", "</s>", "<pad>", "☃", "10\u00a0000"])
def test_an_odd_word_keeps_its_index_and_never_acts_as_a_control_token(translator, odd):
    encoded = translator.encode([pair(["green", odd, "door"], ["grüne", odd, "Tür"], Sentence.from_words)])
    plain = translator.encode([pair(*SHORT)])
    for pieces, expected in ((encoded.source, plain.source), (encoded.target, plain.target)):
        owned = list(zip(pieces.ids[0], pieces.words[0], strict=True))
        assert [piece for piece, word in owned if word != 1] == expected.ids[0]
        assert {word for _, word in owned} - {1} == {NO_WORD, 0, 2}
        assert not {piece for piece, word in owned if word == 1} & {
            translator.tokenizer.eos_token_id,
            translator.tokenizer.pad_token_id,
        }


def test_decomposed_accents_give_the_same_pieces(translator):
    target = translator.encode([pair(SHORT[0], unicodedata.normalize("NFD", SHORT[1])), pair(*SHORT)]).target
    assert (target.ids[0], target.words[0]) == (target.ids[1], target.words[1])


def test_generation_starts_as_the_library_does(family, translator):
    inputs = tiny.library_inputs(family, translator.tokenizer, *SHORT)
    labels = inputs.pop("labels")[0].tolist()
    forced = {"forced_bos_token_id": labels[0]} if family in ("bart", "mbart50", "m2m100", "nllb") else {}
    start = {"decoder_start_token_id": labels[-1]} if family == "mbart" else {}
    expected = translator.model.generate(**inputs, **forced, **start, max_new_tokens=5 + len(forced))[
        0, 1 + len(forced) :
    ]
    assert translator.generate(translator.encode([pair(*SHORT)]), max_new_tokens=5)[0].tolist() == expected.tolist()


@pytest.mark.parametrize(("name", "typed"), [("marian-multi", ">>nld<<"), ("t5", "translate English to Dutch:")])
def test_a_typed_prefix_is_not_a_word(tiny_folder, name, typed):
    translator = Seq2SeqTranslator(*tiny.load(tiny_folder(name)), "en", "de")
    expected = Seq2SeqTranslator(translator.model, translator.tokenizer, "en", "nl").encode([pair(*SHORT)]).source
    encoded = translator.encode([pair(f"{typed} green door", "x", Sentence.from_raw), pair(f"{typed} green door", "x")])
    assert encoded.source.ids[0] == encoded.source.ids[1] == expected.ids[0]
    assert (encoded.source.words[0], encoded.pairs[0].source.words) == (expected.words[0], ["green", "door"])
    assert set(encoded.source.words[1]) == {NO_WORD, len(typed.split()), len(typed.split()) + 1}


@pytest.mark.parametrize("name", ["mbart", "mbart50", "m2m100", "nllb"])
def test_multilingual_models_need_languages_they_know(tiny_folder, name):
    model, tokenizer = tiny.load(tiny_folder(name))
    if name != "m2m100":
        tokenizer(text_target="a")  # which makes up a target language
    before = tokenizer("a")["input_ids"], tokenizer.tgt_lang
    Seq2SeqTranslator(model, tokenizer, "de", "fr")
    assert (tokenizer("a")["input_ids"], tokenizer.tgt_lang) == before
    with pytest.raises(AlignmentError, match="--src-lang"):
        Seq2SeqTranslator(model, tokenizer)
    with pytest.raises(AlignmentError, match="does not know the language 'tlh'"):
        Seq2SeqTranslator(model, tokenizer, "en", "tlh")


def test_marian_knows_its_languages(marian, caplog):
    prompt = Seq2SeqTranslator(*tiny.load(marian)).prompt
    assert (prompt.src_lang, prompt.tgt_lang, caplog.text) == ("en", "de", "")
    Seq2SeqTranslator(*tiny.load(marian), "de", "en")
    assert "source language is en, not de" in caplog.text


def test_the_fingerprint_follows_the_weights(marian):
    (model, _), (other, _) = tiny.load(marian), tiny.load(marian)
    assert fingerprint(model) == fingerprint(other)
    other.get_decoder().layers[1].fc1.weight.data += 1e-4
    assert fingerprint(model) != fingerprint(other)


def test_the_real_opus_mt_tokenizer(data):
    folder = data / "opus-mt-tokenizer"
    shape = {"d_model": 16, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "encoder_layers": 1, "decoder_layers": 2}
    model = hf.AutoModelForSeq2SeqLM.from_config(hf.AutoConfig.from_pretrained(folder, **shape))
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    source, target = "Unbelievably, the well-known door is green.", "Mahagaga fa maitso ilay varavarana malaza."
    for split in (Sentence.from_raw, Sentence.from_tokenized):
        encoded = Seq2SeqTranslator(model, tokenizer).encode([pair(source, target, split)])
        assert encoded.source.ids[0] == tokenizer(source)["input_ids"]
        assert encoded.target.ids[0] == tokenizer(text_target=target)["input_ids"] != tokenizer(target)["input_ids"]
    result = hf.pipeline("word-alignment", model=model, tokenizer=tokenizer, decoder="map")(source, target)
    assert sorted(j for _, j in result["links"]) == list(range(7))
