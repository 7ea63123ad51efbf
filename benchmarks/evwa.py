"""EVWA as the training benchmarks use it, and one training run on it."""

from collections.abc import Sequence
from pathlib import Path

import datasets
from common import run_training

from hf_nmt_align import load_corpus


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
    """Train English to Vietnamese into `output / name`."""
    pairs = "--train", data / "evwa/train.en", "--train_target", data / "evwa/train.vi"
    held_out = "--dev", output / "dev.jsonl", "--test", output / "test.jsonl"
    languages = "--src_lang", "en", "--tgt_lang", "vi"
    return run_training(output / name, [*recipes, *pairs, *held_out, *languages, *overrides], threads)
