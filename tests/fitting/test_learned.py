import itertools
import json
import random
import unicodedata
import zlib

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer, pipeline

from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.methods.learned import Learned
from hf_nmt_align.models.heads.head import Head
from hf_nmt_align.models.heads.link_head import LinkHead
from hf_nmt_align.training.fitting import learned

from ..conftest import ROOT


def rows(count, seed=0, noise=0.0):
    """A house convention: the target is the source shuffled, and each `x` is linked with the word after it."""
    generator, made = random.Random(seed), []
    for _ in range(count):
        source = generator.sample(
            ["the", "door", "green", "is", "open", "cheap", "said", "Anna"], generator.randint(3, 5)
        )
        target = generator.sample(source, len(source))
        target.insert(position := generator.randrange(len(target)), "x")
        links = [[source.index(word), j] for j, word in enumerate(target) if word != "x"]
        links += [[source.index(target[position + 1]), position]] * (generator.random() >= noise)
        made.append({"source": source, "target": target, "gold_links": sorted(links)})
    return made


@pytest.mark.slow
@pytest.mark.parametrize(("model", "encoder"), [("bert", None), ("marian", None), ("marian", "xlm-roberta")])
def test_it_learns_a_convention_ignores_padding_and_reloads(tiny_folder, tmp_path, model, encoder):
    align = pipeline("word-alignment", model=tiny_folder(model), encoder=encoder and tiny_folder(encoder))
    scores = align.fit(rows(100), epochs=100)
    assert (scores["pairs"], scores["held_out_pairs"]) == (90, 10) and scores["held_out_aer"] < 3
    test = rows(10, seed=1)
    assert sum(result["links"] == row["gold_links"] for result, row in zip(align(test), test, strict=True)) >= 9

    alone = align(test[0], return_matrix=True)
    padded = align(
        [{"source": ["door"] * 12, "target": ["is"] * 3}, {"source": ["a"], "target": ["x"] * 14}, test[0]],
        return_matrix=True,
    )[2]
    assert np.array(padded["matrix"]) == pytest.approx(np.array(alone["matrix"]), abs=1e-4)

    align.save_pretrained(tmp_path)
    description = json.loads((tmp_path / "config.json").read_text())["word_alignment_head"]
    assert len(description["backbones"]) == 1 + bool(encoder)
    assert pipeline("word-alignment", model=str(tmp_path))(test[0], return_matrix=True) == alone


@pytest.mark.slow
def test_scores_are_probabilities(tiny_folder):
    align = pipeline("word-alignment", model=tiny_folder("bert"))
    align.fit(rows(600, noise=0.3), epochs=20)
    test = rows(50, seed=1)
    doubtful = [
        max(result["matrix"][row["target"].index("x")])
        for row, result in zip(test, align(test, return_matrix=True), strict=True)
    ]
    assert np.mean(doubtful) == pytest.approx(0.7, abs=0.12)


def test_calibration_mends_an_overconfident_head(tiny_folder):
    aligner = pipeline("word-alignment", model=tiny_folder("bert")).aligner
    pair = SentencePair(
        Sentence.from_tokenized("a b c d"),
        Sentence.from_tokenized("a b c d"),
        silver=frozenset((k, k) for k in range(4)),
    )
    head = Head("learned", {"layers": [0], "width": 16, "heads": 0})
    network = head.network
    network.output.weight.data.zero_()
    network.output.bias.data.fill_(2)  # 88% for every cell, where one in four is a link
    scorer = Learned(aligner.model.with_head(head), aligner.settings.changed(method="learned"), aligner.budget)
    examples = learned.examples_of(scorer, [pair] * 200)
    learned.calibrate(network, examples)
    assert torch.sigmoid(network.output.bias).item() == pytest.approx(0.25, abs=0.02)


def test_the_default_needs_no_model_and_no_languages(default_aligner):
    assert default_aligner("The green door.", "La porte verte.")["links"] == [[0, 0], [1, 2], [2, 1], [3, 3]]
    assert default_aligner("I like Beijing.", "我喜欢北京。")["links"] == [[0, 0], [1, 1], [2, 2], [3, 3]]
    assert default_aligner("sunflower seeds", "Sonnenblumenkerne")["links"] == [[0, 0], [1, 0]]
    words = default_aligner({"source": ["bệnh viện", "\u200b", "mới"], "target": ["new", "hospital"]})
    assert words["links"] == [[0, 1], [2, 0]]


