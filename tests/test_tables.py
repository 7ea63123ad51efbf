"""The tables name their code as text, which no linter follows, and they alone may tell their entries apart."""

import ast

import pytest

from hf_nmt_align.core.lazy import imported
from hf_nmt_align.core.method_table import FITTED_METHODS, METHODS, OPTIONS
from hf_nmt_align.io.table import FORMATS, LINK_FORMATS
from hf_nmt_align.methods.scorer import Scorer
from hf_nmt_align.models.families import FAMILIES, family_named
from hf_nmt_align.models.heads.head import NETWORKS

from .conftest import ROOT

PACKAGE = ROOT / "hf_nmt_align"


def test_every_row_names_code_that_exists():
    assert all(issubclass(imported(row.scorer), Scorer) for row in METHODS.values())
    names = [row.fit for row in METHODS.values()]
    names += [row.read for row in (*FORMATS.values(), *LINK_FORMATS.values())]
    names += [family_named(model_type).translator for model_type in FAMILIES]
    assert all(callable(imported(name)) for name in filter(None, names))


def test_every_fitted_method_has_a_network():
    assert NETWORKS.keys() == set(FITTED_METHODS)


def test_no_two_methods_share_an_options_name():
    assert sum(len(row.options) for row in METHODS.values()) == len(OPTIONS)


@pytest.mark.parametrize(("names", "owner"), [(METHODS, "core/method_table.py"), (FAMILIES, "models")])
def test_only_its_owner_compares_with_a_rows_name(names, owner):
    def compared(path):
        tests = (
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Compare | ast.MatchValue)
        )
        return {
            leaf.value for test in tests for leaf in ast.walk(test) if isinstance(leaf, ast.Constant)
        } & names.keys()

    paths = [path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(PACKAGE / owner)]
    found = {path: compared(path) for path in paths if path.parent.name != "study"}  # which reports by method
    assert found and not {path: values for path, values in found.items() if values}
