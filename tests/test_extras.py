"""What happens without the extras. `.ci/installs` runs the main jobs in an environment that really has none."""

import json
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from hf_nmt_align import AlignmentError, run_recipe, run_study
from hf_nmt_align.core.extras import EXTRAS, require_extra

from .conftest import ROOT
from .training.helpers import ONE_STEP, QUIET, ROWS, make_trainer

MODULES = sorted(
    {module for packages in EXTRAS.values() for module in packages.values()} - {"lxml"}
)  # sacrebleu needs it
PAIRS = ROOT / "examples/en-fr.txt"


@pytest.fixture
def no_extras(monkeypatch):
    for module in MODULES:
        monkeypatch.setitem(sys.modules, module, None)


def test_the_table_agrees_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["optional-dependencies"]
    assert Requirement(declared["all"][0]).extras == EXTRAS.keys()
    for extra, packages in EXTRAS.items():
        assert {Requirement(line).name for line in declared[extra]} == packages.keys()


def test_the_error_names_only_what_is_missing(monkeypatch):
    require_extra(*EXTRAS)
    monkeypatch.setitem(sys.modules, "thot", None)
    with pytest.raises(AlignmentError, match=r'`pip install sil-thot`.*`pip install "\.\[statistical\]"`'):
        require_extra("plots", "statistical")


@pytest.mark.slow
def test_every_public_name_imports_without_extras():
    code = f"import sys; sys.modules.update(dict.fromkeys({MODULES})); from hf_nmt_align import *"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_a_glossary_is_refused_before_the_model_loads(no_extras, refused):
    options = "--model", "./absent", "--src-lang", "en", "--tgt-lang", "fr"
    assert "the extra `glossary`" in refused("lexicon", PAIRS, "--glossary", *options)


def test_a_study_is_refused_before_the_model_loads(no_extras, tmp_path):
    with pytest.raises(AlignmentError, match="the extras `plots` and `statistical`"):
        run_study(ROWS, {"absent": "./absent"}, tmp_path)


def test_a_recipe_that_needs_fast_align_is_refused_before_the_model_is_made(no_extras, tmp_path):
    with pytest.raises(AlignmentError, match="the extra `statistical`"):
        run_recipe("ha", train=PAIRS, architecture="./absent", output_dir=tmp_path / "run")


def test_with_its_own_links_a_recipe_needs_no_extra(no_extras, marian, write, tmp_path):
    corpus = write("train.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS))
    run_recipe([], model=marian, train=corpus, output_dir=tmp_path / "run", **ONE_STEP, **QUIET)
    assert (tmp_path / "run/results.json").is_file()
    assert not (tmp_path / "run/losses.png").exists()


def test_a_plot_that_is_asked_for_names_its_extra(no_extras, marian, tmp_path):
    with pytest.raises(AlignmentError, match="the extra `plots`"):
        make_trainer(marian, tmp_path).plot_losses(tmp_path / "losses.png")
