"""What published checkpoints do that the tiny models of the family suite do not."""

import json

import pytest
import sentencepiece
import torch
import transformers as hf

from hf_nmt_align import Aligner
from hf_nmt_align.models.pair_tokenizer import Direction, PairTokenizer
from hf_nmt_align.models.piece_text import PieceTexts
from hf_nmt_align.models.seq2seq import Seq2SeqTranslator

from .. import tiny
from ..training.helpers import ROWS
from .plain import LONG, SHORT, pair


def test_a_t5_with_language_tags_is_prompted_as_madlad_is(tiny_folder):
    model, tokenizer = tiny.load(tiny_folder("t5"))
    tokenizer.add_tokens(["<2de>", "<2nl>"])
    translator = Seq2SeqTranslator(model, tokenizer, "en", "de")
    assert translator.encode([pair(*SHORT)]).source.ids[0] == tokenizer("<2de> green door")["input_ids"]
    typed = translator.encode([pair("<2nl> green door", "x")])
    assert typed.source.ids[0] == tokenizer("<2nl> green door")["input_ids"]


@pytest.mark.parametrize(("name", "prefix"), [("marian-multi", ">>deu<<"), ("t5", "<translate>")])
def test_a_prefix_that_is_a_special_token_keeps_its_id(tiny_folder, name, prefix):
    model, tokenizer = tiny.load(tiny_folder(name))
    tokenizer.add_special_tokens({"extra_special_tokens": [prefix]})
    source = Seq2SeqTranslator(model, tokenizer, "en", "de", prefix).encode([pair(*SHORT)]).source
    assert source.ids[0][0] == tokenizer.convert_tokens_to_ids(prefix) != tokenizer.unk_token_id


def test_a_marian_model_for_a_three_letter_language_warns_of_another(marian, caplog):
    model, tokenizer = tiny.load(marian)
    tokenizer.target_lang = "ceb"
    Seq2SeqTranslator(model, tokenizer, "en", "de")
    assert "target language is ceb, not de" in caplog.text


@pytest.mark.parametrize("ends", [False, True])
def test_only_a_translation_that_hits_the_limit_is_reported(family, tiny_folder, ends):
    model, tokenizer = tiny.load(tiny_folder(family))
    model.generation_config.forced_eos_token_id = tokenizer.eos_token_id  # as in OPUS-MT
    end = torch.nn.functional.one_hot(torch.tensor(tokenizer.eos_token_id), model.config.vocab_size)
    model.get_output_embeddings().register_forward_hook(lambda _, __, logits: logits + end * (1e3 if ends else -1e3))
    translator = Seq2SeqTranslator(model, tokenizer, "en", "de")
    (generated,) = translator.translate(translator.encode([pair(*SHORT)]), max_new_tokens=6)
    assert generated.is_cut != ends


def test_marian_with_separate_vocabularies(marian, tmp_path):
    pieces = sentencepiece.SentencePieceProcessor(f"{marian}/target.spm").encode(LONG[1], out_type=str)
    pad = tiny.load(marian)[1].pad_token_id
    # The first target piece has the id that is padding in the source.
    tokens = ["</s>", "<unk>", *(f"unused{k}" for k in range(2, pad)), *dict.fromkeys(pieces), "<pad>"]
    vocabulary = {token: k for k, token in enumerate(tokens)}
    (tmp_path / "target.json").write_text(json.dumps(vocabulary))
    files = f"{marian}/source.spm", f"{marian}/target.spm", f"{marian}/vocab.json", str(tmp_path / "target.json")
    tokenizer = PairTokenizer(tiny.load(marian)[0].config, hf.MarianTokenizer(*files, separate_vocabs=True))
    prompt = tokenizer.prompt(Direction())
    encoded = tokenizer.encode([pair(*LONG)], prompt)
    ids = encoded.target.ids[0]
    assert ids == [*map(vocabulary.get, pieces), 0] and ids[0] == pad
    assert tokenizer.decode(ids, prompt) == LONG[1]
    for side, text in zip(("source", "target"), LONG, strict=True):
        texts = PieceTexts.of(getattr(tokenizer, side)).of_row(getattr(encoded, side).ids[0])
        assert "".join(texts).strip() == text


@pytest.mark.parametrize("option", ["dtype", "torch_dtype"])
def test_a_precision_can_be_named_in_either_way(marian, option):
    align = hf.pipeline("word-alignment", model=marian, heads="0:1:1", decoder="map", **{option: torch.bfloat16})
    assert align.model.dtype == torch.bfloat16 and len(align(*SHORT)["links"]) == 2


@pytest.mark.parametrize(
    ("fitted", "loaded"), [("float32", "bfloat16"), ("float32", "float16"), ("bfloat16", "float32")]
)
def test_a_precision_is_for_the_backbones_and_a_head_knows_rounded_weights(
    marian, tiny_folder, tmp_path, caplog, fitted, loaded
):
    align = hf.pipeline("word-alignment", model=marian, encoder=tiny_folder("bert"), dtype=fitted)
    align.fit(ROWS, epochs=1)
    align.save_pretrained(tmp_path)
    for aligner, dtype in (
        (align.aligner, fitted),
        (Aligner.load(tmp_path, dtype=loaded), loaded),
        (hf.pipeline("word-alignment", model=str(tmp_path), dtype=loaded).aligner, loaded),
    ):
        assert [one.model.dtype for one in aligner.model.backbones.values()] == [getattr(torch, dtype)] * 2
        saved = align.aligner.model.head.network.state_dict()
        torch.testing.assert_close(aligner.model.head.network.state_dict(), saved, atol=0, rtol=0)
        assert next(aligner.align([SHORT])).matrix.shape == (2, 2)
    assert "other weights" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_the_default_keeps_its_head_in_half_precision(dtype):
    align = hf.pipeline("word-alignment", dtype=dtype)
    assert align.aligner.settings.method == "learned"
    assert align("The green door.", "La porte verte.")["links"] == [[0, 0], [1, 2], [2, 1], [3, 3]]
