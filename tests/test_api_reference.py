"""Every public name is documented in full, and its example prints what it says."""

import doctest
import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from transformers import pipeline

import hf_nmt_align

from .conftest import ROOT

API = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/build_api.py")))
NAMES = " ".join(API.TOPICS.values()).split()


def test_the_page_has_every_public_name():
    assert {name.split(".")[0] for name in NAMES} | {"AER_METRIC"} == set(hf_nmt_align.__all__)
    page = API.page()
    assert all(f"### `{name}`" in page for name in NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_a_docstring_gives_the_arguments_the_result_and_an_example(name):
    sections = {section.kind.value: section.value for section in API.sections(name)}
    documented = [row.name.lstrip("*") for row in sections.get("parameters", ())]
    assert documented == [argument.name for argument in API.arguments(name)] or name == "AlignmentTrainingArguments"
    found = API.find(name)
    assert inspect.isclass(found) or found.__annotations__["return"] in (None, "None") or "returns" in sections
    assert ">>>" in sections["admonition"].contents


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_an_example(name, in_a_clone):
    names = {name: getattr(hf_nmt_align, name) for name in hf_nmt_align.__all__} | {"Path": Path, "pipeline": pipeline}
    example, report = doctest.DocTestParser().get_doctest(inspect.getdoc(API.find(name)), names, name, None, 0), []
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, out=report.append).failed, report[0]
