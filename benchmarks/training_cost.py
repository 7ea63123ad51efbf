"""The time and peak memory of a guided step, beside a stock `Seq2SeqTrainer` step on the same batches of t5-small."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import transformers as hf
from common import T5_SMALL, hardware, parser, print_table

from hf_nmt_align import AlignmentTrainer, AlignmentTrainingArguments, load_corpus

STEPS = 8
ROUNDS = 3


class StepTimer(hf.TrainerCallback):
    """From the end of one step to the end of the next, so that collating is counted."""

    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.ends.append(time.perf_counter())


def measure(data: Path, kind: str) -> dict[str, float]:
    model, tokenizer = hf.AutoModelForSeq2SeqLM.from_pretrained(T5_SMALL), hf.AutoTokenizer.from_pretrained(T5_SMALL)
    pairs = load_corpus(data / "bitext/mlqe.en", data / "bitext/mlqe.ro").select(range(8 * STEPS))
    timer = StepTimer()
    with tempfile.TemporaryDirectory() as folder:
        options = {
            "output_dir": folder,
            "max_steps": STEPS,
            "save_strategy": "no",
            "train_sampling_strategy": "sequential",
        }
        if kind == "stock":
            prefix = "translate English to Romanian: "
            rows = [tokenizer(prefix + " ".join(row["source"]), text_target=" ".join(row["target"])) for row in pairs]
            trainer = hf.Seq2SeqTrainer(
                model, hf.Seq2SeqTrainingArguments(**options), hf.DataCollatorForSeq2Seq(tokenizer, model), rows
            )
        else:  # which words are linked makes no difference to the cost
            rows = [row | {"silver_links": [[0, j] for j in range(len(row["target"]))]} for row in pairs]
            guidance = {"alignment_units": "auto", "alignment_smoothing": 0.1, "alignment_unlinked_to_end": True}
            args = AlignmentTrainingArguments(**options, **guidance, src_lang="en", tgt_lang="ro")
            trainer = AlignmentTrainer(model, args, train_dataset=rows, processing_class=tokenizer)
        trainer.add_callback(timer)
        trainer.train()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"seconds": (timer.ends[-1] - timer.ends[1]) / (STEPS - 2), "megabytes": peak}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--one", choices=["stock", "guided"], help="measure one trainer in this process")
    chosen = arguments.parse_args()
    if chosen.one:
        print(json.dumps(measure(chosen.data, chosen.one)))
        sys.exit()
    runs: dict[str, list[dict[str, float]]] = {"stock": [], "guided": []}
    for _ in range(ROUNDS):
        for name, results in runs.items():  # a new process each, for its own peak
            output = subprocess.run(
                [sys.executable, __file__, chosen.data, "--one", name], capture_output=True, check=True
            )
            results.append(json.loads(output.stdout.splitlines()[-1]))
    stock, guided = ({key: median(run[key] for run in results) for key in results[0]} for results in runs.values())
    print(hardware(), "\n")
    print_table(
        ["8 pairs a step", "Stock", "Guided", "Ratio"],
        (
            [label, f"{stock[key]:.2f}", f"{guided[key]:.2f}", f"{guided[key] / stock[key]:.2f}"]
            for key, label in (("seconds", "Seconds a step"), ("megabytes", "Peak memory, MB"))
        ),
    )
