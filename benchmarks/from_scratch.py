"""The recipe `best` on EVWA beside no guidance and HA, over several seeds, and HA with better priors."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import mean

from common import parser, print_table
from evwa import train, write_held_out

DEFAULT_PRIORS = "--silver_aligner", "auto", "--silver_heuristic", "null", "--lemmatize", "false"
ARMS = {"unguided": ("unguided", ()), "ha": ("ha", ()), "ha-default": ("ha", DEFAULT_PRIORS), "best": ("best", ())}
COLUMNS = {"test_bleu": "BLEU", "test_attention_aer": "AER, attention", "test_aer": "AER, no flags"}


def row(output: Path, arm: str, seeds: list[int]) -> list[str]:
    """The mean of each score, with every seed's in brackets."""
    runs = [json.loads((output / f"{arm}-{seed}/results.json").read_text()) for seed in seeds]
    columns = ([run.get(key, run["test_aer"]) for run in runs] for key in COLUMNS)  # no head: attention is all there is
    return [arm, *(f"{mean(values):.2f} ({', '.join(f'{value:.2f}' for value in values)})" for values in columns)]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--output", type=Path, default=Path("runs/from-scratch"))
    arguments.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    arguments.add_argument("--seeds", type=int, nargs="+", default=[42, 1, 2])
    arguments.add_argument("--jobs", type=int, default=1, help="runs at once, on one core each")
    options = arguments.parse_args()
    data, output = options.data.resolve(), options.output.resolve()
    write_held_out(data, output)

    def run(job: tuple[int, str]) -> None:
        seed, arm = job
        recipe, overrides = ARMS[arm]
        train(data, output, f"{arm}-{seed}", [recipe, "cpu"], [*overrides, "--seed", str(seed)], threads=1)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run, product(options.seeds, options.arms)))
    print_table(["Arm", *COLUMNS.values()], (row(output, arm, options.seeds) for arm in options.arms))
