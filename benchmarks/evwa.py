"""EVWA as the training benchmarks use it, and one training run on it."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import datasets

from hf_nmt_align import load_corpus

ROOT = Path(__file__).resolve().parent.parent


def evwa_split(data: Path, split: str) -> datasets.Dataset:
    folder = data / "evwa"
    return load_corpus(folder / f"{split}.en", folder / f"{split}.vi", gold_links=folder / f"{split}.align")


def write_held_out(data: Path, output: Path) -> None:
    """`dev.jsonl` and `test.jsonl`, without the pairs that also occur in the training set."""

    def key(row: dict[str, list[str]]) -> tuple[str, str]:
        return " ".join(row["source"]), " ".join(row["target"])

    output.mkdir(parents=True, exist_ok=True)
    seen = set(map(key, evwa_split(data, "train").select_columns(["source", "target"])))
    for split in ("dev", "test"):
        evwa_split(data, split).filter(lambda row: key(row) not in seen).to_json(output / f"{split}.jsonl")


def train(data: Path, output: Path, name: str, recipes: Sequence[str], overrides: Sequence[str], threads: int) -> Path:
    """Train into `output / name`. A finished run is kept, and an interrupted one resumes."""
    run = output / name
    if not (run / "results.json").exists():
        recipe = {
            "extends": [str(ROOT / "trainers" / "recipes" / f"{recipe}.yaml") for recipe in recipes],
            "train": str(data / "evwa" / "train.en"),
            "train_target": str(data / "evwa" / "train.vi"),
            "dev": str(output / "dev.jsonl"),
            "test": str(output / "test.jsonl"),
            "src_lang": "en",
            "tgt_lang": "vi",
            "output_dir": str(run),
            "disable_tqdm": True,
        }
        (output / f"{name}.yaml").write_text(json.dumps(recipe, indent=2))
        print(f"Training {name}; see {run}.log", file=sys.stderr)
        with (output / f"{name}.log").open("a") as log:
            command = [sys.executable, ROOT / "trainers" / "train.py", output / f"{name}.yaml", *overrides]
            subprocess.run(
                command, stdout=log, stderr=log, env=os.environ | {"OMP_NUM_THREADS": str(threads)}, check=True
            )
    return run
