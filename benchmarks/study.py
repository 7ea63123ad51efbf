"""The first paper's study: on t5-small with en-fr, or on a depth series that is first trained on EVWA."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import T5_SMALL, parser
from evwa import train, write_held_out

from hf_nmt_align.cli.main import main

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=["t5", "depth"])
    arguments.add_argument("--size", choices=["cpu", "paper"], default="cpu", help="paper is depths 1 to 6, on a GPU")
    arguments.add_argument("--output", type=Path, default=Path("runs/guided"), help="depth 3 is the unguided arm there")
    arguments.add_argument("--jobs", type=int, default=1, help="models to train at once")
    options = arguments.parse_args()
    data, output = options.data.resolve(), options.output.resolve()

    if options.part == "t5":
        command = [data / "gold/en-fr.txt", "--gold", data / "gold/en-fr.gold", "--gold-base", 1, "--model", T5_SMALL]
        command += ["--src-lang", "en", "--tgt-lang", "fr"]
        command += ["--corpus", data / "bitext/hansards.en", "--corpus-target", data / "bitext/hansards.fr"]
    else:
        write_held_out(data, output)
        small, threads = options.size == "cpu", max(1, (os.cpu_count() or 1) // options.jobs)

        def depth(layers: int) -> Path:
            name = "unguided" if small and layers == 3 else f"depth-{layers}-{options.size}"
            return train(
                data,
                output,
                name,
                ["unguided", "cpu"] if small else ["depth"],
                [] if name == "unguided" else ["--layers", str(layers)],
                threads,
            )

        with ThreadPoolExecutor(options.jobs) as pool:
            models = list(pool.map(depth, range(3 if small else 6, 0, -1)))
        command = [
            output / "test.jsonl",
            *(part for model in models for part in ("--model", model)),
            "--sample-pairs",
            0,
        ]
        command += ["--explicit-pairs", 5000 if small else 50_000]
        command += ["--corpus", data / "evwa/train.en", "--corpus-target", data / "evwa/train.vi"]
    main(["study", *map(str, command), "-o", str(output / f"study-{options.part}")])
