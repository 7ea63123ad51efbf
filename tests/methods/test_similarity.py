import numpy as np
import pytest
import torch
import transformers as hf

from hf_nmt_align import AlignmentError

from .. import tiny

SOURCE, TARGET = "sunflower seeds are cheap", "Sonnenblumenkerne sind billig"
LONG = {"source": tiny.ENGLISH[1], "target": tiny.GERMAN[1]}


@pytest.mark.parametrize("layer", [0, 1])
@pytest.mark.parametrize("name", [*tiny.ENCODERS, "mbart50", "nllb", "mt5"])
def test_it_equals_the_librarys_hidden_states_in_a_padded_batch(tiny_folder, name, layer):
    model, tokenizer = (
        hf.AutoModel.from_pretrained(tiny_folder(name)),
        hf.AutoTokenizer.from_pretrained(tiny_folder(name)),
    )
    codes = {"mbart50": ("en_XX", "de_DE"), "nllb": ("eng_Latn", "deu_Latn")}.get(name, (None, None))
    sides = []
    for text, code in zip((SOURCE, TARGET), codes, strict=True):
        if code:
            tokenizer.src_lang = code
        inputs = tokenizer(text.split(), is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            states = (model if name in tiny.ENCODERS else model.get_encoder())(
                **inputs, output_hidden_states=True
            ).hidden_states[layer][0]
        kept = [k for k, word in enumerate(inputs.word_ids()) if word is not None]
        sides.append((torch.nn.functional.normalize(states[kept], dim=-1), [inputs.word_ids()[k] for k in kept]))
    (source, source_words), (target, target_words) = sides
    logits = target @ source.T / 0.01
    expected = np.zeros((3, 4))
    for (t, s), score in np.ndenumerate(torch.minimum(logits.softmax(0), logits.softmax(1)).numpy()):
        expected[target_words[t], source_words[s]] = max(score, expected[target_words[t], source_words[s]])

    align = hf.pipeline("word-alignment", model=tiny_folder(name), **tiny.LANGUAGES, method="similarity", layer=layer)
    result = align([LONG, (SOURCE, TARGET)], return_matrix=True)[1]
    assert np.array(result["matrix"]) == pytest.approx(expected, abs=1e-3)
    assert result["links"] == np.argwhere(expected.T > 0.3).tolist()
    assert result["scores"] == [result["matrix"][j][i] for i, j in result["links"]]


@pytest.mark.parametrize("name", tiny.ENCODERS)
def test_an_encoder_needs_no_flags_and_runs_only_the_layers_needed(tiny_folder, name):
    align = hf.pipeline("word-alignment", model=tiny_folder(name))
    last = align.model.encoder.layer[2]
    for part in (last.output.dense, last):  # the first leaves the packed path open, and the second does not
        part.forward = None
        assert align("the door", "the door")["links"] == [[0, 0], [1, 1]]
    assert align({"source": [""], "target": ["door"]})["links"] == []
    encoder = align.aligner.scorer.encoder
    assert encoder.max_pieces == (128 if name == "bert" else 126)


def test_what_a_model_cannot_do_is_refused(tiny_folder, marian):
    encoder = hf.pipeline("word-alignment", model=tiny_folder("bert"))
    for call in (
        lambda: encoder("no target"),
        lambda: encoder("a", "x", method="attention"),
        lambda: encoder.calibrate([LONG]),
    ):
        with pytest.raises(AlignmentError, match="needs a translation model"):
            call()
    with pytest.raises(AlignmentError, match="no layer 4"):
        encoder("a", "x", layer=4)
    with pytest.raises(AlignmentError, match="knows only en"):
        hf.pipeline("word-alignment", model=marian)("a", "x", method="similarity")
