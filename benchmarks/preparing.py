"""The time and memory that `AlignmentTrainer` takes to prepare rows that have links, for t5-small."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import datasets
import psutil
import transformers as hf
from common import T5_SMALL, hardware, parser, print_table, timed

from hf_nmt_align import AlignmentTrainer, AlignmentTrainingArguments, load_corpus

KINDS = {"text": "Text", "words": "Lists of words", "ids": "Ids, with their text"}


def rows_of(data: Path, kind: str, count: int, folder: str) -> datasets.Dataset:
    """MLQE-PE's 7,000 pairs over and over, on disk. Each target word has a link, and which one costs nothing."""
    tokenizer = hf.AutoTokenizer.from_pretrained(T5_SMALL)

    def convert(row: dict[str, list[str]]) -> dict[str, object]:
        source, target = row["source"], row["target"]
        made = {"silver_links": [[j * len(source) // len(target), j] for j in range(len(target))]}
        texts = {"source": " ".join(source), "target": " ".join(target)}
        if kind == "ids":
            made |= tokenizer("translate English to Romanian: " + texts["source"], text_target=texts["target"])
        return made if kind == "words" else made | texts

    rows = load_corpus(data / "bitext/mlqe.en", data / "bitext/mlqe.ro").map(
        convert, remove_columns=["source", "target"] * (kind != "words")
    )
    rows.repeat(count // len(rows) + 1).select(range(count)).save_to_disk(folder)
    return datasets.load_from_disk(folder)


def own_megabytes() -> float:
    """The memory that is not a file's, which the system could not take back."""
    memory = psutil.Process().memory_info()
    return (memory.rss - memory.shared) / 2**20


def measure(data: Path, kind: str, count: int) -> list[float]:
    peak = 0.0

    def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, own_megabytes())
            time.sleep(0.2)

    with tempfile.TemporaryDirectory() as folder:
        rows = rows_of(data, kind, count, f"{folder}/rows")
        args = AlignmentTrainingArguments(f"{folder}/run", tgt_lang="ro", alignment_unlinked_to_end=True)
        threading.Thread(target=watch, daemon=True).start()
        _, seconds = timed(lambda: AlignmentTrainer(T5_SMALL, args, train_dataset=rows))
    return [seconds, peak]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=1_000_000)
    arguments.add_argument("--one", choices=KINDS, help="measure one kind of rows in this process")
    chosen = arguments.parse_args()
    if chosen.one:
        print(json.dumps(measure(chosen.data, chosen.one, chosen.rows)))
        sys.exit()

    def row(kind: str) -> list[str]:
        cells = [KINDS[kind]]
        for count in (chosen.rows // 10, chosen.rows):  # a new process each, for its own peak
            command = [sys.executable, __file__, chosen.data, "--one", kind, "--rows", str(count)]
            seconds, megabytes = json.loads(subprocess.check_output(command).splitlines()[-1])
            cells.append(f"{seconds:.0f} s, {megabytes:.0f} MB")
        return cells

    print(hardware(), "\n")
    print_table(["Rows", f"{chosen.rows // 10:,}", f"{chosen.rows:,}"], map(row, KINDS))
