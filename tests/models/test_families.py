"""One compact check of each further type of translator, against plain loops over the library's own forward pass."""

from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers as hf
from transformers.models.gemma3n import modeling_gemma3n
from transformers.models.seamless_m4t_v2 import modeling_seamless_m4t_v2

from hf_nmt_align import Aligner, AlignmentError, AlignmentTrainer, AlignmentTrainingArguments
from hf_nmt_align.models.families import FAMILIES
from hf_nmt_align.models.occlusion import Occlusions

from .. import tiny
from ..conftest import slow_except
from . import more_tiny
from .plain import SHORT, as_lists, attention_by_piece, pair

PAIRS = [SHORT, ("the door is open , Anna said", "die Tür ist offen"), ("Anna", "sagte Anna quer über den Deich")]


@pytest.fixture(autouse=True)
def _gemma3n_reads_only_text(monkeypatch):
    """Its model for images needs timm, and text never reaches that model or the one for sound."""

    def from_config(config):
        return hf.AutoModel.from_config(config) if config.model_type == "gemma3n_text" else torch.nn.Identity()

    monkeypatch.setattr(modeling_gemma3n, "AutoModel", SimpleNamespace(from_config=from_config))


def library_output(model, own, side=None, piece=None):
    """Return log P of each target piece, and each layer's attention (heads, T, S), with one piece's embeddings zero."""
    source, target = torch.tensor([own.source.ids]), torch.tensor([own.target.ids])
    start = source.shape[1]
    if model.config.is_encoder_decoder:
        inputs, steps = {"input_ids": source, "labels": target}, slice(None)
        stack, position = (model.get_decoder(), piece + 1) if side == "target" else (model.get_encoder(), piece)
    else:
        inputs, steps = {"input_ids": torch.cat([source, target], 1)}, slice(start - 1, -1)
        stack, position = model, piece + start if side == "target" else piece

    with ExitStack() as hooks:
        for name, module in stack.named_modules() if side else ():
            if name.endswith(("embed_tokens", "embed_tokens_per_layer")):
                hook = module.register_forward_hook(lambda *call: call[2].index_fill(1, torch.tensor(position), 0))
                hooks.enter_context(hook)
        output = model(**inputs, output_attentions=True, use_cache=False)
    layers = output.cross_attentions if model.config.is_encoder_decoder else output.attentions
    log_probs = output.logits[0, steps].log_softmax(-1).gather(1, target.T)[:, 0]
    return log_probs, torch.cat([weights[0, :, steps, :start] for weights in layers])


def check_attention(translator, batch, model):
    found = attention_by_piece(translator, batch, translator.units([0]))
    for row in range(len(batch)):
        own = as_lists(batch.encoded, row)
        expected = library_output(model, own)[1]
        if translator.is_prompted:
            expected = expected * (torch.tensor(own.source.words) >= 0)
        expected = expected / expected.sum(-1, keepdim=True).clamp(min=1e-30)
        torch.testing.assert_close(found[row, :, : expected.shape[1], : expected.shape[2]], expected, atol=2e-4, rtol=0)


def check_occlusions(translator, batch, model, side):
    owns = [as_lists(batch.encoded, row) for row in range(len(batch))]
    hidden = [(row, getattr(own, side).words.index(0) + later) for later in (1, 0) for row, own in enumerate(owns)]
    rows, pieces = np.array(hidden).T
    plain = translator.target_log_probs(batch, 2048)
    found = getattr(translator, f"hiding_{side}")(batch, Occlusions(rows, pieces, pieces + 1), 2048)
    for (row, piece), log_probs in zip(hidden, found, strict=True):
        first = piece + 1 if side == "target" else 0
        wanted = [k for k, word in enumerate(owns[row].target.words) if word >= 0 and k >= first]
        expected = library_output(model, owns[row], side, piece)[0]
        torch.testing.assert_close(log_probs[wanted], expected[wanted], atol=2e-4, rtol=1e-4)
        assert not torch.allclose(log_probs[wanted], plain[row, wanted], atol=1e-3)
    for own, log_probs in zip(owns, plain, strict=True):
        expected = library_output(model, own)[0] * (torch.tensor(own.target.words) >= 0)
        torch.testing.assert_close(log_probs[: len(expected)], expected, atol=2e-4, rtol=1e-4)


