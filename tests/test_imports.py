import subprocess
import sys

import pytest

from .conftest import ROOT


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_commands_without_a_model_import_no_torch():
    run(
        "import sys; from hf_nmt_align.cli.main import main\n"
        "links, text = 'examples/en-fr.links', 'examples/en-fr.txt'\n"
        "jobs = [['filter', text], ['lexicon', text], ['project', text, text, '--kind', 'markup']]\n"
        "jobs = [[*job, '--links', links] for job in jobs]\n"
        "for command in [['align', text, '--method', 'pmi'], ['view', text, '--links', links], "
        "['silver', text, '--aligner', 'fast_align'], "
        "['score', links, links], ['symmetrize', links, links], *jobs]:\n"
        "    try: main(command)\n"
        "    except SystemExit as stop: assert not stop.code\n"
        "assert not {'torch', 'transformers', 'datasets'} & sys.modules.keys()"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "imports",
    [
        "import hf_nmt_align; from transformers import pipeline",
        "from transformers import pipeline; import hf_nmt_align",
        "from hf_nmt_align import WordAlignmentPipeline",
        "from hf_nmt_align import AlignmentTrainer",
    ],
)
def test_the_task_is_registered_in_any_import_order(imports):
    run(f"{imports}; from transformers.pipelines import check_task; check_task('word-alignment')")
