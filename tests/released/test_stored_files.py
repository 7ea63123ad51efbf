"""What a release wrote opens whole, and gives the results that it gave then. files/README.md describes the files."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from transformers import pipeline

from hf_nmt_align import Aligner
from hf_nmt_align.tasks.study.page import study_page

FILES = Path(__file__).parent / "files"
COMMANDS = {
    command: lines
    for path in sorted(FILES.rglob("outputs.json"))
    for command, lines in json.loads(path.read_bytes()).items()
}


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))


def assert_holds(now, before, tolerance=1e-4):
    """Results may gain keys, and a number's last digits depend on the processor."""
    if isinstance(before, dict):
        for key in before.keys() - {"signature"}:  # which names the release
            assert_holds(now[key], before[key], tolerance)
    elif isinstance(before, list):
        for parts in zip(now, before, strict=True):
            assert_holds(*parts, tolerance)
    else:
        assert now == (pytest.approx(before, abs=tolerance) if isinstance(before, float) else before)


def parsed(line):
    return json.loads(line) if line.startswith("{") else line


def stored(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_what_it_did(cli, command):
    labels_words = command.startswith("explain") or "--unlink-cft" in command
    upgrade = ["--criterion", "relevance"] if labels_words else []  # as CHANGELOG.md says
    upgrade += ["--aligner", "fast_align"] if command == "silver pairs.txt" else []
    run = cli(*shlex.split(command), *upgrade)
    assert run.code == 0 and "other weights" not in run.err, run.err
    assert_holds(list(map(parsed, run.lines)), list(map(parsed, COMMANDS[command])))


OLDER_HEADS = [
    "explicit-head",
    "learned-head",
    "encoder-head",
    "dd6463f/adapted-head",
    "dd6463f/head-with-backbone",
    "dd6463f/model-with-head",
    "head-format-2",
]


@pytest.mark.parametrize("folder", OLDER_HEADS)
def test_an_older_layout_is_saved_again_in_todays_and_gives_the_same_results(folder):
    before = pipeline("word-alignment", model=folder)
    expected = before("the green door", "die grüne Tür", return_matrix=True)
    has_own_model = folder.endswith("model-with-head")
    for saved in (Path("again"), Path(folder)):  # in a new folder, and in the place of the older layout
        before.save_pretrained(saved, with_backbone=folder.endswith("with-backbone"))
        assert stored(saved / "config.json")["word_alignment_head"]["format_version"] == 3
        assert (saved / "alignment_head.safetensors").is_file()
        assert (saved / "model.safetensors").exists() == has_own_model
        assert not (saved / "link_head").exists()
        again = pipeline("word-alignment", model=str(saved))
        assert again.aligner.scorer.settings.to_config() == before.aligner.scorer.settings.to_config()
        assert again.aligner.model.fingerprint() == before.aligner.model.fingerprint()
        assert again("the green door", "die grüne Tür", return_matrix=True) == expected


def test_a_model_with_a_head_keeps_the_settings_of_both_readings():
    pipeline("word-alignment", model="dd6463f/model-with-head").save_pretrained("again")
    config = stored("again/config.json")
    assert config["word_alignment"] == stored("dd6463f/model-with-head/config.json")["word_alignment"]
    of_head = stored("dd6463f/model-with-head/link_head/config.json")["word_alignment"]
    assert config["word_alignment_head"]["settings"] == of_head


def test_a_checkpoint_loads_through_its_shim_and_keeps_its_settings():
    align = pipeline("word-alignment", model="model", trust_remote_code=True)
    assert_holds(align("the green door", "die grüne Tür"), parsed(Path("results.jsonl").read_text().split("\n")[0]))
    align.save_pretrained("again")
    assert stored("again/config.json")["word_alignment"] == stored("model/config.json")["word_alignment"]


def test_a_training_run_writes_the_same_files_and_resumes_under_its_stored_recipe(cli):
    arguments = "train", "recipe.yaml", "--output_dir", "run"
    assert cli(*arguments).code == 0
    assert stored("run/recipe.json") == stored("recipe.json")
    assert_holds(stored("run/results.json"), stored("results.json"), tolerance=0.01)
    shutil.copy("recipe.json", "run")
    assert "Resuming from" in cli(*arguments, "--max_steps", 3).err
    assert "`learning_rate` = 0.01, not 0.5" in cli(*arguments, "--learning_rate", 0.5).err


def test_the_study_gives_the_same_figures_and_its_report_reads_the_stored_ones(cli):
    options = "--sample-pairs", 2, "--sample-sizes", "1,2", "--sample-seeds", 2, "-o", "study"
    assert cli("study", "pairs.txt", "--model", "model", *options).code == 0
    assert_holds(stored("study/study.json"), stored("study.json"))
    assert f"{stored('study.json')['methods']['attention']['aer']:.2f}" in study_page(stored("study.json"))


def test_an_export_aligns_as_its_model_does():
    export = Aligner.load(FILES / "export")
    model = Aligner.load(FILES / "model", heads=export.heads)
    ours, theirs = (next(one.align([("the green door", "die grüne Tür")])) for one in (export, model))
    assert ours.matrix == pytest.approx(theirs.matrix, abs=1e-4)
