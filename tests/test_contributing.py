"""CONTRIBUTING.md's three additions, made in a copy of the package just as it says: one new file and one row each."""

import json
import re
import shutil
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
    assert len(additions) == 3
    for path, code, table, table_path, row in additions:
        (folder / path).write_text(code)
        before, start, after = (folder / table_path).read_text().partition(f"\n{table} = {{\n")
        (folder / table_path).write_text(before + start + row + after)

    def python(*arguments, given=""):
        run = subprocess.run([sys.executable, *arguments], cwd=folder, input=given, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    return python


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
