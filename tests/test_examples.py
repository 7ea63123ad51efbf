import runpy

import pytest

from .conftest import ROOT


@pytest.mark.parametrize(
    ("script", "expected"),
    [("align_dataset", "('green', 'verte'), ('door', 'porte')"), ("explain_translation", "CFS  We")],
)
def test_example_scripts(script, expected, capsys):
    runpy.run_path(str(ROOT / "pipelines" / f"{script}.py"))
    assert expected in capsys.readouterr().out
