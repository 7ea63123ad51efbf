import runpy

import pytest

from .conftest import ROOT


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("align_dataset", "('green', 'verte'), ('door', 'porte')"),
        ("explain_translation", "CFS  We"),
        ("tag_translation", 'Hallo {name}, öffnen Sie <a href="/help">die Hilfeseite</a>.'),
        ("project_labels", "('Warschau', 'B-LOC'), ('wurde', 'O'), ('Marie', 'B-PER'), ('Curie', 'I-PER')"),
        ("build_dictionary", "answer = réponse (1, p = 1.00)"),
        ("filter_dataset", "['Der Laden ist heute zu.']"),
    ],
)
def test_example_scripts(script, expected, capsys):
    runpy.run_path(str(ROOT / "pipelines" / f"{script}.py"))
    assert expected in capsys.readouterr().out
