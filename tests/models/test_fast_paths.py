"""The faster ways through a model give what the library's own way does."""

import pytest
import torch
from transformers import AutoModel

from hf_nmt_align.models import fast_linear
from hf_nmt_align.models.packed import packed_states


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
@torch.no_grad()
def test_packed_states(tiny_folder, kind):
    model = AutoModel.from_pretrained(tiny_folder(kind))
    mask = torch.arange(6) < torch.tensor([[3], [6], [1]])
    ids = torch.arange(5, 23).view(3, 6).masked_fill(~mask, model.config.pad_token_id)
    expected = model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
    for packed, padded in zip(packed_states(model, model.encoder.layer, ids, mask), expected, strict=True):
        torch.testing.assert_close(packed, padded[mask])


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