def test_the_default_is_symmetric_and_leaves_untranslated_text_alone(default_aligner):
    source, target = "The shop is shut . Call us tomorrow .", "Der Laden ist zu ."
    half, whole = default_aligner(source, target), default_aligner(source[:18], target)
    assert {i for i, _ in half["links"]}.isdisjoint({5, 6, 7}) and half["score"] < whole["score"] - 0.1
    assert sorted([i, j] for j, i in default_aligner(target, source)["links"]) == half["links"]
    composed, decomposed = (
        default_aligner("Greetings", unicodedata.normalize(form, "Schöne Grüße")) for form in ("NFC", "NFD")
    )
    assert composed["scores"] == decomposed["scores"]


@pytest.mark.slow
def test_text_alone_is_enough_and_the_command_defaults_to_labse(cli, marian, tmp_path):
    pairs = ROOT / "examples/en-fr.txt"
    taught = cli("align", pairs, "--adapt").out
    assert taught.startswith("0-0 1-2 2-1 3-3 4-4 5-5\n")
    assert cli("fit", pairs, "--model", marian, "--method", "learned", "--epochs", 300, "-o", tmp_path).code == 0
    assert cli("align", pairs, "--model", tmp_path).out == taught


def test_links_beside_strings_count_words_at_spaces(tiny_folder):
    align = pipeline("word-alignment", model=tiny_folder("bert"))
    with pytest.raises(ValueError, match="link 2-0 is outside"):
        align.fit([{"source": "well-known door", "target": "Tür", "silver_links": [[2, 0]]}])


def test_a_version_1_head_keeps_its_scores(tiny_folder, tmp_path):
    """The released format and features. Never edit this: heads that were saved so must always align the same."""

    def fill(module):
        for name, weights in module.named_parameters():
            weights.data = (
                torch.sin(torch.arange(weights.numel()).double() ** 1.3 + zlib.crc32(name.encode()))
                .float()
                .view_as(weights)
                / 5
            )
        return module

    fill(AutoModel.from_pretrained(tiny_folder("bert"))).save_pretrained(tmp_path / "encoder")
    AutoTokenizer.from_pretrained(tiny_folder("bert")).save_pretrained(tmp_path / "encoder")
    shape = {"layers": [0, 2], "width": 16, "heads": 0}
    record = {"name": str(tmp_path / "encoder"), "revision": None, "checksum": ""}
    config = {"model_type": "word-alignment-head", "head_format_version": 1, "method": "learned", "shape": shape}
    (tmp_path / "config.json").write_text(json.dumps(config | {"backbones": {"encoder": record}}))
    weights = {f"network.{name}": value for name, value in fill(LinkHead(**shape)).state_dict().items()}
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    matrix = pipeline("word-alignment", model=str(tmp_path))("Anna , 12", "Änna door", return_matrix=True)["matrix"]
    assert torch.tensor(matrix).logit().flatten().tolist() == pytest.approx(
        [0.004, -0.573, -0.003, 0.016, -0.22, -0.707], abs=0.01
    )


def test_the_attention_channels_of_a_version_1_head(marian):
    """Never edit this either: each head's square root by layer, head and shift, and then each one's two-way score."""
    align, sides = pipeline("word-alignment", model=marian), ("the green door", "die Tür")
    aligner = align.aligner
    translator = aligner.model.translator(aligner.settings)
    units = itertools.product(range(3), range(translator.heads), (0, 1))
    weights = torch.tensor([align(*sides, heads=[unit], return_matrix=True)["matrix"] for unit in units])
    two_way = 2 * weights / (weights.sum(1, keepdim=True) + weights.sum(2, keepdim=True))
    head = Head("learned", {"layers": [], "width": 0, "heads": len(weights)})
    scorer = Learned(aligner.model.with_head(head), aligner.settings.changed(method="learned"), aligner.budget)
    with scorer.model.inference():
        features = scorer.features(scorer.batch(scorer.encode([SentencePair(*map(Sentence.from_raw, sides))])))
    torch.testing.assert_close(features.attention[0], torch.cat([weights.sqrt(), two_way]))


def test_unlinked_pairs_are_reported(tiny_folder, caplog):
    unlinked = [row | {"gold_links": []} for row in rows(5)]
    scores = pipeline("word-alignment", model=tiny_folder("bert")).fit(unlinked + rows(12), epochs=1, max_pairs=9)
    assert scores["pairs"] == 4 and "5 pair(s) have no links" in caplog.text
