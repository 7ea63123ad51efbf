"""The faster ways through a model give what the library's own way does."""

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models import encoder
from hf_nmt_align.models.batch import Batch
from hf_nmt_align.models.cpu import kernels, packed
from hf_nmt_align.models.precision import fastest_precision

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
    own = encoder.Encoder(model, AutoTokenizer.from_pretrained(tiny_folder(kind)))
    encoded = own.encode(PAIRS)
    for row, states in enumerate(own.states(Batch.of(encoded, model.device), range(own.depth + 1))[0]):
        ids = encoded.source.ids[row]
        expected = model(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states
        torch.testing.assert_close(states[:, : len(ids)], torch.cat(expected))


@pytest.mark.parametrize("change", ["adapter", "hook"])
@torch.no_grad()
def test_a_users_change_is_not_bypassed(tiny_folder, change):
    model = AutoModel.from_pretrained(tiny_folder("bert"))
    own = encoder.Encoder(model, AutoTokenizer.from_pretrained(tiny_folder("bert")))
    batch, block = Batch.of(own.encode(PAIRS), model.device), model.encoder.layer[0]
    before, _ = own.states(batch, [1])
    if change == "adapter":
        block.intermediate.dense = torch.nn.Sequential(block.intermediate.dense, torch.nn.Sigmoid())
    else:
        block.attention.register_forward_hook(lambda *call: (0 * call[2][0], None))
    assert not torch.allclose(
        own.states(batch, [1])[0][batch.source.mask[:, None]], before[batch.source.mask[:, None]], atol=0.01
    )


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_the_onednn_product(monkeypatch, bias):
    monkeypatch.setattr(kernels, "_seconds", lambda: {"float32": 2, "onednn": 1})
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(256, 512, bias), torch.randn(40, 8, 256).transpose(0, 1)
    with kernels.fastest_float32(states.device):
        assert layer(states).requires_grad
        with torch.no_grad(), torch.profiler.profile() as profile:
            fast = layer(states)
    assert "mkldnn::_linear_pointwise" in {event.key for event in profile.key_averages()}
    torch.testing.assert_close(fast, layer(states))


@pytest.mark.parametrize(
    ("seconds", "precision"),
    [
        ({"float32": 15, "int8": 10}, "int8"),
        ({"float32": 11, "int8": 15}, None),  # as on a first-generation EPYC
        ({"float32": 20, "onednn": 11, "int8": 15}, None),
    ],
)
def test_int8_is_the_default_only_where_it_is_faster(tiny_folder, monkeypatch, seconds, precision):
    monkeypatch.setattr(kernels, "sound_levels", lambda: 63)
    monkeypatch.setattr(kernels, "_seconds", lambda: seconds)
    assert fastest_precision(AutoModel.from_pretrained(tiny_folder("bert"))) == precision
