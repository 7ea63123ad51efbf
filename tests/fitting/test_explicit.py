import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import pipeline

from hf_nmt_align import AlignmentError
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models.checksums import checksums
from hf_nmt_align.training.fitting import explicit

from .. import tiny
from ..conftest import ROOT, T5_SMALL
from ..methods.reference import merge
from ..training.helpers import ROWS, weights

SOURCE, TARGET = "the door is open .", "offen ist die Tür ."


def version_1_folder(folder, backbone, matrix):
    """The released format, written by hand. Never edit this: heads that were saved so must always load."""
    record = {"name": backbone, "revision": None, "checksum": checksums(tiny.load(backbone)[0])[0]}
    config = {
        "model_type": "word-alignment-head",
        "head_format_version": 1,
        "method": "explicit",
        "shape": {"width": 16},
        "backbones": {"translator": record},
        "word_alignment": {"format_version": 1, "method": "explicit", "src_lang": "en", "tgt_lang": "de"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file({"network.weight": matrix}, folder / "model.safetensors", {"format": "pt"})
    return str(folder)


def test_it_is_the_papers_equation(family, tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder(family))
    matrix = torch.randn(32, 32, generator=torch.Generator().manual_seed(0)) / 100
    align = pipeline("word-alignment", model=version_1_folder(tmp_path, tiny_folder(family), matrix), method="explicit")
    encoded = align.aligner.scorer.encode([SentencePair(Sentence.from_raw(SOURCE), Sentence.from_raw(TARGET))])
    inputs, encoder = tiny.library_inputs(family, tokenizer, SOURCE, TARGET), model.get_encoder()
    with torch.no_grad():
        output = model(**inputs, output_hidden_states=True)
        x = torch.cat(
            [
                encoder.embed_tokens(inputs["input_ids"]) * getattr(encoder, "embed_scale", 1),
                output.encoder_last_hidden_state,
            ],
            -1,
        )[0]
        y = torch.cat([model.get_decoder().embed_tokens(inputs["labels"]), output.decoder_hidden_states[-1]], -1)[0]
    words = np.array(encoded.source.words[0])
    probabilities = (x[words >= 0] @ matrix @ y.T).T.softmax(-1).numpy()
    expected = merge(probabilities, encoded.target.words[0], words[words >= 0])
    assert np.array(align(SOURCE, TARGET, return_matrix=True)["matrix"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("cache_bytes", [0, 1 << 30], ids=["streamed", "cached"])
def test_fitting_learns_the_links_and_moves_only_w(marian, tmp_path, monkeypatch, cache_bytes):
    monkeypatch.setattr(explicit, "_CACHE_BYTES", cache_bytes)
    align = pipeline("word-alignment", model=marian)
    before = weights(align.model)
    untrained = align.fit(ROWS * 10, "explicit", epochs=1)["held_out_aer"]
    scores = align.fit(ROWS * 10, "explicit", epochs=60)
    assert (scores["pairs"], scores["held_out_pairs"]) == (63, 7) and scores["held_out_aer"] < untrained - 20
    assert weights(align.model).equal(before) and all(parameter.grad is None for parameter in align.model.parameters())

    align.save_pretrained(tmp_path)
    assert list(load_file(tmp_path / "alignment_head.safetensors")) == ["weight"]
    assert pipeline("word-alignment", model=str(tmp_path))(SOURCE, TARGET) == align(SOURCE, TARGET)


@pytest.mark.slow
def test_the_command_from_text_alone_records_the_hub_revision(cli, tmp_path):
    pairs = ROOT / "examples/en-fr.txt"
    run = cli("fit", pairs, "--model", T5_SMALL, "--tgt-lang", "fr", "--method", "explicit", "-o", tmp_path)
    assert json.loads(run.out)["pairs"] == 6, run.err
    record = json.loads((tmp_path / "config.json").read_text())["word_alignment_head"]["backbones"]["translator"]
    assert (record["name"], len(record["revision"])) == (T5_SMALL, 40)
    assert len(cli("align", pairs, "--model", tmp_path).lines[0].split()) == 6


def test_a_head_that_is_saved_with_its_backbone_needs_nothing_else(marian, tiny_folder, tmp_path, caplog):
    shutil.copytree(marian, tmp_path / "model")
    align = pipeline("word-alignment", model=version_1_folder(tmp_path, str(tmp_path / "model"), torch.eye(32)))
    expected = align(SOURCE, TARGET)
    align.save_pretrained(tmp_path / "saved", with_backbone=True)
    shutil.rmtree(tmp_path / "model")
    whole = str((tmp_path / "saved").rename(tmp_path / "elsewhere"))
    assert pipeline("word-alignment", model=whole)(SOURCE, TARGET) == expected and expected["links"]

    pipeline("word-alignment", model=whole).save_pretrained(whole)  # as after a change of settings
    assert pipeline("word-alignment", model=whole)(SOURCE, TARGET) == expected

    other = version_1_folder(tmp_path, tiny_folder("bart"), torch.eye(32))
    pipeline("word-alignment", model=other).save_pretrained(whole)
    assert pipeline("word-alignment", model=whole).aligner.model.main.model.config.model_type == "bart"
    assert "other weights" not in caplog.text


def test_a_backbone_that_has_changed_is_saved_as_it_is_now(marian, tiny_folder, tmp_path, caplog):
    head = version_1_folder(tmp_path, str(shutil.copytree(marian, tmp_path / "model")), torch.eye(32))
    shutil.rmtree(tmp_path / "model")
    shutil.copytree(tiny_folder("bart"), tmp_path / "model")
    align = pipeline("word-alignment", model=head)
    assert "other weights" in caplog.text
    align.save_pretrained(tmp_path / "saved", with_backbone=True)
    assert pipeline("word-alignment", model=str(tmp_path / "saved"))(SOURCE, TARGET) == align(SOURCE, TARGET)


def test_a_moved_or_changed_backbone(marian, tiny_folder, tmp_path, caplog):
    shutil.copytree(marian, tmp_path / "old")
    head = version_1_folder(tmp_path, str(tmp_path / "old"), torch.eye(32))
    expected = pipeline("word-alignment", model=head)(SOURCE, TARGET)
    (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(AlignmentError, match="--translator"):
        pipeline("word-alignment", model=head)
    moved = pipeline("word-alignment", model=head, translator=tmp_path / "new")
    assert moved(SOURCE, TARGET) == expected and "other weights" not in caplog.text
    with pytest.raises(AlignmentError, match="Push that model first"):
        moved.push_to_hub("me/head")
    with pytest.raises(AlignmentError, match="would overwrite"):
        moved.save_pretrained(tmp_path / "new")
    pipeline("word-alignment", model=head, translator=tiny_folder("bart"))
    assert "other weights" in caplog.text


def test_faults(cli, refused, marian, write, tmp_path):
    pairs = write("a.txt", "a b ||| x y\n")
    assert "nmt-align fit --method explicit" in refused("align", pairs, "--model", marian, "--method", "explicit")
    run = cli(
        "fit",
        pairs,
        "--model",
        "./absent",
        "--method",
        "explicit",
        "--links",
        write("links", "2-0\n"),
        "-o",
        tmp_path / "out",
    )
    assert run.code == 1 and "link 2-0 is outside" in run.err
