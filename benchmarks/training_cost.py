"""The time of a guided step, beside a stock `Seq2SeqTrainer` step on the same batches of t5-small."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import torch
import transformers as hf
from common import T5_SMALL, hardware, parser, print_table

from hf_nmt_align import AlignmentTrainer, AlignmentTrainingArguments, load_corpus

STEPS = 6
WARM_UP = 2  # steps of each round that are not counted


class StepTimer(hf.TrainerCallback):
    """From the end of one step to the end of the next, so that collating is counted."""

    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.ends.append(time.perf_counter())


def trainers(data: Path, name: str, batch_size: int, folder: str) -> dict[str, hf.Seq2SeqTrainer]:
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    rows = []
    for row in load_corpus(data / "bitext/mlqe.en", data / "bitext/mlqe.ro").select(range(batch_size * STEPS)):
        source, target = " ".join(row["source"]), " ".join(row["target"])
        links = [[0, j] for j in range(len(row["target"]))]  # which words are linked makes no difference to the cost
        rows.append(
            {**row, "silver_links": links, **tokenizer(f"translate English to Romanian: {source}", text_target=target)}
        )
    options: dict[str, Any] = {
        "output_dir": folder,
        "per_device_train_batch_size": batch_size,
        "max_steps": STEPS,
        "save_strategy": "no",
        "bf16": torch.cuda.is_available(),
        "disable_tqdm": True,
    }
    guided = AlignmentTrainingArguments(**options, alignment_smoothing=0.1, alignment_unlinked_to_end=True)
    kinds = {"stock": (hf.Seq2SeqTrainer, hf.Seq2SeqTrainingArguments(**options)), "guided": (AlignmentTrainer, guided)}
    made = {}
    for kind, (trainer_class, args) in kinds.items():
        model = hf.AutoModelForSeq2SeqLM.from_pretrained(name)
        made[kind] = trainer_class(model, args, hf.DataCollatorForSeq2Seq(tokenizer, model), rows)
        made[kind].remove_callback(hf.PrinterCallback)
    return made


def seconds_a_step(trainer: hf.Seq2SeqTrainer) -> float:
    trainer.add_callback(timer := StepTimer())
    hf.Seq2SeqTrainer.train(trainer)  # without the choice of heads that follows guided training
    trainer.remove_callback(timer)
    return (timer.ends[-1] - timer.ends[WARM_UP - 1]) / (STEPS - WARM_UP)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", default=T5_SMALL)
    arguments.add_argument("--batch-size", type=int, default=8)
    arguments.add_argument("--rounds", type=int, default=9)
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        both = trainers(chosen.data, chosen.model, chosen.batch_size, folder)
        # The two take turns, because a machine's speed drifts by more than they differ.
        rounds = [(seconds_a_step(both["stock"]), seconds_a_step(both["guided"])) for _ in range(chosen.rounds)]
    stock, guided = map(median, zip(*rounds, strict=True))
    ratio = median(own / other for other, own in rounds)
    print(hardware(), both["stock"].args.device, "\n")
    header = [f"{chosen.batch_size} pairs a step", "Stock", "Guided", "Median ratio"]
    print_table(header, [["Seconds", f"{stock:.3f}", f"{guided:.3f}", f"{ratio:.3f}"]])
