"""The recipe `best` on EVWA, beside the same recipe with no guidance."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from common import parser, print_table
from evwa import train, write_held_out

ARMS = {"best": (), "best-unguided": ("--alignment_weight", "0")}
COLUMNS = {
    "test_bleu": "BLEU",
    "test_brevity_penalty": "Brevity penalty",
    "test_attention_aer": "AER, attention",
    "test_learned_aer": "AER, link head",
}


def row(run: Path) -> list[str]:
    scores = json.loads((run / "results.json").read_text())
    seconds = json.loads((run / "trainer_state.json").read_text())["log_history"][-1]["train_runtime"]
    return [run.name, *(f"{scores[key]:.2f}" for key in COLUMNS), f"{seconds / 60:.0f}"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--size", choices=["cpu", "full"], default="cpu", help="full needs a GPU")
    arguments.add_argument("--output", type=Path, default=Path("runs/from-scratch"))
    arguments.add_argument("--seeds", type=int, nargs="+", default=[42])
    arguments.add_argument("--jobs", type=int, default=1, help="runs at once, on one core each")
    options = arguments.parse_args()
    data, output = options.data.resolve(), options.output.resolve()
    write_held_out(data, output)

    def run(job: tuple[int, str]) -> Path:
        seed, arm = job
        recipes = ["best", "cpu"] if options.size == "cpu" else ["best"]
        return train(
            data, output, f"{arm}-{options.size}-{seed}", recipes, [*ARMS[arm], "--seed", str(seed)], threads=1
        )

    with ThreadPoolExecutor(options.jobs) as pool:
        runs = list(pool.map(run, product(options.seeds, ARMS)))
    print_table(["Run", *COLUMNS.values(), "Minutes of training"], map(row, runs))
