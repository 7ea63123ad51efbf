import gc
import os
import shutil
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, file_download
from hypothesis import settings

from hf_nmt_align.cli.main import main

from . import tiny

os.environ["HF_EVALUATE_OFFLINE"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
T5_SMALL = "google-t5/t5-small"
SLOW_FIXTURES = {"t5_french", "default_aligner", "browser", "hub", "data"}


def slow_except(values, *quick):
    return [value if value in quick else pytest.param(value, marks=pytest.mark.slow) for value in values]


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all that torch and transformers have imported


@pytest.fixture(autouse=True)
def _only_slow_tests_use_the_hub(request, tmp_path_factory):
    def refuse(repo_id, **_):
        pytest.fail(f"This test asks the Hub or its cache for {repo_id}, so mark it `slow`.")

    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("slow"):
            patch.setattr(file_download, "repo_folder_name", refuse)  # downloads and cache look-ups both call it
            # The client's other calls, and child processes, find no network and an empty cache.
            empty = str(tmp_path_factory.getbasetemp() / "no-models")
            for name, value in {"HF_HUB_OFFLINE": True, "HF_HUB_CACHE": empty}.items():
                patch.setattr(constants, name, value)
                patch.setenv(name, str(value))
        yield


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["NMT_ALIGN_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return cache(lambda family: tiny.save_tiny_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(params=slow_except(tiny.FAMILIES, "marian", "t5"))  # one of each architecture
def family(request):
    return request.param


@pytest.fixture
def marian(tiny_folder):
    return tiny_folder("marian")


@pytest.fixture(scope="session")
def t5_french():
    from transformers import pipeline

    return pipeline("word-alignment", model=T5_SMALL, src_lang="en", tgt_lang="fr")


@pytest.fixture(scope="session")
def default_aligner():
    from transformers import pipeline

    return pipeline("word-alignment")


@pytest.fixture(scope="session")
def data():
    if "NMT_ALIGN_DATA" not in os.environ:
        pytest.skip("NMT_ALIGN_DATA does not name the folder of public data; see benchmarks/README.md")
    return Path(os.environ["NMT_ALIGN_DATA"])


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    """Work in a folder that holds what the manual's examples read."""
    for folder in ("examples", "trainers", "hub_configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err, lines=out.split("\n")[:-1])

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that must fail before any output, and returns its message."""

    def run(*arguments):
        result = cli(*arguments)
        assert (result.code, result.out) == (1, ""), result.err
        return result.err

    return run
