import numpy as np
import pytest
import torch
from transformers import pipeline

from .. import tiny
from .reference import merge, piece_words

SOURCE, TARGET = "sunflower seeds are cheap", "Sonnenblumenkerne sind billig"


def test_chosen_and_pooled_heads_equal_eager_attention(family, tiny_folder):
    model, tokenizer = tiny.load(tiny_folder(family), attn_implementation="eager")
    with torch.no_grad():
        output = model(**tiny.library_inputs(family, tokenizer, SOURCE, TARGET), output_attentions=True)
    weights = torch.cat(output.cross_attentions).numpy()  # (layers, heads, steps, source pieces)
    align = pipeline("word-alignment", model=tiny_folder(family), **tiny.LANGUAGES, return_matrix=True)
    words = piece_words(align, SOURCE, TARGET)[::-1]

    chosen = (merge(weights[2, 1], *words) + merge(weights[0, 3, 1:], words[0][:-1], words[1])) / 2
    assert np.array(align(SOURCE, TARGET, heads=[(2, 1, 0), (0, 3, 1)])["matrix"]) == pytest.approx(chosen, abs=1e-5)

    pooled, result = merge(weights.sum((0, 1)), *words), align(SOURCE, TARGET, method="pooled-attention")
    assert np.array(result["matrix"]) == pytest.approx(pooled, abs=1e-4)
    assert result["links"] == sorted([i, j] for j, i in enumerate(pooled.argmax(1)))
