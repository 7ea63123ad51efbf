"""What the benchmarks share: the folder of public data (see benchmarks/README.md), its gold sets, and tables."""

import argparse
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import datasets
import transformers

from hf_nmt_align import alignment_error_rate, load_corpus

T = TypeVar("T")

T5_SMALL = "google-t5/t5-small"

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
datasets.disable_progress_bars()


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of public data; see benchmarks/README.md")
    return arguments


def gold_set(data: Path, name: str) -> datasets.Dataset:
    """`en-fr`, `en-fr-dev`, `ro-en`, `zh-en`, `ja-en`; `en-ro` is `ro-en` swapped; `xl-wa/es/test` and the like."""
    if name.startswith("xl-wa"):
        return load_corpus(data / f"{name}.tsv")
    if (path := data / f"gold-more/{name}.test.tsv").exists():
        return load_corpus(path)
    if name == "en-ro":
        return gold_set(data, "ro-en").map(_swap)
    return load_corpus(data / "gold" / f"{name}.txt", gold_links=data / "gold" / f"{name}.gold", gold_base=1)


def _swap(row: dict[str, Any]) -> dict[str, Any]:
    links = {name: [[j, i] for i, j in row[name]] for name in ("gold_links", "possible_links")}
    return {"source": row["target"], "target": row["source"], **links}


def t5_french(**options: Any) -> Any:
    return transformers.pipeline(
        "word-alignment", model=T5_SMALL, src_lang="en", tgt_lang="fr", device="cpu", **options
    )


def aer(align: Any, test: datasets.Dataset, **options: Any) -> Any:
    links = [result["links"] for result in align(test, **options)]
    return alignment_error_rate(links, test["gold_links"], test["possible_links"])


def run_training(run: Path, arguments: Sequence[object], threads: int | None = None) -> Path:
    """Run `nmt-align train` into the folder `run`. A finished run is kept, and an interrupted one resumes."""
    if not (run / "results.json").exists():
        run.parent.mkdir(parents=True, exist_ok=True)
        print(f"Training {run.name}; see {run}.log", file=sys.stderr)
        command = [sys.executable, "-m", "hf_nmt_align", "train", *arguments, "--output_dir", run, "--disable_tqdm"]
        environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        with Path(f"{run}.log").open("a") as log:
            subprocess.run(list(map(str, command)), stdout=log, stderr=log, env=environment, check=True)
    return run


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def hardware() -> str:
    import torch

    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    return f"{platform.machine()}, {os.cpu_count()} cores, {versions}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