def library_translation(translator, model):
    ids = translator.encode([pair(*SHORT)]).source.ids[0]
    start = translator.prompt.target_start
    options = {"decoder_input_ids": torch.tensor([[translator.decoder_start, *start]])} if start else {}
    whole = model.generate(torch.tensor([ids]), max_new_tokens=3, do_sample=False, **options)[0].tolist()
    new = whole[len(ids) :] if translator.is_prompted else whole[1 + len(start) :]
    return translator.tokenizer.decode(new, skip_special_tokens=True).strip()


@pytest.mark.parametrize("kind", slow_except(more_tiny.DECODERS + more_tiny.SEQ2SEQ, "gemma4_text", "t5gemma"))
@torch.no_grad()
def test_attention_occlusions_and_translations_are_the_librarys(kind, tmp_path):
    folder = more_tiny.save(kind, tmp_path)
    model = more_tiny.auto_class(kind).from_pretrained(folder, attn_implementation="eager")
    aligner = Aligner.load(folder, **tiny.LANGUAGES, heads=[(1, 0, 1)], generate_kwargs={"max_new_tokens": 3})
    translator = aligner.scorer.need_translator()
    batch = translator.batch(translator.encode([pair(*texts) for texts in PAIRS]))

    check_attention(translator, batch, model)
    check_occlusions(translator, batch, model, "source")
    check_occlusions(translator, batch, model, "target")
    assert translator.translate(batch.encoded, max_new_tokens=3)[0].text == library_translation(translator, model)
    source, target = translator.vectors(batch)
    assert (source.shape, target.shape) == ((*batch.source.ids.shape, 32), (*batch.target.ids.shape, 32))

    aligner.save(tmp_path / "saved")
    (before,), (after,) = aligner.align([SHORT]), Aligner.load(tmp_path / "saved").align([SHORT])
    assert before.matrix.shape == (2, 2) and before.matrix.tolist() == after.matrix.tolist()


@pytest.mark.parametrize("kind", slow_except(more_tiny.SEQ2SEQ, "t5gemma2"))
def test_the_encoder_serves_similarity_whatever_the_batch(kind, tmp_path):
    aligner = Aligner.load(more_tiny.save(kind, tmp_path), **tiny.LANGUAGES, method="similarity")
    together, alone = next(aligner.align(PAIRS)), next(aligner.align(PAIRS[:1]))
    assert together.matrix.shape == (2, 2)
    np.testing.assert_allclose(together.matrix, alone.matrix, atol=1e-4)


def test_seamless_translates_without_asking_for_a_language(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(modeling_seamless_m4t_v2.logger, "warning", warnings.append)
    aligner = Aligner.load(more_tiny.save("seamless_m4t_v2", tmp_path), **tiny.LANGUAGES, heads=[(0, 0, 1)])
    translator = aligner.scorer.need_translator()
    assert len(translator.translate(translator.encode([pair(*SHORT)]), max_new_tokens=2)) == 1
    assert warnings == []


def test_t5gemma_2_refuses_what_needs_separate_cross_attention(tmp_path):
    model, tokenizer = tiny.load(more_tiny.save("t5gemma2", tmp_path))
    aligner = Aligner.load(model, **tiny.LANGUAGES, heads=[(0, 0, 1)], full_context=True)
    with pytest.raises(AlignmentError, match="`full_context` needs cross-attention"):
        next(aligner.align([SHORT]))
    with pytest.raises(AlignmentError, match="Training needs cross-attention"):
        AlignmentTrainer(model, AlignmentTrainingArguments(str(tmp_path / "run")), processing_class=tokenizer)


def test_every_supported_type_has_a_tiny_model():
    tested = {*tiny.FAMILIES, *tiny.DECODERS, *tiny.ENCODERS, *more_tiny.DECODERS, *more_tiny.SEQ2SEQ, "m2m_100"}
    assert FAMILIES.keys() <= tested


@pytest.mark.parametrize("load", [Aligner.load, lambda folder: hf.pipeline("word-alignment", model=folder)])
@pytest.mark.parametrize(
    "config",
    [
        hf.FSMTConfig(),
        hf.BloomConfig(),
        hf.Gemma3TextConfig(use_bidirectional_attention=True),
        hf.T5Config(architectures=["T5EncoderModel"]),
    ],
    ids=lambda config: config.model_type,
)
def test_an_unsupported_model_is_refused_before_its_weights_are_read(config, load, tmp_path):
    config.save_pretrained(tmp_path)
    with pytest.raises(AlignmentError, match=r"is not supported\. Expected a translation model"):
        load(str(tmp_path))
