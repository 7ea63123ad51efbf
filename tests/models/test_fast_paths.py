"""The faster ways through a model give what the library's own way does."""

import weakref

import pytest
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.activations import ACT2FN

from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models import encoder, fast_linear, packed, seq2seq

from .. import tiny

PAIRS = [
    SentencePair(Sentence.from_tokenized(source), Sentence.from_tokenized(target))
    for source, target in [("the green door is open", "Tür"), ("door", "die grüne Tür ist offen")]
]


def with_random_norms(model):
    """A new model's norms are all alike, and its biases 0, so one in the wrong place would go unseen."""
    torch.manual_seed(0)
    for weights in model.parameters():
        if weights.ndim == 1:
            weights.data += 0.2 * torch.randn_like(weights)
    return model


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
@pytest.mark.parametrize("packs", [True, False])
@torch.no_grad()
def test_an_encoders_states(tiny_folder, kind, packs, monkeypatch):
    model = with_random_norms(AutoModel.from_pretrained(tiny_folder(kind)))
    assert packed.can_pack(model)
    monkeypatch.setattr(encoder, "can_pack", lambda _: packs)
    own = encoder.TorchEncoder(model, AutoTokenizer.from_pretrained(tiny_folder(kind)))
    pairs = list(map(own.encode, PAIRS))
    for pair, states in zip(pairs, own.states(own.batch(pairs), range(own.depth + 1))[0], strict=True):
        expected = model(input_ids=torch.tensor([pair.source.ids]), output_hidden_states=True).hidden_states
        torch.testing.assert_close(states[:, : len(pair.source)], torch.cat(expected))


@pytest.mark.parametrize("full_context", [False, True])
@torch.no_grad()
def test_a_translators_states(tiny_folder, family, full_context, monkeypatch):
    model, tokenizer = tiny.load(tiny_folder(family))
    own = seq2seq.Seq2SeqTranslator(with_random_norms(model), tokenizer, "en", "de")
    assert packed.can_pack(model.get_encoder()) and packed.can_pack(model.get_decoder())
    batch = own.batch(list(map(own.encode, PAIRS)))
    found = own.run(batch, full_context)
    monkeypatch.setattr(seq2seq, "can_pack", lambda _: False)
    masks = batch.source_mask, batch.target_mask
    for states, expected, mask in zip(found, own.run(batch, full_context), masks, strict=True):
        torch.testing.assert_close(states[mask], expected[mask], atol=1e-4, rtol=0)


@torch.no_grad()
def test_an_adapter_is_not_bypassed(tiny_folder):
    model, tokenizer = tiny.load(tiny_folder("t5"))
    before = seq2seq.Seq2SeqTranslator(model, tokenizer, "en", "de")
    batch = before.batch(list(map(before.encode, PAIRS)))
    _, states = before.run(batch)
    last = model.get_decoder().block[0].layer[-1]
    last.DenseReluDense = torch.nn.Sequential(last.DenseReluDense, torch.nn.Tanh())
    assert not torch.allclose(seq2seq.Seq2SeqTranslator(model, tokenizer, "en", "de").run(batch)[1], states, atol=1e-3)


@torch.no_grad()
def test_a_users_hook_is_not_bypassed(marian):
    own = seq2seq.Seq2SeqTranslator(*tiny.load(marian))
    batch = own.batch(list(map(own.encode, PAIRS)))
    before, _ = own.run(batch)
    own.model.get_encoder().layers[0].self_attn.register_forward_hook(lambda *call: (0 * call[2][0], None))
    assert not torch.allclose(own.run(batch)[0], before, atol=0.01)


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_the_onednn_product(monkeypatch, bias):
    monkeypatch.setattr(fast_linear, "_is_faster_here", lambda: True)
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(256, 512, bias), torch.randn(40, 8, 256).transpose(0, 1)
    with fast_linear.fast_linear(states.device):
        assert layer(states).requires_grad
        with torch.no_grad(), torch.profiler.profile() as profile:
            fast = layer(states)
    assert "mkldnn::_linear_pointwise" in {event.key for event in profile.key_averages()}
    torch.testing.assert_close(fast, layer(states))


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN")
@pytest.mark.parametrize("name", ["relu", "gelu", "swish", "gelu_new"])
@torch.no_grad()
def test_a_fused_activation_with_weights_that_change(monkeypatch, name):
    monkeypatch.setattr(fast_linear, "_is_faster_here", lambda: True)
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(512, 512), torch.randn(320, 512)
    for edit in (torch.neg, lambda weight: 2 * weight, lambda weight: weight.roll(1, 0), torch.neg):
        layer.weight.data.copy_(edit(layer.weight.data))  # the copy that oneDNN keeps must follow
        with fast_linear.fast_linear(states.device):
            fast = fast_linear.activated(layer, ACT2FN[name], states)
        torch.testing.assert_close(fast, ACT2FN[name](layer(states)))


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN")
@torch.no_grad()
def test_a_reordered_copy_lives_as_long_as_its_weights(monkeypatch):
    monkeypatch.setattr(fast_linear, "_reordered", weakref.WeakKeyDictionary())
    layer = torch.nn.Linear(64, 64)
    assert fast_linear._in_onednn_order(layer.weight) is fast_linear._in_onednn_order(layer.weight) is not layer.weight
    del layer
    assert not fast_linear._reordered
