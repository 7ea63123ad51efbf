"""CONTRIBUTING.md's additions, made in a copy of the package just as it says: one new file and one row each."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys

import pytest

from .conftest import ROOT

pytestmark = pytest.mark.slow

ADDITION = re.compile(
    r"Write `(\S+)`:\n\n```python\n(.*?)```\n\n"  # the new file
    r"Add its row[^\n]* `(\w+)` in `(\S+)`:\n\n```python\n(.*?)```",
    re.DOTALL,
)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    for name in ("hf_nmt_align", "tests"):
        shutil.copytree(ROOT / name, folder / name)
    additions = ADDITION.findall((ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"))
    for path, code, table, table_path, row in additions:
        (folder / path).write_text(code)
        before, start, after = (folder / table_path).read_text().partition(f"\n{table} = {{\n")
        (folder / table_path).write_text(before + start + row + after)

    def python(*arguments, given=""):
        environment = os.environ | {"PYTHONPATH": str(folder), "GLOO_SOCKET_IFNAME": "lo"}
        command = [sys.executable, *map(str, arguments)]
        run = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    return python


STOPPED_IN_THE_SECOND_WINDOW = """import sys
from hf_nmt_align.cli.main import main
from hf_nmt_align.linker import GivenLinks

def once(*arguments, align=GivenLinks.align_window):
    GivenLinks.align_window = lambda *_: sys.exit()
    return align(*arguments)

GivenLinks.align_window = once
main()"""


def test_a_task_resumes_and_runs_under_a_launcher(extended, write, tmp_path):
    lines = ["a b c ||| x y z ||| 0-2 1-0 2-1", "a b c ||| x y z ||| 0-1 1-0 2-2", "broken"] * 30
    arguments = "reordering", write("pairs", "\n".join(lines)), "--least", 2, "-o", tmp_path / "out"
    extended("-c", STOPPED_IN_THE_SECOND_WINDOW, *arguments)
    assert 0 < (tmp_path / "out.partial").read_text().count("\n") < len(lines)

    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "--main_process_ip", "127.0.0.1", "--main_process_port", server.getsockname()[1]
    launch = "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, *address
    (tmp_path / "out.partial").rename(tmp_path / "moved")
    with pytest.raises(AssertionError, match="Cannot resume"):  # so it does go on from that work
        extended("-m", "hf_nmt_align", *arguments)
    (tmp_path / "moved").rename(tmp_path / "out.partial")
    extended(*launch, "-m", "hf_nmt_align", *arguments)
    assert (tmp_path / "out").read_text() == '{"jumps": 1}\n{"jumps": 0}\n\n' * 30


def test_a_task_takes_a_dataset(extended):
    code = """from datasets import Dataset
from hf_nmt_align.tasks.in_memory import run_on_pairs
from hf_nmt_align.tasks.reordering import ReorderingTask

pairs = Dataset.from_dict({"source": ["a b", ""], "target": ["x y", "x"], "links": ["0-1 1-0", ""]})
print(run_on_pairs(ReorderingTask(), pairs, None, strict=False).select_columns(["source", "jumps", "error"])[:])"""
    expected = {"source": ["a b", ""], "jumps": [1, 0], "error": [None, "item 1: the source is empty"]}
    assert extended("-c", code) == f"{expected}\n"


def test_a_method(extended, marian):
    def align(*options):
        command = "-m", "hf_nmt_align", "align", "-", "--method", "spelling", *options
        return extended(*command, given="the NATO president ||| président Nato\n")

    assert (align(), align("--cased")) == ("1-1 2-0\n", "2-0\n")
    assert "For --method spelling:\n  --cased" in align("--help")
    code = f"""from hf_nmt_align import Aligner
Aligner.load({marian!r}, method="spelling", cased=True).save("saved")
print(next(Aligner.load("saved").align([("NATO president", "président Nato")])).links)"""
    assert extended("-c", code) == "[(1, 0)]\n"


def test_a_model_family(extended, tiny_folder):
    code = f"""import json, torch, transformers as hf
from hf_nmt_align import Aligner
from tests.training.helpers import make_trainer, update

bart = hf.AutoConfig.from_pretrained({tiny_folder("bart")!r})
torch.manual_seed(0)
model = hf.PegasusForConditionalGeneration(hf.PegasusConfig(**bart.to_diff_dict() | {{"model_type": "pegasus"}})).eval()
tokenizer = hf.AutoTokenizer.from_pretrained(bart.name_or_path)
model.save_pretrained("pegasus"), tokenizer.save_pretrained("pegasus")
model.set_attn_implementation("eager")
eager = model(**tokenizer("a b c", text_target="x y", return_tensors="pt"), output_attentions=True).cross_attentions

aligner = Aligner.load("pegasus", heads="2:1:0")
(result,) = aligner.align([("a b c", "x y")])
encoded = aligner.scorer.encode([result.pair])
sides = [torch.tensor([[float(word == k) for word in side.words[0]] for k in range(side.word_counts[0])])
         for side in (encoded.target, encoded.source)]
expected = sides[0] / sides[0].sum(1, keepdim=True) @ eager[2][0, 1] @ sides[1].T
change = update(make_trainer("pegasus", "run", logging_strategy="no")).norm().item()
print(json.dumps([result.matrix.ravel().tolist(), expected.flatten().tolist(), change]))"""
    found, expected, change = json.loads(extended("-c", code).splitlines()[-1])
    assert found == pytest.approx(expected, abs=1e-5) and len(found) == 6 and change > 0


def test_a_file_format(extended, write):
    pairs, links = write("a.alt", "a b\nx y\nc\nz\nlone\n"), write("links", "\n0-0\n\n")
    assert extended("-m", "hf_nmt_align", "filter", pairs, "--links", links) == "c\nz\n"
    code = f"from hf_nmt_align import load_corpus; print(load_corpus({pairs!r}, strict=False)['target'][:])"
    assert extended("-c", code) == "[['x', 'y'], ['z'], []]\n"
